"""What became of one input, or which rule would have left it out."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from loadstone import _urls
from loadstone._errors import Problem
from loadstone._model import Entry
from loadstone._net.robots import Rules
from loadstone._options import Options
from loadstone._sources.folder import name_rule, printable
from loadstone._sources.patterns import Patterns
from loadstone._sources.web.scope import Scope
from loadstone._store import history
from loadstone._store.ledger import Ledger


def explain(db: sqlite3.Connection, name: str) -> list[tuple[str, str]]:
    """Labelled lines for a person to read."""
    ledger = Ledger(db, "ledger")
    url = _urls.resolve(name)
    spellings = [
        name,
        url + _urls.route(name) if url else printable(os.path.abspath(os.path.expanduser(name))),
    ]
    key = next((key for key in spellings if ledger.get(key) or history.stored(db, key)), spellings[-1])
    entry, stored = ledger.get(key), history.stored(db, key)
    lines = [("input", key)]
    if entry:
        lines += _from_ledger(entry)
    elif stored:
        lines += [
            ("outcome", "not in the last run"),
            ("what to do", f"Name {stored.root} again, or --prune it."),
        ]
    else:
        lines += [("outcome", "never met"), ("why", _why_unmet(db, key, is_url=url is not None))]
    if stored:
        lines += [("documents", f"{stored.documents} in the store"), ("last loaded", stored.loaded_at)]
        lines += [
            ("stale since", stored.stale_since) if stored.stale_since else ("last checked", stored.checked_at)
        ]
    return lines


def _from_ledger(entry: Entry) -> Iterator[tuple[str, str]]:
    facts = {
        "outcome": entry.outcome,
        "reason": entry.reason,
        "what to do": entry.detail,
        "found on": entry.found_on,
    }
    yield from ((label, value) for label, value in facts.items() if value)
    yield from (("warning", warning) for warning in entry.warnings)


def _why_unmet(db: sqlite3.Connection, key: str, *, is_url: bool) -> str:
    kind, rule = ("web", _web_rule) if is_url else ("folder", _folder_rule)
    sources = [(root, rules) for root, rules in history.sources(db) if rules.get("kind") == kind]
    for root, rules in sources:
        if verdict := rule(key, root, rules):
            return verdict
    places = [place for root, rules in sources for place in rules.get("scope", [root])]
    return (
        f"out-of-scope: It is not below any source ({', '.join(places) or 'none of its kind'}). "
        "Add one, or widen --scope."
    )


def _web_rule(url: str, root: str, rules: dict[str, Any]) -> str | None:
    scope = Scope(rules["scope"], Options(include=rules["include"], exclude=rules["exclude"]))
    if not scope.contains(url):
        return None
    if problem := scope.refusal(url, 0) or Rules(rules["robots"].get(_urls.origin(url), "")).refusal(url):
        return str(problem)
    within = "" if rules["depth"] is None else f" within --depth {rules['depth']}"
    return (
        f"No rule leaves it out, but no page or sitemap of {root} links to it{within}. "
        "Link it, or name it as a source."
    )


def _folder_rule(path: str, root: str, rules: dict[str, Any]) -> str | None:
    if not PurePath(path).is_relative_to(root):
        return None
    below = PurePath(path).relative_to(root)
    patterns = Patterns(rules["include"], rules["exclude"])
    problems: list[Problem | None] = [name_rule(part, rules["hidden"]) for part in below.parts]
    problems += [patterns.excludes(below.as_posix()), patterns.leaves_out(below.as_posix())]
    if problem := next(filter(None, problems), None):
        return str(problem)
    return "No rule leaves it out, but it was not a file in the folder at the last sync. Sync again."
