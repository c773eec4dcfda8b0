"""The container of Office's older formats and of Outlook's messages, opened by olefile."""

from __future__ import annotations

import io
from typing import Any

import olefile  # type: ignore[import-untyped]


def open_compound(data: bytes) -> Any:
    return olefile.OleFileIO(io.BytesIO(data))
