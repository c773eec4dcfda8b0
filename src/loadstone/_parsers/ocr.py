"""Text from pictures, by the Tesseract program."""

from __future__ import annotations

import os
import shutil
import subprocess

from loadstone._errors import Failed


def read(image: bytes, language: str) -> str:
    program = shutil.which("tesseract")
    if not program:
        raise Failed("no-text-layer", "--ocr needs the tesseract program; install it and put it on PATH")
    command = [program, "stdin", "stdout", "-l", language, "--psm", "1"]
    done = subprocess.run(
        command, input=image, capture_output=True, env={**os.environ, "OMP_THREAD_LIMIT": "1"}
    )
    if done.returncode:
        raise Failed("corrupt", "Tesseract could not read the image")
    return done.stdout.decode().strip()
