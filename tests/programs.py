"""System programs that some tests need."""

import os
import shutil

import pytest


def require(*names):
    """The path of the first of these programs on PATH. Without one, skip; under CI, fail."""
    return next(filter(None, map(shutil.which, names)), None) or lack(names[0])


def lack(name):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
