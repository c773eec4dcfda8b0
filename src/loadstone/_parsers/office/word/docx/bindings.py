"""The data that content controls are bound to. Word shows that, whatever their runs say."""

import re
from functools import cached_property
from xml.etree.ElementTree import Element

from loadstone._parsers.office.parts import Package, tree_of

_STEP = re.compile(r"/(?:[\w.-]++:)?+([^\W\d][\w.-]*+)(\[[1-9]\d{0,5}\])?")
_PATH = re.compile(f"(?:{_STEP.pattern})++")


class Bindings:
    def __init__(self, package: Package, main: str) -> None:
        self._package, self._main = package, main

    def value(self, properties: Element) -> str:
        """The text that a plain-text control is bound to, if it is."""
        binding = properties.find("dataBinding")
        if (
            binding is None
            or properties.find("text") is None
            or not _PATH.fullmatch(path := binding.get("xpath", ""))
        ):
            return ""
        store = self._stores.get(binding.get("storeItemID", "").upper())
        return "" if store is None else store.findtext(_STEP.sub(r"/\1\2", path)[1:], "")

    @cached_property
    def _stores(self) -> dict[str, Element]:
        """By its id, an element that holds each part of data."""
        stores = {}
        for part in self._package.linked(self._main, "customXml"):
            for about in self._package.linked(part, "customXmlProps"):
                named, data = (
                    tree_of(self._package.read(each, holds_text=False))[0] for each in (about, part)
                )
                stores[named.get("itemID", "").upper()] = holder = Element("")
                holder.append(data)
        return stores
