"""`webdriver_options` as loadstone's options."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from typing import Any

from loadstone._errors import UsageError

# Our client makes the browser's requests, so Chromium itself would disregard these.
_REFUSED = {
    "--user-data-dir": "every page gets a fresh profile; pass cookies as header={'Cookie': ...}",
    "--profile-directory": "every page gets a fresh profile; pass cookies as header={'Cookie': ...}",
    "--proxy-pac-url": "pass proxy=URL",
    "--proxy-bypass-list": "set HTTP_PROXY, HTTPS_PROXY and NO_PROXY in the environment",
    "--host-resolver-rules": "names are resolved by the system; use its hosts file, or proxy=URL",
    "--host-rules": "names are resolved by the system; use its hosts file, or proxy=URL",
    "--accept-lang": "pass header={'Accept-Language': ...}",
}
_log = logging.getLogger("loadstone")


def options_for(flags: Iterable[str]) -> dict[str, Any]:
    arguments: list[str] = []
    options: dict[str, Any] = {"browser_arg": arguments}
    for flag in flags:
        argument = "--" + flag.lstrip("-")  # Selenium lets the dashes be left out
        name, _, value = argument.partition("=")
        match name:
            case "--user-agent":
                options["user_agent"] = value
            case "--proxy-server":
                options["proxy"] = value
            case "--ignore-certificate-errors":
                options["insecure"] = True
            case "--single-process":  # among the original's defaults, so often copied
                _log.warning("%s is left out: Chromium would end when its first page closes.", name)
            case _ if name in _REFUSED:
                raise UsageError(f"webdriver_options can't take {name}: {_REFUSED[name]}")
            case _:
                arguments.append(argument)
    return options
