"""Training loops in which a recorded step tends to go stale. Each takes the decorator, and returns all that it saw.

One named `replays_*` must mostly be replayed, with no warning. One named `agrees_*` may instead run plain and warn.
"""

import argparse
import collections
import contextlib
import copy
import dataclasses
import functools
import itertools
import logging
import operator
import os
import random
import threading
import time
import types
import weakref

import numpy as np

import minitorch
from minitorch import nn, optim
from minitorch.nn import functional as F
from minitorch.utils.checkpoint import checkpoint

STEPS = 48
strength = 0.0


def network(*middle):
    return nn.Sequential(nn.Linear(3, 8), *middle, nn.Tanh(), nn.Linear(8, 2))


def batch(size=6):
    return minitorch.randn(size, 3), minitorch.randint(2, (size,))


def descend(optimizer, loss):
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss


def classifier(*middle, kind=optim.SGD, **options):
    model = network(*middle)
    optimizer = kind(model.parameters(), lr=0.03, **options)
    return model, optimizer, lambda x, y: descend(optimizer, F.cross_entropy(model(x), y))


def train(step, model, between=lambda number: None):
    """Every result, read only at the end, and then the model's state and gradients."""
    results = []
    for number in range(STEPS):
        between(number)
        results.append(step(*batch()))
    return results, dict(model.state_dict()), [parameter.grad for parameter in model.parameters()]


def once(change):
    return lambda number: change() if number == 30 else None


def scaled_by(capture, factor, change):
    """A step whose loss is multiplied by `factor()`, which `change()` alters partway."""
    model, optimizer, _ = classifier()
    step = capture(lambda x, y: descend(optimizer, F.cross_entropy(model(x), y) * factor()))
    return train(step, model, once(change))


# Optimizers and schedules


def replays_under_a_scheduler(capture):
    model, optimizer, step = classifier(kind=optim.Adam)
    schedule = optim.lr_scheduler.OneCycleLR(optimizer, 0.05, total_steps=STEPS)
    return train(capture(step), model, lambda number: number and schedule.step()), optimizer.state_dict()


def replays_a_scheduler_inside(capture):
    model, optimizer, step = classifier(momentum=0.9)
    warm_up = optim.lr_scheduler.LambdaLR(optimizer, lambda number: number / 10)
    schedule = optim.lr_scheduler.SequentialLR(optimizer, [warm_up, optim.lr_scheduler.StepLR(optimizer, 7)], [10])
    return train(capture(lambda x, y: (step(x, y), schedule.step())), model), schedule.get_last_lr()


def replays_a_rate_that_is_a_tensor(capture):
    model, rate = network(), minitorch.tensor(0.1)
    optimizer = optim.SGD(model.parameters(), rate)
    return train(
        capture(lambda x, y: descend(optimizer, F.cross_entropy(model(x), y))), model, lambda _: rate.mul_(0.9)
    )


def replays_settings_that_are_switched_on(capture):
    model, optimizer, step = classifier()
    changes = {15: {"momentum": 0.5}, 25: {"weight_decay": 0.1}, 35: {"maximize": True}, 40: {"weight_decay": 0.3}}
    return train(capture(step), model, lambda number: optimizer.param_groups[0].update(changes.get(number, {})))


def replays_a_loaded_optimizer_state(capture):
    model, optimizer, step = classifier(kind=optim.AdamW)
    step(*batch())
    saved = copy.deepcopy(optimizer.state_dict())
    return train(capture(step), model, lambda number: number % 3 or optimizer.load_state_dict(saved))


def replays_a_cleared_optimizer_state(capture):
    model, optimizer, step = classifier(momentum=0.9, dampening=0.5)
    return train(capture(step), model, once(optimizer.state.clear))


def replays_a_late_parameter_group(capture):
    model = network()
    optimizer = optim.Adam(model[0].parameters(), 0.01)
    step = capture(lambda x, y: (model.zero_grad(), descend(optimizer, F.cross_entropy(model(x), y))))
    return train(step, model, once(lambda: optimizer.add_param_group({"params": model[2].parameters(), "lr": 0.1})))


def replays_frozen_layers(capture):
    model, _, step = classifier(kind=optim.RMSprop)
    return train(capture(step), model, lambda number: model[0].requires_grad_(not 20 <= number < 35))


