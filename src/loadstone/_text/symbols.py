"""Characters that show as something else than they are stored: symbol fonts, and raised or lowered text."""

import re
from functools import lru_cache

from loadstone._regex import lazy_regex

# Where Office stores the glyphs of symbol fonts. Such a code may show as a letter of the word beside it.
SYMBOL_CODES = lazy_regex("([\uf020-\uf0ff]++)")


def _table(rows: dict[int, str]) -> dict[int, str]:
    """From runs of glyphs by their first code. Office also stores each code as U+F000 plus that."""
    codes = {first + n: glyph for first, glyphs in rows.items() for n, glyph in enumerate(glyphs)}
    return codes | {0xF000 + code: glyph for code, glyph in codes.items()}


def _dingbats(rows: dict[int, str]) -> dict[int, str]:
    """A mere ornament must not read as the letter or digit that it is stored as."""
    return _table({0x20: " " + "•" * 0xDF}) | _table(rows)


_SYMBOL = _table(
    {
        0x20: " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
        0x60: "‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼",
        0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓",
        0xE0: "◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ ⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭",
    }
)
_FONTS = {
    "symbol": _SYMBOL,
    "wingdings": _dingbats(
        {0x22: "✂", 0x28: "☎", 0x2A: "✉", 0x43: "👍👎☜☞", 0x4A: "☺😐☹", 0x4E: "☠"}
        | {0x6C: "●○■☐☐☐☐", 0x75: "◆❖", 0x78: "☒", 0x80: "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"}
        | {0xA1: "○○○◉◎○▪☐", 0xAB: "★", 0xD8: "➢", 0xDF: "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳", 0xFB: "✗✓☒☑"}
    ),
    "wingdings2": _dingbats(
        {0x2A: "☐", 0x4F: "✗✓☒☑☒☒⊗⊗", 0x69: "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"} | {0x98: "●○○○◉◉◉", 0xA1: "■■☐☐☐"}
    ),
    "wingdings3": _dingbats(
        {0x21: "←→↑↓↖↗↙↘", 0x66: "←→↑↓↖↗↙↘↔↕▲▼△▽◀▶◁▷", 0x7C: "◀▶▲", 0x80: "▼▲▼◀▶", 0xC5: "←→↑↓"}
    ),
    "webdings": _dingbats({0x33: "◀▶▲▼", 0x61: "✓", 0x63: "☐", 0x67: "■", 0x6E: "●", 0x72: "✗"}),
    "zapfdingbats": _dingbats(
        {0x22: "✂", 0x25: "☎", 0x29: "✉", 0x33: "✓✔✕✖✗✘", 0x48: "★", 0x6C: "●○■☐☐☐☐▲▼◆"}
        | {0xAC: "①②③④⑤⑥⑦⑧⑨⑩❶❷❸❹❺❻❼❽❾❿①②③④⑤⑥⑦⑧⑨⑩❶❷❸❹❺❻❼❽❾❿➔→↔↕"}
    ),
}
_ALIASES = {"symbolps": "symbol", "standardsymbolsps": "symbol", "monotypesorts": "zapfdingbats"}
_SHIFTED_TERM = lazy_regex(r"[-+−–‐‑±(\[]?[^\W_]|[.,]\d")
# After a space, a raised number could be read as part of the sentence. Words that are raised cannot.
_LONE_NUMBER = lazy_regex(r"\W?\d(?!.*\s[^\W\d])")
_DIGITS = lazy_regex(r"[.,]?\d")
_ORDINAL = lazy_regex(r"(?:st|nd|rd|th|e|er|re|[èe]re|[èe]me|nde?|[ºª])s?\W*", re.IGNORECASE)
_ABBREVIATION = lazy_regex(r"(?:mes?|lles?|gr|ie|TM|SM|MC|MD|[ºª])\W*")


@lru_cache(maxsize=256)
def _glyphs(font: str) -> dict[int, str] | None:
    name = re.sub(r"^\w{6}\+|^itc|[^a-z\d]|(?:mt|regular|itc|std|bt)$", "", font.lower())
    return _FONTS.get(_ALIASES.get(name, name))


def is_symbol_font(font: str) -> bool:
    return _glyphs(font) is not None


def as_shown(text: str, font: str) -> str:
    """In the Symbol font "50 mg" shows as 50 µγ. The text's codes are those of Latin-1, or from U+F000."""
    glyphs = _glyphs(font)
    return text.translate(glyphs) if glyphs else text


def shift_mark(before: str, text: str, *, is_raised: bool) -> str:
    """What must part raised or lowered text from the character before it, lest 10⁶ read as 106.

    H₂O and 1ˢᵗ get nothing, since they are searched for as H2O and 1st.
    """
    if not _SHIFTED_TERM.match(text):
        return ""
    if not is_raised:
        return "_" if before.isdigit() or (before in (".", ",") and text[0].isdigit()) else ""
    if not before.strip():
        return "^" if _LONE_NUMBER.match(text) else ""
    if not text[0].isalpha():
        return "^"
    is_suffix = (_ORDINAL if before.isdigit() else _ABBREVIATION).fullmatch(text)
    return "" if is_suffix else "^"


def shift_parting(before: str, text: str, shift: int, last_shift: int) -> str:
    """The same between any two levels. A shift is above 0 if raised, and below if lowered."""
    if shift:
        return shift_mark(before, text, is_raised=shift > 0)
    goes_on = _DIGITS.match(text) or (last_shift > 0 and text[0].isalnum())
    return " " if before.isdigit() and goes_on else ""
