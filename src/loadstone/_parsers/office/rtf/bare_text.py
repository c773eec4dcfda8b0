"""The second reading of an RTF file: all its text, with no regard to formatting, fields or tables."""

from loadstone._parsers.lost_text import Passage
from loadstone._parsers.office.rtf.syntax import NOT_TEXT, RtfGroup, RtfText

# These are no words of the text, or are other forms of what stands beside them.
_PASSED_OVER = NOT_TEXT | {"fldinst", "listtext", "pntext", "pict", "sp", "mmath", "shprslt", "result"}
_HOLD_TEXT = {"footnote", "annotation", "shpinst", "shptxt", "do", "dptxbxtext"}
_ENDS = {"par", "cell", "nestcell", "sect", "row"}


def bare_text(document: RtfGroup) -> list[Passage]:
    passages: list[list[str]] = [[]]
    _gather(document, passages)
    return [passage for passage in passages if passage]


def _gather(group: RtfGroup, passages: list[list[str]]) -> None:
    for item in group.items:
        if isinstance(item, RtfText):
            passages[-1].append(str(item))
        elif not isinstance(item, RtfGroup):
            if item[0] in _ENDS and passages[-1]:
                passages.append([])
        elif item.name in _HOLD_TEXT or item.name.startswith(("header", "footer")):
            around = passages.pop()
            passages.append([])
            _gather(item, passages)
            passages.append(around)
        elif not (item.is_optional or item.name in _PASSED_OVER):
            _gather(item, passages)
