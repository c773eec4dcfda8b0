import os
import random
import re
import subprocess
import sys
from itertools import count

import pytest
from samples import Loaded

from loadstone._errors import Failed, Skipped

SHOP = '{"items": [{"id": 12345678901234567890, "t": "日本"}, {"id": 2, "t": "b"}], "a b": {"c": [1, 2]}}'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '[{"a": 1}, {"a": 2}]'),
        ("a.json", '\ufeff[\n {"a": 1},\n {"a": 2}\n]\n'),
        ("a.json", '[{"a": 1}, {"a": 2}]'.encode("utf-16")),
        ("a.json", '// note\n[{"a": 1, /* old */}, {"a": 2}, // last\n]'),
        ("a.json", '{"a": 1}\n{"a": 2}'),
        ("a.jsonl", '{"a": 1}\r\n\r\n{"a": 2}\r\n'),
        ("a.jsonl", '{\n"a": 1\n}\n{\n"a": 2\n}'),
        ("a.ndjson", '[{"a": 1}, {"a": 2}]'),
        ("export", '[{"a": 1}, {"a": 2}]'),
    ],
)
def test_a_part_for_each_record(name, content):
    loaded = Loaded(name, content)
    assert loaded.texts == ["a: 1", "a: 2"]
    assert loaded.metadata == [{"type": "json", "row": 1}, {"type": "json", "row": 2}]


def test_values_stay_exact():
    content = '{"n": 12345678901234567890, "p": 1.10, "t": "\\u65e5本 \\"x\\"", "on": false, "no": null}'
    assert Loaded("a.json", content).texts == ['n: 12345678901234567890\np: 1.10\nt: 日本 "x"\non: false']


def test_nested_values_are_indented():
    [text] = Loaded("a.json", '{"a": {"b": [1, null, {"c": 2, "d": [3]}], "e": {}}}').texts
    assert text == "a:\n  b:\n    - 1\n    - null\n    - c: 2\n      d:\n        - 3"


def test_half_a_surrogate_pair_and_a_nul_do_not_reach_the_text():
    assert Loaded("a.json", '["a\\ud83d\\u0000b"]').texts == ["a\ufffdb"]


def test_the_locale_does_not_decide_the_encoding(tmp_path):
    path = tmp_path / "a.json"
    path.write_bytes('{"t":"日本"}'.encode())
    script = (
        "import pathlib, sys; from loadstone._parsers.run import File, parse_file\n"
        "print(ascii(next(parse_file(File('a.json', pathlib.Path(sys.argv[1])))).text))"
    )
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    output = subprocess.check_output([sys.executable, "-c", script, path], env=os.environ | ascii_locale)
    assert output.decode().strip() == ascii("t: 日本")


def test_broken_json_fails_with_the_place():
    with pytest.raises(Failed, match=r"corrupt.*line 2, column 7"):
        Loaded("a.json", '[{"url": "http://a"},\n{"b": }]')


@pytest.mark.parametrize("number", [1, 2, 3])
def test_one_bad_line_costs_no_other(number):
    lines = ['{"a": 1}'] * 3
    lines[number - 1] = '{"a": '
    loaded = Loaded("a.jsonl", "\n".join(lines))
    assert sorted(loaded.texts) == ["a: 1", "a: 1", '{"a":']
    assert f"Line {number} " in loaded.warnings[0]


@pytest.mark.parametrize("depth", [501, 100_000])
def test_deep_nesting_is_refused(depth):
    assert Loaded("a.json", '{"a":' * 500 + "1" + "}" * 500).texts[0].endswith("a: 1")
    with pytest.raises(Failed, match=r"too-deep.*--max-nesting"):
        Loaded("a.json", '{"a":' * depth + "1" + "}" * depth)


@pytest.mark.parametrize("query", [".[]", ".[] | select(.n > 2) # the long one"])
def test_a_query_keeps_values_exact(query):
    content = '[{"n": 12345678901234567890, "p": 1.10, "q": 0.1234567890123456789, "t": "日\t\\ud83d\\"本"}]'
    loaded = Loaded("a.json", content, jq=query)
    assert loaded.texts == ['n: 12345678901234567890\np: 1.10\nq: 0.1234567890123456789\nt: 日\t\ufffd"本']
    assert loaded.warnings == []


