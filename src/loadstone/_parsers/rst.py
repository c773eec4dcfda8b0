"""reStructuredText, with its headings, code and links rewritten as Markdown. The rest reads well as it is."""

import re
import textwrap
from collections.abc import Iterator
from functools import partial
from itertools import takewhile

from loadstone._model import Part
from loadstone._parsers.data_urls import without_files
from loadstone._parsers.file import File
from loadstone._parsers.lost_text import with_lost_text
from loadstone._parsers.pictures import Pictures
from loadstone._parsers.plain import read_text
from loadstone._text import fenced, title_of
from loadstone._text.markdown import escape_blocks, escape_inline, link
from loadstone._text.symbols import shift_mark

_RULE = re.compile(r"([!-/:-@\[-`{-~])\1++")
_CODE_DIRECTIVE = re.compile(
    r" *\.\. (?:code|code-block|sourcecode|doctest|testcode|testoutput):: *([\w+#-]*)"
)
_OPTION = re.compile(r" +:[\w-]+:(?: |$)")
_CAPTION = re.compile(r" +:caption: +(.+)")
_LABEL = re.compile(r"\.\. _[^:]+:")
_INLINE = re.compile(
    r"(?P<escaped>\\[!-/:-@\[-`{-~])"
    # An escaped space is no space: it lets markup touch a word.
    r"|(?:\\ )?:(?P<shift>su[pb])(?:erscript|script)?:`(?P<shifted>[^`]++)`(?:\\ (?!\d))?"
    r"|(?P<joint>\\ )"
    r"|``(?P<literal>[^`]++)``"
    r"|(?<![\w:]):(?P<name>[\w:-]{1,40}):`[~!]?(?P<role>[^`<]++)(?:<(?P<target>[^`>]*+)>)?`"
    r"|`(?P<label>[^`<]++)<(?P<url>[^`>]++)>`__?"
    r"|`(?P<interpreted>[^`]++)`(?!`)"
)
# For the second reading: the names of roles and of directives for code, and links' addresses.
_NO_TEXT = re.compile(
    r"(?:\\ )?:[\w:-]{1,40}:`|\\ |`(?:__?)?|<[^`<>]*+>(?=`_)|^ *\.\. (?:code|sourcecode|doctest|test)[\w-]*::"
)


def parse(file: File) -> Iterator[Part]:
    lines = [line.rstrip() for line in read_text(file).expandtabs().split("\n")]
    left_out: list[str] = []
    text = "\n".join(_converted(lines, left_out)).strip()
    file.omit("peripheral", accounted := "\n".join(left_out))
    text = with_lost_text(text, [_NO_TEXT.split(line) for line in lines], accounted)
    text = without_files(text, file, Pictures(file))
    yield Part(text, {"title": title_of(text)})


def _converted(lines: list[str], left_out: list[str]) -> Iterator[str]:
    """`left_out` gets what only directs the layout or names a target."""
    prose = partial(_prose, left_out=left_out)
    # A heading's level is the order in which its style of rules first appears.
    styles: dict[str, int] = {}
    index = 0
    while index < len(lines):
        line = lines[index]
        if heading := _heading(lines, index):
            title, style, index = heading
            yield f"{'#' * min(styles.setdefault(style, len(styles) + 1), 6)} {prose(title)}"
        elif directive := _CODE_DIRECTIVE.match(line):
            options = list(takewhile(_OPTION.match, (lines[at] for at in range(index + 1, len(lines)))))
            for option in options:
                if caption := _CAPTION.match(option):
                    yield f"{prose(caption[1])}\n"
                left_out.append("caption" if caption else option.strip())
            code, index = _indented(lines, index, len(options))
            yield fenced(code, directive[1]) if code else ""
        elif line.endswith("::") and not line.lstrip().startswith(".. "):
            code, index = _indented(lines, index)
            lead = line[:-2].rstrip() if line.strip() == "::" or line.endswith(" ::") else line[:-1]
            yield f"{prose(lead)}\n\n{fenced(code)}" if code else prose(line)
        else:
            index += 1
            if len(line) > 3 and _RULE.fullmatch(line):
                yield "* * *"
            elif _LABEL.fullmatch(line):
                left_out.append(line)
            else:
                yield prose(line)


def _heading(lines: list[str], index: int) -> tuple[str, str, int] | None:
    """The title that starts at this line, its style, and the index of the line after it."""
    first, second, third = [*lines[index : index + 3], "", ""][:3]
    if _RULE.fullmatch(first):
        return (second.strip(), first[0] * 2, index + 3) if second and third == first else None
    is_underlined = _RULE.fullmatch(second) and len(second) >= min(len(first), 4)
    return (first, second[0], index + 2) if is_underlined and first[:1].strip() else None


def _indented(lines: list[str], index: int, options: int = 0) -> tuple[str, int]:
    """The block that is indented under this line, less a directive's options, and the index after it."""
    depth = len(lines[index]) - len(lines[index].lstrip(" *-"))
    start = end = index + 1 + options
    for position in range(start, len(lines)):
        if lines[position][: depth + 1].strip():
            break
        end = position + 1 if lines[position] else end
    return textwrap.dedent("\n".join(lines[start:end])).strip("\n"), end


def _prose(line: str, left_out: list[str]) -> str:
    """Emphasis and lists are the same in Markdown. What is markup only there is escaped."""
    written, start = "", 0
    for match in _INLINE.finditer(line):
        # With a backtick, so that a backslash before the match is escaped.
        written += escape_inline(line[start : match.start()] + "`", "`")[:-2]
        left_out += filter(None, [match["target"]])
        markup = _inline(match, written[-1:] or " ")
        # Markdown cannot put two code spans side by side.
        written += f" {markup}" if markup[:1] == written[-1:] == "`" else markup
        start = match.end()
    return escape_blocks(written + escape_inline(line[start:], "`"))


def _inline(match: re.Match[str], before: str) -> str:
    if match["shift"]:
        mark = shift_mark(before, match["shifted"], is_raised=match["shift"] == "sup")
        return mark + escape_inline(match["shifted"])
    if match["joint"]:
        return " " if before.isdigit() else ""
    if match["escaped"]:
        return match["escaped"]
    if match["url"]:
        return link(escape_inline(match["label"].strip(), "[]"), match["url"])
    if match["name"] in ("rfc", "pep"):
        return f"{match['name'].upper()} {escape_inline(match['role'])}"
    code = (match["literal"] or match["role"] or match["interpreted"]).strip()
    return code and f"`{code}`"
