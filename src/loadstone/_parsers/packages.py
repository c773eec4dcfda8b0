"""Office, OpenDocument and EPUB files are ZIP packages of XML parts."""

from __future__ import annotations

import io
import re
import zipfile
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from loadstone._errors import Failed
from loadstone._parsers.signatures import ZIP

_PICTURE = re.compile(r"(?!docProps/|Thumbnails/).*\.(?:png|jpe?g|tiff?|gif|bmp|emf|wmf)", re.IGNORECASE)


def open_package(data: bytes) -> zipfile.ZipFile | None:
    return zipfile.ZipFile(io.BytesIO(data)) if data.startswith(ZIP) else None


def read_xml(package: zipfile.ZipFile, name: str) -> Element:
    return fromstring(package.read(name))


def refuse_pictures_only(data: bytes) -> None:
    """For a file that gave no text: if it has pictures, they may well be scans, so it is not empty."""
    if (package := open_package(data)) and any(map(_PICTURE.fullmatch, package.namelist())):
        raise Failed(
            "no-text-layer", "The file holds only pictures. Save it as PDF and load that with --ocr."
        )
