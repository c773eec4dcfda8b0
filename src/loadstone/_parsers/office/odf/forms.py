"""What the fields of an OpenDocument form show: ticks, choices and what was typed."""

from xml.etree.ElementTree import Element

from loadstone._parsers.office.model import TICKED, UNTICKED, Node, Omitted, Span
from loadstone._parsers.office.parts import number


def control(element: Element) -> list[Node]:
    """A field that is drawn on the page. Its "current" state is what was entered; the other is a default."""
    label = element.get("label", "").replace("~", "")  # which marks its shortcut key
    if element.tag == "checkbox":
        return _shown(f"{_tick(element.get('current-state', element.get('state')) == 'checked')} {label}")
    if element.tag == "radio":
        return _shown(f"{_tick(element.get('current-selected') == 'true')} {label}")
    if element.tag == "listbox":
        options = element.findall("option")
        state = "current-selected" if element.find("option[@current-selected]") is not None else "selected"
        labels = [option.get("label") or option.text or "" for option in options]
        return _choice(labels, {at for at, option in enumerate(options) if option.get(state) == "true"})
    if element.tag == "password" or element.get("echo-char"):
        return []
    paragraphs = "\n".join("".join(paragraph.itertext()) for paragraph in element.iterfind("p"))
    value = label or paragraphs or element.get("current-value", element.get("value", ""))
    others = [item.get("label", "") for item in element.iterfind("item")]
    return [*_shown(value), _unchosen([other for other in others if other != value])]


def fieldmark(element: Element) -> list[Node]:
    """A tick box or a list within the text, as Word has them."""
    values = {parameter.get("name"): parameter.get("value") for parameter in element}
    if element.get("type", "").endswith("CHECKBOX"):
        return _shown(_tick(values.get("Checkbox_Checked") == "true"))
    entries = [entry.get("value", "") for entry in element.iterfind("*[@name='Dropdown_ListEntry']")]
    return _choice(entries, {number(values.get("Dropdown_Selected"), -1)})


def _tick(is_ticked: bool) -> str:
    return TICKED if is_ticked else UNTICKED


def _choice(labels: list[str], chosen: set[int]) -> list[Node]:
    return [
        *_shown(", ".join(label for at, label in enumerate(labels) if at in chosen)),
        _unchosen([label for at, label in enumerate(labels) if at not in chosen]),
    ]


def _unchosen(labels: list[str]) -> Node:
    return Omitted("placeholders", [Span(f"{label}\n") for label in labels])


def _shown(text: str) -> list[Node]:
    """A field's edges part it from the text around it."""
    return [Span(f" {text.strip()} ")] if text.strip() else []
