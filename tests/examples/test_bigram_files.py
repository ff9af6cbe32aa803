"""Each way of saving the same examples reads as the same texts and labels, or fails with its cause."""

import csv
import gzip
import io
import json
import re
import sys
import unicodedata
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minitorch.examples._tables import open_records, source
from minitorch.examples.bigram.files import Layout, Precedent, batches_of_lines, read_examples

AWKWARD = ['"open quote', 'a 5" nail', '"whole"', 'ends so"', "NA", "null", "a, b; c", "café “déjà” vu", "[music] {x}"]
TEXTS = [*(f"please do task number {n} today" for n in range(21)), *AWKWARD]
LABELS = ["météo", "question", "NA"] * 10
ROWS = [list(row) for row in zip(TEXTS, LABELS)]
HEADER = ["text", "label"]
RECORDS = [dict(zip(HEADER, row)) for row in ROWS]
FLIPPED = [row[::-1] for row in ROWS]
NUMBERED = [[str(n), *row] for n, row in enumerate(ROWS)]


def table(rows, separator=",", **options):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator="\n", **options).writerows(rows)
    return out.getvalue()


def lines(rows, spell="\t".join):
    return "".join(spell(row) + "\n" for row in rows)


CSV, TSV = table([HEADER, *ROWS]), lines([HEADER, *ROWS])
FORMS = {
    "csv": CSV,
    "semicolons": table([HEADER, *ROWS], ";"),
    "bars": table([HEADER, *ROWS], "|"),
    "quoted tsv": table([HEADER, *ROWS], "\t"),
    "unquoted tsv": TSV,
    "all quoted": table([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "spaces after commas": table([HEADER, *ROWS], quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "sep line": "sep=;\n" + table([HEADER, *ROWS], ";"),
    "json lines": lines(RECORDS, json.dumps),
    "json array": json.dumps(RECORDS),
    "indented json": json.dumps(RECORDS, indent=2, ensure_ascii=False),
    "fenced json": f"```json\n{json.dumps(RECORDS, indent=1)}\n```",
    "commented json lines": "// exported today\n" + lines(RECORDS, json.dumps),
    "json pairs": json.dumps(ROWS),
    "json lines of pairs": lines(ROWS, json.dumps),
    "wrapped json": json.dumps({"version": 1, "data": RECORDS}),
    "json columns": json.dumps({"text": dict(enumerate(TEXTS)), "label": dict(enumerate(LABELS))}),
    "nested json": lines(({"data": {"text": t, "tags": [1, 2]}, "labels": [k]} for t, k in ROWS), json.dumps),
    "fasttext": lines(ROWS, lambda row: f"__label__{row[1]} {row[0]}"),
    "fasttext, label last": lines(ROWS, lambda row: f"{row[0]}\t__label__{row[1]}"),
    "prefixed labels": table([f"__label__{label}", text] for text, label in ROWS),
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": TSV.replace("\n", "\r"),
    "no last ending": CSV.rstrip(),
    "blank rows": table([[], HEADER, *ROWS[:5], [], ["  "], ["", ""], *ROWS[5:], []]),
    "title": table([["Queries, 2024"], [], ["Exported", "today"], HEADER, *ROWS]),
    "title without header": lines([["My queries"], *ROWS]),
    "header spelling": table([[" LABEL ", "Text "], *FLIPPED]),
    "other names": table([["Intent", "Utterance"], *FLIPPED]),
    "one known name": table([["Art", "Text"], *FLIPPED]),
    "unknown names": table([["Frage", "Absicht"], *ROWS], ";"),
    "extra columns": table([["", "title", *HEADER, "topic"], *([n, "x", t, k, "y"] for n, t, k in NUMBERED)]),
    "trailing separators": TSV.replace("\n", "\t\n"),
    "no header": lines(ROWS),
    "no header, label first": table(FLIPPED),
    "no header, ids": table(NUMBERED),
    "joined files": table([HEADER, *ROWS[:9], ["\ufefftext", "label"], *ROWS[9:]]),
    "untidy labels": table([HEADER, *([t, f" {unicodedata.normalize('NFD', k)} "] for t, k in ROWS)]),
}
ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


@pytest.fixture
def read(tmp_path):
    def read(content, precedent=None, **layout):
        path = tmp_path / "misnamed.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_examples(path, Layout(**layout), precedent)

    return read


def pairs(examples):
    return [list(row) for row in zip(examples.texts, examples.labels, strict=True)]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("form", FORMS)
def test_forms(read, form, pack):
    assert pairs(read(pack(FORMS[form].encode()))) == ROWS


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_its_records_to_label(read, tmp_path, form):
    trained = read(FORMS[form])
    precedent = Precedent(LABELS, trained.text_column, trained.label_column)
    with open_records(tmp_path / "misnamed.txt", Layout(), precedent) as records:
        assert [text for text, _ in records.rows] == ["My queries"] * (form == "title without header") + TEXTS


UNLABELLED = {
    "lines": lines([[text] for text in TEXTS]),
    "one column": table([["Text"], *([text] for text in TEXTS)]),
    "one column, no header": table([text] for text in TEXTS),
    "ids": table([["id", "text"], *enumerate(TEXTS)]),
    "ids, no header": table(enumerate(TEXTS)),
    "unknown names": table([["Nr", "Frage"], *enumerate(TEXTS)], ";"),
    "title": table([["Queries"], ["id", "text"], *enumerate(TEXTS)]),
    "json lines": lines(({"text": text} for text in TEXTS), json.dumps),
    "json strings": json.dumps(TEXTS),
    "json column": json.dumps({"text": TEXTS}),
    "joined files": table([["id", "text"], *enumerate(TEXTS[:9]), ["id", "text"], *enumerate(TEXTS[9:])]),
    "pandas series": table([["", "0"], *enumerate(TEXTS)]),
    "sep line": table([["sep=;"], ["text"], *([text] for text in TEXTS)], ";"),
    "one column, title": table([["Export of May"], [], ["text"], *([text] for text in TEXTS)]),
}


@pytest.mark.parametrize("form", UNLABELLED)
def test_records_need_no_labels(tmp_path, form):
    (tmp_path / "new").write_text(UNLABELLED[form], encoding="utf-8")
    with open_records(tmp_path / "new", Layout(), Precedent(LABELS, "text", "label")) as records:
        assert [text for text, _ in records.rows] == TEXTS


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("a\nb\nQuestion, is it?\nc\nd\n", ["a", "b", "Question, is it?", "c", "d"]),
        ("well, play it\nok, stop\n", ["well, play it", "ok, stop"]),
        ("text\nwell, play it\n\nok, stop\n\n", ["well, play it", "", "ok, stop"]),
        ("id,place,text\n1,,play\n2,Type,message\n3,,stop\n", ["play", "message", "stop"]),
        ("play\n" + "will it rain,NA\n" * 8, ["play"] + ["will it rain"] * 8),
        ('{"text": "play", "entities": [{"value": "a"}, {"value": "b"}]}', ["play"]),
        ('{"data": [{"text": "play\\rit"}]}', ["play\nit"]),
    ],
)
def test_no_record_is_lost_or_cut(tmp_path, content, texts):
    (tmp_path / "new").write_text(content)
    with open_records(tmp_path / "new", Layout(), Precedent(LABELS, "text", "label")) as records:
        assert [text for text, _ in records.rows] == texts


def test_with_several_labels_the_first_rows_may_have_none_and_indicators_are_refused(read):
    assert read("hi you\t\n" + "play it\ta,b\nstop it\ta\n", multi_label=True).label_lists[0] == []
    with pytest.raises(ValueError, match="lists of 0s and 1s"):
        read('{"text": "a", "labels": [1, 0, 0]}\n' * 2, multi_label=True)


@pytest.mark.parametrize(
    ("text", "encoding"), [("på ön £5", "cp1252"), ("привет мир", "utf-16-le"), ("שלום עולם", "utf-16-be")]
)
def test_many_short_rows_keep_their_encoding(read, text, encoding):
    assert read(("text,label\n" + f"{text},a\nok,b\n" * 500).encode(encoding)).texts[0] == text


def test_the_note_on_a_guessed_encoding_shows_a_word(read):
    content = "text,label\n" + "plain words,a\n" * 400 + "oh привет мир,b\n"
    assert "'ïðèâåò' in line 402" in read(content.encode("cp1251")).notes[0]


@pytest.mark.parametrize("labels", [("DESC:manner", "HUM:ind"), ("0", "1"), ("ham", "spam")])
def test_a_label_and_then_a_text(read, labels):
    rows = [[text + " , ok" * (number % 5 == 0), labels[number % 2]] for number, text in enumerate(TEXTS)]
    examples = read(lines(rows, lambda row: f"{row[1]} {row[0]}"))
    assert pairs(examples) == rows and "first word" in examples.notes[0]


@pytest.mark.parametrize("header", ["v1,v2,,,", "label,text"])
def test_a_text_that_spills_is_joined_again(read, header):
    margin = "," * (header.count(",") - 1)
    body = lines(FLIPPED[:21], lambda row: ",".join(row) + margin)
    examples = read(f"{header}\n{body}NA,write to us, Box 12, Anytown\n")
    assert pairs(examples) == [*ROWS[:21], ["write to us, Box 12, Anytown", "NA"]]
    assert examples.notes[0].endswith("in 1 row: line 23")


def test_columns_are_joined_and_remembered(read):
    content = table([label, f"Note {number}", text] for number, (text, label) in enumerate(ROWS))
    joined = read(content, text_column="2, 3")
    assert pairs(joined) == [[f"Note {number} {text}", label] for number, (text, label) in enumerate(ROWS)]
    assert pairs(read(content, Precedent(LABELS, joined.text_column, joined.label_column))) == pairs(joined)
    assert pairs(read(content, text_column="3")) == ROWS
    assert pairs(read(table([["a,b", "a", "b", "label"], "xyzk"]), text_column="a,b")) == [["x", "k"]]


def test_a_name_may_end_in_a_usual_one(read):
    assert pairs(read(table([["airline", "airline_sentiment", "text"], *(["x", *row] for row in FLIPPED)]))) == ROWS


TAGS = [["4", "0"], ["4"], [], ["b", "4"]]
SEVERAL = {
    "commas": lambda: table([HEADER, *(["t", ",".join(tags)] for tags in TAGS)]),
    "bars": lambda: lines([HEADER, *(["t", " | ".join(tags)] for tags in TAGS)]),
    "python": lambda: table([HEADER, *(["t", tags] for tags in TAGS)]),
    "numpy": lambda: table([HEADER, *(["t", str(tags).replace(",", "")] for tags in TAGS)]),
    "json": lambda: lines(({"text": "t", "labels": tags} for tags in TAGS), json.dumps),
    "fasttext": lambda: lines(TAGS, lambda tags: "".join(f"__label__{tag} " for tag in tags) + "t"),
}


@pytest.mark.parametrize("form", SEVERAL)
def test_several_labels(read, form):
    examples = read(SEVERAL[form](), multi_label=True)
    assert examples.label_lists == TAGS and "1 row without a label" in examples.notes[0]


def test_labels_that_look_joined_get_a_note(read):
    assert "'a,b'" in read("text\tlabel\nx\ta\ny\ta,b\n").notes[0]
    assert "joined" not in str(read("text\tlabel\nx\tArts, crafts\ny\tSport\n").notes)


@pytest.mark.parametrize("text", ["\x89Û÷ å£5 \x89ÛÓ ÌÑ", "😀 ┌─┐ ░░ !!! ### $$$ ñ", "é"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_untidy_unicode_is_still_unicode(read, text, encoding):
    assert read(f"text,label\n{text},a\n".encode(encoding)).texts == [text]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("form", ["csv", "cr", "indented json", "fasttext"])
def test_encodings(read, form, encoding):
    assert pairs(read(FORMS[form].encode(encoding))) == ROWS


@pytest.mark.parametrize("form", ["crlf", "json lines", "json array", "indented json", "json columns"])
@pytest.mark.parametrize("size", [37, 64])
def test_records_may_straddle_chunks(read, monkeypatch, form, size):
    monkeypatch.setattr(source, "_CHUNK", size)
    assert pairs(read(FORMS[form])) == ROWS


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp949", "정말 재미있는 영화"),
        ("cp932", "とても面白い映画"),
        ("cp932", "アニメーション"),
        ("cp1251", "хороший фильм"),
    ],
)
def test_other_scripts_ask_for_their_encoding(read, encoding, text):
    content = f"text,label\n{text},a\n{text}!,b\n"
    with pytest.raises(ValueError, match=f"line 2 .*--encoding.*{encoding}"):
        read(content.encode(encoding))
    assert read(content.encode(encoding), encoding=encoding).texts == [text, text + "!"]
    assert read(content.encode("utf-16-le")).texts == [text, text + "!"]


@given(
    st.lists(st.text('ab ,;"\n', min_size=1).filter(str.strip).map(str.strip), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from([1, -1]),
)
def test_whatever_csv_writes_reads_back(tmp_path_factory, texts, separator, order):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_text(table((row[::order] for row in [HEADER, *([text, "x"] for text in texts)]), separator))
    assert read_examples(path).texts == texts


def test_stray_quotes_that_pair_up_swallow_no_rows(read):
    rows = [['"one', "a"], ["two", "b"], ['three"', "a"]]
    assert pairs(read(lines([HEADER, *rows]))) == rows


@pytest.mark.parametrize("spell", [lambda rows: table(rows, ";"), json.dumps])
def test_numeric_labels(read, spell):
    rows = [HEADER, *(["some text", label] for label in (3, 3.0, "3,0", -1.0, 2.5, "007", 0))]
    assert read(spell([HEADER, *(["a", n] for n in ("1.20E+01", "３", "1E5"))])).labels == ["12", "3", "1E5"]
    assert read(spell(rows)).labels == ["3", "3", "3", "-1", "2.5", "007", "0"]
    assert read(spell(rows), Precedent(["3.0"])).labels[:3] == ["3.0"] * 3


def test_rows_sorted_by_label_past_the_sample(read):
    rows = [[str(n // 1500), f"word{chr(97 + n % 26)} and more"] for n in range(3000)]
    assert pairs(read(lines(rows))) == [row[::-1] for row in rows]


def test_incomplete_rows_are_reported_by_line(read):
    examples = read('text,label\n"two\nlines",a\n,b\nno label\n\nfine,b\nnone,\nok,B\n')
    assert examples.texts == ["two\nlines", "fine", "ok"]
    assert examples.notes == [
        "skipped 1 row without a text: line 4",
        "skipped 2 rows without a label: lines 5, 8",
        "labels that differ only in case or punctuation stay apart: 'B' and 'b'",
        "labels with only one example (3): 'a', 'b', 'B'",
    ]


def test_a_syntax_error_in_a_long_line_of_json_is_not_taken_for_its_length(read, monkeypatch):
    monkeypatch.setattr(source, "LINE_LIMIT", 200)
    monkeypatch.setattr(source, "_CHUNK", 100)
    assert pairs(read(json.dumps(RECORDS))) == ROWS
    with pytest.raises(ValueError, match="not valid JSON"):
        read(json.dumps(RECORDS).replace('"question"', "oops"))


def test_json_nulls_and_half_emoji(read):
    good = '{"text": "a\\ud83d", "label": true}\n{"text": "c", "label": 1.10}\n'
    examples = read(good + '{"text": null, "label": 1}\n{"text": "b", "label": NaN}')
    assert pairs(examples) == [["a\ufffd", "true"], ["c", "1.10"]]
    assert [note[-6:] for note in examples.notes[:2]] == ["line 3", "line 4"]


def test_flags_and_the_training_file_settle_columns(read):
    content = table([["title", "body", "mood", "area"], *([t, t.upper(), "glad", k] for t, k in ROWS)])
    with pytest.raises(ValueError, match=r"Give --text-column .* 1 'title', 2 'body'"):
        read(content)
    with pytest.raises(ValueError, match="Give --label-column"):
        read(content, text_column="Title")
    assert pairs(read(content, text_column="Title", label_column="4")) == ROWS
    assert pairs(read(content, Precedent(LABELS, "title", "area"))) == ROWS
    assert pairs(read("météo,rain\n", Precedent(LABELS, "text", "label"))) == [["rain", "météo"]]


def test_header_flag(read):
    content = lines([["hi", "rare"], *ROWS])
    assert "--no-header" in read(content).notes[0]
    assert read(content, header=False).labels[0] == read(content, Precedent([*LABELS, "rare"])).labels[0] == "rare"
    assert pairs(read(lines(ROWS), header=True)) == ROWS[1:]


def zipped(name, content):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return out.getvalue()


ERRORS = {
    "it is empty": [b"", b" \n\n", b"\xef\xbb\xbf", gzip.compress(b""), "[]"],
    "binary": [bytes(range(256)) * 9, bytes(500)],
    "old or password-protected Excel": [b"\xd0\xcf\x11\xe0" + bytes(99)],
    "not an xlsx": [zipped("data.csv", CSV)],
    "workbook is cut short": [zipped("xl/workbook.xml", CSV)[:-30]],
    "gzip data is cut short": [gzip.compress(CSV.encode())[:-20], b"\x1f\x8bnonsense" * 9],
    "cut short, or is not utf-16": [CSV.encode("utf-16")[:-1]],
    "partly UTF-8, but line 32": [CSV.encode() + b"caf\xe9,a\n"],
    "no rows below": ["text,label\n"],
    "one column": ["just\nsome texts\n", "what is it\nwhat now\n" * 20 + "play it\nstop that\n"],
    "no row has both": ["text,label\nhello,\n"],
    "line 3 opens a quotation mark": ['text,label\na,b\n"c,d\ne,f\n', 'text,label\na,b\n"c,d\n"e, f",g\n'],
    "line 3 has 3 fields": ["text,label\na,b\nwell, hello,c\n"],
    "line 2 has 2 labels": ["__label__a one\n__label__a __label__b two\n"],
    "train --multi-label": ['{"text": "a", "label": ["x", "y"]}\n' * 2],
    "line 1 has several values": ['{"text": ["a", "b"], "label": "x"}\n' * 2],
    "only 1 of 3 rows have both": ["text,label\na,x\nb,\nc,\n"],
    "line 2 is not valid JSON": ['{"text": "a", "label": "b"}\n{"text": oops}\n', '[{"text": "a"},\n{"text": "b'],
    "array never closes": [json.dumps(RECORDS)[:-1]],
    "line 2 is not a record": ['{"text": "a", "label": "b"}\n"c"\n'],
    "nested too deeply": ['{"a":' * 100_000],
    "several lists of records": [json.dumps({"train": ROWS, "test": ROWS})],
    "which column is the text": ["day,stars\n" + "".join(f"2024-03-{n % 28 + 1},{n % 5}\n" for n in range(60))],
    "which column is the label": [table(row[:2] for row in NUMBERED), "text,label,label\na,b,c\n"],
}


@pytest.mark.parametrize(
    ("cause", "content"),
    [pytest.param(cause, content, id=cause) for cause, contents in ERRORS.items() for content in contents],
)
def test_errors_name_the_file_and_the_cause(read, cause, content):
    with pytest.raises(ValueError, match=rf"misnamed\.txt: .*{re.escape(cause)}.*\.$"):
        read(content)


@pytest.mark.parametrize(
    ("start", "filler"), [("text,label\n", "x"), ('text,label\n"', "x\n"), ('{"text": "a"}\n{"text": "', "x")]
)
def test_a_long_record_is_refused_before_the_rest_is_read(read, monkeypatch, start, filler):
    monkeypatch.setattr(source, "LINE_LIMIT", 5000)
    monkeypatch.setattr(source, "_CHUNK", 1000)
    with pytest.raises(ValueError, match="line 2 is past the limit of 5,000"):
        read((start + filler * 50_000).encode() + b"\xff", encoding="utf-8")  # reading to the end would find the damage


def test_a_long_document_is_read(read):
    assert read(table([HEADER, ["word, " * 400_000 + "end", "a"], *ROWS])).texts[0] == "word, " * 400_000 + "end"


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped("xl/workbook.xml", data)])
def test_bombs_are_refused(read, monkeypatch, pack):
    monkeypatch.setattr(source, "_FREELY_UNPACKED", 10_000)
    with pytest.raises(ValueError, match="unpacks to over 200 times"):
        read(pack(b"a,b\n" * 500_000))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_workbook(read, pack):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["Read me", "first"])
    sheet = book.create_sheet("Data")
    for row in [["A title"], [], [None, "Label", "Text"], *([None, *row] for row in FLIPPED), [None, 3.0, 42]]:
        sheet.append(row)
    book.save(out := io.BytesIO())
    examples = read(pack(out.getvalue()))
    assert pairs(examples) == [*ROWS, ["42", "3"]]
    assert examples.notes[0] == "read only the sheet 'Data', of 2"


def test_a_workbook_needs_its_extra(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(ModuleNotFoundError, match=r"pip install .*xlsx"):
        read(zipped("xl/workbook.xml", ""))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_streamed_lines_stay_aligned(encoding, ending):
    texts = ["one", "", "둘\u2028\x0c", "", "last"]
    stream = io.BytesIO(ending.join(texts).encode(encoding))
    assert [line for batch in batches_of_lines(stream) for line in batch] == texts


@pytest.mark.parametrize("content", [zipped("xl/workbook.xml", CSV), gzip.compress(b"one\n")], ids=["xlsx", "gzip"])
def test_a_packed_stream_is_not_taken_for_lines(content):
    with pytest.raises(ValueError, match="workbook or an archive"):
        next(batches_of_lines(io.BytesIO(content)))
