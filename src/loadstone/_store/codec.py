"""A reading as it is stored. The keys are part of the store's format, whatever Python calls the fields."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from loadstone._content import Content, PageSignals
from loadstone._errors import Problem
from loadstone._model import Part

# What `decode` raises for a value that `encode` did not write.
ERRORS = (ValueError, LookupError, TypeError, AttributeError)


def encode(content: Content) -> dict[str, Any]:
    """All but the parts, which are stored in batches."""
    problem = content.problem
    return {
        "parts": bool(content.parts),
        "problem": problem and [problem.outcome, problem.reason, problem.detail],
        "warnings": content.warnings,
        "attachments": {name: encode(attached) for name, attached in content.attachments.items()},
        "digest": content.content_hash,
        "stamp": content.validators,
        "fingerprint": content.text_hash,
        "url": content.url,
        "moved": content.moved,
        "links": content.links,
        "page": content.page and _encode_page(content.page),
        "noindex": content.noindex,
        "is_sitemap": content.is_sitemap,
    }


def decode(stored: dict[str, Any], parts_at: Callable[[str], Iterable[Part]], path: str = "") -> Content:
    """`parts_at` gives the parts under a path: "" for the input's own, "/0" for its first attachment's."""
    attached = enumerate(stored["attachments"].items())
    return Content(
        parts=parts_at(path) if stored["parts"] else (),
        problem=stored["problem"] and Problem.of(*stored["problem"]),
        warnings=list(stored["warnings"]),
        attachments={name: decode(inner, parts_at, f"{path}/{index}") for index, (name, inner) in attached},
        content_hash=stored["digest"],
        validators=dict(stored["stamp"]),
        text_hash=stored["fingerprint"],
        url=stored["url"],
        moved=stored["moved"],
        links=list(stored["links"]),
        page=stored["page"] and _decode_page(stored["page"]),
        noindex=stored["noindex"],
        is_sitemap=stored["is_sitemap"],
    )


def _encode_page(page: PageSignals) -> dict[str, Any]:
    return {key: getattr(page, name) for key, name in _PAGE_KEYS.items()}


def _decode_page(stored: dict[str, Any]) -> PageSignals:
    return PageSignals(**{name: stored[key] for key, name in _PAGE_KEYS.items()})


# Each stored key, with the field that holds it.
_PAGE_KEYS = {
    "title": "title",
    "size": "size",
    "sketch": "block_hashes",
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
