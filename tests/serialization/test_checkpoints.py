"""What survives `save` and `load`, here and to and from PyTorch."""

import collections
import gzip
import io
import os
import pickle
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import pytest

import minitorch
from minitorch import nn
from minitorch.ragged import RaggedTensor
from minitorch.serialization import UnsafeCheckpointError, UnsupportedCheckpointError, safe_globals
from minitorch.sparse import SparseTensor
from tests.checkpoints import FIXTURES, assert_is_sample, loaded, record, rezipped, sample, saved
from tests.oracle import assert_same

DTYPES = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128".split()  # noqa: SIM905
VIEWS = [
    lambda x: x,
    lambda x: x[1:, 1::2],
    lambda x: x.permute(2, 0, 1),
    lambda x: x[1, 2, 3],
    lambda x: x[:, None, 0],
    lambda x: x[:1, 2:].expand(5, 1, 4),
    lambda x: x[:, :0],
]


class Tagged(minitorch.Tensor):
    pass


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_round_trip(protocol):
    assert_is_sample(loaded(saved(sample(minitorch), pickle_protocol=protocol)))


@pytest.mark.parametrize("name", ["version1", "pytorch", "pytorch_legacy"])
def test_files_from_the_past_still_load(name):
    assert_is_sample(minitorch.load(FIXTURES / f"checkpoint_{name}.pt"))


def test_structures_from_version_1_still_load():
    contents = minitorch.load(FIXTURES / "checkpoint_version1_structures.pt")
    assert contents["strings"].tolist() == [["a", ""], ["ü", "d"]]
    assert contents["ragged"].to_list() == [[1, 2], [], [3]]
    assert contents["sparse"].to_dense().tolist() == [[0, 5], [6, 0]]


@pytest.mark.parametrize("mmap", [False, True])
def test_pytorch_opens_ours_with_its_defaults(torch, tmp_path, mmap):
    minitorch.save(sample(minitorch), tmp_path / "ours.pt")
    assert_is_sample(torch.load(tmp_path / "ours.pt", mmap=mmap), torch)


def test_constants_go_both_ways(torch):
    def constants(framework):
        return [framework.bool, framework.device("cuda", 1), framework.sparse_coo, collections.Counter("aab"), b""]

    assert loaded(saved(constants(minitorch)), torch) == constants(torch)
    assert loaded(saved(constants(torch), torch)) == constants(minitorch)


@pytest.mark.parametrize("name", DTYPES)
def test_every_dtype_and_view_goes_both_ways(torch, name):
    if name == "bfloat16":
        pytest.importorskip("ml_dtypes")

    def views(framework):
        base = (framework.arange(24) % 7).reshape(2, 3, 4).to(getattr(framework, name))
        return [view(base) for view in VIEWS]

    ours, theirs = views(minitorch), views(torch)
    for view, expected in zip(ours, theirs):  # alone, each has a storage that begins elsewhere
        assert_same(view, loaded(saved(view), torch))
        assert_same(loaded(saved(expected, torch)), expected)
    assert_same(ours, loaded(saved(ours), torch))
    assert_same(loaded(saved(theirs, torch, _use_new_zipfile_serialization=False)), theirs)


def test_views_return_to_their_device_and_share_memory(device):
    base = minitorch.arange(24.0, device=device).reshape(2, 3, 4)
    views = [view(base) for view in VIEWS[::-1]]  # so that the storage has to grow downward
    copies = loaded(saved(views))
    assert {copy.device for copy in copies} == {base.device}
    base.mul_(2)
    copies[-1].mul_(2)
    assert_same(copies, views)
    assert loaded(saved(views), map_location="cpu")[0].device == minitorch.device("cpu")
    assert loaded(saved(base.cpu()), map_location=device).device == base.device


def test_autograd_notices_a_write_through_a_loaded_alias():
    base = minitorch.ones(3)
    first, second = loaded(saved([base, base[1:]]))
    loss = (first * minitorch.ones(3, requires_grad=True)).sum()
    second.add_(1)
    with pytest.raises(RuntimeError, match=r"in-?place"):
        loss.backward()


