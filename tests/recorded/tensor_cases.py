"""Edge cases of tensors, dtypes and gradients. A `case_rejects_*` raises from its last statement."""

import numpy as np

from .makers import (
    INF,
    NAN,
    filled,
    new_leaf,
    new_rng,
    normal,
    snapshot_of,
    with_grads,
)

# --- Views and in-place operations ---


def case_inplace_on_slice_reaches_base(torch):
    """An in-place product on a slice is missing from the base's history."""
    rng = new_rng()
    x, scale = normal(torch, rng, 3, 4), normal(torch, rng, 2)
    base = x.clone()
    base[1:, ::2].mul_(scale)
    return with_grads(torch, base, x, scale)


def case_earlier_view_follows_base_update(torch):
    """A view keeps its old values or history after its base is changed in place."""
    rng = new_rng()
    x, shift = normal(torch, rng, 2, 3), normal(torch, rng, 3)
    base = x * 2
    column = base.t()[1]
    base.add_(shift).mul_(3)
    return with_grads(torch, column, x, shift)


def case_writes_into_constant_buffer_join_graph(torch):
    """Rows assigned into a plain buffer get no gradient, or overwritten ones still do."""
    rng = new_rng()
    a, b = normal(torch, rng, 3), normal(torch, rng, 2)
    buffer = torch.zeros(3, 3)
    buffer[0] = a
    buffer[2] = a * a
    buffer[:2, 1] = b
    buffer[2, :2] += b
    return buffer.requires_grad, buffer.is_leaf, with_grads(torch, buffer, a, b)


def case_which_operations_share_memory(torch):
    """An operation copies where it should alias, or aliases where it should copy."""
    operations = {
        "reshape": lambda t: t.reshape(6),
        "reshape_transposed": lambda t: t.t().reshape(6)[1:],
        "flip": lambda t: t.flip(0),
        "single_element": lambda t: t[1, 2],
        "list_index": lambda t: t[[0]],
        "detach": lambda t: t.detach(),
        "contiguous": lambda t: t.contiguous(),
        "same_dtype": lambda t: t.to(torch.float32),
        "cat_of_one": lambda t: torch.cat([t]),
        "repeat_once": lambda t: t.repeat(1, 1),
        "diagonal": lambda t: t.diagonal(),
    }
    results = {}
    for name, operation in operations.items():
        results[name] = torch.ones(2, 3)
        operation(results[name]).add_(1)
    return results


def case_rejects_saved_output_changed_through_view(torch):
    """A write through a view corrupts a saved output and backward does not notice."""
    y = new_leaf(torch, [[0.1, 0.2], [0.3, 0.4]]).sigmoid()
    y.view(4)[1:3].zero_()
    loss = y.sum()
    loss.backward()


def case_rejects_inplace_on_view_of_leaf(torch):
    """A leaf that requires grad can be modified by going through a view."""
    row = new_leaf(torch, [[1.0, 2.0], [3.0, 4.0]])[0]
    row.mul_(2)


def case_rejects_view_of_transposed(torch):
    """view() silently copies when the strides cannot express the new shape."""
    transposed = torch.arange(6.0).reshape(2, 3).t()
    transposed.view(6)


# --- Gradient buffers and the backward pass ---


def case_sibling_grads_are_separate_buffers(torch):
    """Both operands of a sum receive one shared, or read-only, gradient array."""
    a, b = new_leaf(torch, [1.0, 2.0]), new_leaf(torch, [3.0, 4.0])
    (a + b).sum().backward()
    a.grad[0] = 7.0
    (a * 3).sum().backward()
    return a.grad, b.grad


def case_repeated_backward_counts_once_each(torch):
    """Interior gradients left from one backward pass leak into the next."""
    x = new_leaf(torch, [1.5, -2.0])
    square = x * x
    loss = (square * x + square).sum()
    history = []
    for _ in range(3):
        loss.backward(retain_graph=True)
        history.append(snapshot_of(x.grad))
    return history


