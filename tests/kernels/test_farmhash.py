import numpy as np
import pytest

from minitorch.kernels.text.farmhash import fingerprint64, fingerprint_strings

PATTERN = ((37 * np.arange(1000) + 200) % 256).astype(np.uint8)

# pyfarmhash's fingerprint64 of PATTERN[:length], on both sides of each change of recipe or block count.
RECORDED = {
    0: 0x9AE16A3B2F90404F,
    1: 0x9F7A288C6979DABE,
    2: 0x29AAE78F2C0881D2,
    3: 0x8E062B7A05F4BA3F,
    4: 0x1F50F90CFA73D7A2,
    7: 0xC051CBDF308EE0A4,
    8: 0xF0B6B19188793F97,
    16: 0x6328DA6AC5BD7FBE,
    17: 0x5DB3670FDA6F3340,
    32: 0x88A3C507627DC3A9,
    33: 0xCA50BEC2065DCB13,
    64: 0xFC56AC292131B999,
    65: 0x05B355FD40485EC1,
    127: 0x8961DA12802FECEF,
    128: 0x717E76E5DE6C8475,
    129: 0x3EC1BFD34139F7BB,
    192: 0x4C4036C8CA02127C,
    193: 0xA5A8DCD6449E4B7E,
    1000: 0x7FB4621B518CA6C2,
}


@pytest.fixture
def oracle():
    return pytest.importorskip("farmhash").fingerprint64


@pytest.mark.parametrize("length", RECORDED)
def test_recorded_value_in_a_buffer_with_no_spare_bytes(length):
    hashes = fingerprint64(PATTERN[:length].copy(), np.array([0]), np.array([length]))
    assert hashes.dtype == np.uint64
    assert hashes.tolist() == [RECORDED[length]]


@pytest.mark.parametrize("copies", [1, 4, 1000])
def test_recorded_values_of_overlapping_unaligned_spans(copies):
    lengths = np.random.default_rng(0).permutation(list(RECORDED) * copies)
    data = np.concatenate([PATTERN[-3:], PATTERN])
    hashes = fingerprint64(data, np.full(len(lengths), 3), lengths)
    assert hashes.tolist() == [RECORDED[length] for length in lengths]


def test_strided_buffer():
    data = np.repeat(PATTERN, 2)[::2]
    assert fingerprint64(data, np.array([0]), np.array([1000])).tolist() == [RECORDED[1000]]


@pytest.mark.parametrize("copies", [0, 1, 5000])
def test_word_buckets(copies):
    hashes = fingerprint_strings(["Who", "is", "Dan", "Smith"] * copies)
    assert hashes.dtype == np.uint64
    assert (hashes % 1024).tolist() == [633, 768, 237, 309] * copies


@pytest.mark.parametrize(
    "strings", [[""], ["", "", "a", ""], ["naïve", "日本語", "🙂" * 20], ["\0"], ["a\0é", "", "\0\0", "b"]]
)
def test_strings_hash_as_their_utf8_bytes(strings):
    buffers = [np.frombuffer(string.encode(), np.uint8) for string in strings]
    expected = [fingerprint64(data, np.array([0]), np.array([len(data)])).item() for data in buffers]
    assert fingerprint_strings(strings).tolist() == expected


@pytest.mark.parametrize("index", [0, 20_000])
def test_lone_surrogate_is_named(index):
    with pytest.raises(ValueError, match=r"hash 'a.ud83d': .* lone surrogate U\+D83D"):
        fingerprint_strings(["fine"] * index + ["a\ud83d", "fine"])


def test_random_spans_match_the_oracle(oracle):
    random = np.random.default_rng(1)
    data = random.integers(0, 256, 100_000, np.uint8)
    lengths = random.permutation([*range(600)] * 5 + [4096, 50_001, len(data)])
    starts = random.integers(0, len(data) - lengths + 1)
    expected = [oracle(data[start : start + length].tobytes()) for start, length in zip(starts, lengths)]
    assert fingerprint64(data, starts, lengths).tolist() == expected


@pytest.mark.parametrize("alphabet", ["abc é語🙂", "ab\0é"])
def test_random_strings_match_the_oracle(oracle, alphabet):
    random = np.random.default_rng(2)
    picks = (random.integers(0, len(alphabet), length) for length in random.integers(0, 80, 1000))
    strings = ["".join(alphabet[index] for index in pick) for pick in picks]
    assert fingerprint_strings(strings).tolist() == [oracle(string.encode()) for string in strings]