def test_a_slice_saves_only_the_memory_that_it_spans():
    assert len(record(saved(minitorch.zeros(1000, 10)[500:502]), "data/0")) == 80


def test_strides_that_the_format_lacks_are_copied():
    records = np.array([(1, 2.0), (3, 4.0)], "i1,f4")
    for array in (np.arange(6.0)[::-1], records["f1"]):
        assert loaded(saved(minitorch.core.state.wrap(array))).tolist() == array.tolist()


def test_views_of_other_dtypes_keep_their_values():
    numbers = minitorch.tensor([1 + 2j, 3 + 4j])
    assert_same(loaded(saved([numbers.imag, numbers, numbers.real])), [numbers.imag, numbers, numbers.real])


def test_lazy_conjugates_and_negations_are_applied(torch):
    numbers = torch.tensor([1 + 2j, 3 - 4j])
    assert [x.tolist() for x in loaded(saved([numbers.conj(), numbers], torch))] == [[1 - 2j, 3 + 4j], numbers.tolist()]
    assert loaded(saved(numbers.conj().imag, torch)).tolist() == [-2, 4]


def test_history_and_gradients_stay_behind():
    leaf = minitorch.ones(2, requires_grad=True)
    result = leaf * 2
    result.sum().backward()
    for copy in loaded(saved([leaf, result])):
        assert copy.requires_grad and copy.is_leaf and copy.grad is None


def test_attributes_go_both_ways(torch):
    for writer, reader in ((minitorch, torch), (torch, minitorch)):
        tensor, parameter = writer.ones(2), writer.nn.Parameter(writer.ones(2), requires_grad=False)
        tensor.note, parameter.note = "plain", "frozen"
        tensor, parameter = loaded(saved([tensor, parameter], writer), reader)
        assert (type(tensor), tensor.note) == (reader.Tensor, "plain")
        assert (type(parameter), parameter.note, parameter.requires_grad) == (reader.nn.Parameter, "frozen", False)


def test_a_subclass_has_to_be_allowed():
    data = saved(Tagged([1.0, 2.0]))
    with pytest.raises(UnsafeCheckpointError, match="Tagged"):
        loaded(data)
    with safe_globals([Tagged]):
        assert repr(loaded(data)) == "Tagged([1., 2.])"


@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3)])
def test_strings(shape):
    words = np.array(["", "a\0", "ü", "\ud800", "line\n", "🙂"], object)[: int(np.prod(shape))].reshape(shape).T
    copy = loaded(saved(minitorch.core.state.wrap(words)))
    assert (copy.dtype, copy.shape, copy.tolist()) == (minitorch.string, words.shape, words.tolist())


def test_ragged():
    inner = RaggedTensor.from_row_splits(minitorch.tensor(["a", "b", "c"]), [0, 2, 2, 3])
    learned = RaggedTensor.from_row_splits(minitorch.ones(3, 2, requires_grad=True), [0, 1, 3])
    nested, learned_copy = loaded(saved([RaggedTensor.from_row_splits(inner, [0, 0, 3]), learned]))
    assert nested.to_list() == [[], [["a", "b"], [], ["c"]]]
    assert learned_copy.to_list() == learned.to_list() and learned_copy.values.requires_grad


def test_sparse_goes_both_ways(torch):
    ours = SparseTensor(minitorch.tensor([[1, 2], [0, 1], [1, 2]]), minitorch.tensor([1.0, 2.0, 3.0]), (2, 3))
    assert_same(ours.to_dense(), loaded(saved(ours), torch).to_dense())
    for theirs in (torch.eye(3).to_sparse(), torch.eye(3).to_sparse(1), torch.zeros(2, 2).to_sparse()):
        assert_same(loaded(saved(theirs, torch)).to_dense(), theirs.to_dense())


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["qint8", "quint8", "qint32"])
def test_quantized_goes_both_ways(torch, name):
    for writer, reader in ((minitorch, torch), (torch, minitorch), (minitorch, minitorch)):
        original = writer.quantize_per_tensor(writer.arange(6.0).reshape(2, 3), 0.25, 3, getattr(writer, name))[:, 1:]
        copy = loaded(saved(original, writer), reader)
        assert (copy.dtype, copy.q_scale(), copy.q_zero_point()) == (getattr(reader, name), 0.25, 3)
        assert copy.dequantize().tolist() == [[1, 2], [4, 5]]


