"""The second reading of an XML part: its text as stored, found by a pattern that builds no tree."""

import html
import re
from collections.abc import Callable
from functools import cache

from loadstone._parsers.lost_text import Passage, RunFormat, piece_of
from loadstone._parsers.office.parts import number
from loadstone._text.symbols import SYMBOL_CODES

_PREFIX, _ATTRIBUTES = r"(?:[\w.-]++:)?+", r"(?:\s[^<>]*+)?"
_ENCODING = re.compile(rb"""<\?xml[^<>]*?encoding=["']((?:iso-8859|windows)-\d++)""", re.IGNORECASE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_UNESCAPED = re.compile(r"<!\[CDATA\[(.*?)(?:]]>|\Z)", re.DOTALL)
# Only the first reading knows its text.
_OWN_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)[\w.:-]++;()")
# A fallback repeats the choice before it, and the others hold deleted text.
_ASIDE = re.compile(rf"<(/?){_PREFIX}(?:Fallback|del|moveFrom){_ATTRIBUTES}(?<!/)>")
# Where the first reading may add text that no run holds.
_INSERTS = "fldChar|fldSimple|sdt|control|symEx"
_STAND_INS = dict.fromkeys(_INSERTS.split("|"), "") | {"noBreakHyphen": "-"}
# What may change how a run reads.
_SETTINGS = r"""vanish|vertAlign|[pr]Style|rFonts(?=[^<>]*?(?:Symbol|dings))|rPr(?=[^<>]*?baseline)"""
_VALUE = re.compile(r"""(?:val|ascii|baseline)=["']([^"']*+)""")
_SHIFTS = {"superscript": 1, "subscript": -1}


def stored_text(
    xml: bytes,
    texts: str = "t",
    breaks: str = "br|cr|tab|ptab|noBreakHyphen|sym",
    styled: Callable[[str], RunFormat] = lambda _: RunFormat(),
) -> list[Passage]:
    """The text of each paragraph of a part of an Office file. `texts` and `breaks` are patterns of tags."""
    passages: list[list[str]] = [[]]
    # A text box's paragraphs stand within the one that anchors it, perhaps in the middle of a word.
    enclosing = passages[:]
    paragraph = run = plain = RunFormat()
    for text, tag, attributes in _pattern(texts, breaks).findall(_without_asides(_decoded(xml))):
        if text:
            for stretch in unescaped_pieces(text):
                for piece in SYMBOL_CODES.split(stretch.replace("\xad", "")):
                    enclosing[-1].append(piece_of(piece, run))
        elif tag == "r":
            run = paragraph
        elif tag == "p":
            passages.append([])
            enclosing.append(passages[-1])
            paragraph = run = plain
        elif tag == "pStyle":
            paragraph = styled(_value(attributes))
        elif tag in ("vanish", "vertAlign", "rStyle", "rFonts", "rPr"):
            run = _changed(run, tag, _value(attributes), styled)
        elif tag:
            enclosing[-1].append(_STAND_INS.get(tag, " "))
        elif len(enclosing) > 1:
            enclosing.pop()
    return [passage for passage in passages if any(passage)]


def unescaped_pieces(text: str) -> list[str]:
    """With an empty one in the place of each of the file's own entities."""
    return list(map(html.unescape, _OWN_ENTITY.split(text))) if "&" in text else [text]


def _value(attributes: str) -> str:
    return match[1] if (match := _VALUE.search(attributes)) else ""


def _changed(run: RunFormat, tag: str, value: str, styled: Callable[[str], RunFormat]) -> RunFormat:
    match tag:
        case "vanish":
            return run._replace(is_shown=value in ("0", "false", "off"))
        case "rFonts":
            return run._replace(font=value)
        case "rStyle":
            own = styled(value)
            return own._replace(is_shown=own.is_shown and run.is_shown)
    return run._replace(shift=_SHIFTS.get(value) or number(value))


def _decoded(xml: bytes) -> str:
    declared = _ENCODING.match(xml)
    return xml.decode(
        "utf-16" if b"\0" in xml[:4] else declared[1].decode() if declared else "utf-8", "replace"
    )


@cache
def _pattern(texts: str, breaks: str) -> re.Pattern[str]:
    """A text; or a tag's name, and its attributes; or neither, for a paragraph's end."""
    return re.compile(
        rf"<(?:/{_PREFIX}p>|{_PREFIX}(?:(?:{texts}){_ATTRIBUTES}(?<!/)>([^<]++)"
        rf"|((?:r|{breaks}|{_INSERTS}|{_SETTINGS})(?=[\s/>])|p(?={_ATTRIBUTES}(?<!/)>))([^<>]*+)))"
    )


def _without_asides(markup: str) -> str:
    """An empty control marks where each stood."""
    markup = _COMMENT.sub("", markup) if "<!--" in markup else markup
    if "<![CDATA[" in markup:
        markup = _UNESCAPED.sub(lambda text: html.escape(text[1]), markup)
    if not any(name in markup for name in ("Fallback", ":del ", ":del>", ":moveFrom")):
        return markup
    kept, start, depth = [], 0, 0
    for tag in _ASIDE.finditer(markup):
        if not depth:
            kept.append(markup[start : tag.start()])
        start, depth = tag.end(), max(depth + (-1 if tag[1] else 1), 0)
    return "<sdt/>".join([*kept, ""]) + ("" if depth else markup[start:])
