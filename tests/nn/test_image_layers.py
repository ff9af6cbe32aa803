"""Convolution, pooling, padding and resizing against PyTorch. A case is a layer, its arguments and an input shape."""

import itertools
import math

import numpy as np
import pytest

import minitorch

from ..oracle import assert_agrees, builtin_class


def case(layer, shape, *args, **options):
    return pytest.param(lambda t: getattr(t.nn, layer)(*args, **options), shape, id=f"{layer}{args}{options}{shape}")


def grid(**choices):
    return [dict(zip(choices, values)) for values in itertools.product(*choices.values())]


LINE, IMAGE, VOLUME = (2, 4, 11), (2, 4, 7, 9), (2, 4, 5, 6, 7)
SHAPES = {1: LINE, 2: IMAGE, 3: VOLUME}
BOTH = [False, True]

CONVOLUTIONS = [
    *[case("Conv2d", IMAGE, 4, 8, 3, **o) for o in grid(stride=[1, 2], padding=[0, 1, 3], groups=[1, 2, 4])],
    *[case(f"Conv{d}d", shape, 4, 4, 2, 2, 1, 2, groups=g) for d, shape in SHAPES.items() for g in (1, 4)],
    *[case(f"Conv{d}d", shape[1:], 4, 2, 3, bias=False) for d, shape in SHAPES.items()],
    *[
        case("Conv2d", IMAGE, 4, 3, (2, 3), dilation=(1, 2), **o)
        for o in grid(padding=["same", "valid", (1, 2)], padding_mode=["zeros", "reflect", "replicate", "circular"])
    ],
    case("Conv2d", IMAGE, 4, 3, 1),
    case("Conv2d", IMAGE, 4, 3, 1, stride=3),
    case("Conv2d", IMAGE, 4, 3, (7, 9)),
    case("Conv2d", (3, 2, 25, 26), 2, 3, 3, padding=1),
    case("Conv2d", (0, 4, 7, 9), 4, 3, 3),
    *[
        case("ConvTranspose2d", IMAGE, 4, 8, (3, 2), (2, 3), **o)
        for o in grid(padding=[0, 2], output_padding=[0, 1], groups=[1, 4], dilation=[1, 2])
    ],
    *[case(f"ConvTranspose{d}d", shape[1:], 4, 2, 3, bias=False) for d, shape in SHAPES.items()],
    case("ConvTranspose1d", LINE, 4, 2, 3, dilation=3, output_padding=2),
    case("ConvTranspose2d", (5, 6, 1, 1), 6, 3, 4),
]
POOLINGS = [
    *[
        case("MaxPool2d", IMAGE, 3, **o)
        for o in grid(stride=[None, 2], padding=[0, 1], dilation=[1, 2], ceil_mode=BOTH)
    ],
    *[case(f"MaxPool{d}d", s[i:], 2, return_indices=True) for d, s in SHAPES.items() for i in (0, 1)],
    case("MaxPool2d", IMAGE, (2, 3), (3, 1), (1, 0), ceil_mode=True, return_indices=True),
    case("MaxPool1d", (2, 3, 300), 300, return_indices=True),
    *[
        case(f"AvgPool{d}d", shape, 3, 2, **o)
        for d, shape in SHAPES.items()
        for o in grid(padding=[0, 1], ceil_mode=BOTH, count_include_pad=BOTH)
    ],
    case("AvgPool2d", IMAGE[1:], (2, 3), divisor_override=5),
    case("AvgPool1d", (1, 2, 700), 3, 1),
    *[case(f"Adaptive{k}Pool{d}d", s, n) for k in ("Avg", "Max") for d, s in SHAPES.items() for n in (1, 3, 8)],
    case("AdaptiveAvgPool2d", IMAGE[1:], (None, 4)),
    case("AdaptiveMaxPool2d", IMAGE, (4, None), return_indices=True),
    *[case(f"LPPool{d}d", s, 2, 3, 2, ceil_mode=c) for d, s in SHAPES.items() for c in BOTH],
    *[case("LPPool1d", LINE, p, 2) for p in (1, math.inf, -math.inf)],
    *[case(name, (0, 4, 7, 9), 2) for name in ("MaxPool2d", "AvgPool2d", "AdaptiveAvgPool2d", "AdaptiveMaxPool2d")],
]
PADDINGS = [
    *[
        case(f"{kind}Pad{d}d", shape, padding)
        for kind in ("Zero", "Reflection", "Replication", "Circular")
        for d, shape in SHAPES.items()
        for padding in (2, (3, 0, 1, 4, 2, 1)[: 2 * d], (-1, 2, 1, -2, 0, -1)[: 2 * d])
    ],
    *[case(f"ConstantPad{d}d", shape[1:], 1, 3.5) for d, shape in SHAPES.items()],
]
SIZES = [{"size": 4}, {"size": 13}, {"size": 1}, {"scale_factor": 2}, {"scale_factor": 0.6}, {"scale_factor": 1.7}]
SMOOTH = {"linear": LINE, "bilinear": IMAGE, "bicubic": IMAGE, "trilinear": VOLUME}
RESIZINGS = [
    *[case("Upsample", IMAGE, mode=mode, **size) for mode in ("nearest", "nearest-exact", "area") for size in SIZES],
    *[case("Upsample", s, mode=m, align_corners=a, **z) for m, s in SMOOTH.items() for a in BOTH for z in SIZES],
    *[case("Upsample", shape, scale_factor=1.5, recompute_scale_factor=True) for shape in SHAPES.values()],
    case("Upsample", IMAGE, scale_factor=(1.1, 2.1)),
    case("Upsample", (1, 2, 400), 900, mode="linear"),
    case("UpsamplingNearest2d", IMAGE, scale_factor=(2, 3)),
    case("UpsamplingBilinear2d", IMAGE, (5, 12)),
]
REARRANGINGS = [
    case("PixelShuffle", IMAGE, 2),
    case("PixelUnshuffle", (2, 6, 9), 3),
    case("ChannelShuffle", (2, 6, 3, 2), 2),
    case("Unfold", IMAGE, (2, 3), 2, 1, (1, 2)),
    case("Unfold", IMAGE[1:], 3),
    case("Fold", (2, 12, 12), (4, 5), 2),
    case("Fold", (12, 9), (5, 5), 2, 2, 1, 2),
]


