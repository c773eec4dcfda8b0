"""Knows the folders that package managers fill."""

import re
from collections.abc import Collection

_NAME = re.compile(
    r"node_modules|bower_components|jspm_packages|(?:site|dist)-packages|__pycache__|__pypackages__"
    r"|.+\.(?:dist|egg)-info"
)
# A folder with a common name is known by what it holds: by its name ("" for any), and these.
_MARKERS = (
    ("", {"pyvenv.cfg"}),
    ("", {"conda-meta"}),
    ("", {".cargo-checksum.json"}),
    ("", {"autoload.php", "composer"}),
    ("", {"gems", "specifications"}),
    ("vendor", {"modules.txt"}),
    ("_vendor", {"vendor.txt"}),
    ("Pods", {"Manifest.lock"}),
    ("renv", {"activate.R", "library"}),
)
# `python -m venv .` puts an environment among a project's own files.
_OF_A_PROJECT = (".git", "pyproject.toml", "setup.py", "requirements.txt")


def is_installed(name: str, holds: Collection[str]) -> bool:
    if _NAME.fullmatch(name):
        return True
    is_marked = any(own in ("", name) and markers.issubset(holds) for own, markers in _MARKERS)
    return is_marked and not ("pyvenv.cfg" in holds and any(file in holds for file in _OF_A_PROJECT))
