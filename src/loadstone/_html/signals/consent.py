"""Whether a page is only a demand for consent to cookies, rather than a page with such a demand over it."""

import re
from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

from turbohtml import Document, Element, Node, Text

from loadstone._html.signals.own_text import id_and_class, is_closed, is_furniture, parents_of, walk
from loadstone._regex import lazy_regex

# Characters. A wall that explains itself at length, or offers a subscription instead, stays below this.
_LONGEST_WALL = 4000
_LONGEST_SMALL_PRINT = 80
_SHORTEST_DEMAND = 20
_MOST_BUTTONS = 8
# A page with more headings than its site's name and its own has something to show.
_MOST_HEADINGS = 2
_INLINE = {"a", "abbr", "b", "em", "i", "small", "span", "strong", "u"}
_CONTENT = {"pre", "video", "audio", "frame", "textarea", "th"}
_DIALOG = "dialog, [role$=dialog]"
# Unlike a dialog, such a strip leaves the page's menu in reach.
_STRIP = lazy_regex(r"banner|bar\b|notice", re.I)
_FEWEST_LINKS = 3
_BANNER = lazy_regex(r"cookie|consent|gdpr|onetrust|didomi|(?<![\w-])(?:modal|overlay|popup)(?![\w-])", re.I)

_COOKIE = (
    r"cookie|tracking|tracker|traceur|témoins|eväste|ciasteczk|\bkakor|informasjonskapsl|çerez|süti|\bкук[иі]"
    r"|تعريف الارتباط|クッキー|쿠키|information on a device"
)
COOKIES = lazy_regex(_COOKIE, re.I)
_ON_TOPIC = lazy_regex(
    rf"{_COOKIE}|consent|privac|person[ano]|partne?r|parten|\bdat(?:a|en|os|i)\b|données|dados|\bads?\b|advert"
    r"|accept|agree|reject|choice|choose|setting|measure|werb|zustimm|einwillig|akzept|datenschutz|publici|pubblici"
    r"|anuncio|anúncio|toestemming|reklam|данны|реклам|соглас|同意|広告|广告|동의|\bsubscri|\babos?\b|ab+onn?|suscri"
    r"|any ?time|withdraw|continu|jederzeit|widerruf|tout moment|cualquier momento",
    re.I,
)
# What a pay-or-accept wall offers instead.
_OFFER = lazy_regex(
    r"ad.free|without (?:ad|tracking|cookies)|\bno ad(?:vert)?s\b|werbefrei|ohne (?:werb|tracking)|pur.abo"
    r"|sans (?:pub|cookie|traceur)|sin (?:publicidad|anuncios|cookies)|senza (?:pubblicità|cookie)"
    r"|zonder (?:advertenties|reclame|cookies)|contentpass|(?:reject|refuse[rz]?|rechazar|rifiuta) \w+ "
    r"(?:subscribe|pay|s.abonner|suscribirse|pagar|abbonati)",
    re.I,
)
_SMALL_PRINT = lazy_regex(
    r"©|copyright|cookie|priva|terms|legal|imprint|impressum|datenschutz|agb|bedingungen|mentions|conditions"
    r"|confidentialité|(?:log|sign) ?in|anmelden|subscriber|option|settings|einstellungen|learn more|skip to"
    r"|^english|^deutsch|^français|^español|javascript",
    re.I,
)
WALL_TITLE = lazy_regex(
    r"\W*(?:before you (?:continue|proceed|go on)|bevor (?:sie|du) (?:zu .+ )?(?:fortf|weiterge)"
    r"|avant d(?:e continuer|.accéder)|antes de (?:continuar|ir a|aceder)|prima di (?:continuare|procedere)"
    r"|voordat je (?:verder|door)"
    r"|zanim przejdziesz|innan du fortsätter|прежде чем (?:перейти|продолжить)|.{0,20}に(?:移動する|進む)前に"
    r"|we (?:value|respect|care about) your privacy|your privacy choices|cookie ?wall|consent required"
    r"|.{0,20} is part of the .{0,20} family of brands)",
    re.I,
)


class _Block(NamedTuple):
    text: str
    is_heading: bool


def demands_consent(tree: Document, buttons: list[Element]) -> bool:
    """`buttons` are those whose labels agree or refuse."""
    body = tree.select_one("body")
    boxes = (_demand_around(button) for button in buttons[:_MOST_BUTTONS])
    if body is None or (box := next((box for box in boxes if box is not None), None)) is None:
        return False
    beside = [] if box == body else _blocks(body, lambda each: each == box or _is_chrome(each))
    inside = None if beside is None else _demand_in(box)
    if beside is None or inside is None:
        return False
    others = [block.text for block in beside if not (block.is_heading or _is_small_print(block.text))]
    own = [block.text for block in inside if not block.is_heading]
    headings = [block.text for block in beside + inside if block.is_heading]
    if _is_banner(box) or _is_beside_content(box, body):
        is_alone = not others and sum(block.is_heading for block in beside) <= _MOST_HEADINGS
        return is_alone and is_all_demand(own) and not (_shows_more(body, box) or _leaves_a_menu(body, box))
    titles = [title.text for title in tree.select("head > title")] + headings[:1]
    if any(map(WALL_TITLE.match, titles)) or any(map(_OFFER.search, own + others + headings)):
        return _is_mostly_on_topic(others) and _is_mostly_on_topic(own + others)
    return not others and is_all_demand(own) and not _shows_more(body, box)


