"""What a file's author hid. The converters read it as any other text, so they are given a copy without it.

Each module has a `without_hidden(file, data)`, which returns `data` itself if nothing in it is hidden.
"""

from collections.abc import Container, Iterable, Mapping, Sequence

from loadstone._parsers.file import File

_NAMES_SHOWN = 10


def report_hidden(file: File, things: Sequence[str]) -> None:
    if things:
        file.warn(f"Left out as hidden: {_some(things, '; ')}. Use --hidden-text to load what is hidden.")


def named(noun: str, names: Iterable[object], place: str = "") -> list[str]:
    """As in ["columns B, F of sheet 'Prices'"], or nothing if there are no names."""
    texts = list(map(str, names))
    return [f"{noun}{'s' * (len(texts) > 1)} {_some(texts, ', ')}{place}"] if texts else []


def shown_slides(file: File, whole: Sequence[str], shown: Sequence[str], hidden: Container[int]) -> list[str]:
    """Each slide's text to load, from that with and without hidden shapes. Slides count from 1."""
    slides = {number for number, text in enumerate(whole, 1) if text and number in hidden}
    pairs = enumerate(zip(whole, shown, strict=True), 1)
    changed = [number for number, (before, after) in pairs if before != after and number not in slides]
    report_hidden(file, named("slide", sorted(slides)) + named("text on slide", changed))
    return ["" if number in slides else text for number, text in enumerate(shown, 1)]


def inherited(own: Mapping[str, bool | None], parents: Mapping[str, str]) -> dict[str, bool]:
    """Whether each style hides its text, for those that say so or are based on one that does."""
    settled: dict[str, bool | None] = {name: hides for name, hides in own.items() if hides is not None}
    for style in own:
        chain = []
        while style not in settled:
            settled[style] = None  # which also ends a circle
            chain.append(style)
            style = parents.get(style, style)
        settled |= dict.fromkeys(chain, settled[style])
    return {name: hides for name, hides in settled.items() if hides is not None}


def _some(texts: Sequence[str], separator: str) -> str:
    more = f" and {len(texts) - _NAMES_SHOWN:,} more" if len(texts) > _NAMES_SHOWN else ""
    return separator.join(texts[:_NAMES_SHOWN]) + more
