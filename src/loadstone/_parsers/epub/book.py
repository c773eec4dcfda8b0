"""EPUB files: one part, with the chapters in their reading order."""

import html
import posixpath
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from xml.etree.ElementTree import Element as Entry

from turbohtml import Document, Element

from loadstone._errors import Failed
from loadstone._html import Account, check_nesting, parse_html
from loadstone._model import Part
from loadstone._parsers.css import MOST_RULES, CssCascade, CssRule, imports_of, rules_of
from loadstone._parsers.data_urls import from_base64
from loadstone._parsers.detect import is_binary
from loadstone._parsers.epub.chapter import links_in, markdown_of
from loadstone._parsers.epub.markup import as_html, decoded, stored_passages
from loadstone._parsers.file import File
from loadstone._parsers.lost_text import with_lost_text
from loadstone._parsers.office.parts import Package, key_of
from loadstone._parsers.office.properties import properties
from loadstone._parsers.office.writer import explain_blank
from loadstone._parsers.pictures import Pictures
from loadstone._text import title_of
from loadstone._text.markdown import heading

_PAGE = re.compile(r"html|svg|dtbook|oeb1-document")
_PAGE_ENDINGS = (".xhtml", ".html", ".htm")
_CLOSED = re.compile(r"</(?:html|body|svg|dtbook)\s*+>", re.IGNORECASE)
_BARE_AMPERSAND = re.compile(rb"&(?!(?:#\w++|amp|lt|gt|quot|apos);|\0)")
_HEAD_SIZE = 4096
_SCREENS = ("", "all", "screen")
_CHAPTER_NAME = re.compile(rb"""\.(?:x?html?|xml)["']""")


def parse(file: File) -> Iterator[Part]:
    data = file.read()
    package = Package(file, data)
    # Many books that anyone can read encrypt their fonts.
    if _CHAPTER_NAME.search(package.read("META-INF/encryption.xml", holds_text=False)):
        raise Failed("encrypted", "The book is copy-protected. Get a copy without DRM.")
    metadata, book = properties(file, data), _Book(file, package)
    text = book.read(str(metadata.get("title", "")))
    yield Part(text, {"title": title_of(text)} | metadata)


