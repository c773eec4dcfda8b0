"""Blocks of labels and values, such as a cover sheet, which have no header."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from loadstone._parsers.tables.cells import BOLD, NAMED, SHADED, Row, filled, kind_of, marks_of, shared_marks

# A longer one is a list, unless its labels are plainly labels.
LONGEST_FORM = 30

# Where a sheet's values are of two kinds, how far the one may outnumber the other.
_MOST_WORDS_A_FIGURE, _MOST_FIGURES_A_WORD = 6, 2
_COLONS = (":", "：")
_SOLE_VALUE = re.compile(r"[^\s@]++@[^\s@]++|https?://\S++|TRUE|FALSE")
_COLUMN_NAME = re.compile(
    r"""(?:(?:\w+\ )?values?|answers?|responses?|descriptions?|details?|definitions?|meaning|settings?
    |results?|types?|format|amounts?|prices?|costs?|count|quantity|qty|scores?|codes?|id|notes?|comments?
    |remarks?|data|examples?|default|text|content|information|status|name|role|size|total|date|number
    |wert|beschreibung|valeur|valore?|descripción|waarde|значение|值|値|内容)(?:\ ?\(.*\))?""",
    re.IGNORECASE | re.VERBOSE,
)
_LABELS_NAME = re.compile("key|field|parameter|property|attribute|setting|metric|question", re.IGNORECASE)
_FIELD_NAME = re.compile(
    r"""(?:\w+\ ){0,2}(?:name|title|subject|author|owner|manager|sponsor|contact|client|customer|supplier
    |vendor|company|organi[sz]ation|department|project|status|version|revision|date|start|end|deadline|due|period
    |budget|currency|address|city|country|location|phone|telephone|e-?mail|website|reference|id|no\.?|number
    |product|category|document|report|invoice|order|policy|contract
    |purpose|description|source|priority|by|on|created|updated|age|datum|fecha|nombre|nom|adresse|telefon)""",
    re.IGNORECASE | re.VERBOSE,
)


def is_form(rows: Sequence[Row], *, is_sheet: bool = False) -> bool:
    """It takes more in a CSV file, whose first row is nearly always a header."""
    wide = [cells for row in rows if len(cells := list(filter(None, row))) > 1]
    if not wide or any(shared_marks(cells[:2]) & NAMED for cells in wide):
        return False
    paired = [cells for cells in wide if _is_plainly_paired(cells)]
    if wide[0] in paired and 2 * len(paired) > len(wide) and not _COLUMN_NAME.fullmatch(wide[0][1]):
        return True
    labels, values = [cells[0] for cells in wide], [cells[1] for cells in wide]
    if not (_are_pairs(wide) and _could_be_labels(labels)) or _is_header(wide):
        return False
    first, kinds = _kind(values[0]), set(map(_kind, values[1:])) - {""}
    if first in ("number", "address") or (first == "day" and kinds != {"number"}):
        return is_sheet or bool(kinds - {first})
    return len(wide) <= LONGEST_FORM and (_are_fields(labels) or _are_mixed(values, is_sheet=is_sheet))


def _are_pairs(wide: Sequence[Row]) -> bool:
    """Some values may have a unit or a remark beside them."""
    widths = [len(cells) for cells in wide]
    return widths[0] == 2 and max(widths) < 4 and 2 * widths.count(2) >= len(widths)


def _are_fields(labels: Row) -> bool:
    """Only their meaning tells "Client, Yard" from "Country, Capital", so the commonest are listed."""
    first, *rest = (bool(_FIELD_NAME.fullmatch(label)) for label in labels)
    return first and 2 * sum(rest) >= len(rest) > 0


def _are_mixed(values: Row, *, is_sheet: bool) -> bool:
    """Unlike a column, which keeps to one kind, but for an odd cell or a remark such as "sold out"."""
    is_name = " " not in values[0]
    told = (value for value in values[1:] if not (is_name and value.islower() and _kind(value) == "text"))
    kinds = Counter("number" if kind == "year" else kind for kind in map(_kind, told) if kind)
    if len(kinds) != 2:
        return len(kinds) > 2
    (usual, most), (_, fewest) = kinds.most_common()
    if not is_sheet:
        return most == fewest and not is_name
    return most <= fewest * (_MOST_WORDS_A_FIGURE if usual == "text" else _MOST_FIGURES_A_WORD)


def is_prose(rows: Sequence[Row]) -> bool:
    """Whether they are lone cells, of which the first is no name for the rest."""
    used = [index for index, row in enumerate(rows) if row]
    if len(used) < 2 or any(filled(row) > 1 for row in rows) or marks_of(first := rows[used[0]][-1]) & NAMED:
        return False
    is_list = len(used) > 2 and all(len(rows[index][-1].split()) <= 2 for index in used[1:])
    most_words = 4 if marks_of(first) or is_list or len(used) > LONGEST_FORM else 2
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
    return bool(is_set_off or _COLUMN_NAME.fullmatch(wide[0][1]) or _LABELS_NAME.fullmatch(wide[0][0]))


def _kind(value: str) -> str:
    """A code such as X12 may share a column with numbers or with words."""
    if _SOLE_VALUE.fullmatch(value):
        return "address"
    kind = kind_of(value)
    is_code = (" " not in value or value.isupper()) and re.search(r"\d", value)
    return "" if kind == "text" and is_code else kind
