"""One text under several URLs."""

from __future__ import annotations

import re
from collections import defaultdict

from loadstone import _urls
from loadstone._errors import Duplicate
from loadstone._reading import Reading
from loadstone._store.scratch import Texts

_NOISE = re.compile(
    r"utm_\w+|gclid|gclsrc|dclid|gbraid|wbraid|fbclid|msclkid|yclid|igshid|twclid|mc_[ce]id|_ga|_gl"
    r"|_hsenc|_hsmi"
    r"|mkt_tok|[pm]tk_campaign|phpsessid|jsessionid|aspsessionid\w*|oscsid|zenid",
    re.I,
)
_PATH_SESSION = re.compile(r";jsessionid=[^/?#]*", re.I)
_INDEX_FILE = re.compile(r"(?<=/)(?:index|default)\.(?:html?|php|aspx?)$", re.I)
_PRINT_VIEW = re.compile(r"/(?:print|amp)(?=/|$)|[._-]print(?=\.\w+$)")
_TOKEN = re.compile(r"[\w-]{6,}")
# Twins at this many paths prove that a parameter is a session id.
_PROOFS = 2


def plainer_forms(url: str) -> list[str]:
    """Better URLs that this one may be the twin of."""
    address = url.partition("?")[0]
    forms = [
        address,
        _INDEX_FILE.sub("", address),
        _urls.origin(url) + (_PRINT_VIEW.sub("", _urls.path(url)) or "/"),
    ]
    return [form for form in dict.fromkeys(forms) if form != url and "#" not in url]


def duplicate_of(url: str, reason: str) -> Duplicate:
    return Duplicate(reason, f"Its text is that of {url}")


class Twins:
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

    def original_of(self, url: str, reading: Reading) -> Duplicate | None:
        """Why this page is a duplicate, if it is."""
        canonical = reading.page.canonical if reading.page else None
        if first := self._texts.url_of(reading.fingerprint):
            self._learn_sessions(url, first)
            return duplicate_of(first, "canonical" if first == canonical else "same-text")
        # A print view may drop some blocks of its canonical page. If it adds any, it has a text of its own.
        if canonical and reading.page and (theirs := _blocks(self._texts.sketch_of(canonical))):
            ours = _blocks(reading.page.sketch)
            if ours <= theirs and len(ours) >= 0.7 * len(theirs):
                return duplicate_of(canonical, "canonical")
        return None

    def add(self, url: str, reading: Reading) -> None:
        self._texts.add(url, reading.fingerprint, reading.page.sketch if reading.page else "")

    def _learn_sessions(self, url: str, twin: str) -> None:
        """Twins that differ only in one token-like parameter speak against that parameter."""
        if url.partition("?")[0] != twin.partition("?")[0]:
            return
        differing = set(_urls.query(url).split("&")) ^ set(_urls.query(twin).split("&"))
        pairs = [pair.partition("=") for pair in differing if pair]
        if len({name for name, _, _ in pairs}) == 1 and all(
            _TOKEN.fullmatch(value) and re.search(r"\d", value) for _, _, value in pairs
        ):
            name = pairs[0][0]
            self._proofs[name].add(_urls.path(url))
            if len(self._proofs[name]) >= _PROOFS:
                self._sessions.add(name)


def _blocks(sketch: str) -> set[str]:
    return {sketch[start : start + 8] for start in range(0, len(sketch), 8)}