def test_a_query_reads_as_deep_as_the_limit():
    assert Loaded("a.json", '{"a":' * 500 + "1" + "}" * 500, jq=".").texts[0].endswith("a: 1")
    assert Loaded("a.json", "[" * 500 + "1" + "]" * 500, jq=".").texts[0].endswith("- 1")


def test_a_query_runs_on_each_line():
    loaded = Loaded("a.jsonl", '{"a": [1]}\n{"b": 2}\n{"a": \n{"a": [3]}', jq=".a[]?")
    assert loaded.texts == ["1", "3"]
    assert "Line 3 " in loaded.warnings[0]


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        (".item[]", "no-match"),
        (".item[]?", "no-match"),
        (".nothing", "no-match"),
        (".items.t", "bad-query"),
        (". + 1", "bad-query"),
    ],
)
def test_a_query_that_gives_nothing_fails(query, reason):
    with pytest.raises(Failed, match=reason):
        Loaded("a.json", SHOP, jq=query)


@pytest.mark.parametrize(
    ("text", "query", "reason"),
    [
        ('{"tickets": []}', ".tickets[]", "skipped: no-records"),
        ('{"tickets": []}', ".tickets[]?.body", "skipped: no-records"),
        ('{"tickets": []}', ".tickets | map(.body) | .[]", "skipped: no-records"),
        ('{"a b": {"c": {}}}', '.["a b"].c[] | {body}', "skipped: no-records"),
        ("[]", ".[].body", "skipped: no-records"),
        ('{"pages": [{"rows": []}, {}]}', ".pages[].rows[]", "skipped: no-records"),
        ('{"tags": []}\n{"tags": []}', ".tags[]", "skipped: no-records"),
        ('{"tickets": [{"open": false}]}', ".tickets[] | select(.open)", "skipped: no-records"),
        ('{"tickets": [{"id": 1}]}', ".tickets[] | select(.archived)", "skipped: no-records"),
        ('{"tickets": [{"id": 1}]}', ".tickets[].note // empty", "skipped: no-records"),
        (
            '{"tickets": [{"open": false}]}',
            ".tickets[] | if .open then . else empty end",
            "skipped: no-records",
        ),
        ('{"site": "a", "tickets": []}', ".site as $s | .tickets[] | {body, $s}", "skipped: no-records"),
        ('{"data": {"tickets": []}}', ".data as $d | $d.tickets[]", "skipped: no-records"),
        ('{"tickets": []}', "[.tickets[] | .body] | .[]", "skipped: no-records"),
        ('{"tickets": {}}', ".tickets | to_entries[]", "skipped: no-records"),
        ('{"id": 1}\n{"id": 2}', "select(.archived)", "skipped: no-records"),
        ('{"error": "busy"}', "select(.archived)", "failed: no-match"),
        ('{"error": {"code": 1}}', ".tickets[]? | select(.error)", "failed: no-match"),
        ('{"site": "a"}', ".site as $s | (.tickets // [])[]", "failed: no-match"),
        ('{"tickets": []}', ".tikets[]", "failed: no-match"),
        ('{"tickets": null}', ".tickets[]", "failed: no-match"),
        ('{"data": {"tickets": []}}', ".tickets[]", "failed: no-match"),
        ('{"tags": []}\n{"tags": [{"name": "a"}]}', ".tags[].nmae", "failed: no-match"),
    ],
)
def test_an_emptied_list_is_told_from_a_mistyped_query(text, query, reason):
    with pytest.raises((Failed, Skipped)) as raised:
        Loaded("a.json", text, jq=query)
    assert f"{raised.value.outcome}: {raised.value.reason}" == reason


def test_keys_are_chosen_like_columns():
    loaded = Loaded("a.json", SHOP, jq=".items[]", metadata_column="id")
    assert loaded.texts == ["t: 日本", "t: b"]
    assert [metadata["id"] for metadata in loaded.metadata] == ["12345678901234567890", 2]


@pytest.mark.parametrize("query", [".[].tags[]", ".[] | .tags[]?"])
def test_a_record_that_lacks_the_list_is_passed_over(query):
    assert Loaded("a.json", '[{"tags": ["a"]}, {}, {"tags": ["b"]}]', jq=query).texts == ["a", "b"]


