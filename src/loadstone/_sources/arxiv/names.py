"""The ways to name a paper, and to ask for several."""

import re
from urllib.parse import unquote

_SITE = r"(?:https?://)?(?:(?:www|export)\.)?arxiv\.org/(?:abs|pdf)/"
_DOI = r"(?:(?:https?://)?(?:dx\.)?doi\.org/)?10\.48550/arxiv\."
# An old id may carry a subject class, as in math.GT/0309136, which is no part of it.
_NAME = re.compile(
    rf"(?:{_SITE}|{_DOI})?(?:arxiv:)?"
    r"(?:(?P<new>\d{4}\.\d{4,5})|(?P<archive>[a-z-]+)(?:\.[a-z-]+)?(?P<number>/\d{7}))"
    r"(?P<version>v\d+)?(?:\.pdf)?/?(?:[?#].*)?",
    re.I | re.A,
)
_CITED_CATEGORY = re.compile(r"\[[\w.-]+\]")

_FIELD = "(?:ti|au|abs|co|jr|cat|rn|id|all|submittedDate|lastUpdatedDate)"
# "Attention for all: a survey" names no field, but "au: Smith" does where a term begins.
_SPACED_FIELD = re.compile(rf"((?:^|\(|\b(?:AND|OR|ANDNOT) ){_FIELD}:) ")
_COLON = re.compile(rf'(?P<phrase>"[^"]*")|(?P<field>(?<![^ (]){_FIELD}:(?=\S))|:')
_ESCAPED_OPERATOR = re.compile(r"\+(AND|OR|ANDNOT|TO)\+")


def is_paper_url(name: str) -> bool:
    return re.match(f"{_SITE}|{_DOI}", name, re.I) is not None


def paper_id(name: str) -> str | None:
    """The id in an id or URL, with its version if it names one."""
    if not (match := _NAME.fullmatch(unquote(name))):
        return None
    return ((match["new"] or match["archive"] + match["number"]) + (match["version"] or "")).lower()


def paper_ids(text: str) -> list[str]:
    """The ids in a text that holds nothing else, each once."""
    ids = [paper_id(word) for word in _CITED_CATEGORY.sub(" ", text).replace(",", " ").split()]
    return list(dict.fromkeys(filter(None, ids))) if all(ids) else []


def without_version(id: str) -> str:
    return re.sub(r"v\d+$", "", id)


def abs_url(id: str) -> str:
    return f"https://arxiv.org/abs/{id}"


def search_query(text: str) -> str:
    """The query with only those colons that end a field's name: arXiv reads every colon that way."""
    text = _SPACED_FIELD.sub(r"\1", " ".join(_ESCAPED_OPERATOR.sub(r" \1 ", text).split()))
    text = _COLON.sub(lambda match: match["field"] or match[0].replace(":", " "), text)
    return " ".join(text.split())