def _demand_around(button: Element) -> Element | None:
    """The least box that speaks of cookies beside a button, or the banner that this is a part of."""
    if button.closest("pre, code, figure, [hidden]"):
        return None
    boxes = [*parents_of(button), *filter(None, [button.closest("body")])]
    for index, box in enumerate(boxes):
        if (blocks := _blocks(box, _is_folded)) is None:
            return None
        if any(COOKIES.search(block.text) and len(block.text) > _SHORTEST_DEMAND for block in blocks):
            return next(filter(_is_banner, reversed(boxes[index:])), box)
    return None


def _demand_in(box: Element) -> list[_Block] | None:
    """What may yet be the page's own text. A dialog's is not, and its settings may run to any length."""
    if box.tag == "body":
        return _blocks(box, _is_chrome)
    if not _is_banner(box):
        return _blocks(box, _is_folded)
    return (
        [] if box.matches(_DIALOG) else _blocks(box, lambda each: _is_folded(each) or each.matches(_DIALOG))
    )


def _is_banner(box: Element) -> bool:
    is_marked = box.matches(f"{_DIALOG}, [style*=fixed]") or _BANNER.search(id_and_class(box))
    return bool(is_marked) and box.tag not in ("body", "main") and box.select_one("main, article") is None


def _is_beside_content(box: Element, body: Element) -> bool:
    content = "main, article"
    return not (box.closest(content) or box.select_one(content)) and body.select_one(content) is not None


def _is_chrome(element: Element) -> bool:
    return is_furniture(element) and element.closest("main") is None


def _is_folded(element: Element) -> bool:
    """A wall may hold its list of partners, and the site's menu."""
    return element.matches("nav, details, [hidden], [aria-hidden=true]")


def _shows_more(body: Element, box: Element) -> bool:
    """Pictures and embedded pages are content too. A wall has only its site's logo."""
    if _is_beside_content(box, body) and body.select_one(":is(main, article) :is(a[href], svg, canvas)"):
        return True
    nodes = (node for node, _ in walk(body, lambda element: element == box or is_furniture(element)))
    return any(
        node.tag in ("img", "iframe") and not is_closed(node) and "logo" not in node.html.lower()
        for node in nodes
        if isinstance(node, Element)
    )


def _leaves_a_menu(body: Element, box: Element) -> bool:
    """A site's front page may have nothing else."""
    if box.matches(_DIALOG) or not _STRIP.search(id_and_class(box)):
        return False
    nodes = walk(body, lambda element: element == box or element.tag == "footer")
    return sum(isinstance(node, Element) and node.tag == "a" for node, _ in nodes) >= _FEWEST_LINKS


def _blocks(root: Element, skip: Callable[[Element], bool]) -> list[_Block] | None:
    """Its paragraphs. None if it has more, or other, than a wall would."""
    pieces, size = list[tuple[Node | None, bool, str]](), 0
    for node, in_heading in walk(root, skip):
        if isinstance(node, Text):
            holder = node.parent
            while isinstance(holder, Element) and holder.tag in _INLINE:
                holder = holder.parent
            pieces.append((holder, in_heading, node.data))
            size += len(node.data.strip())
        if size > _LONGEST_WALL or (isinstance(node, Element) and node.tag in _CONTENT):
            return None
    runs = groupby(pieces, key=lambda piece: piece[:2])
    blocks = (_Block(" ".join("".join(piece[2] for piece in run).split()), key[1]) for key, run in runs)
    return [block for block in blocks if any(map(str.isalnum, block.text))]


def _is_small_print(text: str) -> bool:
    is_label = len(text) < _LONGEST_SMALL_PRINT and not text.endswith((".", "。"))
    return bool(is_label and _SMALL_PRINT.search(text)) or text.startswith("©")


def is_all_demand(lines: list[str]) -> bool:
    """A banner that shares its box with the page's text follows that text or leads to it."""
    said = [line for line in lines if _ON_TOPIC.search(line) or not _is_small_print(line)]
    sentences = [line for line in said if line.endswith((".", "。"))]
    return _is_mostly_on_topic(said) and all(map(_ON_TOPIC.search, said[:1] + sentences[-1:]))


def _is_mostly_on_topic(lines: list[str]) -> bool:
    return 2 * sum(map(len, filter(_ON_TOPIC.search, lines))) >= sum(map(len, lines))
