"""String operations, against Python's own on random text, and against values that TensorFlow gave."""

import doctest

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minitorch
from minitorch import ragged, strings
from minitorch.kernels.segments import repeats
from minitorch.kernels.text import tokens
from minitorch.kernels.text.farmhash import fingerprint_strings

from ..nested import at_depth, lists_of

TEXT = st.text("aB ,\t\n\0é텐😀\u2003", max_size=20)
ROWS = lists_of(TEXT, 2)
WORDS = [["a", "b", "c"], [], ["d"]]


def rows_of(lists):
    return ragged.constant(lists, minitorch.string, 1)


@given(ROWS)
def test_each_string(lists):
    for found, model in (
        (strings.lower, lambda text: text.encode().lower().decode()),
        (lambda x: strings.upper(x, "utf-8"), str.upper),
        (strings.strip, lambda text: text.encode().strip().decode()),
        (strings.length, len),
        (lambda x: strings.length(x, unit="BYTE"), lambda text: len(text.encode())),
        (lambda x: strings.substr(x + "!", -1, 3), lambda text: "!"),
        (lambda x: strings.substr(x, 0, 3), lambda text: text[:3]),
        (lambda x: strings.join(["<", x, x], "-"), lambda text: f"<-{text}-{text}"),
        (strings.unicode_split, list),
        (strings.split, lambda text: [part.decode() for part in text.encode().split()]),
    ):
        assert found(rows_of(lists)).to_list() == at_depth(2, model, lists)


@given(ROWS, st.sampled_from([",", " ", "\0", "é", ",,"]), st.integers(-1, 2))
def test_split_and_join_again(lists, separator, limit):
    parts = strings.split(rows_of(lists), separator, limit)
    assert parts.to_list() == at_depth(2, lambda text: text.split(separator, limit), lists)
    assert strings.reduce_join(parts, -1, separator=separator).to_list() == lists


@given(ROWS, st.lists(st.integers(1, 4), min_size=1, max_size=2), st.booleans())
def test_ngrams(lists, widths, is_padded):
    def windows(row, width):
        row = ["<"] * (width - 1) + row + [">"] * (width - 1) if is_padded else row
        return ["+".join(row[start : start + width]) for start in range(len(row) - width + 1)]

    found = strings.ngrams(rows_of(lists), widths, "+", ("<", ">") if is_padded else None)
    assert found.to_list() == [[each for width in widths for each in windows(row, width)] for row in lists]


def test_parts_that_differ_in_one_byte_stay_apart():
    words = ["a" * size + end for size in range(20) for end in ("", "\0", "b", "\ud83d")]
    assert strings.split([",".join(words)] * 2, ",").to_list() == [words] * 2


def test_many_strings_with_and_without_repeats():
    numbers = np.random.default_rng(0).zipf(1.2, 30_000)
    words = strings.split(" ".join(map(str, numbers)))
    pairs = strings.join([words[1:].reshape(1, -1), words[:-1]], "+")
    expected = [f"{a}+{b}" for a, b in zip(numbers[1:], numbers)]
    assert pairs.tolist() == [expected]
    assert (
        strings.to_hash_bucket_fast(pairs[0, ::2], 999).tolist() == (fingerprint_strings(expected[::2]) % 999).tolist()
    )


def test_a_very_long_string_among_short_ones():
    long = "é" * 1_000_000
    parts = strings.split([f"a {long} b", *["c"] * 1000])
    assert parts[0].tolist() == ["a", long, "b"]
    assert strings.length(parts, "BYTE").amax() == 2_000_000


