"""A reading as it is stored. The keys are part of the store's format, whatever Python calls the fields."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from loadstone._content import Page, Reading
from loadstone._errors import Problem
from loadstone._model import Part

# What `decode` raises for a value that `encode` did not write.
ERRORS = (ValueError, LookupError, TypeError, AttributeError)


def encode(reading: Reading) -> dict[str, Any]:
    """All but the parts, which are stored in batches."""
    problem = reading.problem
    return {
        "parts": bool(reading.parts),
        "problem": problem and [problem.outcome, problem.reason, problem.detail],
        "warnings": reading.warnings,
        "attachments": {name: encode(attached) for name, attached in reading.attachments.items()},
        "digest": reading.digest,
        "stamp": reading.stamp,
        "fingerprint": reading.fingerprint,
        "url": reading.url,
        "moved": reading.moved,
        "links": reading.links,
        "page": reading.page and _encode_page(reading.page),
        "noindex": reading.noindex,
        "is_sitemap": reading.is_sitemap,
    }


def decode(stored: dict[str, Any], parts_at: Callable[[str], Iterable[Part]], path: str = "") -> Reading:
    """`parts_at` gives the parts under a path: "" for the input's own, "/0" for its first attachment's."""
    attached = enumerate(stored["attachments"].items())
    return Reading(
        parts=parts_at(path) if stored["parts"] else (),
        problem=stored["problem"] and Problem.of(*stored["problem"]),
        warnings=list(stored["warnings"]),
        attachments={name: decode(inner, parts_at, f"{path}/{index}") for index, (name, inner) in attached},
        digest=stored["digest"],
        stamp=dict(stored["stamp"]),
        fingerprint=stored["fingerprint"],
        url=stored["url"],
        moved=stored["moved"],
        links=list(stored["links"]),
        page=stored["page"] and _decode_page(stored["page"]),
        noindex=stored["noindex"],
        is_sitemap=stored["is_sitemap"],
    )


def _encode_page(page: Page) -> dict[str, Any]:
    return {key: getattr(page, name) for key, name in _PAGE_KEYS.items()}


def _decode_page(stored: dict[str, Any]) -> Page:
    return Page(**{name: stored[key] for key, name in _PAGE_KEYS.items()})


# Each stored key, with the field that holds it.
_PAGE_KEYS = {
    "title": "title",
    "size": "size",
    "sketch": "sketch",
    "text": "text",
    "canonical": "canonical",
    "refresh": "refresh",
    "api_spec": "api_spec",
    "shell": "shell",
    "maybe_shell": "maybe_shell",
    "login_form": "login_form",
    "challenge": "challenge",
    "catch_all": "catch_all",
}
