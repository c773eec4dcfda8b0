"""What a caller's source may list, give and raise."""

import asyncio
import datetime
import os
import sqlite3
import threading
import time

import pytest
from runs import command, records, run
from sync.syncing import Nights

import loadstone
from loadstone import Failed, Input, Missing, Part, Skipped


class Things:
    def __init__(self, things, name="things"):
        self.things, self.name = things, name

    def inputs(self):
        return map(Input, self.things)

    def fetch(self, input):
        if isinstance(thing := self.things[input.key], Exception):
            raise thing
        return thing


class AsyncThings(Things):
    async def inputs(self):
        for item in super().inputs():
            yield item

    async def fetch(self, input):
        self.loop = asyncio.get_running_loop()
        return super().fetch(input)


@pytest.mark.parametrize("kind", [Things, AsyncThings])
def test_text_bytes_paths_and_parts_are_read(kind, tmp_path):
    (path := tmp_path / "note.txt").write_text("From a file")
    things = {
        "text.csv": "# Title\n\nA, B",
        "https://example.org/plans.csv?v=2": b"plan,price\nTeam,49\n",
        "path": path,
        "parts": [Part("One", {"page": 1}), Part("Two", {"page": 2})],
    }
    result = run(kind(things))
    assert result.sources == list(things)
    assert [document.text for document in result.documents] == [
        *("# Title\n\nA, B", "plan: Team\nprice: 49", "From a file", "One", "Two")
    ]


@pytest.mark.parametrize("kind", [Things, AsyncThings])
def test_what_fetch_raises_is_that_inputs_outcome(kind):
    things = {
        "a": sqlite3.OperationalError("locked"),
        "b": Failed("quota", "Wait."),
        "c": Missing("merged", "See a."),
        "d": Skipped("draft", "Publish it."),
        "e": None,
        "f": "",
        "g": "Fine",
    }
    assert list(run(kind(things)).fates.values()) == [
        *("failed: source-error", "failed: quota", "missing: merged", "skipped: draft"),
        *("failed: source-error", "skipped: empty", "loaded"),
    ]


@pytest.mark.parametrize(
    ("problem", "kept"),
    [(Failed("quota"), [True, True]), (Missing("merged"), [True, False]), (Skipped("draft"), [False, False])],
)
def test_what_a_reason_of_ones_own_deletes(tmp_path, problem, kept):
    source = Things({"a": "One", "b": "Two", "c": "Three"})
    nights = Nights(tmp_path, source)
    nights()
    source.things["a"] = problem
    assert [nights() and "a" in nights.inputs() for _ in kept] == kept


def test_with_no_version_the_hash_decides(tmp_path):
    source = Things({"a": "One", "b": "Two"})
    nights = Nights(tmp_path, source)
    nights()
    source.things["b"] = "Three"
    nights()
    assert [nights.verdict(key)[0] for key in "ab"] == ["unchanged", "loaded"]


def test_metadata_is_flattened_and_may_name_the_source():
    class Described(Things):
        def inputs(self):
            given = {"by": {"team": "IT"}, "tags": ["x", "y"], "due": datetime.date(2024, 12, 31), "no": None}
            yield Input("a", metadata={**given, "source": "https://example.org/a"})

    result = run(Described({"a": "Text"}))
    metadata = result.documents[0].metadata
    assert [metadata.get(name) for name in ("by.team", "tags", "due")] == ["IT", "x, y", "2024-12-31"]
    assert ("no" in metadata, result.sources, list(result.fates)) == (False, ["https://example.org/a"], ["a"])


def test_inputs_are_read_while_they_are_listed():
    delivered = threading.Event()

    class Slow(Things):
        def inputs(self):
            yield Input("a")
            assert delivered.wait(20)
            yield Input("b")

    with loadstone.load(Slow({"a": "One", "b": "Two"})) as loading:
        assert next(loading).text == "One"
        delivered.set()
        assert [document.text for document in loading] == ["Two"]


def test_plain_methods_share_one_thread():
    class Rows:
        name = "rows"

        def inputs(self):
            self.db = sqlite3.connect(":memory:")  # it refuses any other thread
            yield from (Input(str(number)) for number in range(20))

        def fetch(self, input):
            return self.db.execute("SELECT 'Row ' || ?", [input.key]).fetchone()[0]

    assert set(run(Rows()).fates.values()) == {"loaded"}


def test_under_aload_coroutines_run_on_the_callers_loop():
    source = AsyncThings({"a": "One"})

    async def main():
        texts = [document.text async for document in loadstone.aload(source)]
        assert (texts, source.loop) == (["One"], asyncio.get_running_loop())

    asyncio.run(main())


def test_patterns_and_limits_apply():
    things = Things({"drafts/a": ValueError(), "b": "Two", "c": "Three"})
    assert run({"from": things, "exclude": ["drafts/"], "max_pages": 1}).fates == {
        "drafts/a": "skipped: excluded",
        "b": "loaded",
        "c": "skipped: limit",
    }


def test_a_key_that_two_sources_list_is_not_lost_in_silence():
    result = run(Things({"1": "Ticket"}, "tickets"), Things({"1": "Order", "2": "Invoice"}, "orders"))
    assert (len(result.documents), sum("duplicate-key" in fate for fate in result.fates.values())) == (2, 1)


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ([Things], "not its class"),
        ([Things({}, name="")], "needs a name"),
        ([Things({}), Things({})], "two sources"),
        ([42], "name, inputs and fetch"),
        (["desk://support"], "install a package"),
    ],
)
def test_misuse_is_raised_at_once(sources, message):
    with pytest.raises(loadstone.UsageError, match=message):
        loadstone.load(*sources)


def test_a_packages_source_works_from_the_command(tmp_path):
    (info := tmp_path / "desk-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: desk\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[loadstone.sources]\ndesk = desk:Desk\n")
    (tmp_path / "desk.py").write_text(
        "from loadstone import Input\n"
        "class Desk:\n"
        "    def __init__(self, url): self.name = url\n"
        "    def inputs(self): return [Input(self.name + '/1')]\n"
        "    def fetch(self, input): return 'Text of ' + input.key\n"
    )
    done = command("load", "desk://support", env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert [record["text"] for record in records(done.stdout)] == ["Text of desk://support/1"]


def test_few_inputs_of_unknown_size_wait_in_memory_for_a_parser(monkeypatch):
    monkeypatch.setattr("loadstone._engine.executors.local.cores", lambda: 2)

    class Files(Things):
        fetched = 0

        def fetch(self, input):
            self.fetched += 1
            return b"Text"

    def parse(file):
        time.sleep(0.1 * (not seen))  # for the fetches to run ahead
        seen.append(files.fetched)
        return [Part("Text")]

    files, seen = Files([f"{number}.big" for number in range(40)]), []
    assert len(list(loadstone.load(files, parsers={".big": parse}))) == 40
    assert seen[0] <= 8
