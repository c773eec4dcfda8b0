"""Puts the page together."""

from __future__ import annotations

import base64
import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from importlib import resources
from typing import BinaryIO

from loadstone._report import explorer
from loadstone._report.changes import changes
from loadstone._report.facts import Facts
from loadstone._report.flow import picture
from loadstone._report.markup import Html, tag
from loadstone._report.pieces import section
from loadstone._report.problems import problems
from loadstone._report.verdict import banner, judge
from loadstone._store.history import PastRun
from loadstone._wording import count_of


def write_report(
    file: BinaryIO, db: sqlite3.Connection, table: str, run: PastRun, earlier: Sequence[PastRun] = ()
) -> None:
    """Write the page for the run whose ledger is `table`. `earlier` has the runs before it, latest first."""
    file.writelines(piece.encode() for piece in _page(Facts(db, table, run), earlier))


def _page(facts: Facts, earlier: Sequence[PastRun]) -> Iterator[str]:
    verdict = judge(facts)
    style, script = _assets("report.css"), _assets("ledger.js", "tree.js", "table.js")
    policy = (
        f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}'; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    yield _assets("head.html").format(policy=policy)
    yield tag("title", f"{verdict.headline} · loadstone") + tag("style", style) + "</head><body>"
    yield banner(verdict, facts)
    yield tag(
        "main",
        picture(facts),
        problems(facts),
        changes(facts, earlier),
        explorer.tree(facts),
        _boilerplate(facts.run.summary.get("boilerplate", {})),
        explorer.table(facts),
    )
    yield '<script type="application/json" id="ledger">'
    yield from explorer.ledger_json(facts)
    yield f"</script>{tag('script', script, type='module')}</body></html>\n"


def _boilerplate(passages: dict[str, int]) -> Html | None:
    if not passages:
        return None
    items = (
        tag("li", tag("b", f"Removed from {count_of(pages, 'page')}"), tag("blockquote", passage))
        for passage, pages in sorted(passages.items(), key=lambda item: -item[1])
    )
    note = "These passages repeat across a site, so one copy of each was kept. --keep-boilerplate keeps all."
    return section("Boilerplate", tag("p.note", note), tag("ul.card.passages", items), id="boilerplate")


def _assets(*names: str) -> Html:
    folder = resources.files("loadstone._report") / "assets"
    return Html("\n".join((folder / name).read_text(encoding="utf-8") for name in names))


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
