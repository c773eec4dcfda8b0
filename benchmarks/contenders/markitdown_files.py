"""Prints a line for each file in a folder that MarkItDown gets text from."""

import contextlib
import json
import sys
from pathlib import Path

from markitdown import MarkItDown

converter = MarkItDown()
for path in sorted(Path(sys.argv[1]).rglob("*")):
    with contextlib.suppress(Exception):  # a file that it can't read has no line
        if path.is_file() and (text := converter.convert_local(path).markdown.strip()):
            print(json.dumps({"path": str(path), "text": text}))
