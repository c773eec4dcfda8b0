"""One text that comes in several versions, such as a letter's plain text and its HTML, said once."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loadstone._omissions import count_words, words_of
from loadstone._parsers.file import File
from loadstone._parsers.lost_text import Passage, lost_text, put_back
from loadstone._text.markdown import escape

_PARAGRAPH_END = re.compile(r"\n[ \t>]*+\n")
# The end of a sentence, which 15. is not, or of a line that was not merely wrapped.
_PIECE_END = re.compile(r"(?<=[.!?])(?<!\b\d\.)(?<!\b\d\d\.)\s++(?![a-z\d])|(?<=[。！？])|\n(?![> ]*+[a-z])")
_ADDRESS = re.compile(r"\bhttps?://([^\s/<>()\[\]]++)[^\s<>]*+")
# What programs write in plain text for a link's target, a picture, a sign or a list's marker.
_STAND_IN = re.compile(
    r"<(?:mailto|tel|file|cid):[^<>]*+>|\[(?:cid|image):[^\[\]]*+\]|\[\d{1,3}\]|\((?i:c|r|tm)\)"
    r"|<[+(][\w%()+.-]++>|^[ \t>]*+(?:(?:\d{1,2}|[a-zA-Z]|[ivx]{2,4})[.)]|o)(?=[ \t]++\S)",
    re.MULTILINE,
)
_WRAPPED_ADDRESS = re.compile(r"<https?://[^<>]++>")
# A stub names a way of showing mail, and speaks of the message or of seeing it.
_STUB_WORDS = (
    re.compile(
        r"\b(?:html|mime|brows|navigat|navegad|plain.text|text.only)|браузер|浏览器|ブラウザ"
        r"|(?:online|web).?(?:version|ansicht)|\b(?:view|read|see)\b[^.!?]{0,30}(?:online|on the web)"
        r"|mail.?(?:client|program|reader|software|app|viewer)"
        r"|(?:cannot|can.t|unable to|not be) (?:show(?! up)|displ)"
    ),
    re.compile(
        r"mail|messag|mensa|nachricht|bericht|newsletter|view|display|show|support|anzeig|affich|visuali"
        r"|письм|сообщ|邮件|メール"
    ),
)
_FACT = re.compile(r"\d|\b(?!X?HTML|MIME)[A-Z]{4}")
_SENTENCE_END = re.compile(r"[.!?]\s")
# In words.
_LONGEST_STUB, _LONGEST_GREETING = 60, 3
# Words, and the signs that are no formatting.
_TOKEN = re.compile(r"-?\w++|[^\s*\\>#=-]")
# A number with its sign and decimals, a currency, or a word.
_TERM = re.compile(r"(?:(?<![^\s(])-)?\d++(?:[.,]\d++)*+|[$€£¥%]|[^\W\d_\u2e80-\U0002ffff]++|[^\W_]")
_MINUS = str.maketrans("−–", "--")
_COLUMNS = re.compile(r"\t|\||[^\s.!?]  ++\S")
# How many terms in a row must be the same in both versions.
_RUN = 3
_MOST_VERSIONS = 4


class Version(NamedTuple):
    text: str
    # If `text` is Markdown: its characters as the file stores them, and as a plain copy would have them.
    stored: str | None = None

    @property
    def is_plain(self) -> bool:
        return self.stored is None

    @property
    def markdown(self) -> str:
        return "\n\n".join(map(escape, self.text.split("\n\n"))) if self.is_plain else self.text

    @property
    def bare(self) -> str:
        return self.text if self.stored is None else self.stored


def plain_version(text: str) -> Version:
    return Version(text.replace("\r\n", "\n").strip())


def in_sequence(texts: Sequence[Version]) -> Version:
    """If one of them is Markdown, the plain ones must become so."""
    texts = [each for each in texts if each.text]
    bare = "\n\n".join(each.bare for each in texts)
    if all(each.is_plain for each in texts):
        return Version(bare)
    return Version("\n\n".join(each.markdown for each in texts), bare)


def said_once(versions: Sequence[Version], file: File) -> Version:
    """The richest version, and in their places the sentences that only another has."""
    versions = sorted((each for each in versions if each.text), key=lambda each: not each.is_plain)
    main = versions.pop() if versions else Version("")
    # Each costs a comparison with all that has been said, so any more are compared as one.
    versions[:-_MOST_VERSIONS] = [in_sequence(versions[:-_MOST_VERSIONS])]
    for other in (each for each in reversed(versions) if each.text):
        if _TOKEN.findall(other.text) == _TOKEN.findall(main.text):
            file.omit("repeated", main.text)
            main = other
        elif not count_words(other.text) or _is_stub(other, main):
            file.omit("placeholders", other.text)
        elif _is_stub(main, other):
            file.omit("placeholders", main.text)
            main = other
        else:
            main = _completed(main, other, file)
    return main


def _is_stub(version: Version, other: Version) -> bool:
    """Whether all it says is that the message can't be shown. A number or a code says more."""
    text = _ADDRESS.sub("", version.bare)
    if count_words(text) > _LONGEST_STUB or _FACT.search(text):
        return False
    words = words_of(text := text.lower())
    sentences = (each for each in _SENTENCE_END.split(text) if count_words(each) > _LONGEST_GREETING)
    if not all(any(pattern.search(each) for pattern in _STUB_WORDS) for each in sentences):
        return False
    others = set(words_of(other.bare.lower()))
    is_about_showing = all(pattern.search(text) for pattern in _STUB_WORDS)
    return is_about_showing and bool(others) and 2 * sum(map(others.__contains__, words)) < len(words)


