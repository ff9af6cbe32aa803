"""Edge cases of layers, optimizers and data. A `case_rejects_*` raises from its last statement."""

import copy

import numpy as np

from .makers import (
    filled,
    new_leaf,
    new_rng,
    normal,
    param_grads,
    reloaded,
    score_of,
    snapshot_of,
    with_grads,
)

# --- Normalisation layers ---


def case_batchnorm_running_statistics(torch):
    """Running variance is biased, momentum is inverted or the buffers join the graph."""
    rng = new_rng()
    layer = filled(torch, rng, torch.nn.BatchNorm2d(2, momentum=0.3))
    for _ in range(2):
        x = normal(torch, rng, 2, 2, 1, 3)
        trained = with_grads(torch, layer(x), x, layer.weight, layer.bias)
    evaluated = with_grads(torch, layer.eval()(x), x, layer.weight)
    return trained, evaluated, dict(layer.state_dict()), layer.running_var.requires_grad


def case_batchnorm_without_tracking(torch):
    """With no running statistics, eval mode crashes instead of using the batch's."""
    layer = torch.nn.BatchNorm1d(3, affine=False, track_running_stats=False).eval()
    x = normal(torch, new_rng(), 5, 3)
    return with_grads(torch, layer(x), x), layer.running_mean, list(layer.state_dict())


def case_rejects_batchnorm_on_single_value(torch):
    """Training on one value per channel writes NaN into the running variance."""
    layer, x = torch.nn.BatchNorm1d(3), torch.ones(1, 3)
    layer(x)


# --- Losses ---


def case_cross_entropy_weight_ignore_and_smoothing(torch):
    """Class weights, ignored targets and label smoothing give the wrong mean when combined."""
    logits = normal(torch, new_rng(), 5, 3)
    target, weight = torch.tensor([2, -100, 0, 2, 1]), torch.tensor([0.5, 2.0, 1.25])
    results = {}
    for reduction in ("none", "sum", "mean"):
        loss = torch.nn.functional.cross_entropy(
            logits, target, weight=weight, label_smoothing=0.2, reduction=reduction
        )
        results[reduction] = with_grads(torch, loss, logits)
    return results


def case_bce_with_extreme_logits(torch):
    """The logit loss overflows with pos_weight, or has the wrong slope at a zero logit."""
    logits = new_leaf(torch, [-150.0, -150.0, 0.0, 0.0, 150.0, 150.0])
    target = torch.tensor([0.0, 1.0, 0.0, 1.0, 0.0, 0.75])
    loss = torch.nn.functional.binary_cross_entropy_with_logits
    return [
        with_grads(torch, loss(logits, target, pos_weight=w, reduction="none"), logits)
        for w in (None, torch.full((6,), 3.0))
    ]


def case_rejects_negative_class_index(torch):
    """A target of -1 is read as the last class."""
    logits, target = torch.zeros(2, 3), torch.tensor([1, -1])
    torch.nn.functional.cross_entropy(logits, target)


# --- Convolution and pooling ---


def case_conv2d_groups_dilation_uneven_stride(torch):
    """Grouped, dilated convolution mixes up axes or mishandles rows the stride never reaches."""
    rng = new_rng()
    x, w, b = normal(torch, rng, 2, 4, 8, 7), normal(torch, rng, 6, 2, 3, 2), normal(torch, rng, 6)
    out = torch.nn.functional.conv2d(x, w, b, stride=(2, 3), padding=(1, 0), dilation=(2, 1), groups=2)
    return with_grads(torch, out, x, w, b)


def case_conv_transpose2d_output_padding(torch):
    """Transposed convolution swaps stride and dilation, or fills output_padding with zeros."""
    rng = new_rng()
    x, w, b = normal(torch, rng, 1, 4, 3, 2), normal(torch, rng, 4, 3, 2, 3), normal(torch, rng, 6)
    options = {"stride": (2, 3), "padding": 1, "output_padding": (1, 2), "groups": 2, "dilation": (3, 1)}
    return with_grads(torch, torch.nn.functional.conv_transpose2d(x, w, b, **options), x, w, b)


def case_avg_pool_ceil_mode_divisor(torch):
    """The overhang of a ceil-mode window is counted in the divisor."""
    x = normal(torch, new_rng(), 1, 1, 6, 5)
    pool = torch.nn.functional.avg_pool2d
    outputs = [pool(x, 3, 2, 1, ceil_mode=True, count_include_pad=flag) for flag in (True, False)]
    return [with_grads(torch, out, x) for out in [*outputs, pool(x, 2, ceil_mode=True)]]