def replays_two_optimizers_that_freeze_each_other(capture):
    critic, maker = network(), nn.Linear(2, 3)
    for_critic, for_maker = optim.Adam(critic.parameters()), optim.SGD(maker.parameters(), 0.1)

    @capture
    def step(x, y):
        fake = maker(minitorch.randn(6, 2))
        first = descend(for_critic, critic(fake.detach()).mean() - critic(x).mean())
        critic.requires_grad_(False)
        second = descend(for_maker, -critic(fake).mean())
        critic.requires_grad_(True)
        return first, second

    return train(step, nn.ModuleList([critic, maker]))


def replays_updates_written_by_hand(capture):
    model = network()
    first, second, third, fourth = model.parameters()

    @capture
    def step(x, y):
        loss = F.cross_entropy(model(x), y)
        loss.backward()
        with minitorch.no_grad():
            first.sub_(first.grad, alpha=0.1)
            fourth[:] = fourth - 0.1 * fourth.grad
        second.data -= 0.1 * second.grad
        third.data = third.data - 0.1 * third.grad.data
        first.grad.zero_()
        second.grad = third.grad = fourth.grad = None
        return loss

    return train(step, model)


def replays_an_optimizer_written_by_hand(capture):
    class Signs(optim.Optimizer):
        def __init__(self, params, lr):
            super().__init__(params, {"lr": lr})

        @minitorch.no_grad()
        def step(self):
            for group in self.param_groups:
                for p in group["params"]:
                    average = self.state[p].setdefault("average", minitorch.zeros_like(p))
                    p -= group["lr"] * average.lerp_(p.grad, 0.5).tanh()

    model, optimizer, step = classifier(kind=Signs)
    return train(capture(step), model, once(lambda: optimizer.param_groups[0].update(lr=0.3)))


def replays_clipping_and_zeroed_gradients(capture):
    model, optimizer, _ = classifier()

    @capture
    def step(x, y):
        optimizer.zero_grad(set_to_none=False)
        F.cross_entropy(model(x), y).backward()
        norm = nn.utils.clip_grad_norm_(model.parameters(), 0.4)
        nn.utils.clip_grad_value_(model.parameters(), 0.1)
        optimizer.step()
        return norm

    return train(step, model)


def replays_accumulating_gradients(capture):
    model, optimizer, _ = classifier()
    step = capture(lambda x, y: F.cross_entropy(model(x), y).backward())
    return train(step, model, lambda number: number % 3 or (optimizer.step(), optimizer.zero_grad()))


def replays_with_gradients_that_are_kept(capture):
    (model, _, step), kept = classifier(), []
    return train(capture(step), model, lambda _: kept.append(model[0].weight.grad)), kept


def replays_a_gradient_penalty(capture):
    model, optimizer, _ = classifier(kind=optim.RMSprop)

    @capture
    def step(x, y):
        x = (x + 0.1 * minitorch.randn_like(x)).requires_grad_()
        scores = model(x)
        (slope,) = minitorch.autograd.grad(scores[:, 0].sum(), x, create_graph=True)
        return descend(optimizer, F.cross_entropy(scores, y) + slope.square().mean())

    return train(step, model)


# Layers and their state


def replays_new_dropout_masks(capture):
    model, _, step = classifier(nn.Dropout(0.4))
    return train(capture(step), model, once(lambda: setattr(model[1], "p", 0.1)))


def replays_batch_norm_in_both_modes(capture):
    model, _, step = classifier(nn.BatchNorm1d(8))
    return train(capture(step), model, lambda number: model.train(not 20 <= number < 35))


def replays_a_step_that_sets_the_mode_itself(capture):
    model, _, step = classifier(nn.Dropout(0.4))
    return train(capture(lambda x, y: step(x, y) if model.train() else None), model, lambda n: n % 12 or model.eval())


def replays_after_weights_are_replaced(capture):
    model, _, step = classifier()

    def between(number):
        if number == 20:
            model.load_state_dict(network().state_dict())
        if number == 30:
            model[0].weight.data = minitorch.randn(3, 8).T
        if number == 40:
            model[0].bias = nn.Parameter(minitorch.ones(8))

    return train(capture(step), model, between)


def replays_after_a_layer_is_replaced_or_moved(capture):
    model = nn.Sequential(collections.OrderedDict(first=nn.Tanh(), second=nn.Softplus(), third=nn.ReLU()))

    def between(number):
        if number == 20:
            model.third = nn.Sigmoid()
        if number == 35:
            first = model.first
            del model.first
            model.first = first

    return train(capture(lambda x, y: model(x)), model, between)


