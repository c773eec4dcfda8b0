"""Random nights. Whatever happened, two healthy ones bring the store and its sink to a fresh load."""

import contextlib
import itertools
import os
import pkgutil
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test
from sites import Site, html, prose
from sync.syncing import Index, Nights, write

PATHS = [f"/{name}" for name in "abcdef"]
NAMES = ["a.note", "b.note", "c.note", "sub/d.note", "sub/e.note"]
paths, names = st.sampled_from(PATHS), st.sampled_from(NAMES)
FAULTS = {
    "503": lambda call: call.answer("", 503),
    "403": lambda call: call.answer("", 403),
    "hang-up": lambda call: call.hang_up(),
    "302": lambda call: call.answer("", 302, {"Location": "http://127.0.0.1:1/"}),
}
# The steps at which a sync may be cut off.
STEPS = [
    "sync_cache.StoredSyncCache.remember",
    "transaction.SyncTransaction.stage",
    "transaction.SyncTransaction.close",
    "corpus.Cursor.begin",
    "corpus.Cursor.confirm",
]


class Cut(Exception):
    pass


class Nightly(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.home, self.site, self.index = Path(tempfile.mkdtemp()), Site(), Index()
        self.folder = write(self.home / "docs", {"kept.note": "Kept", **{name: name for name in NAMES[::2]}})
        self.nights = Nights(self.home, self.site.url(), self.folder)
        self.marks = itertools.count()
        self.texts = {path: path for path in ["/", *PATHS[:4]]}
        self.links = {"/": {"/a", "/b"}, "/a": {"/c"}, "/c": {"/d"}}
        # How the paths that have no text answer, if not with a 404.
        self.answers = {}
        self.night()

    def publish(self):
        self.site.routes = dict(self.answers)
        self.site.otherwise = lambda call: call.answer("", 404)
        for path, text in self.texts.items():
            self.site.serve_with_etag(path, html(prose(text), links=sorted(self.links.get(path, ()))))

    def night(self, **options):
        self.publish()
        return self.sync(**options)

    def sync(self, **options):
        return self.nights(to=self.index, **options)

    def replace(self, path, status, headers=None):
        self.texts.pop(path, None)
        self.answers[path] = lambda call: call.answer("", status, headers)

    @rule(path=st.sampled_from(["/", *PATHS]))
    def edit_page(self, path):
        self.texts[path] = f"edit {next(self.marks)}"

    @rule(path=st.sampled_from(["/", *PATHS]), to=paths)
    def toggle_link(self, path, to):
        self.links[path] = self.links.get(path, set()) ^ {to}

    @rule(path=paths, status=st.sampled_from([404, 410]))
    def delete_page(self, path, status):
        self.replace(path, status)

    @rule(path=paths, to=paths)
    def move_page(self, path, to):
        if path != to and path in self.texts:
            self.texts[to], self.links[to] = self.texts[path], self.links.get(path, set())
            self.replace(path, 301, {"Location": to})

    @rule(path=paths, original=paths)
    def make_twin(self, path, original):
        self.texts[path] = self.texts.get(original, "twin")

    @rule(name=names, rows=st.lists(st.sampled_from(["One", "Two", "Three"]), max_size=4))
    def write_file(self, name, rows):
        write(self.folder, {name: "\n".join(rows)})

    @rule(name=names, to=st.none() | names)
    def delete_or_rename_file(self, name, to):
        if (path := self.folder / name).exists():
            (self.folder / "sub").mkdir(exist_ok=True)
            path.replace(self.folder / to) if to else path.unlink()

    @rule(prune=st.booleans(), allow=st.booleans())
    def ordinary_night(self, prune, allow):
        self.night(prune=prune, allow_mass_change=allow)
        assert self.index.documents == self.nights.corpus()

    @rule(step=st.sampled_from(STEPS), calls=st.integers(0, 2), prune=st.booleans())
    def interrupted_night(self, step, calls, prune):
        target = f"loadstone._store.{step}"
        real, count = pkgutil.resolve_name(target), itertools.count()

        def cut(*arguments, **options):
            if next(count) == calls:
                raise Cut
            return real(*arguments, **options)

        with mock.patch(target, cut), contextlib.suppress(Cut):
            self.night(prune=prune)

    @rule(
        down=st.sets(st.sampled_from(["/", "/robots.txt", *PATHS]), min_size=1),
        fault=st.sampled_from(sorted(FAULTS)),
        damaged=st.sets(names),
        unmounted=st.booleans(),
    )
    def outage_removes_nothing(self, down, fault, damaged, unmounted):
        self.settle()
        before = self.nights.corpus()
        self.site.routes |= dict.fromkeys(down - {"/robots.txt"} if fault == "302" else down, FAULTS[fault])
        shutil.copytree(self.folder, self.home / "healthy")
        write(self.folder, dict.fromkeys(damaged, "damaged"))
        if unmounted:
            shutil.rmtree(self.folder)
        for _ in range(2):
            self.sync(prune=True, allow_mass_change=True)
            assert before.keys() <= self.index.documents.keys()
        shutil.rmtree(self.folder, ignore_errors=True)
        (self.home / "healthy").rename(self.folder)

    @rule(prune=st.booleans())
    def maintenance_changes_nothing(self, prune):
        self.settle()
        before = self.nights.corpus()
        self.site.routes = {}
        self.site.otherwise = lambda call: call.answer(html("<p>Back in an hour.</p>", title="Maintenance"))
        if sum(key.startswith("http") for key in self.nights.inputs()) > 1:
            assert self.sync(prune=prune).held
            assert self.index.documents == self.nights.corpus() == before

    def settle(self):
        for _ in range(2):
            if self.night(prune=True).held:
                self.night(prune=True, allow_mass_change=True)
        assert self.index.documents == self.nights.corpus() == self.nights.fresh()

    def teardown(self):
        try:
            self.settle()
        finally:
            self.site.close()
            shutil.rmtree(self.home)


@pytest.mark.usefixtures("quick_retries")
def test_two_healthy_nights_mend_everything():
    """Set LOADSTONE_TEST_HISTORIES for a longer search."""
    histories = int(os.environ.get("LOADSTONE_TEST_HISTORIES", 6))
    bounds = settings(max_examples=histories, stateful_step_count=20, phases=[Phase.generate])
    run_state_machine_as_test(Nightly, settings=bounds)
