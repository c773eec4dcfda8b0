"""LangChain's document loaders, on loadstone's engine. Only the import changes."""

from importlib.util import find_spec as _find_spec

if not _find_spec("langchain_core"):
    raise ImportError("loadstone.langchain needs LangChain: pip install 'loadstone[langchain]'")

from loadstone.langchain._arxiv import ArxivLoader
from loadstone.langchain._directory import DirectoryLoader
from loadstone.langchain._json import JSONLoader
from loadstone.langchain._located import Docx2txtLoader
from loadstone.langchain._native import LoaderSource, LoadstoneLoader
from loadstone.langchain._pdf import PyMuPDFLoader, PyPDFLoader
from loadstone.langchain._recursive_url import RecursiveUrlLoader
from loadstone.langchain._schema import reconcile, to_schema
from loadstone.langchain._text import CSVLoader, TextLoader
from loadstone.langchain._youtube import TranscriptFormat, YoutubeLoader

__all__ = [
    "ArxivLoader",
    "CSVLoader",
    "DirectoryLoader",
    "Docx2txtLoader",
    "JSONLoader",
    "LoaderSource",
    "LoadstoneLoader",
    "PyMuPDFLoader",
    "PyPDFLoader",
    "RecursiveUrlLoader",
    "TextLoader",
    "TranscriptFormat",
    "YoutubeLoader",
    "reconcile",
    "to_schema",
]
