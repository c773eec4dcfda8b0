"""The inputs that did not load, and might have answered a query."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from loadstone import _urls
from loadstone._search.query import Query, Term, worth_of
from loadstone._search.ranking import matched_terms
from loadstone._store.analyzer import Analyzer
from loadstone._store.matches import Candidate, SearchIndex
from loadstone._text.links import links_in
from loadstone._text.words import searchable

_NAMED = 3
# A word in no more passages than this is not common, however small the store.
_FEW = 10


def matching(query: Query, index: SearchIndex, analyzer: Analyzer, near: Iterable[Candidate]) -> list[str]:
    """The best few. A link whose text matches makes its passage match, so `near` are those to look in."""
    if not index.has_gaps():
        return []
    names = list(index.gaps_named([term.phrase for term in query.terms]).items())
    links = defaultdict(set)
    for passage in near:
        for key, text in _links(passage):
            links[key].add(text)
    names += [(key, searchable(text)) for key in index.gaps_among(links) for text in sorted(links[key])]
    texts = [name for _, name in names]
    matched = matched_terms(query, texts, analyzer)
    own_names = analyzer.stems([name.rpartition("/")[2] for name in texts])
    telling = [n for n in sorted(matched) if _is_telling(matched[n], own_names[n], query, index.size)]
    telling.sort(key=lambda number: -worth_of(matched[number]))
    return list(dict.fromkeys(names[number][0] for number in telling))[:_NAMED]


def _is_telling(matched: list[Term], own_name: list[str], query: Query, passages: int) -> bool:
    """One word must be the rarer, the less it is of the name, unless it is most of the query."""
    stems = {stem for term in matched for stem in term.stems}
    share = sum(stem in stems for stem in own_name) / (len(own_name) or 1)
    rare = 1 + passages**0.5
    if share >= 0.5:
        rare = max(rare, min(4 * rare, passages / 2), _FEW)
    own = [term for term in matched if term.is_own]
    return (
        share == 1
        or any(term.count <= rare and not term.is_character for term in matched)
        or (len(own) > 1 and share > 0)
        or worth_of(own) > query.worth / 2
    )


def _links(passage: Candidate) -> Iterator[tuple[str, str]]:
    """The input that each would be, and its text."""
    for text, target in links_in(passage.text):
        path = os.path.join(os.path.dirname(passage.input), unquote(target.partition("#")[0]))
        yield _urls.resolve(target, passage.input) or _urls.resolve(target) or os.path.normpath(path), text
