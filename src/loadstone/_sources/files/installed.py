"""Knows the folders that package managers fill."""

import re
from collections.abc import Collection

_NAME = re.compile(
    r"node_modules|bower_components|jspm_packages|(?:site|dist)-packages|__pycache__|__pypackages__"
    r"|.+\.(?:dist|egg)-info"
)
# A folder with a common name is known by what it holds: by its name ("" for any), and these.
_MARKERS = (
    ("", {"conda-meta"}),
    ("", {".cargo-checksum.json"}),
    ("", {"autoload.php", "composer"}),
    ("", {"gems", "specifications", "build_info"}),
    ("", {"gems", "specifications", "cache"}),
    ("bin", {"activate", "activate.fish", "python"}),
    ("Scripts", {"activate.bat", "python.exe"}),
    ("vendor", {"modules.txt"}),
    ("_vendor", {"vendor.txt"}),
    ("Pods", {"Manifest.lock"}),
    ("renv", {"activate.R", "library"}),
)
# With anything else in it, it is a project in which `python -m venv .` was run.
_OF_A_VENV = re.compile(
    r"pyvenv\.cfg|bin|scripts|lib(?:64)?|include|share|etc|man|cachedir\.tag|\.(?!git$).*", re.IGNORECASE
)


def is_installed(name: str, holds: Collection[str]) -> bool:
    if _NAME.fullmatch(name) or ("pyvenv.cfg" in holds and all(map(_OF_A_VENV.fullmatch, holds))):
        return True
    return any(own in ("", name) and markers.issubset(holds) for own, markers in _MARKERS)
