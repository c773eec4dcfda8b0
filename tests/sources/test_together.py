"""A caller's source in an outage, and beside other sources."""

import time

import pytest
from runs import run, write_files
from sites import html
from sync.syncing import Nights

from loadstone import Input, Part


class Service:
    """Each thing is a version and what `fetch` gives."""

    def __init__(self, name, things):
        self.name, self.things, self.is_down, self.delay = name, things, False, 0

    def inputs(self):
        time.sleep(self.delay)
        if self.is_down:
            raise ConnectionError
        return [Input(key, version) for key, (version, _) in self.things.items()]

    def fetch(self, input):
        return self.things[input.key][1]


def texts(nights):
    return sorted(document.text for document in nights.corpus().values())


@pytest.mark.parametrize("blank", ["", "\n", b"", []])
def test_a_blank_answer_is_asked_for_again(tmp_path, blank):
    desk = Service("desk", {"a": (1, "Old"), "b": (1, "Other")})
    nights = Nights(tmp_path, desk)
    for thing, text in [((1, "Old"), "Old"), ((2, blank), "Old"), ((2, "New"), "New")]:
        desk.things["a"] = thing
        nights()
        assert texts(nights) == [text, "Other"]


@pytest.mark.parametrize(
    ("notice", "reason"),
    [
        (b"<html><title>502 Bad Gateway</title><h1>502 Bad Gateway</h1><hr>nginx</html>", "error-page"),
        (Part("502 Bad Gateway\n\nnginx", {"type": "text", "title": "502 Bad Gateway"}), "error-page"),
        (html("<p>We could not find it.</p>", title="Page not found").encode(), "soft-404"),
        (
            html(
                "<p>We use cookies for our adverts. Accept them to go on.</p>", title="Before you continue"
            ).encode(),
            "consent-required",
        ),
    ],
)
def test_an_error_page_is_not_indexed(tmp_path, notice, reason):
    key = "https://wiki.example.org/leave"
    wiki = Service("wiki", {key: (1, "Old"), "b": (1, "Other")})
    nights = Nights(tmp_path, wiki)
    nights()
    wiki.things[key] = (2, notice)
    nights()
    assert (nights.verdict(key)[1], texts(nights)) == (reason, ["Old", "Other"])
    wiki.things[key] = (2, "New")
    nights()
    assert texts(nights) == ["New", "Other"]


def test_a_ticket_about_an_error_loads():
    desk = Service("desk", {"https://desk.example.org/1": (1, "# 502 Bad Gateway\n\nI get a bad gateway.")})
    assert list(run(desk).fates.values()) == ["loaded"]


def test_the_brake_sees_one_text_under_any_metadata(tmp_path):
    wiki = Service("wiki", {str(n): (1, Part(f"Page {n}", {"page": n})) for n in range(14)})
    nights = Nights(tmp_path, wiki)
    nights()
    wiki.things = {str(n): (2, Part("Back soon", {"page": n})) for n in range(14)}
    assert nights().held


def test_a_file_is_taken_before_the_next_fetch_reuses_it(tmp_path):
    class Downloads(Service):
        def fetch(self, input):
            return write_files(tmp_path, {"download.txt": super().fetch(input)}) / "download.txt"

    assert run(Downloads("drive", {key: (1, key) for key in "abcd"})).text == "a\nb\nc\nd"


def test_a_key_that_is_listed_twice_has_a_warning():
    class Repeating(Service):
        def inputs(self):
            return [*super().inputs(), Input("a", 2)]

    result = run(Repeating("wiki", {"a": (1, "One"), "b": (1, "Two")}))
    assert [len(entry.warnings) for entry in result.ledger] == [1, 0]


@pytest.mark.parametrize("key", ["1", "https://desk.example.org/1", "/srv/kb.json"])
def test_a_shared_key_is_reported_and_stays_with_its_source_in_an_outage(tmp_path, key):
    desk, wiki = Service("desk", {key: (1, "Desk")}), Service("wiki", {key: (1, "Wiki"), "9": (1, "Nine")})
    nights = Nights(tmp_path, desk, wiki)
    for desk.is_down in (False, True):
        nights()
        assert (nights.verdict("wiki"), texts(nights)) == (("failed", "duplicate-key"), ["Desk", "Nine"])


def test_a_key_may_move_to_another_source(tmp_path):
    old, new = Service("old", {"a": (1, "A"), "b": (1, "B")}), Service("new", {"c": (1, "C")})
    nights = Nights(tmp_path, old, new)
    nights()
    new.things["a"] = old.things.pop("a")
    nights().raise_for_failures()
    assert (nights.changes, texts(nights)) == ([], ["A", "B", "C"])


def test_another_sources_exclusion_deletes_nothing_in_an_outage(tmp_path):
    folder = write_files(tmp_path / "in", {"a.txt": "Note", "plans.csv": "a,b"})
    plans = Service("plans", {str(folder / "plans.csv"): (1, "Plans")})
    nights = Nights(tmp_path, {"from": folder, "exclude": ["*.csv"]}, plans)
    for plans.is_down in (False, True):
        nights()
        assert texts(nights) == ["Note", "Plans"]


def test_a_link_from_a_site_does_not_keep_a_deleted_input(tmp_path, site):
    site.page("/docs/", "/tickets/1")
    desk = Service("desk", {site.url("/tickets/1"): (1, "One"), "2": (1, "Two")})
    nights = Nights(tmp_path, site.url("/docs/"), desk)
    nights()
    desk.delay = 0.3
    del desk.things[site.url("/tickets/1")]
    assert (nights().removed, nights.verdict(site.url("/tickets/1"))) == (1, ("missing", "deleted"))


def test_a_url_is_the_callers_however_slow_their_listing(site):
    site.page("/", "/1")
    site.page("/1")
    desk = Service("desk", {site.url("/1"): (1, "From the API")})
    desk.delay = 0.5
    assert ("From the API" in run(site.url(), desk).text, site.hits("/1")) == (True, [])
