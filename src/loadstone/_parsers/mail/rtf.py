"""An Outlook body in compressed RTF, which may only wrap HTML or plain text (MS-OXRTFEX)."""

import re
from collections.abc import Iterator

from compressed_rtf import decompress  # type: ignore[import-untyped]

from loadstone._parsers.mail.letter import Letter
from loadstone._parsers.office.word.rtf.bare_text import bare_text
from loadstone._parsers.office.word.rtf.syntax import NOT_TEXT, RtfGroup, RtfText, tree_of_rtf
from loadstone._parsers.versions import Version

_WRAPS = re.compile(rb"\{(?:\s*+\\\w++)*?\s*+\\from(html|text)")


def rtf_body(compressed: bytes, letter: Letter, *, has_plain: bool) -> Version:
    try:
        data = decompress(compressed)
    except Exception:  # noqa: BLE001 - it raises no narrower type
        fate = "Its plain version was read." if has_plain else "Get a whole copy."
        letter.file.warn(f"The message's formatted body is damaged. {fate}")
        return Version("")
    wraps = _WRAPS.match(data[:200])
    if wraps and wraps[1] == b"text" and has_plain:
        return Version("")
    document, _ = tree_of_rtf(letter.file, data)
    if not wraps:
        from loadstone._parsers.office.word.rtf.reader import rtf_markdown  # slow to import

        return Version(rtf_markdown(letter.file, data), "\n".join(map("".join, bare_text(document))))
    text = "".join(_wrapped(document, is_only_rtf=False))
    return letter.html(text) if wraps[1] == b"html" else letter.plain(text)


def _wrapped(group: RtfGroup, *, is_only_rtf: bool) -> Iterator[str]:
    for item in group.items:
        if isinstance(item, RtfText):
            yield "" if is_only_rtf else str(item)
        elif isinstance(item, RtfGroup):
            if item.name == "htmltag":
                yield from _wrapped(item, is_only_rtf=False)
            elif not (item.is_optional or item.name in NOT_TEXT or item.name in ("pict", "pntext")):
                yield from _wrapped(item, is_only_rtf=is_only_rtf)
        elif item[0] == "htmlrtf":
            is_only_rtf = bool(item[1])
        elif item[0] == "par" and not is_only_rtf:
            yield "\n"
