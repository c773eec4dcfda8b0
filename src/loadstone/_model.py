"""The values that callers see."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypeAlias

from loadstone._errors import Outcome

Metadata: TypeAlias = dict[str, str | int | float | bool]


@dataclass(slots=True)
class Part:
    """What a parser gives for one unit of its input: a page, a slide, a row, a record or the whole text."""

    text: str
    metadata: Metadata = field(default_factory=dict)
    # Each heading's text as it stands in the Markdown, in order, with the fragment that opens it.
    anchors: list[tuple[str, str]] = field(default_factory=list)
    # The text is not Markdown, so a leading "#" in it starts no section.
    verbatim: bool = False


@dataclass(frozen=True, slots=True)
class Document:
    """A piece of text to index, with what is needed to cite it."""

    id: str
    text: str
    metadata: Metadata

    def to_dict(self) -> dict[str, Any]:
        return {"id": self.id, "text": self.text, "metadata": self.metadata}


@dataclass(frozen=True, slots=True)
class Entry:
    """One line of the ledger."""

    input: str
    outcome: Outcome
    reason: str | None = None
    detail: str | None = None
    documents: int = 0
    warnings: list[str] = field(default_factory=list)
    found_on: str | None = None
    # When a sync first kept this input's last good version in place of a current one.
    stale_since: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


@dataclass(frozen=True, slots=True)
class Change:
    """One step that brings an index in line with the store."""

    op: Literal["upsert", "delete"]
    id: str
    text: str = ""
    metadata: Metadata = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) if self.op == "upsert" else {"op": self.op, "id": self.id}
