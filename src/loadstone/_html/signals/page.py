"""Signs in a page's markup that it is not what a reader came for: a shell, a login form, a wall."""

import re
from itertools import takewhile

from turbohtml import Document, Element, Node, Text

from loadstone._content import PageSignals
from loadstone._html.signals.consent import demands_consent
from loadstone._html.signals.controls import Purpose, controls_by_purpose
from loadstone._html.signals.lists import has_more_rows
from loadstone._html.signals.own_text import id_and_class, is_on_show, own_passages, walk
from loadstone._regex import lazy_regex

# Past this many characters of its own text, a page is content whatever else it holds.
_SHORT = 600
_CONTAINERS = {"div", "main", "section", "article", "ul", "tbody", "p", "span"}
_MOUNT_NAME = lazy_regex(
    r"(^|[-_ ])(root|app|application|mount|spa|next|nuxt|gatsby|svelte|react|vue)($|[-_ ])", re.I
)
_CONTENT_NAME = lazy_regex(
    r"content|main|view|page|article|results?|outlet|container|loading|spinner|skeleton", re.I
)
_WIDGET_NAME = lazy_regex(r"modal|toast|portal|overlay|icon|share|cookie|consent|chat|\bads?\b", re.I)
_APP_ROOTS = "#root, #app, #__next, #__nuxt, app-root, main"
# A notice to wait or to turn scripts on; not a short sentence about loading or JavaScript.
_WAITING = lazy_regex(
    r"\W*(loading|fetching|initiali[sz]ing|redirecting|please wait|one moment|l[aä]dt?|wird geladen"
    r"|chargement|cargando|carregando|caricamento|laden|загрузка"
    r"|加载中|正在加载|読み込み中|로딩|جار[يٍ]? التحميل)"
    r"\b(\W*|.{0,60}([^.]|\.\.|wait\.|moment\.))"
    r"|.{0,80}\b(enable|activate|turn on|\w*n.t (\w+ ){1,2}without|aktivieren|activer|activ[ae]r?)"
    r"\b.{0,30}javascript.{0,80}"
    r"|.{0,30}\bthis \w+ (requires|needs)\b.{0,30}javascript.{0,80}"
    r"|.{0,30}javascript\b.{0,20}\b(is required|disabled|must be enabled|aktivier\w+).{0,80}"
    r"|(\S{1,20} ?){0,3}(\.\.\.|…)|\{\{.*\}\}",
    re.I,
)
_LEAVES = lazy_regex(
    r"\s*(?:(?:window|document|top)\.)?location(?:\.(?:replace|assign)\(|(?:\.href)?\s*=[^=])"
)
_CHALLENGE_MARKUP = (
    "#challenge-form, #challenge-running, #cf-challenge-running, #challenge-error-text, #px-captcha, "
    "#anubis_challenge, #sec-if-cpt-container, iframe[src*='captcha-delivery'], "
    "script[src*='captcha-delivery'], iframe[src*='_Incapsula_Resource']"
)
_MEDIA = "video, audio, iframe, frame, embed, object, form, a[href]"
_CAPTCHA = ".g-recaptcha, .h-captcha, .cf-turnstile"
_FIELD = "textarea, input[type=email], input[type=text], input:not([type])"
_API_VIEWER = (
    "redoc, rapi-doc, #swagger-ui, #redoc-container, script[src*='swagger-ui'], script[src*='redoc.']"
)
_SPEC_IN_SCRIPT = lazy_regex(
    r"""(?:SwaggerUI\w{0,20}\(\s*\{[^{}]{0,500}?\burl["']?\s*:|Redoc\.init\()\s*["']([^"']+)["']\s*[,})]"""
)


def find_signals(tree: Document) -> PageSignals:
    controls = controls_by_purpose(tree)
    page = PageSignals(
        login_form=_shows(tree, "input[type=password i]"),
        login_links=list(
            dict.fromkeys(filter(None, (link.attr("href") for link in controls[Purpose.LOGIN])))
        ),
        consent=demands_consent(tree, controls[Purpose.CONSENT]),
        more_rows=has_more_rows(tree, controls[Purpose.MORE]),
    )
    _judge_own_text(page, tree)
    return page


def is_shell(tree: Document) -> bool:
    """That one signal, with no look at every link."""
    _judge_own_text(page := PageSignals(), tree)
    return page.shell


