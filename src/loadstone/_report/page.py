"""Puts the page together."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterator, Sequence
from datetime import datetime
from importlib import resources
from typing import BinaryIO

from loadstone._report.facts import Facts, Verdict, verdict_on
from loadstone._report.markup import Html, moment, section, tag
from loadstone._report.sections import changes, ledger_json, picture, problems, table, tree
from loadstone._store.history import PastRun
from loadstone._store.ledger import RunLedger
from loadstone._wording import count_of


def write_report(file: BinaryIO, ledger: RunLedger, run: PastRun, earlier: Sequence[PastRun] = ()) -> None:
    """`earlier` has the runs before this one, latest first."""
    file.writelines(piece.encode() for piece in _page(Facts(ledger, run), earlier))


def _page(facts: Facts, earlier: Sequence[PastRun]) -> Iterator[str]:
    verdict = verdict_on(facts)
    style, script = _assets("report.css"), _assets("ledger.js", "tree.js", "table.js")
    policy = (
        f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}'; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    yield _assets("head.html").format(policy=policy)
    yield tag("title", f"{verdict.headline} · loadstone") + tag("style", style) + "</head><body>"
    yield _banner(verdict, facts)
    yield tag(
        "main",
        picture(facts),
        problems(facts),
        changes(facts, earlier),
        tree(facts),
        _boilerplate(facts.run.summary.get("boilerplate", {})),
        table(facts),
    )
    yield '<script type="application/json" id="ledger">'
    yield from ledger_json(facts)
    yield f"</script>{tag('script', script, type='module')}</body></html>\n"


def _banner(verdict: Verdict, facts: Facts) -> Html:
    kind = "Dry run" if facts.is_dry_run else "Sync" if facts.is_sync else "Load"
    took = datetime.fromisoformat(facts.run.finished) - datetime.fromisoformat(facts.run.started)
    minutes, seconds = divmod(round(took.total_seconds()), 60)
    duration = f"{minutes:,} min {seconds} s" if minutes else f"{seconds} s" if seconds else "under 1 s"
    return tag(
        "header",
        tag(
            "p.masthead",
            tag("b", "loadstone"),
            f" {kind} that ended ",
            moment(facts.run.finished),
            f" and took {duration}",
        ),
        tag(
            f"div.verdict.{verdict.tone}",
            tag("h1", verdict.headline),
            tag("p", verdict.because),
            (tag("p.advice", advice) for advice in facts.run.summary.get("advice", ())),
        ),
    )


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