def derivatives(t, outputs, inputs, order=2):
    """The gradients of a nonlinear function of the outputs, then those of a function of these, and so on."""
    found = []
    for remaining in reversed(range(order)):
        total = sum((out * t.rand(out.shape, dtype=out.dtype)).sin().sum() for out in outputs if out.requires_grad)
        found.append(t.autograd.grad(total, inputs, retain_graph=True))
        if remaining:
            outputs = t.autograd.grad(total, inputs, create_graph=True)
    return found


def outputs_of(layer, x):
    out = layer(x)
    return list(out) if isinstance(out, tuple) else [out]


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize(("make", "shape"), CONVOLUTIONS + POOLINGS + PADDINGS + RESIZINGS + REARRANGINGS)
def test_values_and_two_derivatives(torch, make, shape):
    def program(t):
        layer, x = make(t).double(), t.randn(shape, dtype=t.float64, requires_grad=True)
        outputs = outputs_of(layer, x)
        found = derivatives(t, outputs, [x, *layer.parameters()])
        return repr(layer), dict(layer.state_dict()), outputs, outputs[0].is_contiguous(), found

    assert_agrees(torch, program, 1e-5)


AWKWARD = [
    case("Conv2d", IMAGE, 4, 4, 3, 2, 1),
    case("ConvTranspose2d", IMAGE, 4, 4, 3, 2, 1),
    case("MaxPool2d", IMAGE, 3, 2, 1, return_indices=True),
    case("AdaptiveMaxPool2d", IMAGE, 3, return_indices=True),
    case("AvgPool2d", IMAGE, 3, 2, 1),
    case("AdaptiveAvgPool2d", IMAGE, 3),
    case("ReflectionPad2d", IMAGE, 2),
    case("Upsample", IMAGE, scale_factor=2),
    case("Upsample", IMAGE, scale_factor=2, mode="bilinear"),
    case("Unfold", IMAGE, 2),
]