def case_max_pool_padding_and_overlap(torch):
    """Zero padding beats negative inputs, or overlapping windows overwrite each other's gradient."""
    x = new_leaf(torch, (-1.0 - new_rng().permutation(20)).reshape(1, 1, 4, 5))
    out, indices = torch.nn.functional.max_pool2d(x, 3, stride=1, padding=1, return_indices=True)
    return indices, with_grads(torch, out, x)


# --- Recurrent layers ---


def case_bidirectional_lstm_on_unsorted_packed_batch(torch):
    """The reverse direction starts in the padding, or states stay in sorted order."""
    rng, rnn = new_rng(), torch.nn.utils.rnn
    lstm = filled(torch, rng, torch.nn.LSTM(2, 3, num_layers=2, bidirectional=True, batch_first=True))
    x, h0, c0 = normal(torch, rng, 3, 4, 2), normal(torch, rng, 4, 3, 3), normal(torch, rng, 4, 3, 3)
    packed, (h, c) = lstm(rnn.pack_padded_sequence(x, [2, 1, 4], batch_first=True, enforce_sorted=False), (h0, c0))
    out, lengths = rnn.pad_packed_sequence(packed, batch_first=True)
    (score_of(torch, out) + score_of(torch, h) + score_of(torch, c)).backward()
    return out.detach(), h.detach(), c.detach(), lengths, x.grad, h0.grad, c0.grad, param_grads(lstm)


def case_gru_reset_gate_and_default_state(torch):
    """The reset gate is applied before the hidden projection, or its bias is skipped at step one."""
    rng = new_rng()
    gru, x = filled(torch, rng, torch.nn.GRU(2, 3)), normal(torch, rng, 4, 2, 2)
    out, h = gru(x)
    score_of(torch, out).backward()
    return out.detach(), h.detach(), gru(x, torch.zeros(1, 2, 3))[0].detach(), x.grad, param_grads(gru)


# --- Attention ---


def case_attention_row_with_every_key_masked(torch):
    """A query that may attend to nothing yields NaN instead of zeros."""
    rng = new_rng()
    q, k, v = (normal(torch, rng, 1, 2, 3, 4) for _ in range(3))
    allowed = torch.tensor([[True, False, True], [False, False, False], [True, True, False]])
    return with_grads(torch, torch.nn.functional.scaled_dot_product_attention(q, k, v, attn_mask=allowed), q, k, v)


def case_multihead_attention_merges_both_masks(torch):
    """Boolean masks are read with the wrong polarity, or one replaces the other."""
    rng = new_rng()
    layer = filled(torch, rng, torch.nn.MultiheadAttention(4, 2, batch_first=True))
    x = normal(torch, rng, 2, 3, 4)
    future = torch.tensor([[False, True, True], [False, False, True], [False, False, False]])
    padding = torch.tensor([[False, False, True], [False, True, False]])
    out, weights = layer(x, x, x, attn_mask=future, key_padding_mask=padding)
    score_of(torch, out).backward()
    return out.detach(), weights.detach(), x.grad, param_grads(layer)


# --- Module state, copying and saving ---


def case_tied_weights_step_once(torch):
    """A shared parameter is listed twice, stepped twice or dropped from the state dict."""
    nn = torch.nn
    model = nn.Sequential(nn.Embedding(4, 3), nn.Linear(3, 4, bias=False))
    model[1].weight = model[0].weight
    filled(torch, new_rng(), model)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
    nn.functional.cross_entropy(model(torch.tensor([0, 2, 2])), torch.tensor([1, 3, 0])).backward()
    optimizer.step()
    return [name for name, _ in model.named_parameters()], dict(model.state_dict())


def case_load_state_dict_copies_in_place(torch):
    """Loading replaces parameters, adopts the source's dtype or keeps aliasing the source."""
    layer = torch.nn.Linear(2, 1)
    weight = layer.weight
    source = {"weight": torch.tensor([[1.0, 2.0]]), "bias": torch.tensor([3.0], dtype=torch.float64)}
    layer.load_state_dict(source)
    source["weight"].zero_()
    layer.state_dict()["bias"].add_(1)
    return layer.weight is weight, weight.requires_grad, weight.detach(), layer.bias.detach()


def case_deepcopy_of_tensor_keeps_grad(torch):
    """A deep copy loses .grad or requires_grad, or shares them with the original."""
    x = new_leaf(torch, [1.0, 2.0])
    (x * x).sum().backward()
    twin = copy.deepcopy(x)
    (twin * 5).sum().backward()
    with torch.no_grad():
        twin.add_(1)
    return x.detach(), x.grad, twin.detach(), twin.grad, twin.is_leaf