def test_random_state_goes_both_ways(torch):
    for writer, reader in ((minitorch, torch), (torch, minitorch)):
        writer.manual_seed(5)
        writer.randn(3)
        reader.set_rng_state(loaded(saved(writer.get_rng_state(), writer), reader))
        assert reader.randn(3).tolist() == pytest.approx(writer.randn(3).tolist())
        generator = writer.Generator().manual_seed(9)
        copy = loaded(saved(generator, writer), reader, weights_only=reader is minitorch)
        assert reader.rand(3, generator=copy).tolist() == writer.rand(3, generator=generator).tolist()


def test_the_bytes_are_the_same_for_any_target_and_process(tmp_path):
    program = (
        "import sys, minitorch; from tests.checkpoints import sample;"
        "minitorch.save([sample(minitorch), set('abcdefgh')], sys.stdout.buffer); assert 'torch' not in sys.modules"
    )
    environment = os.environ | {"PYTHONHASHSEED": "123"}
    piped = subprocess.check_output([sys.executable, "-c", program], cwd=FIXTURES.parents[1], env=environment)
    minitorch.save([sample(minitorch), set("hgfedcba")], tmp_path / "any name.pth")
    assert piped == (tmp_path / "any name.pth").read_bytes()


def test_saving_what_was_loaded_gives_the_same_bytes():
    data = saved(sample(minitorch))
    assert saved(loaded(data)) == data


def test_large_tensors_are_not_copied(tmp_path):
    large = minitorch.ones(2048, 2048).t()
    minitorch.save(0, tmp_path / "large.pt")
    tracemalloc.start()
    try:
        minitorch.save(large, tmp_path / "large.pt")
        saving = tracemalloc.get_traced_memory()[1]
        minitorch.load(tmp_path / "large.pt")
        loading = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert saving < 0.25 * large.nbytes and loading < 1.25 * large.nbytes


def test_files_of_other_kinds(tmp_path):
    with gzip.open(tmp_path / "packed.gz", "wb") as file:
        minitorch.save(sample(minitorch), file)
    with gzip.open(tmp_path / "packed.gz") as file:
        assert_is_sample(minitorch.load(file))

    buffer = io.BytesIO()
    buffer.write(b"a header")
    minitorch.save(sample(minitorch), buffer)
    buffer.seek(8)
    assert_is_sample(minitorch.load(buffer))

    class Pipe:
        read = io.BytesIO(saved(sample(minitorch))).read

    assert_is_sample(minitorch.load(Pipe()))
    assert_is_sample(loaded(rezipped(saved(sample(minitorch)), compression=zipfile.ZIP_DEFLATED)))


def test_legacy_checkpoints_can_follow_one_another():
    buffer = io.BytesIO((FIXTURES / "checkpoint_pytorch_legacy.pt").read_bytes() * 2)
    assert_is_sample(minitorch.load(buffer))
    assert_is_sample(minitorch.load(buffer))
    assert buffer.read() == b""


@pytest.mark.parametrize("protocol", [3, 4, 5])
def test_the_legacy_layout_in_newer_protocols(torch, protocol):
    data = saved(sample(torch), torch, pickle_protocol=protocol, _use_new_zipfile_serialization=False)
    buffer = io.BytesIO(data * 2)
    assert_is_sample(minitorch.load(buffer))
    assert_is_sample(minitorch.load(buffer, weights_only=False))
    for length in [*range(30), *range(30, len(data), 41)]:
        with pytest.raises(minitorch.serialization.TruncatedCheckpointError):
            loaded(data[:length])


