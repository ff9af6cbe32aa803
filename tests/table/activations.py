"""The activations and normalizations of `nn.functional`."""

from . import Row


def row(name, *settings, shapes="bc", **options):
    def call(framework, *inputs):
        return getattr(framework.nn.functional, name.split()[0])(*inputs, *settings, **options)

    return Row(name, shapes, call)


PLAIN = "celu elu gelu glu hardshrink hardsigmoid hardswish hardtanh leaky_relu logsigmoid mish relu6 rrelu selu silu"

ROWS = [
    *map(row, f"{PLAIN} softplus softshrink softsign tanhshrink normalize".split()),
    row("gelu tanh", approximate="tanh"),
    row("elu alpha", 0.3),
    row("celu alpha", 0.3),
    row("softplus steep", 3, 1),
    row("threshold", 0.25, 2),
    row("softmin", 0),
    Row("prelu method", "abc,b", lambda t, x, slope: x.prelu(slope)),
    Row("hardshrink method", "bc", lambda t, x: x.hardshrink(0.3)),
    row("prelu", shapes="abc,b"),
]
