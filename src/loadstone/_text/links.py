"""Markdown without its links: each becomes its text, and code stays as it is."""

import re
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

from loadstone._regex import lazy_regex
from loadstone._text.blocks import code_blocks
from loadstone._text.markdown import escape_blocks

_TITLE = r"""(?:\s++(?:"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'|\([^()\n]*+\)))?"""
_TARGET = r"<[^<>\n]*+>|(?:\\.|[^\s()\\]|\((?:[^\s()]|\([^\s()]*+\))*+\))*+"
_DEFINITION = lazy_regex(
    rf"^ {{0,3}}\[(?!\^)(?P<name>[^][\n]++)\]:[ \t]*+\n?[ \t]*+(?P<target>\S++){_TITLE}[ \t]*+(?:\n++|\Z)",
    re.MULTILINE,
)
_MARK = lazy_regex(
    rf"""(?=[][\\`<!])(?:
        \\. | (?P<ticks>`++)(?:(?:[^`\n]++|\n(?![ \t]*+\n)|(?!(?P=ticks)(?!`))`++)*+(?P=ticks))?
      | <(?P<raw>pre|code)\b(?s:.*?)(?:</(?P=raw)>|\Z)
      | (?P<opener>!?\[)
      | (?P<closer>\])(?:
            \([ \t]*+(?P<target>{_TARGET}){_TITLE}[ \t]*+(?:\)|(?P<cut_off>\Z))
          | \[(?P<name>[^][\n]*+)\](?!\()
        )?
      | <(?P<autolink>(?:[a-zA-Z][\w+.-]*+://|mailto:)[^\s<>]++)>
      | (?P<anchor><a\s(?=[^<>]*?\bhref=)[^<>]*+>) | (?P<anchor_end></a>)
      | (?P<image><img\s[^<>]*+>)
    )""",
    re.VERBOSE,
)
_INLINE = lazy_regex(rf"\[([^][]*+)\]\([ \t]*+({_TARGET})")
_ALT = lazy_regex(r"""\salt=(["'])(.*?)\1""")
_ADDRESS = lazy_regex(r"<?(?:[a-z][\w+.-]*+:\S|\.{0,2}/|#|\S*\.(?:html?|mdx?|pdf|png|jpe?g|gif|svg)\b)")
_SUBSCRIPTED = lazy_regex(r"[A-Za-z0-9\])]")
_LONGEST_NAME = 1000


class _Opener(NamedTuple):
    """A bracket that is not closed yet."""

    # In what has been written.
    place: int
    end: int
    starts_line: bool
    # `handlers[name](event)` and `cells[1][2]` are code, even where their author has not marked them.
    is_subscript: bool


def links_in(markdown: str) -> list[tuple[str, str]]:
    """The text and the target of each inline link. It is quick, and does not know code from prose."""
    return [(text, target.strip("<>")) for text, target in _INLINE.findall(markdown)]


def without_links(markdown: str, *, keep_urls: bool = True) -> str:
    """A picture becomes its description. Without `keep_urls`, a link that only shows its URL is dropped."""
    if "]" not in markdown and "<" not in markdown:
        return markdown
    edges = [0, *(edge for block in code_blocks(markdown) for edge in block), len(markdown)]
    pieces = [markdown[start:end] for start, end in pairwise(edges)]
    names: set[str] = set()
    if "]:" in markdown:
        used = set(map(_as_name, re.findall(r"\[([^][\n]++)\](?!:)", markdown)))

        def without_definition(found: re.Match[str]) -> str:
            """A line such as "[Note]: important" only looks like one."""
            if _as_name(found["name"]) not in used and not _ADDRESS.match(found["target"]):
                return found[0]
            names.add(_as_name(found["name"]))
            return ""

        pieces[::2] = [_DEFINITION.sub(without_definition, prose) for prose in pieces[::2]]
    pieces[::2] = [_unlinked(prose, names, keep_urls) for prose in pieces[::2]]
    return "".join(pieces)


def _unlinked(prose: str, names: Collection[str], keep_urls: bool) -> str:
    written: list[str] = []
    openers: list[_Opener] = []
    done, link_end, in_anchor = 0, 0, False
    for mark in _MARK.finditer(prose):
        written.append(prose[done : mark.start()])
        done, text = mark.end(), mark[0]
        if mark["opener"]:
            before = prose[mark.start() - 1 : mark.start()]
            is_subscript = text == "[" and mark.start() != link_end and bool(_SUBSCRIPTED.match(before))
            openers.append(_Opener(len(written), done, before in ("", "\n"), is_subscript))
        elif mark["closer"] and openers:
            opener = openers.pop()
            label = prose[opener.end : min(mark.start(), opener.end + _LONGEST_NAME)]
            if _is_link(opener, label, mark, names):
                written[opener.place], text, link_end = "", "", done
                if not keep_urls and label == mark["target"] and "://" in label:
                    del written[opener.place :]
                elif opener.starts_line:
                    written[opener.place + 1] = escape_blocks(written[opener.place + 1])
        elif mark["target"] and _ADDRESS.match(mark["target"]):  # a chunk may begin within a link
            text = ""
        elif mark["autolink"]:
            text = mark["autolink"] if keep_urls else ""
        elif mark["anchor"] or (mark["anchor_end"] and in_anchor):
            text, in_anchor = "", bool(mark["anchor"])
        elif mark["image"]:
            text = alt[2] if (alt := _ALT.search(text)) else ""
        written.append(text)
    return "".join([*written, prose[done:]])


def _is_link(opener: _Opener, label: str, closer: re.Match[str], names: Collection[str]) -> bool:
    if closer["target"] is None:
        return not opener.is_subscript and _as_name(closer["name"] or label) in names
    is_doubtful = opener.is_subscript or closer["cut_off"] is not None
    return not is_doubtful or bool(_ADDRESS.match(closer["target"]))


def _as_name(label: str) -> str:
    return " ".join(label.casefold().split())