def with_storage_views(*views):
    """A legacy file as PyTorch 0.3 wrote it: a tensor for each `(start, length)` of one storage that holds 0 to 5."""
    tensors = b"".join(
        b"ctorch._utils\n_rebuild_tensor\n((Vstorage\nctorch\nFloatStorage\nVroot\nVcpu\nI6\n(Vview%d\nI%d\nI%d\nttQ"
        b"I1\n(I2\nt(I1\nttR" % (number, *view)
        for number, view in enumerate(views)
    )
    head = b"".join(pickle.dumps(part, 2) for part in (0x1950A86A20F9469CFC6C, 1001, {}))
    storage = (6).to_bytes(8, "little") + np.arange(6, dtype="<f4").tobytes()
    return head + b"\x80\x02(" + tensors + b"l." + pickle.dumps(["root"], 2) + storage


def test_views_of_a_legacy_storage_share_it():
    first, second = loaded(with_storage_views((1, 3), (2, 4)))
    first.neg_()
    assert (first.tolist(), second.tolist()) == ([-2, -3], [-3, 4])
    for view in [(4, 3), (-1, 3), (1, 2)]:
        with pytest.raises(minitorch.serialization.DamagedCheckpointError):
            loaded(with_storage_views(view))


def test_pytorch_reads_storage_views_alike(torch):
    data = with_storage_views((1, 3), (2, 4))
    assert_same(loaded(data), loaded(data, torch, weights_only=False))


@pytest.mark.parametrize("mmap", [False, True])
def test_a_file_without_checksums(torch, tmp_path, mmap):
    torch.serialization.set_crc32_options(False)
    try:
        torch.save(sample(torch), tmp_path / "quick.pt")
    finally:
        torch.serialization.set_crc32_options(True)
    assert_is_sample(minitorch.load(tmp_path / "quick.pt", mmap=mmap))


@pytest.mark.parametrize("name", ["mps", "mps:0", "xpu:1", "xla", "hpu", "privateuseone:0"])
def test_a_device_that_is_absent_can_still_be_named(torch, name):
    place = loaded(saved(torch.device(name), torch))
    assert repr(place) == repr(torch.device(name)) and loaded(saved(place), torch) == torch.device(name)
    for use in (minitorch.ones(1).to, nn.Linear(1, 1).to, lambda place: minitorch.ones(1, device=place)):
        with pytest.raises(RuntimeError, match=f"cannot put tensors on '{name}'"):
            use(place)


def test_the_other_byte_order():
    values = np.array([1 + 2j, 3], ">c8")
    data = rezipped(
        saved(minitorch.zeros(2, dtype=minitorch.complex64)), {"byteorder": b"big", "data/0": values.tobytes()}
    )
    assert loaded(data).tolist() == [1 + 2j, 3]


def test_writes_to_mapped_tensors_leave_the_file_alone(tmp_path):
    minitorch.save(sample(minitorch), tmp_path / "mapped.pt")
    contents = minitorch.load(tmp_path / "mapped.pt", mmap=True)
    assert contents["parameter"].data_ptr() % 64 == 0
    assert_is_sample(contents)
    assert_is_sample(minitorch.load(tmp_path / "mapped.pt"))


@pytest.fixture
def from_absent_gpu():
    data = saved(minitorch.ones(2))
    return rezipped(data, {"data.pkl": record(data, "data.pkl").replace(b"\x03\0\0\0cpu", b"\x07\0\0\0cuda:99")})


@pytest.mark.parametrize("where", ["cpu", minitorch.device("cpu"), {"cuda:99": "cpu"}, lambda storage, _: storage])
def test_map_location(from_absent_gpu, where):
    assert loaded(from_absent_gpu, map_location=where).tolist() == [1, 1]


@pytest.mark.parametrize("where", [None, {"cuda:0": "cpu"}, lambda storage, location: None])
def test_an_absent_device_suggests_map_location(from_absent_gpu, where):
    with pytest.raises(UnsupportedCheckpointError, match=r"'cuda:99'.*map_location='cpu'"):
        loaded(from_absent_gpu, map_location=where)


