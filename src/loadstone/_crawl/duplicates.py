"""One text under several URLs."""

import re
import zlib
from collections import defaultdict
from functools import lru_cache

from loadstone import _urls
from loadstone._content import Content
from loadstone._crawl import phrases
from loadstone._crawl.dates import without_dates
from loadstone._crawl.error_pages import plain_text
from loadstone._crawl.parsing import doubted_text
from loadstone._store.temp_tables import Texts

_NOISE = re.compile(
    r"utm_\w+|gclid|gclsrc|dclid|gbraid|wbraid|fbclid|msclkid|yclid|igshid|twclid|mc_[ce]id|_ga|_gl"
    r"|_hsenc|_hsmi"
    r"|mkt_tok|[pm]tk_campaign|phpsessid|jsessionid|aspsessionid\w*|oscsid|zenid",
    re.I,
)
_PATH_SESSION = re.compile(r";jsessionid=[^/?#]*", re.I)
_INDEX_FILE = re.compile(r"(?<=/)(?:index|default)\.(?:html?|php|aspx?)$", re.I)
_PRINT_VIEW = re.compile(r"/(?:print|amp|m|mobile)(?=/|$)|[._-]print(?=\.\w+$)|/(?=/)|;[^/]*")
_MARKDOWN_COPY = re.compile(r"(?:(?<=/)index(?:\.html)?)?\.md$")
_TOKEN = re.compile(r"[\w-]{6,}")
_SESSION_NAME = re.compile(r"s|\w*(?:sid|sess|token|visit)\w*", re.I)
# Duplicates at this many paths prove that a parameter is a session id. One of another name may choose content
# elsewhere on the site, and needs more.
_PROOFS, _PROOFS_IN_DOUBT = 2, 8
_LONGEST_NOTE = 150


@lru_cache(maxsize=1)  # a page is asked about several times in its turn
def plainer_forms(url: str) -> tuple[str, ...]:
    """Better URLs that this one may be the duplicate of."""
    address = url.partition("?")[0]
    forms = [
        address,
        _INDEX_FILE.sub("", address),
        _urls.origin(url) + (_PRINT_VIEW.sub("", _urls.path(url)) or "/"),
        address.lower(),
    ]
    if (page := _MARKDOWN_COPY.sub("", address)) != address:
        forms += [page, f"{page}/", f"{page}.html"]
    return tuple(form for form in dict.fromkeys(forms) if form != url and "#" not in url)


class Duplicates:
    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._proofs: dict[str, set[str]] = defaultdict(set)
        self._sessions: set[str] = set()

    def cleaned(self, url: str) -> str:
        """The URL without the parameters that only track a visitor."""
        address, _, query = _PATH_SESSION.sub("", url).partition("?") if ";" in url else url.partition("?")
        if not query or "#" in url:
            return url if "#" in url or ";" not in url else address
        kept = [pair for pair in query.split("&") if not self._is_noise(pair.partition("=")[0])]
        return address + "?" + "&".join(kept) if kept else address

    def _is_noise(self, name: str) -> bool:
        return name in self._sessions or _NOISE.fullmatch(name) is not None

    def first_with(self, content: Content) -> str | None:
        return self._texts.url_of(content.text_hash)

    def original_of(self, url: str, content: Content) -> str | None:
        """The URL whose text this page repeats, if any."""
        canonical = content.web.signals.canonical if content.web.signals else None
        if first := self.first_with(content):
            self._learn_sessions(url, first)
            return first
        if not content.web.signals and not url.endswith(".md"):
            return None
        for other in filter(None, [canonical, *plainer_forms(url)]):
            theirs = _blocks(self._texts.block_hashes_of(other))
            if theirs and _is_a_view_of(theirs, content, is_canonical=other == canonical):
                return other
        return None

    def add(self, url: str, content: Content) -> None:
        self._texts.add(
            url, content.text_hash, content.web.signals.block_hashes if content.web.signals else ""
        )

    def _learn_sessions(self, url: str, first: str) -> None:
        """Duplicates that differ only in one token-like parameter speak against that parameter."""
        if url.partition("?")[0] != first.partition("?")[0]:
            return
        differing = set(_urls.query(url).split("&")) ^ set(_urls.query(first).split("&"))
        pairs = [pair.partition("=") for pair in differing if pair]
        if len({name for name, _, _ in pairs}) == 1 and all(_TOKEN.fullmatch(value) for _, _, value in pairs):
            name = pairs[0][0]
            self._proofs[name].add(_urls.path(url))
            if len(self._proofs[name]) >= (_PROOFS if _SESSION_NAME.fullmatch(name) else _PROOFS_IN_DOUBT):
                self._sessions.add(name)


def _is_a_view_of(theirs: set[str], content: Content, *, is_canonical: bool) -> bool:
    """Whether this is another page's text: printed, served a moment later, or as its Markdown source."""
    if not content.web.signals:
        blocks = plain_text(content).strip().split("\n\n")
        # Markup and line breaks differ, so most of the text has to do.
        shared = [
            block for block in blocks if theirs & {_checksum(block), _checksum(" ".join(block.split()))}
        ]
        return 2 * sum(map(len, shared)) > sum(map(len, blocks))
    ours = _blocks(content.web.signals.block_hashes)
    if ours == theirs and not is_canonical and doubted_text(content.web.signals):
        return False  # it is a variant, which differs in what stands beside the content
    shared_count = len(ours & theirs)
    # Only a canonical link vouches for a view that leaves blocks out. A filtered list does that too.
    if shared_count < (0.7 * len(theirs) if is_canonical else len(theirs) - len(ours - theirs)):
        return False
    added = [block for block in plain_text(content).split("\n\n") if _checksum(block) not in theirs]
    return len(added) < shared_count and all(map(_is_a_note, added))


def _is_a_note(block: str) -> bool:
    return len(block) < _LONGEST_NOTE and bool(
        phrases.PASSING_NOTE.match(without_dates(block)) or phrases.PRINT_NOTE.match(block)
    )


def _checksum(block: str) -> str:
    return f"{zlib.crc32(block.encode()):08x}"


def _blocks(block_hashes: str) -> set[str]:
    return {block_hashes[start : start + 8] for start in range(0, len(block_hashes), 8)}
