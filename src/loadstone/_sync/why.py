"""What became of one input, or which rule would have left it out."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from loadstone import _urls
from loadstone._errors import Outcome, Problem
from loadstone._model import Entry
from loadstone._net.robots import Rules
from loadstone._options import Options
from loadstone._sources.choose import sources_from
from loadstone._sources.folder import name_rule, printable
from loadstone._sources.patterns import Patterns
from loadstone._sources.web.scope import Scope
from loadstone._store import history
from loadstone._store.ledger import Ledger


def explain(db: sqlite3.Connection, name: str) -> list[tuple[str, str]]:
    """Labelled lines for a person to read."""
    ledger = Ledger(db, "ledger")
    key = _key_of(name, ledger)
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
        lines += [("outcome", "not met"), ("why", _why_unmet(db, key))]
    if stored:
        lines += _from_store(stored)
    if runs[0].summary["held"]:
        lines += [("note", "The last sync was held back and changed nothing. See --allow-mass-change.")]
    return lines


def _key_of(name: str, ledger: Ledger) -> str:
    """As it was typed if the ledger has that, and otherwise as it would be spelt if it were a source."""
    typed = printable(name)
    return typed if ledger.get(typed) else sources_from([name], Options())[0].root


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
        until = "a second sync finds it absent" if stored.strikes else "there is evidence that it is gone"
        yield "note", f"The last good version is kept until it loads again or {until}."


def _why_unmet(db: sqlite3.Connection, key: str) -> str:
    is_url = _urls.resolve(key) is not None
    kind, rule = ("web", _web_rule) if is_url else ("folder", _folder_rule)
    sources = [(root, rules) for root, rules in history.sources(db) if rules.get("kind") == kind]
    ledger = Ledger(db, "ledger")
    for root, rules in sources:
        if verdict := rule(key, root, rules, ledger):
            return verdict
    places = [place for root, rules in sources for place in rules.get("scope", [root])]
    advice = "Add one, or widen --scope." if is_url else "Add its folder as a source."
    return f"out-of-scope: It is not below any source ({', '.join(places) or 'none of its kind'}). {advice}"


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
    if path == root:
        return "It is a source. The files in it have lines of their own."
    below = PurePath(path).relative_to(root)
    patterns = Patterns(rules["include"], rules["exclude"])
    problems: list[Problem | None] = [name_rule(part, rules["hidden"]) for part in below.parts]
    problems += [patterns.excludes(below.as_posix()), patterns.leaves_out(below.as_posix())]
    if problem := next(filter(None, problems), None):
        return str(problem)
    folders = (ledger.get(str(PurePath(root, folder))) for folder in below.parents)
    if closed := next((entry for entry in folders if entry and entry.reason), None):
        return _behind(closed)
    return "No rule leaves it out, but it was not a file in the folder at the last sync. Sync again."


def _behind(entry: Entry) -> str:
    return f"{entry.reason}: It lies behind {entry.input}, which was not read. {entry.detail}"
