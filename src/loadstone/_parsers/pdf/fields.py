"""A form's fields: what each holds, and what it is called."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2.raw as raw  # type: ignore[import-untyped]

from loadstone._parsers.pdf.characters import string
from loadstone._parsers.pdf.model import Line, Note, Rect
from loadstone._parsers.pdf.phrases import phrases_of

_PASSWORD = 1 << 13
# As programs make them up: Text1, Check Box 3, form[0].f1_02[0], undefined, 0.
_MADE_UP = re.compile(r"\d|^undefined$|^[a-z]{,2}$", re.IGNORECASE)
_BLANK = re.compile(r"_+|\.{3,}|…+")
# In points: how far a label may be from a box to tick, from a box to write in, and above one.
_BY_TICK, _BY_TEXT, _ABOVE = 20, 150, 12
# Gaps that differ by less look alike.
_MARGIN = 4
_LONGEST_LABEL = 100
# Each is held against every phrase and every other field.
_MOST_FIELDS = 500


class Field(NamedTuple):
    box: Rect
    is_hidden: bool
    tooltip: str
    name: str
    value: str = ""
    # For a box that stands alone: ☒ or ☐.
    tick: str = ""
    # Whether it is one of several boxes, and its value only that box's name.
    is_choice: bool = False


def read(form: Any, widget: Any, box: Rect, *, is_hidden: bool) -> Field:
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
    if kind < 0:  # merging files often loses the form and leaves its fields
        tooltip, name, value, state = (
            string(raw.FPDFAnnot_GetStringValue, widget, key) for key in (b"TU", b"T", b"V", b"AS")
        )
        field = Field(box, is_hidden, tooltip, name)
        return field._replace(tick=_tick(state != "Off")) if state else field._replace(value=value)
    tooltip = string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    field = Field(box, is_hidden, tooltip, string(raw.FPDFAnnot_GetFormFieldName, form, widget))
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        is_ticked = bool(raw.FPDFAnnot_IsChecked(form, widget))
        if kind == raw.FPDF_FORMFIELD_CHECKBOX and raw.FPDFAnnot_GetFormControlCount(form, widget) == 1:
            return field._replace(tick=_tick(is_ticked))
        value = string(raw.FPDFAnnot_GetFormFieldExportValue, form, widget) if is_ticked else ""
        return field._replace(value=value, is_choice=True)
    if kind == raw.FPDF_FORMFIELD_TEXTFIELD and raw.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD:
        return field
    return field._replace(
        value=_choices(form, widget) or string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
    )


def _tick(is_ticked: bool) -> str:
    return "☒" if is_ticked else "☐"


def _choices(form: Any, widget: Any) -> str:
    """As the list shows them. The field's value is only the code of the first."""
    options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
    chosen = (index for index in options if raw.FPDFAnnot_IsOptionSelected(form, widget, index))
    return ", ".join(string(raw.FPDFAnnot_GetOptionLabel, form, widget, index) for index in chosen)


def notes(fields: list[Field], lines: list[Line]) -> Iterator[Note]:
    """As in "Surname: Okafor" or "☒ Smoker", for those that are filled in."""
    labels = _Labels(fields, lines if 0 < len(fields) <= _MOST_FIELDS else [])
    for field in fields:
        name = field.tooltip or field.name
        is_nameless = not field.tooltip and bool(_MADE_UP.search(field.name))
        if field.tick:
            name = (is_nameless and labels.of_tick(field.box)) or name
            text = name and f"{field.tick} {name}"
        elif (
            field.is_choice
            and _MADE_UP.search(field.value)
            and (label := field.value and labels.of_tick(field.box))
        ):
            text = f"☒ {label}" if is_nameless else f"{name}: {label}"
        else:
            name = (is_nameless and field.value and not field.is_choice and labels.of_text(field.box)) or name
            text = f"{name}: {field.value}" if name and field.value else field.value
        if text:
            yield Note(text, is_hidden=field.is_hidden)


class _Labels:
    """What is printed next to fields. A wrong label is worse than none, so a doubt gives none."""

    def __init__(self, fields: list[Field], lines: list[Line]) -> None:
        # Another field is a neighbour too, with nothing to say.
        self._neighbours = [(field.box, "") for field in fields if lines and not field.is_hidden]
        for phrase in (phrase for line in lines for phrase in phrases_of(line)):
            if words := [word for word in phrase.words if not _BLANK.fullmatch(word.text)]:
                box = Rect(
                    words[0].left, phrase.baseline - 0.7 * phrase.size, words[-1].right, phrase.baseline
                )
                text = " ".join(word.text for word in words).rstrip(":： ")
                is_label = len(text) <= _LONGEST_LABEL and any(map(str.isalpha, text))
                self._neighbours.append((box, text if is_label else ""))

    def of_tick(self, box: Rect) -> str:
        """On whichever side is clearly nearer."""
        (gap, label), (other_gap, _) = sorted((self._before(box), self._after(box)))
        return label if gap < _BY_TICK and other_gap > 2 * gap + _MARGIN else ""

    def of_text(self, box: Rect) -> str:
        """Before it, or else right above it."""
        gap, before = self._before(box)
        above = (
            (box.top - other.bottom, text)
            for other, text in self._neighbours
            if other.top < box.top and abs(other.left - box.left) < _ABOVE
        )
        rise, label = min(above, default=(_ABOVE, ""))
        return before if before and gap < _BY_TEXT else label * (rise < _ABOVE)

    def _before(self, box: Rect) -> tuple[float, str]:
        gaps = ((box.left - other.right, text) for other, text in self._beside(box) if other.left < box.left)
        gap, text = min(gaps, default=(float("inf"), ""))
        return max(gap, 0), text if gap > -_ABOVE else ""

    def _after(self, box: Rect) -> tuple[float, str]:
        gaps = (
            (max(other.left - box.right, 0), text)
            for other, text in self._beside(box)
            if other.left > box.left
        )
        return min(gaps, default=(float("inf"), ""))

    def _beside(self, box: Rect) -> Iterator[tuple[Rect, str]]:
        return (
            each for each in self._neighbours if box.top < (each[0].top + each[0].bottom) / 2 < box.bottom
        )
