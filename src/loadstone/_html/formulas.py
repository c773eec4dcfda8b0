"""Formulas as TeX, where the page has it."""

from __future__ import annotations

from turbohtml import Element

# The renderer writes this element's text as it stands, with no Markdown escapes.
TEX = "loadstone-tex"
# Stands for a formula's backslashes, which are no escapes. The HTML parser lets no NUL through.
TEX_BACKSLASH = "\0"

_SOURCES = "math, script[type^='math/tex'], [class*=mat]:is(.math:not(script), .arithmatex)"
# What KaTeX, MathJax and MediaWiki put around a formula's several renderings.
_WRAPPERS = ".katex, mjx-container, .mwe-math-element"
_DELIMITERS = (("\\(", "\\)", False), ("\\[", "\\]", True), ("$$", "$$", True), ("$", "$", False))


def keep_formulas_as_tex(root: Element) -> None:
    """Replace each formula by `$tex$`, or by `$$tex$$` if it stands on its own line."""
    sources = root.select(_SOURCES)
    for source in sources:
        tex, display = _read(source)
        # TeX ignores the space, and Markdown then sees no tag.
        if tex := " ".join(tex.replace("<", "< ").split()):
            formula = Element(TEX)
            formula.text = f"$${tex}$$" if display else f"${tex}$"
            shown = source.closest(_WRAPPERS) or source
            if shown.parent is not None:
                shown.replace_with(Element("p", children=[formula]) if display else formula)
    if sources:
        root.remove("annotation, annotation-xml, .MathJax_Preview, .MathJax, .MathJax_Display")


def _read(source: Element) -> tuple[str, bool]:
    """A formula's TeX, or "" if it has none, and whether it is displayed."""
    if source.tag == "script":
        return source.text, "display" in (source.attr("type") or "")
    if source.tag == "math":
        annotation = source.select_one("annotation[encoding='application/x-tex']")
        return annotation.text if annotation else source.attr("alttext") or "", source.attr(
            "display"
        ) == "block"
    if image := source if source.tag == "img" else source.select_one("img[src*='math']"):
        return image.attr("alt") or "", source.tag == "div"
    text = "".join(source.xpath("text()")).strip()  # type: ignore[arg-type]
    for opening, closing, display in _DELIMITERS:
        if text.startswith(opening) and text.endswith(closing):
            return text[len(opening) : -len(closing)], display
    return (text, True) if text.startswith("\\begin") else ("", False)
