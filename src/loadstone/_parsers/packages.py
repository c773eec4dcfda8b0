"""Office, OpenDocument and EPUB files are ZIP packages of XML parts."""

from __future__ import annotations

import io
import zipfile
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from loadstone._parsers.signatures import ZIP


def open_package(data: bytes) -> zipfile.ZipFile | None:
    return zipfile.ZipFile(io.BytesIO(data)) if data.startswith(ZIP) else None


def read_xml(package: zipfile.ZipFile, name: str) -> Element:
    return fromstring(package.read(name))