def replays_in_another_dtype(capture):
    model, _, step = classifier(nn.BatchNorm1d(8))
    return train(capture(lambda x, y: step(x.to(model[0].weight.dtype), y)), model, once(model.double))


def replays_after_pruning(capture):
    model, _, step = classifier()
    return train(capture(step), model, once(lambda: nn.utils.parametrizations.weight_norm(model[0])))


def replays_new_indices(capture):
    table = nn.Embedding(9, 5)
    optimizer = optim.Adagrad(table.parameters(), 0.1)

    @capture
    def step(ids, picks):
        rows = table(ids)
        return descend(optimizer, rows.gather(1, picks).sum() + rows.max(1).values.sum() + rows[ids % 4].square().sum())

    return [step(minitorch.randint(9, (4,)), minitorch.randint(5, (4, 2))) for _ in range(STEPS)], table.weight


def replays_a_custom_function(capture):
    class Reverse(minitorch.autograd.Function):
        factor = 1.0

        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x)
            return x.view_as(x)

        @staticmethod
        def backward(ctx, grad):
            return -Reverse.factor * grad * ctx.saved_tensors[0].cos()

    model, optimizer, _ = classifier()
    step = capture(lambda x, y: descend(optimizer, F.cross_entropy(Reverse.apply(model(x)), y)))
    return train(step, model, once(lambda: setattr(Reverse, "factor", -2.0)))


def replays_a_checkpointed_segment(capture):
    model, optimizer, _ = classifier(nn.Dropout())

    def loss_of(x, y):
        return F.cross_entropy(checkpoint(model, x, use_reentrant=False), y)

    return train(capture(lambda x, y: descend(optimizer, loss_of(x, y))), model)


def replays_a_method_and_a_module(capture):
    class Learner(nn.Module):
        def __init__(self):
            super().__init__()
            self.net = network()
            self.optimizer = optim.SGD(self.parameters(), 0.1)

        def fit(self, x, y):
            return descend(self.optimizer, F.cross_entropy(self.net(x), y))

    learners, fit = nn.ModuleList([Learner(), Learner()]), capture(Learner.fit)
    predict = capture(learners[0].net)

    def both(x, y):
        return [*(fit(each, x, y) for each in learners), minitorch.no_grad()(predict)(x)]

    return train(both, learners)


def replays_distributions_and_a_generator(capture):
    (model, optimizer, _), generator = classifier(), minitorch.Generator().manual_seed(1)

    @capture
    def step(x, y):
        policy = minitorch.distributions.Categorical(logits=model(x))
        return descend(optimizer, (policy.log_prob(policy.sample()) * minitorch.rand(6, generator=generator)).mean())

    return train(step, model, once(lambda: generator.manual_seed(1))), generator.get_state()


# Arguments and results


def replays_with_a_short_last_batch(capture):
    step = capture(classifier()[2])
    return [step(*batch(4 if number % 5 == 4 else 6)) for number in range(STEPS)]


def replays_the_check_of_a_bad_label(capture):
    model, optimizer, step = classifier(nn.BatchNorm1d(8), nn.Dropout(), kind=optim.Adam, eps=1e-3)
    step, seen = capture(step), []
    for stray in (7, -1):
        seen.append(train(step, model)[0])
        try:
            step(minitorch.randn(6, 3), minitorch.tensor([0, 1, stray, 0, 1, 0]))
        except IndexError as error:
            state = model.state_dict(), optimizer.state_dict(), [p.grad for p in model.parameters()]
            seen += str(error), copy.deepcopy(state)
    return seen


def replays_a_write_to_an_argument(capture):
    @capture
    def step(x, total):
        x[:, 0].mul_(2)
        total += x.sum(0)
        return {"top": x.argmax(1), "parts": [x[0], x.mean()], "total": total}

    total, inputs = minitorch.zeros(3), [batch()[0] for _ in range(STEPS)]
    results = [step(x, total=total) for x in inputs]
    results[-1]["parts"][0].zero_()
    return results, inputs, total._version, results[-1]["total"] is total, results[-1]["parts"][0]._base is inputs[-1]


def replays_arguments_that_come_to_overlap(capture):
    @capture
    def step(x, y):
        x.copy_(y * 2)
        x += y.cos()
        return y * 2

    def call(number):
        data, other = minitorch.randn(33), minitorch.randn(32)
        return step(*((other, other) if number > 35 else (data[1:], data[:-1] if number > 20 else other))), data

    return [call(number) for number in range(STEPS)]


