import asyncio
import json
import pickle

import pytest

from loadstone.langchain import CSVLoader, JSONLoader, TextLoader

RUSSIAN = "Съешь же ещё этих мягких французских булок, да выпей чаю."
PLANS = 'name, price ,note\r\n Basic ,10," two\r\nlines "\r\n\r\nPro,20,"a, b"\r\n'
TICKETS = {
    "items": [{"t": "one", "n": 1.0, "tags": ["a"]}, {"t": None, "n": True, "tags": []}, {"t": "3", "n": 0.5}]
}


def texts(loader):
    return [document.page_content for document in loader.load()]


@pytest.mark.parametrize(
    ("content", "encoding"),
    [(b"", None), (b"a\r\nb\rc\n", None), (b"caf\xe9", "latin-1"), ("é".encode("utf-16"), "utf-16")],
)
def test_text_is_the_originals(write, original, content, encoding):
    path = write("a.txt", content)
    assert TextLoader(path, encoding).load() == original.TextLoader(path, encoding).load()


def test_text_loses_its_byte_order_mark(write):
    loader = TextLoader(write("a.txt", "\ufeff日本"))
    assert asyncio.run(loader.aload())[0].page_content == "日本"
    assert (loader.ledger[0].outcome, loader.ledger[0].documents) == ("loaded", 1)
    assert texts(pickle.loads(pickle.dumps(loader))) == ["日本"]


def test_an_encoding_is_detected_only_when_asked(write):
    path = write("a.txt", RUSSIAN.encode("cp1251"))
    assert texts(TextLoader(path, autodetect_encoding=True)) == [RUSSIAN]
    with pytest.raises(RuntimeError, match="Error loading") as raised:
        TextLoader(path).load()
    assert isinstance(raised.value.__cause__, UnicodeDecodeError)


@pytest.mark.parametrize("loader_cls", [TextLoader, CSVLoader])
def test_an_unreadable_file_raises_and_is_in_the_ledger(write, tmp_path, loader_cls):
    for path, reason in (
        (tmp_path / "absent", "not-found"),
        (write("a", b"\x89PNG\xff"), "unsupported-type"),
    ):
        loader = loader_cls(path, autodetect_encoding=True)
        with pytest.raises(RuntimeError, match=f"Error loading {path}"):
            loader.load()
        assert loader.ledger.get(path).reason == reason


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"source_column": "name"},
        {"metadata_columns": ["name", "note"]},
        {"metadata_columns": ["name"], "content_columns": ["note", "name"]},
        {"csv_args": {"fieldnames": ["a", "b", "c"], "skipinitialspace": True}},
        {"csv_args": {"fieldnames": ["a"], "restkey": "rest"}},
        {"csv_args": {"fieldnames": list("abcd"), "restval": "-"}, "encoding": "latin-1"},
    ],
    ids=str,
)
def test_rows_are_the_originals(write, original, arguments):
    path = write("plans.csv", PLANS)
    assert CSVLoader(path, **arguments).load() == original.CSVLoader(path, **arguments).load()


@pytest.mark.parametrize("arguments", [{"source_column": "x"}, {"metadata_columns": ["x"]}])
def test_an_unknown_column_raises(write, arguments):
    with pytest.raises(RuntimeError) as raised:
        CSVLoader(write("plans.csv", PLANS), **arguments).load()
    assert isinstance(raised.value.__cause__, ValueError) and "'x' not found" in str(raised.value.__cause__)


def test_irregular_rows_keep_their_cells(write, warned):
    long = "x" * 200_000
    loader = CSVLoader(write("a.csv", f'\ufeff"a",b\n1\n1,2,3,4\n1,2,,\n{long},2\n'))
    assert texts(loader) == [
        "a: 1\nb: ",
        "a: 1\nb: 2\ncolumn 3: 3\ncolumn 4: 4",
        "a: 1\nb: 2",
        f"a: {long}\nb: 2",
    ]
    (message,) = warned()
    assert "a.csv" in message and "Line 3" in message


@pytest.mark.parametrize(
    ("content", "arguments", "hint"),
    [
        ("a;b\n1;2", {}, "delimiter"),
        ("a,a\n1,2", {}, "one name"),
        ("a\n1", {"content_columns": ["a", "z"]}, ": z"),
    ],
)
def test_a_doubtful_header_is_named(write, warned, content, arguments, hint):
    CSVLoader(write("a.csv", content), **arguments).load()
    assert hint in warned()[0]


def test_detection_repeats_no_row(write):
    path = write("a.csv", ("n,t\n" + "1,plain text\n" * 1000 + "2,Größe für Köln\n").encode("cp1252"))
    rows = texts(CSVLoader(path, autodetect_encoding=True))
    assert (len(rows), rows[-1]) == (1001, "n: 2\nt: Größe für Köln")


@pytest.mark.parametrize(
    "arguments",
    [
        {"jq_schema": ".items[].t"},
        {"jq_schema": ".items[]", "content_key": "t"},
        {"jq_schema": ".items[]", "content_key": ".tags[0]", "is_content_key_jq_parsable": True},
        {"jq_schema": ".items[] | .n, .tags, .  # everything", "text_content": False},
        {"jq_schema": 'def two: .items[:2]; two | map(.t) | join("+")'},
        {"jq_schema": ".items[]", "content_key": "t", "metadata_func": lambda record, given: given | record},
    ],
    ids=lambda arguments: "-".join(arguments),
)
@pytest.mark.parametrize("json_lines", [False, True])
def test_records_are_the_originals(write, original, monkeypatch, tmp_path, arguments, json_lines):
    write("a.json", "\ufeff" + f"{json.dumps(TICKETS)}\n\n" * (1 + json_lines))
    monkeypatch.chdir(tmp_path)
    theirs = original.JSONLoader("a.json", json_lines=json_lines, **arguments).load()
    assert JSONLoader("a.json", json_lines=json_lines, **arguments).load() == theirs


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"jq_schema": ".items["}, "syntax error"),
        ({"jq_schema": ".items[]"}, "Expected page_content is string"),
        ({"jq_schema": ".items[]", "content_key": "absent"}, "record 1 of"),
        ({"jq_schema": ".items[].t", "content_key": "t"}, "record 1 of"),
        ({"jq_schema": ".items[]", "content_key": "tags", "text_content": False}, "record 3 of"),
        ({"jq_schema": ".items[].t", "metadata_func": lambda *_: None}, "return a dict"),
    ],
)
def test_a_wrong_query_or_key_raises(write, arguments, message):
    with pytest.raises(ValueError, match=message):
        JSONLoader(write("a.json", json.dumps(TICKETS)), **arguments).load()


def test_json_values_stay_as_written(write):
    path = write("a.json", '[{"t": "日本", "id": 12345678901234567891}]')
    found = texts(JSONLoader(path, ".[] | select(.t) | ., .id", text_content=False))
    assert found == ['{"t": "日本", "id": 12345678901234567891}', "12345678901234567891"]


def test_no_records_is_no_error(write):
    loader = JSONLoader(write("a.json", "[]"), ".[]", content_key="t")
    assert loader.load() == [] and loader.ledger[0].reason == "empty"
