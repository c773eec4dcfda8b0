"""A chapter's XHTML as HTML, and a second, plain reading of it."""

import html
import re
import unicodedata

from loadstone._html import parse_html, source_of
from loadstone._parsers.lost_text import Passage

_DECLARED = re.compile(rb"""\s*+<\?xml[^<>]*?encoding\s*+=\s*+["']([\w.:-]++)""")
_ROOT = re.compile(r"<(?:\w++:)?(?:html|svg)[\s>]", re.IGNORECASE)
_OWN_ENTITY = re.compile(r"""<!ENTITY\s++([\w.-]++)\s++(?:"([^"]{0,200}+)"|'([^']{0,200}+)')""")
_REFERENCE = re.compile(r"&([\w.-]++);")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_PREFIX = re.compile(r"(</?)[A-Za-z][\w.-]*+:(?=[A-Za-z][\w.-]*+[\s/>])")
_ATTRIBUTES = r"""(?:"[^"<]*+"|'[^'<]*+'|[^<>/]|/(?!>))*+"""
_SELF_CLOSED = re.compile(rf"<(?!br\b)([A-Za-z][\w.-]*+)({_ATTRIBUTES})/>")

# The reader respells formulas, and takes the line numbers out of listings.
_UNCHECKED = "head|script|style|template|math|pre|svg|switch|rp|iframe|noembed|noframes"
_NO_TEXT = re.compile(
    rf"<!--.*?(?:-->|\Z)|<({_UNCHECKED})(?=[\s>]).*?(?:</\1\s*+>|(?=<body)|\Z)", re.DOTALL | re.IGNORECASE
)
_TAG = re.compile(rf"<[/!?]?([A-Za-z][\w.-]*+){_ATTRIBUTES}/?>")
_BLOCKS = frozenset("p div h1 h2 h3 h4 h5 h6 li dt dd td th caption figcaption br hr section aside".split())  # noqa: SIM905
_INVISIBLE = re.compile("[\xad\u200b\u2060\ufeff]")


def as_html(data: bytes) -> str:
    """XML has its own entities, prefixes and raw text, and `<title/>` read as HTML would swallow the page."""
    text = decoded(data)
    root = _ROOT.search(text)
    prologue, text = (text[: root.start()], text[root.start() :]) if root else ("", text)
    if entities := {name: double or single for name, double, single in _OWN_ENTITY.findall(prologue)}:
        text = _REFERENCE.sub(lambda reference: entities.get(reference[1], reference[0]), text)
    text = _CDATA.sub(lambda section: html.escape(section[1], quote=False), text)
    return "<!doctype html>" + _SELF_CLOSED.sub(r"<\1\2></\1>", _PREFIX.sub(r"\1", text))


def decoded(data: bytes) -> str:
    """Converters write UTF-8 and leave the declaration of their source, so valid UTF-8 is taken as that."""
    if b"\0" in data[:4]:
        is_marked = data.startswith((b"\xff\xfe", b"\xfe\xff"))
        return data.decode("utf-16" if is_marked else "utf-16-le" if data[0] else "utf-16-be", "replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        declared = _DECLARED.match(data)
        return source_of(parse_html(data, declared[1].decode() if declared else None), data)


def stored_passages(markup: str) -> list[Passage]:
    """The text between its tags, with no tree and no styles."""
    pieces = _TAG.split(_NO_TEXT.sub("<br>", markup))
    passages: list[list[str]] = [[]]
    for tag, piece in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        if passages[-1] and tag.lower() in _BLOCKS:
            passages.append([])
        if piece:
            passages[-1].append(unicodedata.normalize("NFC", _INVISIBLE.sub("", html.unescape(piece))))
    return [*passages]
