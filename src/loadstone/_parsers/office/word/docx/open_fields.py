"""The fields of a DOCX file, whose beginnings, instructions and ends are marks among the runs."""

from dataclasses import dataclass
from xml.etree.ElementTree import Element

from loadstone._parsers.office.model import TICKED, UNTICKED, Node, Omitted, Span, plain_text
from loadstone._parsers.office.parts import number
from loadstone._parsers.office.word.docx.styles import is_on, value_of
from loadstone._parsers.office.word.fields import field

# As in Word. Any fields around those stay plain text.
_DEEPEST = 20


@dataclass
class _Field:
    form: Element | None
    instruction: list[str]
    # The paragraphs that its instruction or its result runs through, and where in each it begins.
    stretches: list[tuple[list[Node], int]]
    has_result: bool = False


class OpenFields:
    """Until a field ends its content stands as plain text, so one that never ends costs nothing."""

    def __init__(self) -> None:
        self._open: list[_Field] = []

    def enter(self, paragraph: list[Node]) -> None:
        if self._open and not self._open[-1].has_result:
            self._open[-1].stretches.append((paragraph, 0))

    def instruct(self, text: str) -> None:
        if self._open:
            self._open[-1].instruction.append(text)

    def mark(self, mark: Element, paragraph: list[Node], omitted: str) -> None:
        """`omitted` is the kind of omission, if the mark's run is left out."""
        if (kind := mark.get("fldCharType")) == "begin":
            self._open.append(_Field(mark.find("ffData"), [], [(paragraph, len(paragraph))]))
            del self._open[:-_DEEPEST]
        elif self._open:
            current = self._open[-1]
            if not current.has_result:
                _hide(current.stretches)
                current.has_result, current.stretches = True, [(paragraph, len(paragraph))]
            if kind == "end":
                nodes, start = self._open.pop().stretches[0]
                instruction, stored = "".join(current.instruction), nodes[start:]
                if plain_text(stored).strip():
                    nodes[start:] = field(instruction, stored)
                else:
                    shown = field(instruction, _answer(current.form))
                    nodes += [Omitted(omitted, shown)] if omitted else shown


def _hide(stretches: list[tuple[list[Node], int]]) -> None:
    """Text within an instruction, such as both branches of an IF, does not show."""
    for nodes, start in stretches:
        if nodes[start:]:
            nodes[start:] = [Omitted("hidden", nodes[start:])]


def _answer(form: Element | None) -> list[Node]:
    """A form's tick or choice, which no run holds."""
    if form is None:
        return []
    if (box := form.find("checkBox")) is not None:
        is_ticked = is_on(box, "default" if box.find("checked") is None else "checked")
        return [Span(TICKED if is_ticked else UNTICKED)]
    choices = [entry.get("val", "") for entry in form.iterfind("ddList/listEntry")]
    index = number(value_of(form, "ddList/result") or value_of(form, "ddList/default"))
    return [Span(choice) for choice in choices[index : index + 1]]