def case_functional_grad_leaves_buffers_alone(torch):
    """autograd.grad writes to .grad, stops at an interior input or invents unused gradients."""
    x, w, unused = new_leaf(torch, [1.0, 2.0]), new_leaf(torch, [3.0, 5.0]), new_leaf(torch, [0.0])
    hidden = x * w
    grads = torch.autograd.grad((hidden**2).sum(), [hidden, x, unused], allow_unused=True)
    return list(grads), x.grad, w.grad


def case_rejects_backward_through_released_graph(torch):
    """A second backward pass runs although the saved tensors were released."""
    loss = new_leaf(torch, [1.0, 2.0]).exp().sum()
    loss.backward()
    loss.backward()


# --- Indexing ---


def case_duplicate_indices_accumulate(torch):
    """Reading an element several times keeps only one of its gradients."""
    x = normal(torch, new_rng(), 4, 3)
    outputs = [
        x[[0, 0, 3, -1, 0]],
        x[torch.tensor([[1], [1]]), torch.tensor([2, 2, 0])],
        x.index_select(1, torch.tensor([1, 1, 1, 0])),
        x.gather(0, torch.tensor([[2, 0], [2, 0], [2, 1]])),
    ]
    return [with_grads(torch, out, x) for out in outputs]


def case_integer_and_list_indices_apart(torch):
    """Result axes follow NumPy's order when a slice separates an integer from an index list."""
    x = normal(torch, new_rng(), 2, 3, 4, 5)
    outputs = [x[0, :, [1, 3]], x[:, [2, 0], :, 1], x[:, [2, 0], :, [1, 1]], x[..., None, [4]]]
    return [with_grads(torch, out, x) for out in outputs]


def case_embedding_padding_row_gets_no_grad(torch):
    """The padding row is trained, above all when padding_idx is negative."""
    layer = filled(torch, new_rng(), torch.nn.Embedding(5, 3, padding_idx=-1))
    return with_grads(torch, layer(torch.tensor([[1, 4, 1], [4, 0, 1]])), layer.weight)


def case_rejects_negative_slice_step(torch):
    """NumPy's negative slice step is let through."""
    x = torch.arange(5.0)
    x[::-1]


def case_rejects_negative_gather_index(torch):
    """gather wraps a negative index round instead of refusing it."""
    x, index = torch.arange(6.0).reshape(2, 3), torch.tensor([[0], [-1]])
    x.gather(1, index)


# --- Broadcasting and contractions ---


def case_two_sided_broadcast_grads(torch):
    """Gradients are not summed over both added and stretched axes."""
    rng = new_rng()
    a, b, c = normal(torch, rng, 3, 1, 3), normal(torch, rng, 3, 1), normal(torch, rng)
    out = (a - b) * c / (b * b + 1) + torch.where(a > 0, b, c)
    return with_grads(torch, out, a, b, c)


def case_matmul_rank_combinations(torch):
    """matmul backward mishandles vectors or broadcast batch axes."""
    rng = new_rng()
    shapes = [((3,), (3,)), ((3,), (2, 3, 4)), ((2, 4, 3), (3,)), ((3, 3), (3, 3, 3)), ((2, 1, 2, 3), (3, 3, 1))]
    results = []
    for left, right in shapes:
        a, b = normal(torch, rng, *left), normal(torch, rng, *right)
        results.append(with_grads(torch, a @ b, a, b))
    return results


def case_einsum_repeated_and_lone_labels(torch):
    """einsum backward fails on a repeated label or one that is summed out of a single operand."""
    rng = new_rng()
    cube, vector = normal(torch, rng, 3, 3, 2), normal(torch, rng, 2)
    return [
        with_grads(torch, torch.einsum("aab->ab", cube), cube),
        with_grads(torch, torch.einsum("aab,b->", cube, vector), cube, vector),
        with_grads(torch, torch.einsum("abc,d->db", cube, vector), cube, vector),
    ]


