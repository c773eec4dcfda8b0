"""What became of one input, or which rule would have left it out."""

import os
import re
import sqlite3
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

from loadstone import _urls
from loadstone._crawl.scope import Scope
from loadstone._errors import Outcome, Problem, Skipped
from loadstone._model import Entry
from loadstone._net.robots import RobotsRules
from loadstone._omissions import describe
from loadstone._options import Options
from loadstone._sources.files import refusals
from loadstone._sources.patterns import Patterns, name_rule
from loadstone._sources.protocol import Source
from loadstone._sources.registry import built_in_source
from loadstone._store import history
from loadstone._store.ledger import Ledger
from loadstone._sync.kept import warning_of
from loadstone._wording import one_line, printable

_SIMILAR_SHOWN, _PLACES_SHOWN = 3, 10
# What people add to a name or leave off: scheme, www, index page, a paper's version, last slash, query.
_TRIMMINGS = re.compile(r"^https?://(?:www\.)?|(?:/index\.html?|(?<=\d)v\d+|/)?(?:[?#].*)?$", re.IGNORECASE)
# By group, for the inputs that a service lists: what lists them, and what to do about one that it did not.
_LISTED_BY = {
    "youtube": ("playlist", "Name it as a source."),
    "arxiv": ("query", "Name it as a source, or raise --max-results."),
}


def explain(db: sqlite3.Connection, name: str) -> str:
    return "".join(f"{label + ':':<14}{one_line(value)}\n" for label, value in _lines(db, name))


def _lines(db: sqlite3.Connection, name: str) -> list[tuple[str, str]]:
    ledger, key = Ledger(db, "ledger"), printable(name)
    if line := ledger.get(key):
        key = line.input  # without any token
    is_as_stored = line or history.stored(db, key) or history.is_source(db, key)
    wanted = None if is_as_stored else _as_source(name)
    key = wanted.name if wanted else key
    if not (ledger.get(key) or history.stored(db, key)):
        key = _cited_as(db, printable(name)) or key
    entry, stored, runs = ledger.get(key), history.stored(db, key), history.runs(db)
    lines = [("input", key)]
    if not runs:
        return [*lines, ("outcome", "not met"), ("why", "No sync has finished in this store yet.")]
    if entry:
        lines += _from_ledger(entry)
    elif stored:
        advice = f"Its source, {stored.root}, was not named. Name it again, or remove it with --prune."
        lines += [("outcome", "not in the last sync"), ("what to do", advice)]
    elif history.is_source(db, key):
        lines += [("why", "It is a source. What it lists has lines of its own.")]
    else:
        lines += [("outcome", "not met"), ("why", _why_unmet(db, key, wanted))]
        lines += [("similar", other) for other in _similar(db, key if "://" in key else printable(name))]
    if stored:
        lines += _from_store(stored)
    held = dict(zip(runs[0].summary.get("held_roots", ()), runs[0].summary["held"], strict=False))
    if stored and (whole := history.held_with(db, stored.root)) in held:
        lines += [("note", f"The last sync held back its source: {held[whole]}.")]
    elif held and not stored:
        lines += [("note", f"The last sync held back a source: {'; '.join(held.values())}.")]
    elif stored and stored.stale_since:
        due = next((each for each in runs[0].summary.get("due", ()) if key in each["inputs"]), None)
        until = warning_of(due, "this input") if due else "They go only on evidence that it is gone"
        lines += [("note", f"Its last good documents are kept. {until}.")]
    elif history.was_removed(db, key):
        lines += [("note", "The last sync removed its documents.")]
    return lines


def _as_source(name: str) -> Source | None:
    """As our own sources would spell it."""
    return built_in_source(name, Options())


def _cited_as(db: sqlite3.Connection, url: str) -> str | None:
    """A reader of a hit has only its `source`, to which a browser may add a fragment or which it decodes."""
    page = url.partition("#")[0]
    return history.input_cited_as(db, [url, page, quote(page, safe=":/?=&")])


def _similar(db: sqlite3.Connection, name: str) -> list[str]:
    """The inputs that the user may have meant: other spellings of a URL, or files of that name elsewhere."""
    stem = _TRIMMINGS.sub("", name).lower()
    found = history.inputs_containing(db, stem) if stem else ()
    ends = tuple(step + stem.lstrip("/") for step in "/#")
    alike = (key for key in found if any(f"/{each}".lower().endswith(ends) for each in _spellings(key)))
    return list(islice(alike, _SIMILAR_SHOWN))


def _spellings(key: str) -> tuple[str, str]:
    """What follows a "#" may be a place on a page, or a file within an archive or a repository."""
    return _TRIMMINGS.sub("", key), key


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
    if stored.omitted:
        yield "left out", describe(stored.omitted)
    yield "last loaded", stored.loaded_at
    yield "last good" if stored.stale_since else "last checked", stored.checked_at
    if stored.stale_since:
        yield "stale since", stored.stale_since


