"""What became of one input, or which rule would have left it out."""

from __future__ import annotations

import os
import re
import sqlite3
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePath
from typing import Any

from loadstone import _urls
from loadstone._crawl.scope import Scope
from loadstone._errors import Outcome, Problem
from loadstone._model import Entry
from loadstone._net.robots import Rules
from loadstone._options import Options
from loadstone._sources.files.source import name_rule, printable
from loadstone._sources.patterns import Patterns
from loadstone._sources.protocol import Source
from loadstone._sources.registry import sources_from
from loadstone._store import history
from loadstone._store.ledger import Ledger

_SIMILAR_SHOWN = 3
# What people add to a name or leave off: scheme, www, index page, a paper's version, last slash, query.
_TRIMMINGS = re.compile(r"^https?://(?:www\.)?|(?:/index\.html?|(?<=\d)v\d+|/)?(?:[?#].*)?$", re.IGNORECASE)
# By lane, for the inputs that a service lists: what lists them, and what to do about one that it did not.
_LISTED_BY = {
    "youtube": ("playlist", "Name it as a source."),
    "arxiv": ("query", "Name it as a source, or raise --max-results."),
}


def explain(db: sqlite3.Connection, name: str) -> list[tuple[str, str]]:
    """Labelled lines for a person to read."""
    ledger = Ledger(db, "ledger")
    key = printable(name) if ledger.get(printable(name)) else _as_source(name).root
    entry, stored, runs = ledger.get(key), history.stored(db, key), history.runs(db)
    lines = [("input", key)]
    if not runs:
        return [*lines, ("outcome", "not met"), ("why", "No sync has finished in this store yet.")]
    if entry:
        lines += _from_ledger(entry)
    elif stored:
        advice = f"Its source, {stored.root}, was not named. Name it again, or remove it with --prune."
        lines += [("outcome", "not in the last sync"), ("what to do", advice)]
    else:
        lines += [("outcome", "not met"), ("why", _why_unmet(db, _as_source(name)))]
        lines += [("similar", other) for other in _similar(db, key if "://" in key else printable(name))]
    if stored:
        lines += _from_store(stored)
    if held := runs[0].summary["held"]:
        lines += [("note", f"The last sync was held back and changed nothing: {'; '.join(held)}.")]
    elif stored and stored.stale_since:
        until = "a second sync finds it absent" if stored.strikes else "there is evidence that it is gone"
        lines += [("note", f"The last good version is kept until it loads again or {until}.")]
    elif history.was_removed(db, key):
        lines += [("note", "The last sync removed its documents.")]
    return lines


def _as_source(name: str) -> Source:
    return sources_from([name], Options())[0]


def _similar(db: sqlite3.Connection, name: str) -> list[str]:
    """The inputs that the user may have meant: other spellings of a URL, or files of that name elsewhere."""
    stem = _TRIMMINGS.sub("", name).lower()
    found = history.inputs_containing(db, stem) if stem else ()
    alike = (key for key in found if f"/{_TRIMMINGS.sub('', key).lower()}".endswith("/" + stem.lstrip("/")))
    return list(islice(alike, _SIMILAR_SHOWN))


def _from_ledger(entry: Entry) -> Iterator[tuple[str, str]]:
    facts = {
        "outcome": entry.outcome,
        "reason": entry.reason,
        "what to do": entry.detail,
        "found on": entry.found_on,
    }
    yield from ((label, value) for label, value in facts.items() if value)
    yield from (("warning", warning) for warning in entry.warnings)


def _from_store(stored: history.Stored) -> Iterator[tuple[str, str]]:
    yield "documents", f"{stored.documents} in the store"
    yield "last loaded", stored.loaded_at
    yield "last good" if stored.stale_since else "last checked", stored.checked_at
    if stored.stale_since:
        yield "stale since", stored.stale_since


def _why_unmet(db: sqlite3.Connection, wanted: Source) -> str:
    if wanted.root in dict(history.sources(db)):
        return "It is a source. What it lists has lines of its own."
    return _why_unlisted(db, wanted.lane) if wanted.lane in _LISTED_BY else _why_unreached(db, wanted.root)


def _why_unlisted(db: sqlite3.Connection, lane: str) -> str:
    listing, advice = _LISTED_BY[lane]
    ledger = Ledger(db, "ledger")
    entries = (
        ledger.get(root) for root, rules in history.sources(db) if not rules and _as_source(root).lane == lane
    )
    cut_short = [entry for entry in entries if entry and entry.outcome == Outcome.FAILED]
    failures = "".join(f" {entry.input} failed ({entry.reason})." for entry in cut_short[:_SIMILAR_SHOWN])
    return f"It was not a source of the last sync, and no {listing} listed it.{failures} {advice}"


def _why_unreached(db: sqlite3.Connection, key: str) -> str:
    is_url = _urls.resolve(key) is not None
    kind, rule = ("web", _web_rule) if is_url else ("folder", _folder_rule)
    sources = [(root, rules) for root, rules in history.sources(db) if rules.get("kind") == kind]
    ledger = Ledger(db, "ledger")
    for root, rules in sources:
        if verdict := rule(key, root, rules, ledger):
            return verdict
    places = [place for root, rules in sources for place in rules.get("scope", [root])]
    if not places:
        return f"out-of-scope: The last sync had no {'site' if is_url else 'folder'}. Name it as a source."
    advice = "Name it as a source, or widen --scope." if is_url else "Name it or its folder as a source."
    return f"out-of-scope: It is not below any source ({', '.join(places)}). {advice}"


def _web_rule(url: str, root: str, rules: dict[str, Any], ledger: Ledger) -> str | None:
    scope = Scope(rules["scope"], Options(include=rules["include"], exclude=rules["exclude"]))
    if not scope.contains(url):
        return None
    if problem := scope.refusal(url, 0) or Rules(rules["robots"].get(_urls.origin(url), "")).refusal(url):
        return str(problem)
    if (start := ledger.get(root)) and start.outcome == Outcome.FAILED:
        return _behind(start)
    within = "" if rules["depth"] is None else f" within --depth {rules['depth']}"
    return (
        f"No rule leaves it out, but no page or sitemap that was read from {root} links to it{within}. "
        "Link it, or name it as a source."
    )


def _folder_rule(path: str, root: str, rules: dict[str, Any], ledger: Ledger) -> str | None:
    if not PurePath(path).is_relative_to(root):
        return None
    below = PurePath(path).relative_to(root)
    patterns = Patterns(rules["include"], rules["exclude"])
    problems: list[Problem | None] = [name_rule(part, rules["hidden"]) for part in below.parts]
    if is_folder := os.path.isdir(path):
        problems += [patterns.excludes(below.as_posix() + "/")]
    else:
        problems += [patterns.excludes(below.as_posix()), patterns.leaves_out(below.as_posix())]
    if problem := next(filter(None, problems), None):
        return str(problem)
    folders = (ledger.get(str(PurePath(root, folder))) for folder in below.parents)
    if closed := next((entry for entry in folders if entry and entry.reason), None):
        return _behind(closed)
    if is_folder:
        return "It is a folder. The files in it have lines of their own."
    if not os.path.lexists(path):
        return "There is no such file, nor was there at the last sync."
    return "No rule leaves it out, but it was not in the folder at the last sync. Sync again."


def _behind(entry: Entry) -> str:
    return f"{entry.reason}: It lies behind {entry.input}, which was not read. {entry.detail}"
