"""TeX for formulas that come only as MathML, whose bare text would read a half as 12."""

from turbohtml import Element, parse

from loadstone._html.nodes import children
from loadstone._text.tex import tex_of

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
_MAX_DEPTH = 40


def add_tex(formula: Element) -> None:
    """Give a formula the `alttext` that it lacks, if its text alone would mislead or be dropped."""
    has_tex = formula.attr("alttext") or formula.select_one("annotation[encoding='application/x-tex']")
    if not has_tex and (
        formula.select_one(", ".join([*_FORMS, *_LISTS])) or formula.closest("mjx-container")
    ):
        formula.attrs["alttext"] = _tex(formula, _MAX_DEPTH)


def tex_of_markup(mathml: str) -> str:
    """The TeX of a formula that is a document of its own."""
    formula = parse(mathml).select_one("math") or Element("math")
    spell_out(formula)
    return _tex(formula, _MAX_DEPTH)


def spell_out(formula: Element) -> None:
    """Rewrite what typeset books and office files use beyond the plain forms, lest numbers run together."""
    for space in formula.select("mspace"):
        space.text = "~"
    for second in formula.select(":is(math, mrow, mstyle, mtd, msqrt) > mn + mn"):
        second.text = f"~{second.text}"
    for fenced in formula.select("mfenced"):
        marks = (fenced.attr(name) for name in ("open", "separators", "close"))
        opening, comma, closing = (
            usual if mark is None else mark for mark, usual in zip(marks, "(,)", strict=True)
        )
        for part in children(fenced)[1:]:
            part.insert_before(_operator(comma.strip()[:1] or "~"))
        fenced.insert(0, _operator(opening))
        fenced.append(_operator(closing))
        fenced.tag = "mrow"
    for scripted in formula.select("mmultiscripts:has(> *)"):
        _pair_scripts(scripted)


def _pair_scripts(scripted: Element) -> None:
    """A base is followed by pairs of a lowered and a raised part. After a mark, those stand before it."""
    base, *parts = children(scripted)
    mark = next((at for at, part in enumerate(parts) if part.tag == "mprescripts"), len(parts))

    def paired(parts: list[Element]) -> list[Element]:
        pairs = zip(parts[::2], parts[1::2], strict=False)
        return [Element("msubsup", children=[_operator(""), *pair]) for pair in pairs]

    before, after = paired(parts[mark + 1 :]), paired(parts[:mark])
    scripted.insert(0, Element("mrow", children=[*before, base, *after]))


def _operator(text: str) -> Element:
    operator = Element("mo")
    operator.text = text
    return operator


def _tex(element: Element, depth: int) -> str:
    if element.tag in _UNSHOWN:
        return ""
    parts = [_tex(child, depth - 1) for child in children(element)] if depth else []
    if not parts:
        text = tex_of(element.text.strip())
        return f"\\text{{{text}}}" if len(text) > 1 and text[0].isalpha() else text
    form = _FORMS.get(element.tag, "")
    if form and len(parts) == 2 + (element.tag in ("msubsup", "munderover")):
        return form.format(*parts)
    before, between, after = _LISTS.get(element.tag, ("", "", ""))
    return before + between.join(parts) + after
