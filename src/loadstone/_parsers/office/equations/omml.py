"""Office's equations as TeX, since their bare text would read three quarters as 34. See ECMA-376, 22.1."""

from xml.etree.ElementTree import Element

from loadstone._parsers.office.model import Formula
from loadstone._text.symbols import as_shown
from loadstone._text.tex import tex_of

# By their arguments' names.
_FORMS = {
    "sSup": "{e}^{{{sup}}}",
    "sSub": "{e}_{{{sub}}}",
    "sSubSup": "{e}_{{{sub}}}^{{{sup}}}",
    "sPre": "{{}}_{{{sub}}}^{{{sup}}}{e}",
    "limLow": "\\underset{{{lim}}}{{{e}}}",
    "limUpp": "\\overset{{{lim}}}{{{e}}}",
    "func": "{fName}\\ {e}",
}
_OPERATORS = {"∑": "\\sum", "∏": "\\prod", "∫": "\\int", "∬": "\\iint", "∭": "\\iiint", "∮": "\\oint"}
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0305": "bar", "\u0307": "dot"}
_ACCENTS |= {"\u0308": "ddot", "\u20d7": "vec", "\u0301": "acute", "\u0300": "grave", "\u030c": "check"}
_OFF = ("0", "false", "off")


def formula(element: Element) -> Formula:
    """Of an `oMath` or an `oMathPara`."""
    texts = (node.text or "" for node in element.iter() if node.tag in ("t", "delText"))
    return Formula(_tex(element), "".join(texts))


def _tex(element: Element) -> str:
    match element.tag:
        case "t":
            return tex_of(element.text or "")
        case "sym":
            return tex_of(as_shown(chr(int(element.get("char") or "20", 16)), element.get("font", "")))
        case "del" | "moveFrom":
            return ""
        case "r" if _is_on(element, "rPr/vanish"):
            return ""
        case "r" if _is_on(element, "rPr/nor"):
            return f"\\text{{{_all(element)}}}"
        case "phant" if not _is_on(element, "phantPr/show", default=True):
            return ""
        case "oMathPara":
            return " \\\\ ".join(filter(None, map(_tex, element)))
        case "eqArr":
            lines = (line.replace("\\&", "") for line in _each(element, "e"))  # which only aligns them
            return "\\begin{gathered}" + " \\\\ ".join(lines) + "\\end{gathered}"
        case "m":
            rows = (" & ".join(_each(row, "e")) for row in element.iterfind("mr"))
            return "\\begin{matrix}" + " \\\\ ".join(rows) + "\\end{matrix}"
        case "d":
            between = tex_of(_setting(element, "sepChr", "|")).join(_each(element, "e"))
            return (
                tex_of(_setting(element, "begChr", "(")) + between + tex_of(_setting(element, "endChr", ")"))
            )
    return "" if element.tag.endswith("Pr") else _construct(element)


def _construct(element: Element) -> str:
    """One that has an argument of each name; or else a mere sequence."""
    if element.tag not in (*_FORMS, "f", "rad", "nary", "acc", "bar", "groupChr"):
        return _all(element)
    given = dict.fromkeys(("e", "sub", "sup", "lim", "fName", "num", "den", "deg"), "")
    given |= {child.tag: _tex(child) for child in element}
    base = given["e"]
    if not any(given.values()):
        return ""
    match element.tag:
        case "f":
            name = "binom" if _setting(element, "type") == "noBar" else "frac"
            return f"\\{name}{{{given['num']}}}{{{given['den']}}}"
        case "rad":
            return "\\sqrt" + (given["deg"] and f"[{given['deg']}]") + f"{{{base}}}"
        case "nary":
            sign = _setting(element, "chr", "∫")
            limits = (given["sub"] and f"_{{{given['sub']}}}") + (given["sup"] and f"^{{{given['sup']}}}")
            return f"{_OPERATORS.get(sign) or tex_of(sign)}{limits}{{{base}}}"
        case "acc":
            sign = _setting(element, "chr", "\u0302")
            return (
                f"\\{_ACCENTS[sign]}{{{base}}}"
                if sign in _ACCENTS
                else f"\\overset{{{tex_of(sign)}}}{{{base}}}"
            )
        case "bar":
            return f"\\{'over' if _setting(element, 'pos') == 'top' else 'under'}line{{{base}}}"
        case "groupChr":
            side = "over" if _setting(element, "pos") == "top" else "under"
            return f"\\{side}set{{{tex_of(_setting(element, 'chr', '⏟'))}}}{{{base}}}"
    if element.tag[0] == "s" and not (base.isalnum() or base.endswith(")")):
        given["e"] = f"{{{base}}}"
    return _FORMS[element.tag].format_map(given)


def _all(element: Element) -> str:
    return "".join(map(_tex, element))


def _each(element: Element, tag: str) -> list[str]:
    return list(map(_tex, element.iterfind(tag)))


def _setting(element: Element, name: str, default: str = "") -> str:
    found = element.find(f"{element.tag}Pr/{name}")
    return default if found is None else found.get("val", default)


def _is_on(element: Element, path: str, *, default: bool = False) -> bool:
    found = element.find(path)
    return default if found is None else found.get("val") not in _OFF
