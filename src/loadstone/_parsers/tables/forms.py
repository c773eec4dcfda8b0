"""Blocks of labels and values, such as a cover sheet, which have no header."""

import re
from collections.abc import Iterator, Sequence

from loadstone._parsers.tables.cells import BOLD, NAMED, SHADED, Row, filled, kind_of, marks_of, shared_marks

# A longer one is a list, unless its labels are plainly labels.
LONGEST_FORM = 30

_COLONS = (":", "：")
_SOLE_VALUE = re.compile(r"[^\s@]++@[^\s@]++|https?://\S++|TRUE|FALSE")
_COLUMN_NAME = re.compile(
    r"""(?:(?:\w+\ )?values?|answers?|responses?|descriptions?|details?|definitions?|meaning|settings?
    |results?|types?|format|amounts?|prices?|costs?|count|quantity|qty|scores?|codes?|id|notes?|comments?
    |remarks?|data|examples?|default|text|content|information|status|name|role|size|total|date|number
    |wert|beschreibung|valeur|valore?|descripción|waarde|значение|值|値|内容)(?:\ ?\(.*\))?""",
    re.IGNORECASE | re.VERBOSE,
)
_FIELD_NAME = re.compile(
    r"""(?:\w+\ ){0,2}(?:name|title|subject|author|owner|manager|sponsor|contact|client|customer|supplier
    |vendor|company|organi[sz]ation|department|project|status|version|revision|date|start|end|deadline|due|period
    |budget|currency|address|city|country|location|phone|telephone|e-?mail|website|reference|id|no\.?|number
    |purpose|description|source|priority|by|on|created|updated|age|datum|fecha|nombre|nom|adresse|telefon)""",
    re.IGNORECASE | re.VERBOSE,
)


def is_form(rows: Sequence[Row], *, may_be_list: bool = False) -> bool:
    """`may_be_list` also takes names that are each beside a number, where the first row is one of them."""
    wide = [cells for row in rows if len(cells := list(filter(None, row))) > 1]
    if not wide or any(shared_marks(cells[:2]) & NAMED for cells in wide):
        return False
    paired = [cells for cells in wide if _is_plainly_paired(cells)]
    if wide[0] in paired and 2 * len(paired) > len(wide) and not _COLUMN_NAME.fullmatch(wide[0][1]):
        return True
    labels, values = [cells[0] for cells in wide], [cells[1] for cells in wide]
    if any(len(cells) > 2 for cells in wide) or not _could_be_labels(labels) or _is_header(wide):
        return False
    first, *rest = map(_kind, values)
    others = [kind for kind in rest if kind]
    if first in ("number", "day", "address"):
        return may_be_list or len({first, *others}) > 1
    if len(wide) > LONGEST_FORM:
        return False
    is_mixed = {"day", "number"} <= {*others} or len(others) <= 3 * others.count("text") < 3 * len(others)
    fields = sum(bool(_FIELD_NAME.fullmatch(label)) for label in labels[1:])
    return is_mixed or (fields > 1 and 2 * fields >= len(rest))


def is_prose(rows: Sequence[Row]) -> bool:
    """Whether they are lone cells, of which the first is no name for the rest."""
    used = [index for index, row in enumerate(rows) if row]
    if len(used) < 2 or any(filled(row) > 1 for row in rows) or marks_of(first := rows[used[0]][-1]) & NAMED:
        return False
    most_words = 4 if marks_of(first) or len(used) > LONGEST_FORM else 2
    is_sentence = (
        len(first.split()) > most_words or first.endswith((".", "!")) or _kind(first) not in ("text", "")
    )
    return is_sentence or used[1] > used[0] + 1 or len({len(rows[index]) for index in used}) > 1


def pairs_of(row: Row) -> Iterator[tuple[str, Row]]:
    """Each label with its values. What is no pair has no label."""
    cells = list(filter(None, row))
    if filled(row) == 2 or _is_plainly_paired(cells):
        yield from ((label, [value]) for label, value in zip(cells[::2], cells[1::2], strict=True))
    elif len(cells) > 1 and _is_label_of(cells[0], cells[1]):
        yield cells[0], cells[1:]
    elif cells:
        yield "", cells


def _is_plainly_paired(cells: Row) -> bool:
    return not len(cells) % 2 and all(map(_is_label_of, cells[::2], cells[1::2]))


def _is_label_of(label: str, value: str) -> bool:
    is_set_off = marks_of(label) & ~marks_of(value) & (BOLD | SHADED) and kind_of(label) == "text"
    return bool(label.endswith(_COLONS) or is_set_off) and not value.endswith(_COLONS)


def _could_be_labels(labels: Row) -> bool:
    return len(set(labels)) == len(labels) and all(kind_of(label) == "text" for label in labels)


def _is_header(wide: Sequence[Row]) -> bool:
    is_set_off = (
        len(wide) > 1 and kind_of(wide[0][1]) != "number" and shared_marks(wide[0]) & ~shared_marks(wide[1])
    )
    return bool(is_set_off or _COLUMN_NAME.fullmatch(wide[0][1]))


def _kind(value: str) -> str:
    """A code such as X12 may share a column with numbers or with words."""
    if _SOLE_VALUE.fullmatch(value):
        return "address"
    kind = kind_of(value)
    return "" if kind == "text" and " " not in value and re.search(r"\d", value) else kind