@pytest.mark.parametrize("kind", ["float32", "float16"])
@pytest.mark.parametrize(("make", "shape"), AWKWARD)
def test_strided_input_with_ties_nan_and_infinity(torch, make, shape, kind):
    def program(t):
        layer, x = make(t).to(getattr(t, kind)), t.randint(3, (*shape[:-2], shape[-1], shape[-2])).to(getattr(t, kind))
        x[0, 0, 1:3, 2], x[1, 1, :4, :4] = math.nan, -math.inf
        x = x.transpose(-1, -2).requires_grad_()
        outputs = outputs_of(layer, x)
        return outputs, t.autograd.grad(outputs[0].sum(), x)

    assert_agrees(torch, program)


@pytest.mark.parametrize("mode", ["bilinear", "bicubic", "lanczos"])
@pytest.mark.parametrize("size", SIZES, ids=str)
def test_antialias(torch, mode, size):
    def program(t):
        x = t.randn(IMAGE, dtype=t.float64, requires_grad=True)
        out = t.nn.functional.interpolate(x, mode=mode, antialias=True, **size)
        return out, derivatives(t, [out], [x], 1)

    assert_agrees(torch, program, 1e-6)


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact"])
def test_nearest_picks_the_same_pixels(torch, mode):
    def program(t):
        lines = [t.arange(float(length)).view(1, 1, 1, -1) for length in range(1, 30)]
        return t.cat([t.nn.functional.interpolate(x, (1, n), mode=mode) for x in lines for n in range(1, 50)], 3)

    assert_agrees(torch, program)


@pytest.mark.parametrize("dims", SHAPES)
def test_unpooling(torch, dims):
    def program(t):
        x = t.randn(SHAPES[dims], requires_grad=True)
        pooled, unpool = (
            getattr(t.nn, f"MaxPool{dims}d")(2, return_indices=True)(x),
            getattr(t.nn, f"MaxUnpool{dims}d")(2),
        )
        out = unpool(*pooled, output_size=x.shape)
        return repr(unpool), out, derivatives(t, [out], [x])

    assert_agrees(torch, program)


@pytest.mark.parametrize("align_corners", BOTH)
@pytest.mark.parametrize("padding_mode", ["zeros", "border", "reflection"])
@pytest.mark.parametrize(("mode", "dims"), [("bilinear", 2), ("nearest", 2), ("bicubic", 2), ("bilinear", 3)])
def test_grids(torch, mode, dims, padding_mode, align_corners):
    def program(t):
        x, theta = (t.randn(s, dtype=t.float64, requires_grad=True) for s in (SHAPES[dims], (2, dims, dims + 1)))
        places = t.nn.functional.affine_grid(theta, (2, 4, 3, 4, 5)[: dims + 2], align_corners)
        out = t.nn.functional.grid_sample(x, places, mode, padding_mode, align_corners)
        return places, out, derivatives(t, [out], [x, theta], 1)

    assert_agrees(torch, program)


PROGRAMS = [
    lambda t, F: t.nn.ConvTranspose2d(4, 2, 3, 2, 1)(t.randn(IMAGE), output_size=(2, 2, 14, 17)),
    lambda t, F: F.conv1d(t.randint(9, LINE), t.randint(9, (3, 4, 2))),
    lambda t, F: F.conv1d(t.randn(LINE, dtype=t.complex64), t.randn(3, 4, 2, dtype=t.complex64)),
    lambda t, F: F.max_pool2d(t.randint(-9, 9, IMAGE), [2], [], 1),
    lambda t, F: F.avg_pool2d(t.randint(-9, 9, IMAGE), 2),
    lambda t, F: F.pad(t.tensor([True, False]), (1, 2), value=True),
    lambda t, F: F.pad(t.arange(6).view(2, 3), (-1, 2, 1, -2), value=7),
    lambda t, F: F.pad(t.arange(6).view(2, 3), (2, 1), "reflect"),
    lambda t, F: F.pad(t.zeros(0, 2), (0, 0, 1, 1), value=-math.inf),
    lambda t, F: F.pad(t.tensor(1.0), ()),
    lambda t, F: F.interpolate(t.randint(256, IMAGE).byte(), scale_factor=2),
    lambda t, F: F.interpolate(t.randn(IMAGE), size=[np.int64(3), t.tensor(4)]),
    lambda t, F: F.conv2d(t.randn(IMAGE), t.randn(2, 4, 3, 3, requires_grad=True)).grad_fn.name(),
    lambda t, F: F.max_pool2d(t.randn(IMAGE, requires_grad=True), 2).grad_fn.name(),
]


