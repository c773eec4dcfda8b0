"""Requests to YouTube. Once it has blocked us, the run makes no more."""

import dataclasses
import math

from loadstone import _urls
from loadstone._errors import Failed
from loadstone._net.access import Service
from loadstone._net.fetcher import Fetcher, Hosts
from loadstone._net.messages import Request, Response, Send
from loadstone._options import Options
from loadstone._sources.youtube.names import ORIGIN

_ADVICE = "Wait some hours, or use --proxy: it blocks most cloud addresses."


class _Throttled(Exception):
    def __init__(self, response: Response) -> None:
        self.response = response


def _wary(send: Send) -> Send:
    """Here a 429 is a block, so it is carried past the fetcher, which would wait and ask again."""

    async def send_once(request: Request) -> Response:
        response = await send(request)
        if response.status == 429:
            raise _Throttled(response)
        return response

    return send_once


class YouTubeClient:
    def __init__(self, service: Service, hosts: Hosts, options: Options) -> None:
        self._service, self._options = service, options
        self._fetcher = Fetcher(dataclasses.replace(hosts, send=_wary(hosts.send)), service.access(options))
        self._pace = self._fetcher.pace(service.address(ORIGIN + "/"))
        # What the fetcher asks for to learn whether the host is up; otherwise it is robots.txt.
        self._pace.canary = self._pace.canary or service.address(ORIGIN + "/")

    async def send(self, url: str, headers: dict[str, str], body: bytes | None = None) -> Response:
        """A GET, or a POST of the body. The answer may have any status."""

        async def prepare(request: Request) -> None:
            if _urls.path(request.url).startswith("/sorry/"):  # Google's captcha
                raise self.blocked()
            self._service.reroute(request)
            request.headers |= {"Accept": "*/*", **headers}
            if self._options.user_agent:
                request.headers["User-Agent"] = self._options.user_agent
            if body is not None:
                request.method, request.body = "POST", body

        if not (address := _urls.resolve(url, ORIGIN)):
            raise bad_answer()
        try:
            response = await self._fetcher.get(address, prepare)
        except _Throttled as throttled:
            return throttled.response
        if response.is_challenge:
            raise self.blocked()
        return response

    def check(self, response: Response) -> None:
        if response.status == 429:
            raise self.blocked()
        if not response.ok:
            raise http_failure(response.status)

    @property
    def is_stopped(self) -> bool:
        return self._pace.closed is not None

    def blocked(self) -> Failed:
        """Stop every source of the run, and give the failure of the input that met the block."""
        unsent = Failed("blocked", f"It was not asked for, as YouTube had blocked this address. {_ADVICE}")
        self._pace.close(unsent, math.inf)
        return Failed("blocked", f"YouTube has blocked this address. {_ADVICE}")


def http_failure(code: int) -> Failed:
    return Failed(f"http-{code}", f"YouTube answered with status {code}. Try later.")


def bad_answer() -> Failed:
    detail = "YouTube's answer could not be read. Try later, or upgrade loadstone and youtube-transcript-api."
    return Failed("bad-answer", detail)
