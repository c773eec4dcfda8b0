import dataclasses
import pickle

import pytest

from loadstone import Part
from loadstone._content import Content, Packed
from loadstone._engine.executors.calls import Call
from loadstone._options import Options
from loadstone._parsers.file import File
from loadstone._text import Shaper

SHAPER = Shaper(Options(chunk_size=200), "key", {"team": "docs"}, frozenset())


def from_a_worker(text):
    emitted = []
    content = Call(File("a.md", text.encode()), shaper=SHAPER.portable()).read(emitted.append)
    return pickle.loads(pickle.dumps(content)), emitted


def test_a_workers_chunks_are_used_and_are_those_that_would_be_cut_here():
    content, emitted = from_a_worker("# Title\n\n" + "A short sentence. " * 40)
    assert not emitted
    assert SHAPER.documents(content) is content.shaped.documents
    here = list(SHAPER.documents(Content(content.parts)))
    assert len(here) > 3
    assert [(part, part.seam) for part in here] == [(part, part.seam) for part in content.shaped.documents]


def test_they_are_not_used_for_another_text_or_source():
    content, _ = from_a_worker("Before.")
    changed = dataclasses.replace(content, parts=[Part("After.")])
    assert [part.text for part in SHAPER.documents(changed)] == ["After."]
    [part] = dataclasses.replace(SHAPER, metadata={"team": "legal"}).documents(content)
    assert part.metadata["team"] == "legal"


@pytest.mark.parametrize("sentences", [40, 200], ids=["too many chunks", "too many parts"])
def test_a_long_input_is_left_whole_to_be_cut_in_its_turn(monkeypatch, sentences):
    for module in ("_text.shaper", "_engine.executors.calls"):
        monkeypatch.setattr(f"loadstone.{module}.MOST_SHAPED_AHEAD", 1000)
    content, emitted = from_a_worker("A short sentence. " * sentences)
    assert content.shaped is None
    [part] = [*content.parts, *Packed(emitted)]
    assert part.text.count("sentence") == sentences