def replays_slices_of_one_data_set(capture):
    data, step = minitorch.randn(STEPS, 6, 4), capture(lambda x, y: (x.sum(1) - y).abs())
    return [step(data[number, :, :3], data[number // 30 * 3 + number // 2, :, 3]) for number in range(STEPS)]


def replays_batches_of_any_form(capture):
    Batch = dataclasses.make_dataclass("Batch", ["x", "labels"])
    Result = collections.namedtuple("Result", "loss note")
    model, _, inner = classifier()
    step = capture(lambda batch, scale: Result(inner(batch.x * scale, batch.labels["y"][0]), f"by {scale}"))
    scales = iter([1] * 20 + [1.0] * 10 + [True] * 9 + [2] * 9)
    return train(lambda x, y: step(Batch(x, {"y": [y]}), next(scales)), model)


def replays_the_gradient_of_an_argument(capture):
    model = network()
    step = capture(lambda x, y: F.cross_entropy(model(x.requires_grad_()), y).backward())
    return train(lambda x, y: (step(x, y), x.requires_grad, x.grad), model)


def replays_a_state_that_is_carried_over(capture):
    cell = nn.GRUCell(3, 4)
    optimizer, state = optim.SGD(cell.parameters(), 0.1), minitorch.zeros(6, 4)

    @capture
    def step(x, state):
        state = cell(x, state.detach())
        return descend(optimizer, state.square().mean()), state

    return [repr((state := step(batch()[0], state)[1]).grad_fn).split()[0] for _ in range(STEPS)], state


def replays_results_that_are_changed_afterwards(capture):
    step = capture(lambda x: (minitorch.ones(3), minitorch.tensor([1.0, 2.0]), x.clone()))
    return [[each.mul_(number) for each in step(minitorch.ones(2))] for number in range(STEPS)]


def replays_a_write_that_spoils_an_older_graph(capture):
    (model, _, step), seen = classifier(), []
    step = capture(step)
    for _ in range(STEPS):
        older = model(batch()[0]).sum()
        step(*batch())
        try:
            older.backward()
        except RuntimeError as error:
            seen.append(str(error))
    return seen


# Python values that change


def replays_a_changed_class_attribute(capture):
    class Base(nn.Module):
        temperature = 1.0

    class Sharpen(Base):
        def forward(self, x):
            return x / self.temperature

    model, _, step = classifier(Sharpen())
    owners = {15: Base, 25: Sharpen, 37: model[1]}
    return train(capture(step), model, lambda n: n in owners and setattr(owners[n], "temperature", 10 / n))


def replays_a_changed_item_deep_inside(capture):
    options = {"loss": [types.SimpleNamespace(weights=[1.0] * 20)]}
    return scaled_by(capture, lambda: sum(options["loss"][0].weights), lambda: options["loss"][0].weights.append(3.0))


def replays_beside_an_item_that_it_does_not_read(capture):
    model, _, step = classifier()
    state = {"run": {"step": step, "scale": 1.0, "epoch": 0}}

    def between(number):
        return state["run"].update(epoch=number, scale=1.0 + number // 30)

    return train(capture(lambda x, y: state["run"]["step"](x * state["run"]["scale"], y)), model, between)


def replays_a_changed_slot_behind_a_property(capture):
    class Options:
        __slots__ = ("_size",)
        size = property(lambda self: getattr(self, "_size", 1.0))

    options = Options()
    return scaled_by(capture, lambda: options.size, lambda: setattr(options, "_size", 3.0))


def replays_an_attribute_found_by_a_computed_name(capture):
    options = type("Options", (), {})()
    options.weight_1 = 1.0
    return scaled_by(capture, lambda: getattr(options, f"weight_{3 - 2}"), lambda: vars(options).update(weight_1=3.0))


def replays_attributes_that_appear_beside_one_that_changes(capture):
    options, weight = type("Options", (), {"count": 0})(), minitorch.ones(())
    model, _, inner = classifier()

    def between(number):
        options.count = number
        if number in (20, 35):
            setattr(*((options, "size", 2.0) if number == 20 else (weight, "halved", True)))

    step = capture(lambda x, y: inner(x * getattr(options, "size", 1.0) / (1 + hasattr(weight, "halved")), y))
    return train(step, model, between)


def replays_a_changed_default_or_partial(capture):
    def factor(first, second=[1.0]):  # noqa: B006
        return first["size"] * second[0]

    bound = functools.partial(factor, {"size": 1.0})
    first = scaled_by(capture, bound, lambda: bound.args[0].update(size=2.0))
    return first, scaled_by(capture, bound, lambda: factor.__defaults__[0].insert(0, 0.3))


def replays_a_changed_array(capture):
    weights = np.ones((), np.float32)
    first = scaled_by(capture, lambda: minitorch.from_numpy(weights), lambda: weights.fill(2))
    return first, scaled_by(capture, lambda: float(weights), lambda: weights.fill(0.5))


def replays_a_changed_weak_reference_and_environment(capture):
    options = type("Options", (), {"size": 1.0})()
    reference = weakref.ref(options)

    def factor():
        return reference().size * float(os.environ.get("MINITORCH_TEST_FACTOR", "1"))

    try:
        first = scaled_by(capture, factor, lambda: os.environ.update(MINITORCH_TEST_FACTOR="2"))
        return first, scaled_by(capture, factor, lambda: setattr(options, "size", 0.3))
    finally:
        del os.environ["MINITORCH_TEST_FACTOR"]


def replays_a_patched_function(capture):
    model, _, step = classifier(nn.ReLU())
    original = nn.ReLU.forward
    try:
        return train(capture(step), model, once(lambda: setattr(nn.ReLU, "forward", lambda self, x: x.sin())))
    finally:
        nn.ReLU.forward = original


def replays_a_new_tensor_in_a_cell_on_each_call(capture):
    (model, _, inner), current = classifier(), None
    step = capture(lambda: inner(*current))
    return [(current := batch(), step()) for _ in range(STEPS)], dict(model.state_dict())


def replays_an_attribute_of_a_tensor(capture):
    weight = minitorch.ones(())
    weight.boost = 1.0
    return scaled_by(capture, lambda: weight * weight.boost, lambda: setattr(weight, "boost", 3.0))


def replays_late_hooks_of_each_kind(capture):
    (model, optimizer, step), handles = classifier(), []
    hooks = {
        8: lambda: model[0].register_forward_hook(lambda module, inputs, output: output / 2),
        16: lambda: model[0].weight.register_hook(lambda grad: grad * 3),
        24: lambda: nn.modules.module.register_module_forward_pre_hook(lambda module, inputs: inputs[0] + 0.1),
        32: lambda: optimizer.register_step_post_hook(lambda *_: model[2].bias.data.zero_()),
        40: lambda: model[2].register_full_backward_hook(lambda module, grads, _: (-grads[0],)),
    }
    try:
        return train(capture(step), model, lambda number: number in hooks and handles.append(hooks[number]()))
    finally:
        for handle in handles:
            handle.remove()


def replays_in_and_out_of_no_grad(capture):
    model = network()
    step = capture(lambda x: model(x).detach() * (2 if minitorch.is_grad_enabled() else 3))
    return [minitorch.set_grad_enabled(number % 2 == 0)(step)(batch()[0]) for number in range(STEPS)]


def replays_with_a_quiet_logger(capture):
    (model, _, step), logger = classifier(), logging.getLogger("quiet")
    return train(capture(lambda x, y: (logger.debug("a step"), step(x, y))), model)


def replays_around_another_captured_step(capture):
    factor = 1.0

    def change():
        nonlocal factor
        factor = 2.0

    inner = minitorch.capture(lambda: minitorch.ones(()) * factor)
    return scaled_by(capture, inner, change)


def replays_a_cached_mask_and_ordered_results(capture):
    mask = functools.cache(lambda size: minitorch.ones(size).tril())
    step = capture(lambda x, y: collections.OrderedDict(masked=x * mask(x.shape)))
    return [(type(found := step(*batch())).__name__, found) for _ in range(STEPS)]


def agrees_on_an_error_that_it_catches(capture):
    _model, _, inner = classifier()

    def step(x, y):
        try:
            with minitorch.enable_grad():
                return inner(x, y)
        except IndexError:
            return "refused"

    step = capture(step)
    return [step(batch()[0], batch()[1] + 5 * (number == 30)) for number in range(STEPS)]


def agrees_on_an_annealed_global(capture):
    model, optimizer, _ = classifier()

    def between(number):
        global strength
        strength = max(number - 20, 0) / 40

    return train(capture(lambda x, y: descend(optimizer, (model(x) - strength).square().mean())), model, between)


def agrees_on_a_rate_that_the_step_reads(capture):
    model, optimizer, step = classifier()
    schedule = optim.lr_scheduler.StepLR(optimizer, 9)

    def rates():
        return (optimizer.param_groups[0]["lr"], schedule.get_last_lr()[0])

    return train(capture(lambda x, y: (step(x, y), rates())), model, lambda number: number and schedule.step())


def agrees_on_a_counter_that_seldom_matters(capture):
    (model, _, inner), count = classifier(), 0

    def step(x, y):
        nonlocal count
        count += 1
        return inner(x if count % 17 else -x, y)

    return train(capture(step), model), count


def agrees_on_a_branch_on_a_value(capture):
    model, _, inner = classifier()
    return train(capture(lambda x, y: inner(x * 3 if x[0, 0] > 1.2 else x, y)), model)


def agrees_on_a_list_filled_inside(capture):
    (model, _, inner), history = classifier(), collections.deque(maxlen=1)
    return train(capture(lambda x, y: history.append(inner(x, y).detach())), model), list(history)


def agrees_on_a_tensor_left_on_a_module(capture):
    model, _, step = classifier()
    model[1].register_forward_hook(lambda module, inputs, output: setattr(module, "seen", output.detach()))
    return train(capture(step), model), model[1].seen


def agrees_on_randomness_that_seldom_matters(capture):
    own, numpys = random.Random(0), np.random.default_rng(0)
    draws = random.random, np.random.rand, own.random, numpys.random, lambda: numpys.uniform()
    return [scaled_by(capture, lambda draw=draw: -1 if draw() < 0.1 else 1, lambda: None) for draw in draws]


def agrees_on_an_iterator(capture):
    factors = itertools.cycle([1] * 11 + [-1])
    generated = (1 if number < 40 else 2 for number in itertools.count())
    return [scaled_by(capture, functools.partial(next, each), lambda: None) for each in (factors, generated)]


def agrees_on_the_clock(capture):
    deadline = [time.monotonic() + 1e6]
    return scaled_by(capture, lambda: 1 if time.monotonic() < deadline[0] else 2, lambda: deadline.insert(0, 0))


def agrees_on_printing(capture):
    model, _, step = classifier()
    return train(capture(lambda x, y: print("a step") or step(x, y)), model)


def agrees_on_a_mask(capture):
    model, _, inner = classifier()
    return train(capture(lambda x, y: inner(x[x[:, 0] > -1.5], y[x[:, 0] > -1.5])), model)


def agrees_on_a_backward_pass_outside(capture):
    model, optimizer, _ = classifier()
    forward = capture(model)
    return train(lambda x, y: descend(optimizer, (forward(x) * forward(-x)).mean()), model)


def agrees_on_a_forward_pass_outside(capture):
    model, optimizer, _ = classifier()
    step = capture(lambda scores, y: descend(optimizer, F.cross_entropy(scores, y)))
    return train(lambda x, y: step(model(x), y), model)


def agrees_on_numpy_arguments(capture):
    model, _, inner = classifier()
    step = capture(lambda x, y: inner(minitorch.from_numpy(x), minitorch.as_tensor(y)))
    return train(lambda x, y: step(x.numpy(), y.numpy()), model)


def agrees_on_a_write_to_an_array(capture):
    out, (model, _, inner) = np.zeros(1, np.float32), classifier()
    step = capture(lambda x, y: minitorch.from_numpy(out).copy_(x[0, 0].sign().clamp(min=0)).clone())
    return train(lambda x, y: (step(x.abs() if random.random() < 0.9 else x, y), inner(x, y), out.tolist()), model)


def agrees_on_a_sparse_gradient(capture):
    table = nn.Embedding(2, 3, sparse=True)
    optimizer = optim.SparseAdam(table.parameters())
    return train(capture(lambda x, y: descend(optimizer, (table(y) * x).sum())), table)[:2]


def agrees_on_a_closure_for_lbfgs(capture):
    model, optimizer, _ = classifier(kind=optim.LBFGS, max_iter=2)

    def step(x, y):
        return optimizer.step(
            lambda: (optimizer.zero_grad(), (loss := F.cross_entropy(model(x), y)).backward(), loss)[2]
        )

    return train(capture(step), model)


def agrees_on_an_argument_reshaped_in_place(capture):
    step = capture(lambda x: x.t_().sum(0))
    return [(step(x := batch()[0]), x) for _ in range(STEPS)]


def reading(capture, read, change):
    """A step that scales by `read()`, with a `change()` in the middle of the run."""
    step, seen = capture(lambda x: x * float(read())), []
    for number in range(STEPS):
        if number == 9:
            change()
        seen.append(step(batch()[0]))
    return seen


class Settings:
    weight = 2


def agrees_on_getenv(capture):
    os.environ["STEP_WEIGHT"] = "2"
    try:
        return reading(capture, lambda: os.getenv("STEP_WEIGHT"), lambda: os.environ.update(STEP_WEIGHT="5"))
    finally:
        del os.environ["STEP_WEIGHT"]


def agrees_on_an_optimizers_state_dict(capture):
    optimizer = optim.SGD(network().parameters(), 0.1)
    change = functools.partial(optimizer.param_groups[0].update, lr=0.5)
    return reading(capture, lambda: optimizer.state_dict()["param_groups"][0]["lr"], change)


def agrees_on_attributes_that_the_code_does_not_name(capture):
    def matched(settings):
        match settings:
            case Settings(weight=found):
                return found

    seen, getter = [], operator.attrgetter("weight")
    for read in (matched, getter, lambda settings: "{0.weight}".format(settings)):  # noqa: UP030, UP032
        (settings := Settings()).weight = 3
        seen += reading(capture, functools.partial(read, settings), functools.partial(setattr, settings, "weight", 5))
    return seen


def agrees_on_a_compared_namespace(capture):
    options, usual = argparse.Namespace(weight=2), argparse.Namespace(weight=2)
    return reading(capture, lambda: options == usual, lambda: setattr(options, "weight", 5))


def replays_with_a_threads_own_setting(capture):
    (own := threading.local()).weight = 2
    return reading(capture, lambda: own.weight, lambda: setattr(own, "weight", 5))


def agrees_on_a_with_block_that_restores_after_an_error(capture):
    table = minitorch.zeros(2)

    @contextlib.contextmanager
    def raised():
        table.add_(1)
        try:
            yield
        finally:
            table.sub_(1)

    class Raised(contextlib.ExitStack):
        def __enter__(self):
            table.add_(1)

        def __exit__(self, *exception):
            table.sub_(1)

    def look_up(block, ids):
        with block():
            return table[ids]

    seen = []
    for block in (raised, Raised, functools.partial(contextlib.suppress, IndexError)):
        step = capture(functools.partial(look_up, block))
        for number in range(STEPS):
            try:
                seen.append(step(minitorch.tensor([7 if number == 9 else 1])))
            except IndexError:
                seen.append("refused")
    return seen, table


def agrees_on_a_momentum_scheduled_to_zero_before_the_update(capture):
    model = network()
    optimizer = optim.SGD(model.parameters(), 0.1, momentum=0.9)
    optimizer.step()
    scheduler = optim.lr_scheduler.CyclicLR(optimizer, 0.01, 0.1, step_size_up=7, base_momentum=0)
    return train(capture(lambda x, y: (scheduler.step(), descend(optimizer, F.cross_entropy(model(x), y)))[1]), model)


def replays_inference_outside_no_grad(capture):
    model = network()
    step = capture(lambda x, y: (F.cross_entropy(model(x), y), model(x[None]).argmax(2)))
    seen = [step(*batch()) for _ in range(STEPS)]
    return [(loss.detach(), loss.grad_fn.name(), guesses) for loss, guesses in seen]


def agrees_on_a_late_backward_through_a_replayed_result(capture):
    model, scale = network(nn.LayerNorm(8)), [2.0]
    step = capture(lambda x: (model(x + 1) * scale[0], minitorch.func.grad(lambda x: model(x).sum())(x)))
    results = [step(x := batch()[0]) for _ in range(10)]
    scale[0] = 3.0
    x.add_(1)  # after the call, neither may count
    (slope,) = minitorch.autograd.grad(results[-1][0].square().sum(), model[0].weight, create_graph=True)
    (slope.sum() + results[-2][1].square().sum()).backward()
    return [parameter.grad for parameter in model.parameters()], step(x)[0].detach()


def replays_a_leaky_slope_at_nan(capture):
    x = minitorch.tensor([float("nan"), -1, 0, 1], requires_grad=True)
    step = capture(lambda: minitorch.autograd.grad(F.leaky_relu(x).sum(), x))
    return [step() for _ in range(STEPS)]