# --- Dtypes ---


def case_float32_survives_scalars(torch):
    """Python or NumPy scalars widen float32 results and gradients to float64."""
    x = new_leaf(torch, [1.0, 2.0, 4.0])
    outputs = [
        x * np.float64(0.5),
        np.float64(3.0) * x,
        x / np.sqrt(2),
        x + np.int64(1),
        x.mean() / 10,
        x.max() + 1,
        2**x,
        x * torch.tensor(2.0, dtype=torch.float64),
    ]
    return [with_grads(torch, out, x) for out in outputs]


def case_integers_promote_to_float32(torch):
    """Integer tensors that meet floats or float functions come out as float64 or float16."""
    n = torch.tensor([1, 2, 3])
    small = n.to(torch.uint8)
    return n / 2, n / n, n * 0.5, n + torch.ones(3), n.sqrt(), small.exp(), small / 255, torch.cat([n, torch.ones(1)])


def case_factory_default_dtypes(torch):
    """Constructors inherit NumPy's default dtypes or ignore the source array's."""
    return [
        torch.tensor([1.0, 2]),
        torch.tensor([1, True]),
        torch.tensor([]),
        torch.tensor(np.ones(2)),
        torch.tensor(np.ones(2, dtype=np.int32)),
        torch.full((2,), 7),
        torch.full((2,), 7.0),
        torch.arange(3),
        torch.arange(0, 1, 0.25),
        torch.linspace(0, 1, 3),
        torch.eye(2),
    ]


def case_mixed_precision_grads_match_their_leaves(torch):
    """A gradient takes the dtype of the result and not that of its leaf."""
    single = new_leaf(torch, [1.0, 2.0])
    double = torch.tensor([3.0, 4.0], dtype=torch.float64, requires_grad=True)
    out = single * double + single.double() ** 2 + double.float()
    out.sum().backward()
    return out.detach(), single.grad, double.grad


def case_rejects_float_result_in_integer_tensor(torch):
    """An in-place float operation truncates into an integer tensor or raises NumPy's error."""
    counts = torch.tensor([1, 2, 3])
    counts.mul_(0.5)


# --- Zero-dimensional and empty tensors ---


def case_zero_dim_results_stay_mutable(torch):
    """A 0-d result decays to an immutable NumPy scalar, so in-place updates are lost."""
    total = torch.tensor([1.0, 2.0]).sum() * 2
    alias = total.view(1)
    total += 1
    alias.mul_(2)
    x = new_leaf(torch, 3.0)
    (x * x).backward()
    held = x.grad
    (x * 2).backward()
    return total, alias, held


def case_reductions_over_empty_axis(torch):
    """Reducing an empty axis crashes, or yields the wrong identity or gradient shape."""
    x = torch.zeros(2, 0, requires_grad=True)
    outputs = [x.sum(1), x.sum(0), x.prod(1), x.cumsum(1), x.softmax(1), x.amax(0)]
    return [with_grads(torch, out, x) for out in outputs], x.detach().mean(), (x > 0).all(), (x > 0).any()


def case_mask_selecting_nothing(torch):
    """An all-false mask breaks backward or leaves the gradient as None."""
    x = normal(torch, new_rng(), 3, 2)
    picked = x[x[:, 0] > 100]
    torch.cat([picked, picked * 2]).sum().backward()
    return picked.detach(), x.grad


# --- Ties and kinks ---


def case_tied_maximum_reductions(torch):
    """Ties must share the gradient in max() and amax(), but go to the first index in max(dim)."""
    x = new_leaf(torch, [[3.0, 1.0, 3.0], [2.0, 2.0, 2.0], [0.0, 3.0, 1.0]])
    values, indices = x.max(dim=1)
    return indices, x.argmax(), [with_grads(torch, out, x) for out in (x.max(), x.amax(1), values)]


