import copy
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minitorch.backend.stream import Stream

DTYPES = ["float16", "float32", "float64"]
COUNTS = [0, 1, 3, 15, 16, 17, 47, 624, 8192, 8197, 40_001]
TOLERANCE = {"float16": 2e-3, "float32": 1e-5, "float64": 1e-13}


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def stream(torch):
    """A stream seeded as PyTorch's is."""
    torch.manual_seed(7)
    return Stream(7)


def assert_same_place(stream, torch):
    ours, theirs = stream.get_state(), torch.get_rng_state().numpy().copy()
    spare_normal = slice(5024, 5032)
    assert_allclose(ours[spare_normal].view("f8"), theirs[spare_normal].view("f8"), rtol=1e-13)
    ours[spare_normal] = theirs[spare_normal] = 0
    assert_array_equal(ours, theirs)


def test_values_recorded_from_pytorch():
    assert_array_equal(Stream(0).uniform(3, "float32"), np.float32([0.4962566, 0.7682218, 0.08847743]))
    assert_allclose(Stream(1).normal(3, "float32"), [0.66135216, 0.2669241, 0.06167726], rtol=1e-6)
    assert_allclose(Stream(1).normal(20, "float32")[[0, -1]], [-1.5255959, 1.7163026], rtol=1e-5)
    assert_allclose(Stream(1).normal(20, "float64")[[0, -1]], [-0.31128955, 2.57454618], rtol=1e-7)
    assert_allclose(Stream(1).exponential(2, "float64", 2), [0.03149827, 0.12715879], rtol=1e-6)
    assert Stream(0).integers(5, 0, 10).tolist() == [4, 9, 3, 0, 3]
    assert Stream(0).permutation(5).tolist() == [4, 0, 1, 3, 2]
    assert Stream(1).bernoulli(3, 0.23).tolist() == [True, True, False]


def restored(stream):
    other = Stream(99)
    other.set_state(stream.get_state())
    return other


@pytest.mark.parametrize("duplicate", [restored, copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))])
@pytest.mark.parametrize("drawn", [0, 3])
def test_a_duplicate_continues_independently(duplicate, drawn):
    stream = Stream(-5)
    stream.normal(drawn, "float64")
    other = duplicate(stream)
    assert other.seed == 2**64 - 5
    assert_array_equal(other.normal(5, "float64"), stream.normal(5, "float64"))


def test_reseeding_forgets_the_spare_normal():
    stream = Stream(3)
    first = stream.normal(1, "float64")
    stream.reseed(3)
    assert stream.normal(1, "float64") == first


def test_uniform_never_rounds_up_to_its_upper_bound():
    assert Stream(0).uniform(50_000, "float16").max() < 1


def test_overflow_is_quiet():
    assert np.isinf(Stream(0).normal(20, "float16", std=1e9)).all()
    assert np.isinf(Stream(0).exponential(5, "float16", rate=1e-9)).all()


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("uniform", (1, "float32", 2, 1), "from <= to"),
        ("uniform", (1, "float32", -3e38, 3e38), "finite in float32"),
        ("uniform", (1, "float16", 0, 1e5), "finite in float16"),
        ("normal", (1, "float32", 0, -1), "std >= 0"),
        ("integers", (1, 2, 2), "less than"),
        ("integers", (1, 0, 2**63 + 1), "int64"),
        ("permutation", (-1,), "non-negative"),
        ("exponential", (1, "float32", 0), "lambda > 0"),
        ("bernoulli", (1, float("nan")), "p to be in"),
        ("set_state", (np.zeros(10, np.uint8),), "5056"),
        ("set_state", (np.zeros(5056, np.float32),), "uint8"),
        ("set_state", (np.zeros(5056, np.uint8),), "Invalid"),
        ("set_state", (np.full(5056, 1, np.uint8),), "Invalid"),
    ],
)
def test_bad_arguments_are_refused_and_draw_nothing(method, arguments, message):
    stream = Stream(4)
    with pytest.raises(RuntimeError, match=message):
        getattr(stream, method)(*arguments)
    assert_array_equal(stream.get_state(), Stream(4).get_state())


@pytest.mark.parametrize("seed", [2**64, -(2**63) - 1])
def test_a_seed_must_fit_64_bits(seed):
    with pytest.raises(ValueError, match="seed"):
        Stream(seed)


