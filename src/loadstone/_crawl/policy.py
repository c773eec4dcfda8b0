"""The points at which a drop-in's crawl may differ from ours. The defaults are ours."""

from loadstone._content import Content
from loadstone._crawl import error_pages
from loadstone._crawl.scope import Scope
from loadstone._errors import Problem
from loadstone._model import Input
from loadstone._net.messages import Request, Response
from loadstone._net.tab import Rendered

# With the types that only its methods take.
__all__ = ["CrawlPolicy", "Rendered", "Scope"]


class CrawlPolicy:
    # Start URLs of one group are crawled as one sequence. By default a group is a host.
    group: str | None = None
    # Origins besides the start's that get its credentials, and may be private addresses.
    trusted: frozenset[str] = frozenset()
    # Whether to look for soft 404s, which costs requests.
    probes = True
    # Whether a URL that redirects is a duplicate of its target, rather than a page of its own.
    merges_redirects = True
    # Whether to parse an answer. If not, `finish` alone finds its text and links.
    parses = True

    def adjust(self, request: Request) -> None:
        """Change any request before it is sent."""

    def start_refusal(self) -> Problem | None:
        return None

    def landed(self, url: str) -> None:
        """The start URL has been read, and was found here."""

    def refusal(self, url: str, depth: int, scope: Scope) -> Problem | None:
        """Why a link or a redirect is not followed."""
        return scope.refusal(url, depth)

    def links(self, item: Input, content: Content, scope: Scope) -> list[Input] | None:
        """A page's links, each with its refusal, for a crawl that takes every page just as it is."""
        return None

    def response_problem(self, response: Response) -> Problem | None:
        return response.problem()

    def markup_problem(self, content: Content, asked: str) -> Problem | None:
        """Asked before any browser runs, as running a challenge's script would be an attempt to pass it."""
        return error_pages.wall(content, asked)

    def may_render(self, response: Response) -> bool:
        return True

    def without_browser(self, problem: Problem, *, is_needed: bool) -> str:
        """The warning for a page whose scripts can't be run, unless that is raised as its problem."""
        if is_needed:
            raise problem
        return f"A script may add more text. {problem.detail}"

    def finish(self, content: Content, response: Response, rendered: Rendered | None) -> None:
        """Change a URL's content once it is whole."""
