import importlib

import pytest

from tests.oracle import assert_agrees


@pytest.mark.parametrize("use_buffers", [False, True])
@pytest.mark.parametrize("rule", [None, "avg_fn", "multi_avg_fn"])
def test_averaged_models_agree_with_pytorch(torch, rule, use_buffers):
    def program(framework):
        swa, nn = importlib.import_module(f"{framework.__name__}.optim.swa_utils"), framework.nn
        model = nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3))
        model[1].num_batches_tracked = None if use_buffers else model[1].num_batches_tracked  # no mean of integers
        options = {rule: getattr(swa, f"get_ema_{rule}")(0.7)} if rule else {}
        averaged = swa.AveragedModel(model, use_buffers=use_buffers, **options)
        optimizer, batches = framework.optim.SGD(model.parameters(), 0.1), framework.randn(3, 5, 2)
        for batch in batches:
            model(batch).exp().mean().backward()
            optimizer.step()
            averaged.update_parameters(model)
        before = {name: value.clone() for name, value in averaged.state_dict().items()}
        if not use_buffers:
            swa.update_bn([(batch, None) for batch in batches], averaged.eval())
        return before, dict(averaged.state_dict()), averaged(batches[0])

    assert_agrees(torch, program, 1e-4)
