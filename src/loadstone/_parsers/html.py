"""HTML: one part with the page's main content."""

import re
from collections.abc import Iterator

import turbohtml

from loadstone._errors import Failed
from loadstone._html import (
    Account,
    check_nesting,
    is_shell,
    main_content,
    page_metadata,
    parse_html,
    source_of,
)
from loadstone._model import Part
from loadstone._parsers.css import CssCascade, own_rules
from loadstone._parsers.displayed import apply_lettering, number_lists
from loadstone._parsers.file import File


def parse(file: File) -> Iterator[Part]:
    tree = parse_tree(file)
    if not (file.options.raw or file.options.select) and is_shell(tree):
        raise Failed("empty-shell", "A script builds this page's text. Serve it, and load its URL instead.")
    if not file.options.select and (body := tree.select_one("body")):
        # Word processors export raised digits and symbols by classes.
        apply_lettering(cascade := CssCascade(body, own_rules(tree)))
        number_lists(body, cascade)
    yield part_of(tree, file, file.url, Account(with_positions=file.omissions is not None))[0]


def parse_tree(file: File) -> turbohtml.Document:
    """Decode and parse as a browser does."""
    data = file.read()
    tree = parse_html(data, file.charset or file.options.encoding)
    check_nesting(tree, file.options.max_nesting)
    if file.media_type == "application/xhtml+xml" or file.name.lower().endswith(".xhtml"):
        return _with_xml_tags(tree, data)
    return tree


def _with_xml_tags(tree: turbohtml.Document, data: bytes) -> turbohtml.Document:
    """In XHTML `<script/>` is a whole element; read as HTML it would swallow the page."""
    closed, count = re.subn(rb"<(script|title|style|textarea|iframe|a)\b([^<>]*)/>", rb"<\1\2></\1>", data)
    return parse_html(closed, tree.encoding) if count else tree


def part_of(tree: turbohtml.Document, file: File, base_url: str | None, account: Account) -> tuple[Part, str]:
    """The page's part, and its main content, which the part holds unless it is raw. This uses the tree up."""
    metadata = page_metadata(tree)
    part = main_content(
        tree, base_url, select=file.options.select, account=None if file.options.raw else account
    )
    part.metadata = metadata
    for omission in account.omissions(part.text):
        file.omit(*omission)
    if "\ufffd" in part.text and "\ufffd".encode() not in file.read():
        file.warn(f"Some characters are not valid {tree.encoding}. Name the page's encoding with --encoding.")
    given = Part(source_of(tree, file.read()), metadata, verbatim=True) if file.options.raw else part
    return given, part.text
