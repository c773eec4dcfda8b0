"""Excel's page headers and footers, whose formatting and fields are codes such as &P."""

import re

from loadstone._parsers.office.model import Look, Node, Omitted, Paragraph, Span

_CODE = re.compile(
    r'&(?:"[^"]*+"?|\d{1,3}|K[\da-f]{2}[-+\da-f][\da-f]{3}|P[-+]\d++|.)|[^&]++', re.IGNORECASE | re.DOTALL
)
_SHIFTS = {"X": 1, "Y": -1}
# The date, the time, and the names of the file, its folder and the sheet are filled in when it is printed.
_FIELDS = "DTFZAG"


def margin_lines(codes: str) -> list[Node]:
    """Its left, middle and right parts."""
    parts: list[list[Node]] = [[]]
    shift = 0
    for token in _CODE.findall(codes):
        code = token[1].upper() if token[0] == "&" else ""
        if code in ("", "&"):
            parts[-1].append(Span(code or token, Look(shift=shift)))
        elif code in "LCR":
            parts.append([])
            shift = 0
        elif code in "PN":
            parts[-1] += [Span(" "), Omitted("page-numbers", [])]
        elif code in _FIELDS:
            parts[-1].append(Span(" "))
        elif code in _SHIFTS:
            shift = 0 if shift == _SHIFTS[code] else _SHIFTS[code]
    return [
        Paragraph(part)
        for part in parts
        if any(isinstance(node, Span) and re.search(r"\w", node.text) for node in part)
    ]