def _judge_own_text(page: PageSignals, tree: Document) -> None:
    passages = own_passages(tree, _SHORT)
    if sum(len(text) for text, _ in passages) > _SHORT:
        page.maybe_shell = not any(is_heading for _, is_heading in passages) and _frames_an_empty_app(tree)
        return
    captcha = _shows(tree, _CAPTCHA)
    page.challenge = (captcha and not tree.select_one(_FIELD)) or tree.select_one(
        _CHALLENGE_MARKUP
    ) is not None
    scripts = [script for script in tree.select("script") if "json" not in (script.attr("type") or "")]
    if scripts or tree.select_one("body[onload]"):
        _judge_shell(page, tree, passages, scripts)


def _shows(tree: Document, selector: str) -> bool:
    controls = tree.select(selector)
    main = tree.select_one("main:has(p)") if controls else None
    return any(is_on_show(control, main) for control in controls)


def _frames_an_empty_app(tree: Document) -> bool:
    """Menus and footers that aren't marked as such can pass for plenty of text."""
    root = None if tree.select_one("h1, h2, article") else tree.select_one(_APP_ROOTS)
    return root is not None and not root.text.strip() and tree.select_one("script") is not None


def _judge_shell(
    page: PageSignals, tree: Document, passages: list[tuple[str, bool]], scripts: list[Element]
) -> None:
    notices = [" ".join(notice.text.split()).lower() for notice in tree.select("noscript")]
    # Forums give their whole text to readers without scripts.
    has_fallback = any(len(notice) > _SHORT and "javascript" not in notice[:200] for notice in notices)
    body = [text for text, is_heading in passages if not is_heading]
    real = [text for text in body if not _WAITING.fullmatch(text)]
    if has_fallback:
        page.maybe_shell = bool(passages)
        return
    code = "\n".join(script.text for script in scripts)
    waiting = any(_WAITING.fullmatch(text) for text, _ in passages) or any(
        "javascript" in notice for notice in notices
    )
    if tree.select_one(_API_VIEWER):
        page.api_spec = _api_spec(tree, code)
        waiting = True
    words = {*re.findall(r"[\w-]+", code), *re.findall(r"""(?<=["'])\.[\w-]+""", code)}
    # Search results wait for a query instead.
    empty = [element for element in _empty_elements(tree) if "search" not in id_and_class(element).lower()]
    if real:
        empty = [element for element in empty if not _is_widget(element)]
    expects_more = any(_is_mount(element, words) for element in empty)
    media = any(map(_is_content, tree.select("img"))) or tree.select_one(_MEDIA)
    page.shell = not real and (waiting or expects_more or not (passages or media))
    # Under a bare heading any empty box is suspect, and so is a script that writes in place.
    is_bare = not real and bool(empty or "document.write" in code)
    leaves = any(_LEAVES.match(script.text) for script in scripts)
    page.maybe_shell = not page.shell and (expects_more or is_bare or leaves or len(real) < len(body))


def _empty_elements(tree: Document) -> list[Element]:
    """Containers that hold nothing to read or see, but perhaps a notice to wait."""
    containers, filled = [], set[Node]()
    for node, _ in walk(tree):
        if isinstance(node, Element) and (node.tag in _CONTAINERS or "-" in node.tag):
            containers.append(node)
        elif _is_content(node):
            filled.update(takewhile(lambda parent: parent not in filled, node.ancestors))
    return [element for element in containers if element not in filled and element.shadow_root is None]


def _is_content(node: Node) -> bool:
    if isinstance(node, Text):
        return bool(text := " ".join(node.data.split())) and not _WAITING.fullmatch(text)
    if not isinstance(node, Element) or node.tag not in ("img", "iframe", "video", "input"):
        return False
    return not re.search(r"(?:^|/)(?:spin|load)\w*\.(?:gif|svg)", node.attr("src") or "")


def _is_mount(element: Element, words_in_scripts: set[str]) -> bool:
    """Whether an empty element looks meant for a script to fill."""
    names = id_and_class(element)
    return (
        element.tag in ("main", "article")
        or "-" in element.tag
        or element.attr("id") in words_in_scripts
        or any(f".{name}" in words_in_scripts for name in names.split())
        or element.attr("aria-busy") == "true"
        or bool(_MOUNT_NAME.search(names) or _CONTENT_NAME.search(element.attr("id") or ""))
    )


def _is_widget(element: Element) -> bool:
    """Scripts fill these too, but not with the page's text."""
    return element.tag == "span" or _WIDGET_NAME.search(f"{element.tag} {id_and_class(element)}") is not None


def _api_spec(tree: Document, code: str) -> str | None:
    if viewer := tree.select_one("[spec-url]"):
        return viewer.attr("spec-url")
    return match[1] if (match := _SPEC_IN_SCRIPT.search(code)) else None
