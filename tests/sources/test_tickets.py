"""The manual's ticket source, as it is printed, over several nights."""

import re
from pathlib import Path

import pytest
from fake_desk import FakeDesk
from sync.syncing import Index, Nights

import loadstone

PAGE = Path(__file__).parents[2] / "docs/sources.md"


@pytest.fixture
def desk(site):
    return FakeDesk(site, 8)


@pytest.fixture
def nights(desk, tmp_path):
    example = re.search(r"```python\n(.*?)^result = ", PAGE.read_text(encoding="utf-8"), re.S | re.M)[1]
    names = {}
    exec(example.replace("https://desk.example.org", desk.site.origin), names)
    return Nights(tmp_path, names["Tickets"]())


def test_a_week_of_nights(desk, nights):
    index = Index()

    def night():
        result = nights(to=index)
        assert index.documents == nights.corpus()
        return result.added, result.updated, result.removed

    def text(number):
        (found,) = [each for each in index.documents.values() if each.metadata["source"] == desk.url(number)]
        return found.text

    assert (night(), desk.take_fetched()) == ((8, 0, 0), [1, 2, 3, 4, 5, 6, 7, 8])
    assert text(2) == "The printer on floor 2 is out of toner."
    assert {(each.metadata["title"], each.metadata["team"]) for each in index.documents.values()} == {
        ("Toner", "IT")
    }

    assert (night(), desk.take_fetched()) == ((0, 0, 0), [])

    desk.write(2, "The toner has come.")
    del desk.tickets[5]
    night()
    assert (desk.take_fetched(), text(2)) == ([2], "The toner has come.")
    assert nights.verdict(desk.url(5)) == ("missing", "deleted")
    assert nights.inputs() == {desk.url(number) for number in desk.tickets}

    desk.write(3, "It jams too.")
    desk.write(4, "Solved.")
    healthy = dict(desk.site.routes)
    desk.site.serve("/tickets/3", "Oops", 500)
    night()
    desk.site.routes = healthy
    failed = nights.result.ledger.get(desk.url(3))
    assert (failed.reason, "500" in failed.detail, bool(failed.stale_since)) == ("source-error", True, True)
    assert (text(3), text(4)) == ("The printer on floor 3 is out of toner.", "Solved.")

    desk.breaks_after = 3
    del desk.tickets[8]
    night()
    assert (text(3), len(index.documents)) == ("It jams too.", 7)
    assert nights.verdict("tickets") == ("failed", "source-error")
    assert {nights.verdict(desk.url(number)) for number in (4, 6, 7, 8)} == {("failed", "not-listed")}

    desk.breaks_after = None
    desk.take_fetched()
    assert (night(), desk.take_fetched()) == ((0, 0, 1), [])
    assert not list(nights.result.ledger.failures())
    assert nights.corpus() == nights.fresh()


def test_a_broken_listing_deletes_nothing_even_with_prune(desk, nights):
    nights()
    desk.breaks_after = 3
    assert (nights(prune=True).removed, len(nights.inputs())) == (0, 8)


def test_an_empty_listing_deletes_nothing(desk, nights):
    nights()
    desk.tickets.clear()
    assert (nights(prune=True).removed, nights.verdict("tickets")) == (0, ("failed", "no-results"))


def test_the_brake_holds_a_listing_that_lost_most_tickets(desk, nights):
    for number in range(9, 30):
        desk.write(number, f"Ticket {number}")
    nights()
    desk.tickets = {1: desk.tickets[1]}
    assert (bool(nights().held), len(nights.inputs())) == (True, 29)
    assert nights(allow_mass_change=True).removed == 28


def test_new_metadata_needs_no_fetch(desk, nights):
    nights()
    desk.take_fetched()
    desk.tickets[1]["team"] = "Facilities"
    nights()
    assert ([change["metadata"]["team"] for change in nights.changes], desk.take_fetched()) == (
        ["Facilities"],
        [],
    )


def test_a_store_is_read_from_python(desk, nights):
    nights()
    desk.write(1, "Edited")
    desk.site.serve("/tickets/1", "Oops", 500)
    nights()
    store = loadstone.Store(nights.store)
    assert {document.id: document for document in store.documents()} == nights.corpus()
    assert [entry.input for entry in store.ledger.failures()] == [desk.url(1)]
    assert "source-error" in store.why(desk.url(1))
    with pytest.raises(loadstone.StoreError):
        loadstone.Store(nights.store / "absent")