def case_save_and_load_keep_dtypes_and_layout(torch):
    """Saving changes dtypes, 0-d or empty shapes, strided values or requires_grad."""
    grid = torch.arange(12.0).reshape(3, 4)
    loaded = reloaded(
        torch,
        {
            "strided": grid.t()[1::2],
            "nested": [torch.tensor(3), (torch.tensor([True, False]), None, "text", 1.5)],
            "empty": torch.zeros(0, 2, dtype=torch.float64),
            "leaf": new_leaf(torch, [1.0]),
        },
    )
    loaded["strided"].add_(1)
    return loaded.pop("leaf").requires_grad, loaded, grid


# --- Optimizers and schedulers ---


def case_sgd_momentum_buffer_is_its_own(torch):
    """The first momentum buffer aliases .grad, is dampened, or decay needs momentum to act."""
    results = []
    for options in ({"momentum": 0.9}, {"momentum": 0.9, "dampening": 0.5}, {"weight_decay": 0.3}):
        p = new_leaf(torch, [1.0, -2.0])
        optimizer = torch.optim.SGD([p], lr=0.1, **options)
        for _ in range(3):
            optimizer.zero_grad(set_to_none=False)
            (p * p).sum().backward()
            optimizer.step()
        results.append((p.detach(), p.grad))
    return results


def case_adam_resumes_from_checkpoint(torch):
    """A reloaded optimizer forgets its step count, moments or hyperparameters."""

    def train(p, optimizer):
        for _ in range(3):
            optimizer.zero_grad()
            (p**4).sum().backward()
            optimizer.step()
        return snapshot_of(p)

    p = new_leaf(torch, [1.0, -2.0])
    optimizer = torch.optim.Adam([p], lr=0.2, betas=(0.8, 0.5), amsgrad=True)
    q = train(p, optimizer).requires_grad_()
    resumed = torch.optim.Adam([q])
    resumed.load_state_dict(reloaded(torch, optimizer.state_dict()))
    return train(p, optimizer), train(q, resumed)


def case_warmup_then_cosine_schedule(torch):
    """The learning rate is off by one step at the start or at the handover."""
    schedulers = torch.optim.lr_scheduler
    optimizer = torch.optim.SGD([new_leaf(torch, [1.0])], lr=1.0)
    stages = [
        schedulers.LinearLR(optimizer, 0.25, total_iters=3),
        schedulers.CosineAnnealingLR(optimizer, 5, eta_min=0.1),
    ]
    scheduler = schedulers.SequentialLR(optimizer, stages, milestones=[3])
    rates = []
    for _ in range(9):
        rates.append(float(optimizer.param_groups[0]["lr"]))
        optimizer.step()
        scheduler.step()
    return rates


def case_clip_grad_norm_on_a_generator(torch):
    """Clipping exhausts its iterator, trips on a missing gradient or scales small ones up."""
    a, b, unused = new_leaf(torch, [1.0, 1.0]), new_leaf(torch, [1.0, 1.0]), new_leaf(torch, [1.0])
    ((a + b) * torch.tensor([3.0, 4.0])).sum().backward()
    norms = [torch.nn.utils.clip_grad_norm_(iter([a, unused, b]), limit) for limit in (2.0, 50.0)]
    return norms, a.grad, b.grad, unused.grad


# --- Data loading ---


def case_collate_mixed_samples(torch):
    """Default collation picks the wrong dtypes or does not transpose nested lists."""
    samples = [
        {"x": np.full(2, i, dtype=np.float32), "n": i, "w": i / 2, "ok": i > 0, "name": np.str_(i), "pair": [i, -i]}
        for i in range(3)
    ]
    batches = list(torch.utils.data.DataLoader(samples, batch_size=2))
    return [{**batch, "name": [str(name) for name in batch["name"]]} for batch in batches]


def case_loader_length_and_independent_iterators(torch):
    """A partial batch is miscounted, iterators share a position or batches alias the dataset."""
    data = torch.utils.data
    source = torch.arange(5.0)
    loaders = [data.DataLoader(data.TensorDataset(source), batch_size=2, drop_last=flag) for flag in (False, True)]
    pairs = [(a[0], b[0]) for a, b in zip(loaders[0], loaders[0])]
    for (batch,) in loaders[1]:
        batch.zero_()
    return [len(loader) for loader in loaders], pairs, source