@pytest.mark.parametrize("program", PROGRAMS)
def test_other_dtypes_and_spellings(torch, program):
    assert_agrees(torch, lambda t: program(t, t.nn.functional))


MISTAKES = [
    (RuntimeError, "expects 3 input channels, but got 4", lambda nn, x: nn.Conv2d(3, 2, 3)(x)),
    (RuntimeError, "expects 3 input channels, but got 4", lambda nn, x: nn.ConvTranspose2d(3, 2, 3)(x)),
    (RuntimeError, "expects a 4D input", lambda nn, x: nn.Conv2d(4, 2, 3)(x[0, 0])),
    (RuntimeError, "too small", lambda nn, x: nn.Conv2d(4, 2, 8)(x)),
    (RuntimeError, "same dtype", lambda nn, x: nn.Conv2d(4, 2, 3)(x.double())),
    (RuntimeError, "stride must be at least 1", lambda nn, x: nn.Conv2d(4, 2, 3, stride=0)(x)),
    (RuntimeError, "padding must be at least 0", lambda nn, x: nn.Conv2d(4, 2, 3, padding=-1)(x)),
    (TypeError, "must be an integer", lambda nn, x: nn.Conv2d(4, 2, 3, padding=1.5)(x)),
    (ValueError, "groups", lambda nn, x: nn.Conv2d(4, 3, 3, groups=2)),
    (ValueError, "stride of 1", lambda nn, x: nn.Conv2d(4, 2, 3, 2, "same")),
    (ValueError, "padding_mode", lambda nn, x: nn.ConvTranspose2d(4, 2, 3, padding_mode="reflect")),
    (RuntimeError, "output_padding", lambda nn, x: nn.ConvTranspose2d(4, 2, 3, output_padding=1)(x)),
    (ValueError, "output_size can be", lambda nn, x: nn.ConvTranspose2d(4, 2, 3, 2)(x, (20, 20))),
    (RuntimeError, "half the kernel", lambda nn, x: nn.MaxPool2d(2, padding=2)(x)),
    (RuntimeError, "too small", lambda nn, x: nn.AvgPool2d(8)(x)),
    (RuntimeError, "divisor_override", lambda nn, x: nn.AvgPool2d(2, divisor_override=0)(x)),
    (RuntimeError, "got the index", lambda nn, x: nn.MaxUnpool2d(2)(x, x.long() + 999)),
    (RuntimeError, "at most 6", lambda nn, x: nn.ReflectionPad2d(7)(x)),
    (RuntimeError, "two margins", lambda nn, x: nn.functional.pad(x, (1, 1, 1))),
    (RuntimeError, "cannot cut", lambda nn, x: nn.functional.pad(x, (-5, -5))),
    (NotImplementedError, "padded dimensions", lambda nn, x: nn.functional.pad(x, (1, 1), "reflect")),
    (ValueError, "either size or scale_factor", lambda nn, x: nn.Upsample()(x)),
    (ValueError, "align_corners", lambda nn, x: nn.Upsample(3, align_corners=True)(x)),
    (ValueError, "an entry for each", lambda nn, x: nn.Upsample((3, 3))(x[0])),
    (NotImplementedError, "needs a 3D input", lambda nn, x: nn.Upsample(3, mode="linear")(x)),
    (RuntimeError, "multiple of 3²", lambda nn, x: nn.PixelShuffle(3)(x)),
    (RuntimeError, "fold.. expects", lambda nn, x: nn.Fold(5, 2)(x[0])),
    (RuntimeError, "grid of", lambda nn, x: nn.functional.grid_sample(x, x, align_corners=True)),
]


@pytest.mark.parametrize(("error", "words", "mistake"), MISTAKES)
def test_mistakes_are_explained(error, words, mistake):
    with pytest.raises(error, match=words):
        mistake(minitorch.nn, minitorch.zeros(IMAGE))


@pytest.mark.parametrize(("error", "words", "mistake"), MISTAKES)
def test_pytorch_raises_the_same_class(torch, error, words, mistake):
    with pytest.raises(error) as caught:
        mistake(torch.nn, torch.zeros(IMAGE))
    assert builtin_class(caught.value) is error