def _why_unmet(db: sqlite3.Connection, key: str, wanted: Source | None) -> str:
    sources = history.sources(db)
    if wanted and wanted.group in _LISTED_BY:
        listing, advice = _LISTED_BY[wanted.group]
        like = [root for root, rules in sources if not rules and _is_in_group(root, wanted.group)]
        return (
            f"It was not a source of the last sync, and no {listing} listed it.{_failures(db, like)} {advice}"
        )
    if verdict := _why_not_within(Ledger(db, "ledger"), key, sources):
        return verdict
    outside = [root for root, rules in sources if rules.get("kind") == "outside"]
    unlisted = f"It was not listed by {' or '.join(outside)}.{_failures(db, outside)}" if outside else ""
    if outside and (not wanted or len(outside) == len(sources)):
        return unlisted
    return f"{_why_unreached(db, key)} {unlisted}".strip()


def _why_not_within(ledger: Ledger, key: str, sources: list[tuple[str, dict[str, Any]]]) -> str | None:
    """For a path in an archive or a remote source, of which only the last listing tells."""
    remote = (
        rules for _, rules in sources if rules.get("kind") == "remote" and key.startswith(rules["prefix"])
    )
    rules = next(remote, None)
    above = (ledger.get(key[: step.start()]) for step in reversed(list(re.finditer("[/#]", key))))
    nearest = next(filter(None, above), None)
    if nearest and nearest.reason == "container":
        return f"At the last sync, {nearest.input} held no such file."
    if nearest and nearest.reason and (rules or "#" in key) and not _urls.resolve(key.partition("#")[0]):
        return _behind(nearest)
    if not rules:
        return None
    path = key.removeprefix(rules["prefix"])
    problems = [name_rule(name, rules["hidden"]) for name in path.split("/")]
    problem = next(filter(None, problems), None) or Patterns(rules["include"], rules["exclude"]).refusal(path)
    return str(problem or "No rule leaves it out, but the last sync's listing had no such file.")


def _is_in_group(root: str, group: str) -> bool:
    return (source := _as_source(root)) is not None and source.group == group


def _failures(db: sqlite3.Connection, roots: list[str]) -> str:
    entries = map(Ledger(db, "ledger").get, roots)
    failed = [entry for entry in entries if entry and entry.outcome == Outcome.FAILED]
    return "".join(f" {entry.input} failed ({entry.reason})." for entry in failed[:_SIMILAR_SHOWN])


def _why_unreached(db: sqlite3.Connection, key: str) -> str:
    is_url = _urls.resolve(key) is not None
    kind, rule = ("web", _web_rule) if is_url else ("folder", _folder_rule)
    sources = [(root, rules) for root, rules in history.sources(db) if rules.get("kind") == kind]
    ledger = Ledger(db, "ledger")
    for root, rules in sources:
        if verdict := rule(key, root, rules, ledger):
            return verdict
    places = list(dict.fromkeys(place for root, rules in sources for place in rules.get("scope", [root])))
    places[_PLACES_SHOWN:] = ["..."] if len(places) > _PLACES_SHOWN else []
    if not places:
        return f"out-of-scope: The last sync had no {'site' if is_url else 'folder'}. Name it as a source."
    advice = "Name it as a source, or widen --scope." if is_url else "Name it or its folder as a source."
    return f"out-of-scope: It is not below any source ({', '.join(places)}). {advice}"


def _web_rule(url: str, root: str, rules: dict[str, Any], ledger: Ledger) -> str | None:
    scope = Scope(rules["scope"], Options(include=rules["include"], exclude=rules["exclude"]))
    if not scope.contains(url):
        return None
    if problem := scope.refusal(url, 0) or RobotsRules(rules["robots"].get(_urls.origin(url), "")).refusal(
        url
    ):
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
    problems: list[Problem | None] = [*refusals(root, [below], patterns, hidden=rules["hidden"]).values()]
    if not os.path.lexists(path):
        problems += [name_rule(part, rules["hidden"]) for part in below.parts]
        problems.append(patterns.refusal(below.as_posix()))
    if problem := next((each for each in problems if isinstance(each, Skipped)), None):
        return str(problem)
    folders = (ledger.get(str(PurePath(root, folder))) for folder in below.parents)
    if closed := next((entry for entry in folders if entry and entry.reason), None):
        return _behind(closed)
    if os.path.isdir(path):
        return "It is a folder. The files in it have lines of their own."
    if not os.path.lexists(path):
        return "There is no such file, nor was there at the last sync."
    return "No rule leaves it out, but it was not in the folder at the last sync. Sync again."


def _behind(entry: Entry) -> str:
    return f"{entry.reason}: It lies behind {entry.input}, which was not read. {entry.detail}"