def case_activation_slopes_at_zero(torch):
    """The wrong one-sided derivative is taken exactly at zero."""
    F = torch.nn.functional
    x = new_leaf(torch, [-1.0, 0.0, 1.0])
    outputs = [x.relu(), x.abs(), x.sign(), F.leaky_relu(x, 0.2), F.elu(x, 0.5), F.selu(x)]
    return [with_grads(torch, out, x) for out in outputs]


def case_stable_descending_sort_and_even_median(torch):
    """Descending sort reverses equal items, or the median averages the two middle values."""
    x = new_leaf(torch, [2.0, 5.0, 2.0, 5.0, 1.0, 5.0])
    values, indices = torch.sort(x, descending=True, stable=True)
    y = new_leaf(torch, [4.0, 1.0, 3.0, 2.0])
    return indices, with_grads(torch, values, x), with_grads(torch, y.median(), y)


# --- NaN, infinity and precision ---


def case_pow_at_zero_base(torch):
    """pow backward computes zero times infinity when the base is zero."""
    base, exponent = new_leaf(torch, [0.0, 0.0, 0.0, 2.0]), new_leaf(torch, [0.0, 1.0, 2.5, 0.0])
    return with_grads(torch, base**exponent, base, exponent), [with_grads(torch, base**k, base) for k in (0, 1, 2)]


def case_norm_of_zero_vector(torch):
    """The gradient of a norm is NaN at the origin."""
    x = new_leaf(torch, [[0.0, 0.0], [3.0, -4.0]])
    outputs = [x[0].norm(), x.norm(dim=1), x.norm(p=1, dim=1), x.norm(p=3, dim=1), x.norm(dim=1) ** 2]
    return [with_grads(torch, out, x) for out in outputs]


def case_logsumexp_with_infinities(torch):
    """Subtracting an infinite maximum turns logsumexp into NaN."""
    rows = torch.tensor([[-INF, -INF], [INF, 0.0], [-INF, 2.0], [1000.0, 1000.0]])
    partly_masked = new_leaf(torch, [-INF, 0.5, 1.5])
    return rows.logsumexp(1), with_grads(torch, partly_masked.logsumexp(0), partly_masked)


def case_saturated_sigmoid_family(torch):
    """exp overflows inside a saturating activation and poisons its value or gradient."""
    F = torch.nn.functional
    x = new_leaf(torch, [-1000.0, -95.0, 0.0, 95.0, 1000.0])
    outputs = [x.sigmoid(), x.tanh(), F.softplus(x), F.softplus(x, beta=4), F.logsigmoid(x), F.silu(x)]
    return [with_grads(torch, out, x) for out in outputs]


def case_prod_with_zeros(torch):
    """prod backward divides by the input, which fails at zeros."""
    x = new_leaf(torch, [[2.0, 0.0, 5.0], [0.0, 3.0, 0.0], [1.0, 2.0, -3.0]])
    return [with_grads(torch, out, x) for out in (x.prod(1), x[0].prod(), x.prod())]


def case_where_selects_instead_of_multiplying(torch):
    """Masking by multiplication lets an infinity in the unused branch become NaN."""
    x = new_leaf(torch, [4.0, -1.0, 0.0, 9.0])
    keep = x > 0
    guarded = torch.where(keep, x, torch.ones_like(x)).sqrt()
    hostile = new_leaf(torch, [1.0, INF, NAN, 2.0])
    return [
        with_grads(torch, guarded, x),
        with_grads(torch, torch.where(keep, hostile, x), hostile, x),
        torch.autograd.grad(x.masked_fill(~keep, 0.0).sqrt().sum(), x)[0],
    ]


def case_variance_far_from_zero(torch):
    """Variance taken as a difference of two large means cancels to nothing."""
    x = torch.tensor([[8192.0, 8194.0, 8196.0, 8198.0], [-16384.0, -16386.0, -16388.0, -16390.0]])
    normalised = torch.nn.functional.layer_norm(x, (4,))
    return x.var(1), x.std(1, correction=0), (normalised * 10).round()
