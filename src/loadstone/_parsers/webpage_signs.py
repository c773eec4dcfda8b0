"""Signs in a page's markup that it is not what a reader came for: a shell, a login form, a challenge."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile

from turbohtml import Document, Element, Node, Text

from loadstone._reading import Page

# Past this many characters of its own text, a page is content whatever else it holds.
_SHORT = 600
_FURNITURE_TAGS = {"nav", "footer", "aside", "dialog"}
_UNSEEN_TAGS = {"script", "style", "noscript", "template", "svg", "select", "button", "head"}
_FURNITURE_ROLES = {"navigation", "banner", "contentinfo", "complementary", "dialog", "search"}
_FURNITURE_NAME = re.compile(
    r"(site|page|main|top|global)?[-_]?(nav|navbar|navigation|menu|header|footer|sidebar|cookies?|consent)"
    r"([-_]?(bar|banner|notice))?",
    re.I,
)
_CONTAINERS = {"div", "main", "section", "article", "ul", "tbody", "p", "span"}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_MOUNT_NAME = re.compile(
    r"(^|[-_ ])(root|app|application|mount|spa|next|nuxt|gatsby|svelte|react|vue)($|[-_ ])", re.I
)
_CONTENT_NAME = re.compile(
    r"content|main|view|page|article|results?|outlet|container|loading|spinner|skeleton", re.I
)
_WAITING = re.compile(
    r"\W*(loading|please wait|one moment|l[aä]dt?|wird geladen|chargement|cargando|carregando"
    r"|caricamento|laden"
    r"|загрузка|加载中|正在加载|読み込み中|로딩|جار[يٍ]? التحميل)\b.{0,30}"
    r"|.{0,80}\b(enable|activate|requires?|needs?|turn on|without|aktivieren|activer"
    r"|activ[ae]r?)\b.{0,30}javascript.{0,80}"
    r"|.{0,30}javascript\b.{0,20}\b(is required|disabled|must be enabled|aktivier\w+).{0,80}"
    r"|.{0,30}(\.\.\.|…)|\{\{.*\}\}",
    re.I,
)
_CHALLENGE_MARKUP = (
    "#challenge-form, #challenge-running, #cf-challenge-running, #challenge-error-text, #px-captcha, "
    "#anubis_challenge, #sec-if-cpt-container, iframe[src*='captcha-delivery'], "
    "script[src*='captcha-delivery'], iframe[src*='_Incapsula_Resource']"
)
_CAPTCHA = ".g-recaptcha, .h-captcha, .cf-turnstile"
_FIELD = "textarea, input[type=email], input[type=text], input:not([type])"
_API_VIEWER = (
    "redoc, rapi-doc, #swagger-ui, #redoc-container, script[src*='swagger-ui'], script[src*='redoc.']"
)
_SPEC_IN_SCRIPT = re.compile(
    r"""(?:SwaggerUI\w*\(\s*\{[^{}]{0,500}?\burl["']?\s*:|Redoc\.init\()\s*["']([^"']+)["']\s*[,})]"""
)


def find_signs(tree: Document) -> Page:
    page = Page(login_form=any(map(_asks_to_sign_in, tree.select("input[type=password i]"))))
    passages = _own_passages(tree)
    if sum(len(text) for text, _ in passages) > _SHORT:
        return page
    lone_captcha = tree.select_one(_CAPTCHA) is not None and tree.select_one(_FIELD) is None
    page.challenge = lone_captcha or tree.select_one(_CHALLENGE_MARKUP) is not None
    scripts = [script for script in tree.select("script") if "json" not in (script.attr("type") or "")]
    if scripts:
        code = "\n".join(script.text for script in scripts)
        _judge_shell(page, tree, passages, code)
    return page


def _judge_shell(page: Page, tree: Document, passages: list[tuple[str, bool]], code: str) -> None:
    body = [text for text, is_heading in passages if not is_heading]
    real = [text for text in body if not _WAITING.fullmatch(text)]
    waiting = any(_WAITING.fullmatch(text) for text, _ in passages) or any(
        "javascript" in notice.text.lower() for notice in tree.select("noscript")
    )
    if tree.select_one(_API_VIEWER):
        page.api_spec = _api_spec(tree, code)
        waiting = True
    words = set(re.findall(r"[\w-]+", code))
    expects_more = any(_is_mount(element, words) for element in _empty_elements(tree))
    media = tree.select_one("img, video, audio, iframe, frame, embed, object, form, a[href]")
    page.shell = not real and (waiting or expects_more or not (passages or media))
    page.maybe_shell = not page.shell and (expects_more or len(real) < len(body))


def _own_passages(tree: Document) -> list[tuple[str, bool]]:
    """The text outside menus and footers, each with whether it is a heading, until there is plenty."""
    passages: list[tuple[str, bool]] = []
    size = 0
    for node, in_heading in _walk(tree):
        if isinstance(node, Text) and (text := " ".join(node.data.split())):
            passages.append((text, in_heading))
            size += len(text)
            if size > _SHORT:
                break
    return passages


def _walk(tree: Document) -> Iterator[tuple[Node, bool]]:
    stack: list[tuple[Iterator[Node], bool]] = [(iter(tree), False)]
    while stack:
        children, in_heading = stack[-1]
        node = next(children, None)
        if node is None:
            stack.pop()
        elif not isinstance(node, Element):
            yield node, in_heading
        elif node.tag not in _UNSEEN_TAGS and not _is_furniture(node):
            yield node, in_heading
            stack.append((iter(node), in_heading or node.tag in _HEADINGS))
            if node.shadow_root is not None:
                stack.append((iter(node.shadow_root), in_heading))


def _is_furniture(element: Element) -> bool:
    if element.tag in _FURNITURE_TAGS or element.attr("role") in _FURNITURE_ROLES:
        return True
    if element.tag == "header":
        return element.closest("main, article") is None
    named = element.tag in ("div", "ul") and any(map(_FURNITURE_NAME.fullmatch, _names(element).split()))
    return named and element.select_one("main, article") is None


def _names(element: Element) -> str:
    return f"{element.attr('id') or ''} {element.attr('class') or ''}"


def _empty_elements(tree: Document) -> list[Element]:
    """Containers that hold nothing to read or see, but perhaps a notice to wait."""
    containers, filled = [], set[Node]()
    for node, _ in _walk(tree):
        if isinstance(node, Element) and (node.tag in _CONTAINERS or "-" in node.tag):
            containers.append(node)
        elif _is_content(node):
            filled.update(takewhile(lambda parent: parent not in filled, node.ancestors))
    return [element for element in containers if element not in filled and element.shadow_root is None]


def _is_content(node: Node) -> bool:
    if isinstance(node, Text):
        return bool(text := " ".join(node.data.split())) and not _WAITING.fullmatch(text)
    return isinstance(node, Element) and node.tag in ("img", "iframe", "video", "input")


def _is_mount(element: Element, words_in_scripts: set[str]) -> bool:
    """Whether an empty element looks meant for a script to fill. Search results wait for a query instead."""
    if "search" in _names(element).lower():
        return False
    return (
        element.tag in ("main", "article")
        or "-" in element.tag
        or element.attr("id") in words_in_scripts
        or bool(_MOUNT_NAME.search(_names(element)) or _CONTENT_NAME.search(element.attr("id") or ""))
    )


def _asks_to_sign_in(field: Element) -> bool:
    """A password field in the page's own content, not in a menu's login box or a manual's example."""
    parents = [parent for parent in field.ancestors if isinstance(parent, Element)]
    return not any(parent.tag in ("pre", "code", "figure") or _is_furniture(parent) for parent in parents)


def _api_spec(tree: Document, code: str) -> str | None:
    if viewer := tree.select_one("[spec-url]"):
        return viewer.attr("spec-url")
    return match[1] if (match := _SPEC_IN_SCRIPT.search(code)) else None