def test_a_map_location_function_keeps_its_own_errors(from_absent_gpu):
    with pytest.raises(KeyError, match="cuda:99"):
        loaded(from_absent_gpu, map_location=lambda storage, location: {}[location])
    with pytest.raises(TypeError, match="must return its storage"):
        loaded(from_absent_gpu, map_location=lambda storage, location: "cpu")


def test_whole_models_keep_tied_weights():
    model = nn.Sequential(nn.Linear(2, 2), nn.ReLU(), nn.Linear(2, 2))
    first, _, last = model._modules.values()
    last.weight = first.weight
    data, inputs = saved(model), minitorch.randn(4, 2)
    with pytest.raises(UnsafeCheckpointError, match=r"Sequential.*weights_only=False"):
        loaded(data)
    with safe_globals([nn.Sequential, nn.Linear, nn.ReLU]):
        copies = [loaded(data)]
    for copy in [*copies, loaded(data, weights_only=False)]:
        assert_same(copy(inputs), model(inputs))
        assert len(list(copy.parameters())) == 3


@pytest.mark.parametrize("zipped", [True, False])
def test_pytorchs_whole_models_become_ours(torch, zipped):
    model = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.ReLU(), torch.nn.Linear(3, 1, bias=False)).eval()
    data = saved(model, torch, _use_new_zipfile_serialization=zipped)
    with safe_globals([nn.Sequential, nn.Linear, nn.ReLU]):
        copies = [loaded(data)]
    for copy in [*copies, loaded(data, weights_only=False)]:
        assert (type(copy), repr(copy), copy.training) == (nn.Sequential, repr(model), False)
        assert_same(copy.state_dict(), model.state_dict())
        assert_same(copy(minitorch.ones(4, 2)), model(torch.ones(4, 2)))


def test_pytorchs_functions_become_ours(torch):
    contents = loaded(saved([torch.tanh, torch.nn.functional.relu, torch.__version__], torch), weights_only=False)
    assert contents == [minitorch.tanh, nn.functional.relu, str(torch.__version__)]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_uint16_goes_both_ways(torch):
    for writer, reader in ((minitorch, torch), (torch, minitorch), (minitorch, minitorch)):
        whole = writer.tensor([1, 2, 60000, 4], dtype=writer.uint16)
        found = reader.load(io.BytesIO(saved([whole, whole[2:]], writer)))
        assert [(x.dtype, x.tolist()) for x in found] == [
            (reader.uint16, [1, 2, 60000, 4]),
            (reader.uint16, [60000, 4]),
        ]


def test_what_only_pytorch_has_is_named(torch):
    hooked = torch.nn.ReLU()
    hooked.register_forward_hook(print)
    cases = {"uint32": torch.ones(2).to(torch.uint32), "sparse_csr": torch.eye(2).to_sparse_csr(), "hooks": hooked}
    for name, obj in cases.items():
        with pytest.raises(UnsupportedCheckpointError, match=name):
            loaded(saved(obj, torch), weights_only=False)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: minitorch.save("model.pt", {}), AttributeError, r"save\(obj, path\)"),
        (lambda: minitorch.save(1, io.StringIO()), TypeError, "'wb'"),
        (lambda: saved(1, pickle_protocol=1), ValueError, "pickle_protocol"),
        (lambda: saved(1, pickle_module=io), NotImplementedError, "pickle_module"),
        (lambda: saved(1, _use_new_zipfile_serialization=False), NotImplementedError, "_use_new_zipfile"),
        (lambda: minitorch.load(saved(1)), AttributeError, "BytesIO"),
        (lambda: minitorch.load(FIXTURES / "absent.pt"), FileNotFoundError, "absent.pt"),
        (lambda: minitorch.load(FIXTURES / "checkpoint_pytorch_legacy.pt", mmap=True), RuntimeError, "legacy"),
        (lambda: loaded(saved(1), mmap=True), ValueError, "needs a path"),
        (lambda: loaded(saved(1), map_location=1.5), TypeError, "map_location"),
        (lambda: loaded(saved(1), weight_only=True), TypeError, "weight_only"),
    ],
)
def test_bad_arguments(call, error, words):
    with pytest.raises(error, match=words):
        call()
