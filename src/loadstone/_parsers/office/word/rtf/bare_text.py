"""The second reading of an RTF file: all its text, with no regard to styles, fields or tables."""

from loadstone._parsers.lost_text import Passage, RunFormat, piece_of
from loadstone._parsers.office.word.rtf.syntax import NOT_TEXT, RtfGroup, RtfText

# These are no words of the text, or are other forms of what stands beside them.
_PASSED_OVER = NOT_TEXT | {"fldinst", "listtext", "pntext", "pict", "sp", "mmath", "shprslt", "result"}
_HOLD_TEXT = {"footnote", "annotation", "shpinst", "shptxt", "do", "dptxbxtext"}
_ENDS = {"par", "cell", "nestcell", "sect", "row"}
_SHIFTS = {"super": 1, "up": 1, "sub": -1, "dn": -1, "nosupersub": 0}


def bare_text(document: RtfGroup) -> list[Passage]:
    passages: list[list[str]] = [[]]
    _gather(document, passages, RunFormat())
    return [passage for passage in passages if any(passage)]


def _gather(group: RtfGroup, passages: list[list[str]], run: RunFormat) -> None:
    for item in group.items:
        if isinstance(item, RtfText):
            passages[-1].append(
                piece_of(str(item), run._replace(font=item.font.name) if item.font.name else run)
            )
        elif not isinstance(item, RtfGroup):
            run = _changed(run, *item)
            if item[0] in _ENDS and passages[-1]:
                passages.append([])
        elif item.name in _HOLD_TEXT or item.name.startswith(("header", "footer")):
            around = passages.pop()
            passages.append([])
            _gather(item, passages, RunFormat(is_shown=run.is_shown))
            passages.append(around)
        elif item.is_optional or item.name in _PASSED_OVER:
            passages[-1].append("")
        else:
            _gather(item, passages, run)


def _changed(run: RunFormat, word: str, number: int) -> RunFormat:
    if word in ("v", "deleted", "mvf"):
        return run._replace(is_shown=not number)
    if word in _SHIFTS:
        return run._replace(shift=_SHIFTS[word] * bool(number))
    return RunFormat() if word == "plain" else run