TWICE = '{"item": "Tea", "price": 4, "item": "Milk", "price": 2, "more": [{"a": 1, "a": {"b": 2, "b": 3}}]}'
ALL_OF_TWICE = "item: Tea\nprice: 4\nitem: Milk\nprice: 2\nmore:\n  - a: 1\n    a:\n      b: 2\n      b: 3"


@pytest.mark.parametrize("options", [{}, {"jq": "."}, {"content_column": ["item", "price", "more"]}])
@pytest.mark.parametrize("lines", [1, 2])
def test_a_key_that_comes_twice_keeps_each_value_in_its_place(options, lines):
    loaded = Loaded("a.jsonl", f"{TWICE}\n" * lines, **options)
    assert (loaded.texts, loaded.warnings, loaded.omitted) == ([ALL_OF_TWICE] * lines, [], {})


def test_a_key_that_comes_twice_as_metadata():
    assert Loaded("a.json", TWICE, metadata_column=["price"]).metadata[0]["price"] == "4, 2"


def test_jq_says_when_it_finds_only_a_keys_last_value():
    loaded = Loaded("a.json", TWICE, jq=".item")
    assert loaded.texts == ["Milk"]
    assert "'item' comes twice" in loaded.warnings[0]
    assert Loaded("a.json", TWICE, jq=".more[]").warnings == []


@pytest.mark.parametrize(
    ("options", "omitted"),
    [
        ({"content_column": ["body"], "metadata_column": ["id"]}, 3),
        ({"jq": ".[] | {id, body}"}, 3),
        ({"jq": r'.[] | "\(.id): \(.body)"'}, 5),
    ],
)
def test_what_is_not_chosen_is_counted(options, omitted):
    loaded = Loaded("a.json", '[{"id": 7, "body": "Low tide", "note": "Ring twice"}]', **options)
    assert loaded.omitted == {"not-selected": omitted}


def test_comments_and_the_keys_of_empty_values_are_counted():
    loaded = Loaded("a.json", '// in metres\n{"depth": 4, /* was 5 */ "url": "//a", "note": null}')
    assert (loaded.texts, loaded.omitted) == (["depth: 4\nurl: //a"], {"comments": 4, "empty-fields": 1})


@pytest.mark.parametrize("seed", range(30))
def test_every_word_of_a_random_file_is_kept_or_counted(seed):
    chance, numbers = random.Random(seed), count()

    def record(depth):
        return (
            "{"
            + ",".join(f'"{chance.choice("abc")}": {value(depth)}' for _ in range(chance.randint(0, 4)))
            + "}"
        )

    def value(depth):
        kind = chance.randrange(5 if depth else 3)
        if kind < 3:
            return [f"{next(numbers)}.{next(numbers)}0", f'"w{next(numbers)} x"', '""'][kind]
        return record(depth - 1) if kind == 3 else f"[{value(depth - 1)}, {value(depth - 1)}]"

    content = "\n".join(f'{{"a": 1, "b": {record(3)}, "c": {record(3)}}}' for _ in range(3))
    for options in ({}, {"jq": "{a, b}"}, {"content_column": ["a", "c"]}):
        loaded = Loaded("a.jsonl", content, **options)
        given, kept = (re.findall(r"\w+", text) for text in (content, "\n".join(loaded.texts)))
        assert len(kept) + sum(loaded.omitted.values()) == len(given)
        assert options or re.findall(r"[\d.]+", content) == re.findall(r"[\d.]+", "\n".join(loaded.texts))


def test_an_empty_item_keeps_its_place():
    loaded = Loaded("a.json", '{"weeks": [[4], [], {"a": null}, [7]], "none": [[]]}')
    assert loaded.texts == ["weeks:\n  - - 4\n  - []\n  - {}\n  - - 7"]
    assert loaded.omitted == {"empty-fields": 2}


def test_an_indented_value_may_follow_one_on_a_line():
    loaded = Loaded("a.json", '{"a": 1}\n{\n "a": 2\n}\n')
    assert (loaded.texts, loaded.warnings) == (["a: 1", "a: 2"], [])