class _Book:
    def __init__(self, file: File, package: Package) -> None:
        self._file, self._package, self._pictures = file, package, Pictures(file)
        self._sheets: dict[str, list[CssRule]] = {}
        # The names of the pages and pictures met so far, and of the pages linked to.
        self._done: set[str] = set()
        self._shown: set[str] = set()
        self._linked: set[str] = set()
        self._texts: list[str] = []
        # Each one's kind and text, and its offset in the chapters' joined text.
        self._omissions: list[tuple[str, str, int]] = []
        self._length = 0

    def read(self, title: str) -> str:
        self._read_items()
        text, file = "\n\n".join(self._texts), self._file
        self._package.report(has_text=bool(text))
        opening = f"{heading(1, title)}\n\n" if title and text and title_of(text) != title else ""
        for kind, omitted, at in self._omissions:
            file.omit(kind, omitted, 0, len(opening) + min(at, len(text)))
        if not text:
            explain_blank(file, has_pictures=bool(self._shown))
        return opening + text

    def _read_items(self) -> None:
        index = self._index()
        root = self._package.tree(index, _BARE_AMPERSAND.sub(b"&amp;", self._package.read(index)))
        items = {item.get("id", ""): item for item in root.iterfind("manifest/item")}
        listed = [items.get(reference.get("idref", "")) for reference in root.iterfind("spine/itemref")]
        spine = {_joined(index, item.get("href", "")): item for item in listed if item is not None}
        for name, item in spine.items():
            if _is_page(item):
                self._add_chapter(name)
            elif item.get("fallback") not in items:
                self._add_other(name, item.get("media-type", ""))
            else:
                self._add_chapter(_joined(index, items[item.get("fallback", "")].get("href", "")))
        # A reader shows a page outside the spine only if a link leads to it.
        for item in filter(_is_page, items.values()):
            if key_of(name := _joined(index, item.get("href", ""))) in self._linked or not spine:
                self._add_chapter(name)
            elif not name.lower().endswith(".svg") and name in self._package:
                self._add_chapter(
                    name, "repeated" if "nav" in item.get("properties", "").split() else "hidden"
                )

    def _index(self) -> str:
        """The name of the part that lists the others."""
        package, container = self._package, "META-INF/container.xml"
        listed = package.xml(container).iter("rootfile") if container in package else ()
        names = [each.get("full-path", "") for each in listed]
        names += [name for name in package.names if name.lower().endswith(".opf")]
        return next((name for name in names if name in package), names[0] if names else container)

    def _add_other(self, name: str, media_type: str) -> None:
        if media_type.startswith("image/"):
            self._add(self._picture("", name))
        elif data := self._package.read(name):
            self._file.attach(posixpath.basename(name), data)

    def _add_chapter(self, name: str, omitted_as: str = "") -> None:
        if key_of(name) in self._done:
            return
        self._done.add(key_of(name))
        options, data = self._file.options, self._package.read(name)
        markup = as_html(data)
        if not _CLOSED.search(markup):
            self._package.lose(name)
            if is_binary(data[:_HEAD_SIZE]):
                return
        if "\ufffd" in markup and "\ufffd".encode() not in data:
            self._file.warn(f"Some characters of {name} are not valid in its encoding. Get a sound copy.")
        tree = parse_html(markup)
        check_nesting(tree, options.max_nesting)
        body = tree.select_one("body") or Element("body")
        if omitted_as and not (omitted_as == "hidden" and options.hidden_text):
            self._omissions.append((omitted_as, " ".join(body.stripped_strings), self._length))
            return
        self._linked |= {key_of(_joined(name, link.attr("href") or "")) for link in links_in(body)}
        account = Account(with_positions=self._file.omissions is not None)
        cascade, read_picture = CssCascade(body, self._rules(name, tree)), partial(self._picture, name)
        text, symbols = markdown_of(body, cascade, account, read_picture, hides=not options.hidden_text)
        omissions = [(kind, words, self._length + at) for kind, words, _, at in account.omissions(text)]
        self._omissions += omissions
        accounted = "\n".join([symbols, *(words for _, words, _ in omissions)])
        self._add(with_lost_text(text, stored_passages(markup), accounted))

    def _add(self, text: str) -> None:
        if text:
            self._texts.append(text)
            self._length += len(text) + 2

    def _rules(self, chapter: str, tree: Document) -> list[CssRule]:
        rules = []
        for source in tree.select("style, link[rel~=stylesheet i]:not([rel~=alternate i])"):
            if (source.attr("media") or "").strip().lower() in _SCREENS:
                own, linked = html.unescape(source.text), _joined(chapter, source.attr("href") or "")
                rules += self._sheet(linked) if source.tag == "link" else self._with_imports(chapter, own)
        return rules

    def _sheet(self, name: str) -> list[CssRule]:
        if name not in self._sheets:
            self._sheets[name] = []  # which ends a circle
            self._sheets[name] = self._with_imports(name, decoded(self._package.read(name, holds_text=False)))
        return self._sheets[name]

    def _with_imports(self, name: str, sheet: str) -> list[CssRule]:
        imported = (rule for address in imports_of(sheet) for rule in self._sheet(_joined(name, address)))
        return list(islice(chain(imported, rules_of(sheet)), MOST_RULES))

    def _picture(self, chapter: str, address: str) -> str:
        if key_of(name := _joined(chapter, address)) in self._shown:
            return ""
        self._shown.add(key_of(name))
        if address.startswith("data:"):
            return self._pictures.text(from_base64(address.partition(",")[2]))
        return self._pictures.text(self._package.read(name, holds_text=False))


def _is_page(item: Entry) -> bool:
    return bool(_PAGE.search(item.get("media-type", ""))) or item.get("href", "").lower().endswith(
        _PAGE_ENDINGS
    )


def _joined(part: str, address: str) -> str:
    """The name of the part at an address within another. The package sees to percent signs."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(part), address.strip().partition("#")[0]))