def _completed(main: Version, other: Version, file: File) -> Version:
    text = _WRAPPED_ADDRESS.sub(lambda address: "".join(address[0].split()), other.bare)
    # The padding tells the check that no word runs on into the next piece.
    passages: list[Passage] = [
        [f" {piece} " for piece in _PIECE_END.split(paragraph)] for paragraph in _PARAGRAPH_END.split(text)
    ]
    markdown = main.markdown
    lacking = lost_text(passages, f"{markdown}\n{_in_other_forms(main, text)}")
    runs = {run for form in (main.text, main.bare) for run in _runs(form, range(1, _RUN + 1))}
    divided = [_divided(passage, lacking.get(index, ""), runs) for index, passage in enumerate(passages)]
    file.omit("repeated", " ".join(repeated for _, repeated in divided))
    if not (lost := {index: own for index, (own, _) in enumerate(divided) if own}):
        return main
    return Version(put_back(markdown, passages, lost), "\n\n".join([main.bare, *lost.values()]))


def _divided(passage: Passage, lacking: str, runs: set[tuple[str, ...]]) -> tuple[str, str]:
    """What only this version says, and the rest. `lacking` is its pieces whose words the other lacks."""
    own, repeated, at = [], [], 0
    for piece in passage:
        line = " ".join(piece.split())
        if line and lacking[at : at + len(line) + 1].rstrip() == line:
            own.append(line)
            at += len(line) + 1
        elif _is_rearranged(piece, runs):
            own.append(line)
        else:
            repeated.append(line)
    return " ".join([*own, lacking[at:]]).strip(), " ".join(repeated)


def _is_rearranged(piece: str, runs: set[tuple[str, ...]]) -> bool:
    """The same words say something else in another order or with another sign. Columns have no order."""
    length = 1 if _COLUMNS.search(piece) else min(_RUN, len(_terms(piece)))
    return bool(length) and not runs.issuperset(_runs(piece, [length]))


def _runs(text: str, lengths: Sequence[int]) -> Iterator[tuple[str, ...]]:
    terms = _terms(text)
    return (tuple(terms[at : at + length]) for length in lengths for at in range(len(terms) - length + 1))


def _terms(text: str) -> list[str]:
    return _TERM.findall(_STAND_IN.sub(" ", _ADDRESS.sub(" ", text)).lower().translate(_MINUS))


def _in_other_forms(main: Version, other: str) -> str:
    """The words that another version may have without saying more than the main one."""
    shown = Counter(words_of(main.text))
    stored = Counter(words_of(main.bare))
    capitals = Counter(words_of(main.bare.upper()))
    # Each version has its own links for counting clicks.
    hosts = set(_ADDRESS.findall(main.text))
    addresses = (word for link in _ADDRESS.finditer(other) if link[1] in hosts for word in words_of(link[0]))
    known = {"", *stored}
    underlined = (word for word in words_of(other) if (bare := word.strip("_")) != word and bare in known)
    unformatted = ((stored | capitals) - shown).elements()
    return " ".join([*unformatted, *addresses, *underlined, *_STAND_IN.findall(other)])