def test_numpy_random_is_imported_by_the_first_draw():
    program = (
        "import sys; from minitorch.backend.stream import Stream; stream = Stream(0);"
        "print('numpy.random' in sys.modules); stream.bernoulli(1, 0.5); print('numpy.random' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", program], cwd=Path(__file__).parents[2])
    assert output.split() == [b"False", b"True"]


@pytest.mark.parametrize("seed", [0, -1, -(2**63), 2**32 + 5, 2**64 - 1])
def test_seeds_match_pytorch(torch, seed):
    torch.manual_seed(seed)
    stream = Stream(seed)
    assert stream.seed == torch.initial_seed()
    assert_same_place(stream, torch)
    assert_array_equal(stream.uniform(624, "float32"), torch.rand(624).numpy())
    assert_same_place(stream, torch)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("bounds", [(0, 1), (-0.3, 1.7123), (-1 / 28, 1 / 28), (1000, 1000.7), (2, 2)])
def test_uniform_matches_pytorch(torch, stream, dtype, bounds):
    if bounds != (0, 1) and torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        pytest.skip("the last bit depends on whether this build fuses multiply and add")
    for count in COUNTS:
        expected = torch.empty(count, dtype=getattr(torch, dtype)).uniform_(*bounds).numpy()
        assert_array_equal(stream.uniform(count, dtype, *bounds), expected, strict=True)
        assert_same_place(stream, torch)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize("moments", [(0, 1), (-1.3, 0.7), (2, 0)])
def test_normal_matches_pytorch(torch, stream, dtype, step, moments):
    for count in COUNTS:
        expected = torch.empty(count * step, dtype=getattr(torch, dtype))[::step].normal_(*moments).numpy()
        found = stream.normal(count, dtype, *moments, contiguous=step == 1)
        assert_allclose(found, expected, rtol=TOLERANCE[dtype], atol=TOLERANCE[dtype], strict=True)
        assert_same_place(stream, torch)


@pytest.mark.parametrize(
    "bounds",
    [
        (0, 1),
        (-5, 9),
        (0, 2**28 - 1),
        (0, 2**28),
        (-1, 2**32),
        (-(2**63), 2**63 - 1),
        (3, None),
        (-(2**63), None),
    ],
)
def test_integers_match_pytorch(torch, stream, bounds):
    low, high = bounds
    for count in COUNTS:
        expected = torch.empty(count, dtype=torch.int64).random_(low, high).numpy()
        assert_array_equal(stream.integers(count, low, high or 2**63), expected, strict=True)
        assert_same_place(stream, torch)


def test_permutation_matches_pytorch(torch, stream):
    for count in COUNTS:
        assert_array_equal(stream.permutation(count), torch.randperm(count).numpy(), strict=True)
        assert_same_place(stream, torch)


@pytest.mark.parametrize("dtype", DTYPES)
def test_exponential_matches_pytorch(torch, stream, dtype):
    for count in COUNTS:
        expected = torch.empty(count, dtype=getattr(torch, dtype)).exponential_(0.3).numpy()
        assert_allclose(stream.exponential(count, dtype, 0.3), expected, rtol=TOLERANCE[dtype], strict=True)
        assert_same_place(stream, torch)


@pytest.mark.parametrize("p", [0, 0.3, 1])
def test_bernoulli_matches_pytorch(torch, stream, p):
    for count in COUNTS:
        expected = torch.empty(count, dtype=torch.bool).bernoulli_(p).numpy()
        assert_array_equal(stream.bernoulli(count, p), expected, strict=True)
        assert_same_place(stream, torch)


def test_bernoulli_is_the_mask_of_dropout(torch, stream):
    assert_array_equal(stream.bernoulli(500, 0.75), torch.dropout(torch.ones(500), 0.25, True).numpy() > 0)


def test_states_travel_both_ways(torch):
    torch.manual_seed(11)
    torch.randn(3)
    stream = Stream(0)
    stream.set_state(torch.get_rng_state().numpy())
    assert stream.seed == 11
    assert_allclose(stream.normal(4, "float64"), torch.randn(4, dtype=torch.float64).numpy())
    torch.manual_seed(0)
    torch.set_rng_state(torch.from_numpy(stream.get_state()))
    assert_allclose(stream.normal(4, "float64"), torch.randn(4, dtype=torch.float64).numpy())
