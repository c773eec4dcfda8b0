"""TeX for formulas that come only as MathML, whose bare text would read a half as 12."""

from turbohtml import Element

from loadstone._html.nodes import children

_FORMS = {
    "msub": "{}_{{{}}}",
    "munder": "{}_{{{}}}",
    "msup": "{}^{{{}}}",
    "mover": "{}^{{{}}}",
    "msubsup": "{}_{{{}}}^{{{}}}",
    "munderover": "{}_{{{}}}^{{{}}}",
    "mfrac": "\\frac{{{}}}{{{}}}",
    "mroot": "\\sqrt[{1}]{{{0}}}",
}
# What stands before, between and after any number of parts.
_LISTS = {
    "msqrt": ("\\sqrt{", "", "}"),
    "mfenced": ("(", ",", ")"),
    "mtable": ("\\begin{matrix}", " \\\\ ", "\\end{matrix}"),
    "mtr": ("", " & ", ""),
}
_UNSHOWN = ("annotation", "annotation-xml", "mphantom")
# Invisible operators go, and TeX's own marks are escaped.
_PLAIN = str.maketrans(
    {mark: f"\\{mark}" for mark in "{}$%#&_"} | dict.fromkeys("\u2061\u2062\u2063\u2064", "")
)
_MAX_DEPTH = 40


def add_tex(formula: Element) -> None:
    """Give a formula the `alttext` that it lacks, if its text alone would mislead or be dropped."""
    has_tex = formula.attr("alttext") or formula.select_one("annotation[encoding='application/x-tex']")
    if not has_tex and (
        formula.select_one(", ".join([*_FORMS, *_LISTS])) or formula.closest("mjx-container")
    ):
        formula.attrs["alttext"] = _tex(formula, _MAX_DEPTH)


def _tex(element: Element, depth: int) -> str:
    if element.tag in _UNSHOWN:
        return ""
    parts = [_tex(child, depth - 1) for child in children(element)] if depth else []
    if not parts:
        text = element.text.strip().translate(_PLAIN)
        return f"\\text{{{text}}}" if len(text) > 1 and text[0].isalpha() else text
    form = _FORMS.get(element.tag, "")
    if form and len(parts) == 2 + (element.tag in ("msubsup", "munderover")):
        return form.format(*parts)
    before, between, after = _LISTS.get(element.tag, ("", "", ""))
    return before + between.join(parts) + after
