"""The Atom feed that arXiv's API answers with."""

from __future__ import annotations

from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from loadstone._sources.arxiv.names import paper_id

_NAMESPACES = {
    "": "http://www.w3.org/2005/Atom",
    "arxiv": "http://arxiv.org/schemas/atom",
    "opensearch": "http://a9.com/-/spec/opensearch/1.1/",
}


@dataclass(frozen=True)
class Paper:
    """One version of a paper, as JSON values. What its entry lacks is empty."""

    # With the version, as in 1707.08567v2.
    id: str
    entry_id: str
    title: str
    authors: list[str]
    summary: str
    # When the first version was submitted, and when this one was.
    published: str
    updated: str
    primary_category: str
    categories: list[str]
    comment: str
    journal_ref: str
    doi: str
    links: list[str]
    pdf_link: str


@dataclass
class Feed:
    papers: list[Paper] = field(default_factory=list)
    # The entries on this page, papers or not, and on all pages.
    entries: int = 0
    total: int = 0
    # Why arXiv refused the request.
    error: str | None = None


def parse_feed(body: bytes) -> Feed | None:
    """None if the body is something else."""
    try:
        root = fromstring(body)
    except (ParseError, ValueError, LookupError):  # also forbidden entities and unknown encodings
        return None
    if root.tag != f"{{{_NAMESPACES['']}}}feed":
        return None
    entries = root.findall("entry", _NAMESPACES)
    for entry in entries:
        if "/api/errors" in _line(entry, "id"):
            return Feed(error=_line(entry, "summary") or "no reason given")
    papers = [_paper(entry, id) for entry in entries if (id := _id(entry))]
    total = _line(root, "opensearch:totalResults")
    return Feed(papers, len(entries), int(total) if total.isdecimal() else len(entries))


def _paper(entry: Element, id: str) -> Paper:
    return Paper(
        id=id,
        entry_id=_line(entry, "id"),
        title=_line(entry, "title"),
        authors=[name for author in entry.findall("author", _NAMESPACES) if (name := _line(author, "name"))],
        summary=entry.findtext("summary", "", _NAMESPACES).strip(),
        published=_line(entry, "published"),
        updated=_line(entry, "updated"),
        primary_category=next(iter(_attributes(entry, "arxiv:primary_category", "term")), ""),
        categories=_attributes(entry, "category", "term"),
        comment=_line(entry, "arxiv:comment"),
        journal_ref=_line(entry, "arxiv:journal_ref"),
        doi=_line(entry, "arxiv:doi"),
        links=_attributes(entry, "link", "href"),
        pdf_link=next(iter(_attributes(entry, "link[@title='pdf']", "href")), ""),
    )


def _id(entry: Element) -> str | None:
    """Whatever the host: a mirror may put its own there."""
    return paper_id(_line(entry, "id").rpartition("/abs/")[2])


def _line(element: Element, path: str) -> str:
    return " ".join(element.findtext(path, "", _NAMESPACES).split())


def _attributes(element: Element, path: str, name: str) -> list[str]:
    return [value for found in element.findall(path, _NAMESPACES) if (value := found.get(name))]