@pytest.mark.parametrize(
    ("compute", "expected"),
    [
        (lambda: strings.split("a  b"), ["a", "b"]),
        (lambda: strings.split([" a  b c "], maxsplit=1), [["a", "b c "]]),
        (lambda: strings.split([" a b"], maxsplit=0), [[" a b"]]),
        (lambda: strings.substr(["hello", "world"], [[0], [-2]], [[2], [2]]), [["he", "wo"], ["lo", "ld"]]),
        (lambda: strings.substr("é텐x", 2, 3, unit="BYTE"), "텐"),
        (lambda: strings.reduce_join(WORDS, separator="|"), "a|b|c|d"),
        (lambda: strings.reduce_join(WORDS, [0, 1], separator="|"), "a|b|c||d"),
        (lambda: strings.reduce_join(WORDS, 0, separator="|"), ["a|d", "b", "c"]),
        (lambda: strings.reduce_join([["a", "b"], ["c", "d"]], [0, 1]), "acbd"),
        (lambda: strings.ngrams(WORDS, 3, preserve_short_sequences=True), [["a b c"], [], ["d"]]),
        (lambda: strings.ngrams(WORDS, 3, "", "#", 1), [["#ab", "abc", "bc#"], [], ["#d#"]]),
        (lambda: strings.to_hash_bucket_fast([["Who", "is"], ["Dan"]], 1024), [[633, 768], [237]]),
        (lambda: strings.regex_full_match(["ab", "ab\n", ""], "[a-z]+$"), [True, False, False]),
        (lambda: strings.regex_replace("aa", "a", "b", replace_global=False), "ba"),
    ],
)
def test_known_values(compute, expected):
    assert compute().tolist() == expected


@pytest.mark.parametrize(
    ("text", "pattern", "rewrite", "expected"),
    [
        ("café 1", r"\w+", r"<\0>", "<caf>é <1>"),
        ("café 1", r"\pL+", "{}", "{} 1"),
        ("é-1 x", r"[^\pL\d]", "", "é1x"),
        ("a-b c", r"[\s-b]", "", "ac"),
        ("a\vb c", r"\s", "_", "a\vb_c"),
        ("Hi, you!", "[[:punct:]]", r"\\", "Hi\\ you\\"),
        ("ab", "(a)|(?<name>b)", r"[\2\1]", "[a][b]"),
        ("axb", "x*", "-", "-a-b-"),
        ("a", "|a", "-", "-a-"),
        ("a\n", "$", "!", "a\n!"),
        ("Ü", "(?i)ü", "u", "u"),
        ("aa{,2}", "a{,2}", "z", "az"),
        ("😀.", r"\x{1F600}\Q.\E", "s", "s"),
    ],
)
def test_patterns_mean_what_they_do_in_re2(text, pattern, rewrite, expected):
    assert strings.regex_replace(text, pattern, rewrite).item() == expected


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: strings.lower([1]), TypeError, "needs strings"),
        (lambda: strings.length("a", unit="CHAR"), ValueError, "unit must be one of"),
        (lambda: strings.substr("ab", 3, 1), ValueError, "pos 3 is outside"),
        (lambda: strings.substr("é", 0, 1, "BYTE"), ValueError, "cuts a character"),
        (lambda: strings.join([["a", "b"], ["a", "b", "c"]]), ValueError, "cannot broadcast"),
        (lambda: strings.regex_replace("a", "(", ""), ValueError, "not valid"),
        (lambda: strings.regex_replace("a", "a", r"\1"), ValueError, "0 groups"),
        (lambda: strings.regex_replace("a", r"\p{Greek}", ""), ValueError, "Unknown class"),
        (lambda: strings.join(["a", "b"], 1), TypeError, "separator must be a str"),
        (lambda: strings.regex_replace("a", b"a", ""), TypeError, "pattern must be a str"),
        (lambda: strings.to_number(["1", "1_0"]), ValueError, "cannot read '1_0'"),
        (lambda: strings.unicode_encode([[97, -1]]), ValueError, "but got -1"),
        (lambda: strings.ngrams(WORDS, 0), ValueError, "positive widths"),
        (lambda: strings.to_hash_bucket_fast("a", 0), ValueError, "num_buckets"),
        (lambda: strings.to_hash_bucket_fast([*["a"] * 3000, "b\ud83d"], 9), ValueError, r"'b\\ud83d'"),
        (lambda: ragged.constant(WORDS).sum(1), TypeError, "reduce_join"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("module", [strings.splitting, repeats, tokens])
def test_docstring_examples(module):
    results = doctest.testmod(module)
    assert results.attempted and not results.failed
