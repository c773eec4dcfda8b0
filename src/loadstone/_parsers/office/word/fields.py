"""Word's fields, which are the same in DOCX, DOC and RTF. Most show their stored result (ECMA-376, 17.16)."""

import re
from collections.abc import Iterator, Sequence

from loadstone._parsers.office.model import Formula, Look, Node, Omitted, Span, plain_text
from loadstone._text.tex import tex_of

_ARGUMENT = re.compile(r'"((?:[^"\\]|\\.)*+)"?|(\S++)', re.DOTALL)
_CODE = re.compile(r"0x[\da-f]{1,5}|\d{1,6}", re.IGNORECASE)
_READING_GUIDE = re.compile(
    r"\\o(?:\\\w\w)?\(\\s\\(?:up|do) ?\d*+\(([^()]*+)\)[,;]([^()]*+)\)", re.IGNORECASE
)
_EQUATION_FORMAT = re.compile(r'\\\* *+(?:"[^"]*+"|\S++)')
# A switch with its options and opening bracket; the end of an argument; or a character, perhaps escaped.
_EQUATION_TOKEN = re.compile(
    r"\\([a-z])((?: *+\\[a-z]{2} *+(?:-?\d++|\\.)?)*+) *+\(|([(),;])|\\?(.)", re.IGNORECASE
)


def field(instruction: str, result: list[Node]) -> list[Node]:
    """What a field shows. For a form's tick or choice, the reader gives the result."""
    name, _, rest = " ".join(instruction.split()).partition(" ")
    is_blank = not plain_text(result).strip()
    match name.upper():
        case "HYPERLINK":
            return linked(result, _address(rest))
        case "PAGE":
            return [Omitted("page-numbers", result)]
        case "SYMBOL" if is_blank:
            return [*_symbol(rest), *result]
        case "MACROBUTTON" | "GOTOBUTTON" if is_blank:
            return [Span(rest.partition(" ")[2]), *result]
        case "EQ" if is_blank:
            return [*_equation(_EQUATION_FORMAT.sub("", rest).strip()), *result]
    return result


def linked(nodes: Sequence[Node], address: str) -> list[Node]:
    return [_with_link(node, address) for node in nodes]


def _with_link(node: Node, address: str) -> Node:
    if isinstance(node, Omitted):
        return Omitted(node.kind, linked(node.content, address))
    return Span(node.text, node.look._replace(link=address)) if isinstance(node, Span) else node


def _arguments(text: str) -> tuple[str, dict[str, str]]:
    """The first plain argument, and what follows each switch."""
    first, switches, switch = "", {}, ""
    for quoted, bare in _ARGUMENT.findall(text):
        value = re.sub(r"\\([\\\"])", r"\1", quoted) or bare
        if bare.startswith("\\") and len(bare) == 2:
            switch = bare[1].lower()
        elif switch in ("l", "o", "t", "f", "s", "*"):
            switches[switch], switch = value, ""
        else:
            first = first or value
    return first, switches


def _address(text: str) -> str:
    """A link within the document leads nowhere in its Markdown."""
    address, switches = _arguments(text)
    return f"{address}#{switches['l']}" if address and switches.get("l") else address


def _symbol(text: str) -> list[Node]:
    code, switches = _arguments(text)
    if not _CODE.fullmatch(code):
        return [Span(code, Look(font=switches.get("f", "")))]
    number = int(code, 16 if "x" in code.lower() else 10)
    is_ansi = number < 256 and not switches.get("f")
    character = bytes([number]).decode("cp1252", "replace") if is_ansi else chr(number)
    return [Span(character, Look(font=switches.get("f", "")))]


def _equation(text: str) -> list[Node]:
    if guided := _READING_GUIDE.fullmatch(text):
        return [Span(guided[2]), Omitted("reading-guides", [Span(f" {guided[1]} ")])]
    tex = ",".join(_equation_arguments(_EQUATION_TOKEN.finditer(text)))
    # Some programs hide plain words from a search in such a field.
    return [Formula(tex) if "\\" in text else Span(text)]


def _equation_arguments(tokens: Iterator[re.Match[str]]) -> list[str]:
    """As TeX, up to the bracket that closes them."""
    arguments = [""]
    for token in tokens:
        switch, options, mark, character = token.groups()
        if mark == ")":
            break
        if switch:
            arguments[-1] += _switched(switch.lower(), options.lower(), _equation_arguments(tokens))
        elif mark == "(":
            arguments[-1] += f"({','.join(_equation_arguments(tokens))})"
        elif mark:
            arguments.append("")
        else:
            arguments[-1] += tex_of(character)
    return arguments


def _switched(switch: str, options: str, arguments: list[str]) -> str:
    match switch, arguments:
        case "f", [above, below]:
            return f"\\frac{{{above}}}{{{below}}}"
        case "r", [*degree, base]:
            return "\\sqrt" + "".join(f"[{each}]" for each in degree if each) + f"{{{base}}}"
        case "s", [text]:
            return ("_" if "do" in options else "^") + f"{{{text}}}"
        case "i", [start, end, base]:
            sign = "sum" if "su" in options else "prod" if "pr" in options else "int"
            return f"\\{sign}_{{{start}}}^{{{end}}}{{{base}}}"
        case "b", _:
            return f"({','.join(arguments)})"
    return "\\ ".join(arguments)
