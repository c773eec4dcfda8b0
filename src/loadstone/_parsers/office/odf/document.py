"""An OpenDocument file, or an object within one: its content, its styles and its other parts."""

import io
import posixpath
from collections.abc import Mapping
from functools import cached_property
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from zipfile import ZipFile, ZipInfo

from loadstone._errors import Failed
from loadstone._parsers.detect import ZIP, encrypted
from loadstone._parsers.file import File
from loadstone._parsers.office.odf.styles import StyleTree
from loadstone._parsers.office.parts import Package

_SPREADSHEET = {
    "mimetype": b"application/vnd.oasis.opendocument.spreadsheet",
    "META-INF/manifest.xml": b'<manifest xmlns="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0"/>',
}
_BUILT_IN_LAYERS = {"layout", "background", "backgroundobjects", "controls"}
# Cells and characters that a file may add by calling a table's rows and cells repeated.
_MOST_REPEATED = 200_000


class Container:
    """What the documents of one file share."""

    def __init__(self, file: File) -> None:
        data = file.read()
        self.data = data if data.startswith(ZIP) else _packed(data)
        self.package = Package(file, self.data)
        if b":encryption-data" in self.package.read("META-INF/manifest.xml", holds_text=False):
            raise encrypted()
        self._repeated = 0
        self._opened = {"."}

    def is_new(self, name: str) -> bool:
        """An object or a picture is read once, however often it is shown, and even if it shows itself."""
        is_new = name.lower() not in self._opened
        self._opened.add(name.lower())
        return is_new

    def repeat(self, size: int) -> None:
        self._repeated += size
        if self._repeated > _MOST_REPEATED:
            detail = (
                f"The file's tables repeat over {_MOST_REPEATED:,} cells and characters. Make them smaller."
            )
            raise Failed("too-large", detail)

    def spreadsheet(self, folder: str) -> bytes:
        """An embedded one, as a file of its own."""
        own = {name: self.package.read(f"{folder}/{name}") for name in self._folders.get(folder.lower(), ())}
        return _zipped(_SPREADSHEET | own)

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for name in self.package.names:
            folder, _, rest = name.partition("/")
            folders.setdefault(folder.lower(), []).extend([rest] if rest else [])
        return folders


class OpenDocument:
    def __init__(self, container: Container, folder: str = "", flat: Element | None = None) -> None:
        """`flat` is an object that stands within its document's XML, and has no parts."""
        self.container, self._folder = container, folder
        package, content, styles = container.package, self.path("content.xml"), self.path("styles.xml")
        self.xml = package.read(content) if flat is None else b""
        self.root = package.tree(content, self.xml) if flat is None else flat
        self._has_styles = flat is None and styles in package
        self.shared_xml = package.read(styles) if self._has_styles else self.xml
        self.body = next(self.root.iterfind("body/*"), Element(""))

    @cached_property
    def shared(self) -> Element:
        """The part with the named styles and the master pages."""
        return (
            self.container.package.tree(self.path("styles.xml"), self.shared_xml)
            if self._has_styles
            else self.root
        )

    @cached_property
    def styles(self) -> StyleTree:
        return StyleTree(self.root, self.shared)

    @cached_property
    def master_styles(self) -> StyleTree:
        return StyleTree(self.shared, self.shared)

    @cached_property
    def masters(self) -> dict[str, Element]:
        return {page.get("name", ""): page for page in self.shared.iterfind("master-styles/master-page")}

    @cached_property
    def controls(self) -> dict[str, Element]:
        """The fields of its forms, by their ids."""
        roots = dict.fromkeys([self.root, self.shared])
        forms = (forms for root in roots for forms in root.iter("forms"))
        return {control.get("id", ""): control for form in forms for control in form.iterfind(".//*[@id]")}

    @cached_property
    def ended_changes(self) -> set[str]:
        """The ids of the tracked changes whose end is marked. No other may take in the text after it."""
        return {
            end.get("change-id", "") for root in {self.root, self.shared} for end in root.iter("change-end")
        }

    @cached_property
    def hidden_layers(self) -> set[str]:
        layers = (*self.shared.iterfind("master-styles/layer-set/*"), *self.body.iterfind("page/layer-set/*"))
        hidden = {layer.get("name", "") for layer in layers if is_undisplayed(layer)}
        # Some files mark all the built-in layers so, though their shapes show.
        return hidden - {""} - (_BUILT_IN_LAYERS if hidden >= _BUILT_IN_LAYERS else set())

    def path(self, address: str) -> str:
        """The name of the part at an address within this document, or "" for one outside the file."""
        name = posixpath.normpath(posixpath.join(self._folder, unquote(address.lstrip("#"))))
        return "" if name.startswith(("..", "/")) or ":" in name else name


def is_undisplayed(element: Element) -> bool:
    """Of a section, a shape or a layer. On a field, "display" says which part of its value shows."""
    return element.get("display") in ("none", "printer") or element.get("is-hidden") == "true"


def _packed(flat: bytes) -> bytes:
    """A flat file holds what the parts of a package would."""
    head, end, _ = flat.partition(b"</office:meta>")
    has_properties = end and b"<office:body" not in head
    properties = {"meta.xml": head + end + b"</office:document>"} if has_properties else {}
    return _zipped({"content.xml": flat, **properties})


def _zipped(parts: Mapping[str, bytes]) -> bytes:
    """The same parts always give the same bytes."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, data in parts.items():
            archive.writestr(ZipInfo(name), data)
    return buffer.getvalue()
