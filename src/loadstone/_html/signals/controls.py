"""What a page's links and buttons are for, by their labels. A label must match whole, in lower case."""

import re
from collections import defaultdict
from enum import Enum
from functools import lru_cache

from turbohtml import Document, Element

from loadstone._html.signals.own_text import id_and_class
from loadstone._regex import lazy_regex

# A script can make a button of any element, and then its name tells.
_MADE_BUTTONS = "[role=button], [onclick], [class*=more i], [id*=more i]"
CONTROLS = f"a, button, input[type=submit i], input[type=button i], {_MADE_BUTTONS}"
NO_ADDRESS = lazy_regex(r"\s*(?:#[^/]*|javascript:.*)?", re.I | re.S)
LONGEST_LABEL = 60
# A link with an address matters only if it says "Log in", "Accept" or the like. Most say more.
_MOST_WORDS_IN_LINK = 4


class Purpose(Enum):
    CONSENT = (
        r"(?:(?:yes|ok|ja|oui|sí|sì|sim) )?(?:i |ich |j |je |ik ga |jag |jeg )?(?:all\w* |tout |tümünü )?"
        r"(?:cookies )?(?:accept\w*|agree|allow|consent|reject|decline|refuse\w*|got it|understand|ok|okay"
        r"|akzeptier\w+|zustimmen|stimme zu|einverstanden|annehmen|ablehnen|zulassen|acept\w+|rechazar"
        r"|accett\w+|acconsento|rifiuta|aceit\w+|concordo|akkoord|toestaan|weigeren|\w*akceptuj\w*"
        r"|zgadzam się|godkänn\w*|godta|hyväksy\w*|souhlasím|přijmout|elfogad\w*|kabul e\w+|terima|setuju"
        r"|принять|принимаю|согласен|прийняти|αποδοχή|قبول|أوافق|모두|동의)(?: \w+){0,4}"
        r"|(?:continue|read|weiter|continuer) (?:\w+ ){0,2}(?:with|without|mit|sans|avec)(?: \w+){1,3}"
        r"|\w{0,8}(?:同意|許可|承諾)(?:する|します)?|すべて\w{0,8}受け入れる|(?:全部|我)?(?:接受|同意)\w{0,10}"
    )
    LOGIN = (
        r"(?:(?:member|customer|user|staff|client) )?(?:log|sign) ?(?:in|on|up)"
        r"(?: here| now| with \w+| to (?:edit|comment|reply|post|leave)\b.*|(?: or)? (?:register|sign up))?"
        r"|register|create (?:an |new |your )?account|(?:my|your) account|edit(?: this page| page| source)?"
        r"|(?:forgot|lost|reset)(?:ten)? (?:your |my )?password|anmelden|einloggen|registrieren|mein konto"
        r"|bearbeiten|connexion|se connecter|s inscrire|créer un compte|mon compte|modifier|acceder|entrar"
        r"|iniciar sess?i?[óã][no]|registrarse|mi cuenta|editar|accedi|registrati|inloggen|aanmelden"
        r"|zaloguj(?: się)?|logg(?:a in| inn)|log ind|kirjaudu(?: sisään)?|přihlásit(?: se)?|giriş yap|masuk"
        r"|đăng nhập|войти|вход|регистрация|увійти|تسجيل الدخول|ログイン|新規登録|登录|登入|注册|註冊"
        r"|로그인|회원가입"
    )
    MORE = (
        r"(?:(?:click|tap) to )?(?:load|show|see|view|display|fetch) (?:the )?(?:more|older|earlier|next|all)"
        r"(?! (?:info|about|option|action|filter|image|photo))(?: \w+){0,3}"
        r"|(?:more|older) (?:results|posts|items|articles|stories|entries|products|news|rows)"
        r"|(?:mehr|weitere|ältere|alle)(?: \w+)? (?:laden|anzeigen|zeigen)|(?:zeige|lade) (?:mehr|weitere)"
        r"|(?:charger|afficher|(?:en )?voir) (?:plus|davantage|la suite)(?: \w+){0,2}|plus de résultats"
        r"|(?:(?:cargar|mostrar|ver|carregar) (?:más|mais)|(?:carica|mostra|vedi) (?:altr[oie]|di più)"
        r"|(?:laad|toon) meer|(?:pokaż|załaduj|wczytaj|zobacz) więcej|(?:načíst|zobrazit) (?:další|více)"
        r"|(?:visa?|ladda|last|hent|indlæs) (?:fler|mer)e?|(?:näytä|lataa) lisää|(?:xem|tải) thêm"
        r"|(?:показат[ьи]|загрузить|завантажити) (?:ещ[её]|ще|больше|більше))(?: \w+)?"
        r"|meer(?: \w+)? (?:laden|tonen|weergeven)|daha fazla(?:sını)? (?:yükle|göster)"
        r"|(?:muat|tampilkan|lihat) lebih banyak|(?:تحميل|عرض) المزيد|더 ?보기|더 불러오기"
        r"|(?:もっと|さらに)(?:見る|みる|表示|読み込む)(?:する)?"
        r"|(?:点击)?(?:加载|載入|显示|顯示|查看)更多\w{0,4}"
    )


_LABELS = lazy_regex("|".join(f"(?P<{purpose.name}>{purpose.value})" for purpose in Purpose))
_WORDS = lazy_regex(r"[^\W\d_]+")
_LOADS_MORE = lazy_regex(r"(?<!up)(?<!down)load[-_]?more", re.I)
# These outweigh any sign that a control only shows more.
_CHANGES = lazy_regex(
    r"\b(?:accept|add|agree|and|apply|buy|cancel|checkout|confirm|credits?|delete|funds|log|mark|order|pay"
    r"|remove|reset|save|send|sign|submit|subscribe|unsubscribe|löschen|kaufen|supprimer|acheter|eliminar"
    r"|comprar)\b"
)
# What a script watches as the reader scrolls: a mark at a list's end, or on the list itself.
_MARKED = "[data-infinite-scroll], [infinite-scroll], [hx-trigger*=revealed], [hx-trigger*=intersect]"
_SENTINEL = lazy_regex(r"infinite[-_]?(?:scroll|load|list|feed)|sentinel", re.I)
_MAY_BE_NAMED = "[class*=infinite i], [id*=infinite i], [class*=sentinel i], [id*=sentinel i]"


def purpose_of(label: str, names: str = "") -> Purpose | None:
    """Figures and signs don't count, as in "Load 20 more »". `names` are the control's id and classes."""
    return _purpose_of(label[: 4 * LONGEST_LABEL], bool(names and _LOADS_MORE.search(names)))


@lru_cache(maxsize=16_384)  # menus repeat on every page, and a manual's names on many
def _purpose_of(label: str, is_named_for_more: bool) -> Purpose | None:
    words = " ".join(_WORDS.findall(label.lower()))
    if len(words) > LONGEST_LABEL:
        return None
    found = _LABELS.fullmatch(words)
    by_name = Purpose.MORE if is_named_for_more else None
    purpose = Purpose[found.lastgroup] if found and found.lastgroup else by_name
    return None if purpose is Purpose.MORE and _CHANGES.search(words) else purpose


def controls_by_purpose(tree: Document) -> defaultdict[Purpose | None, list[Element]]:
    """The marks that a script watches are among those for more."""
    controls = defaultdict[Purpose | None, list[Element]](list)
    # One selector for each tag, since those need no walk of the tree.
    inputs = [field for field in tree.select("input") if field.matches(CONTROLS)]
    named = tree.select(f"{_MADE_BUTTONS}, {_MARKED}, {_MAY_BE_NAMED}")
    for control in [*tree.select("a"), *tree.select("button"), *inputs]:
        label = _label_of(control)
        is_brief = len(label.split(None, _MOST_WORDS_IN_LINK)) <= _MOST_WORDS_IN_LINK
        if (is_brief or NO_ADDRESS.fullmatch(control.attr("href") or "")) and (purpose := purpose_of(label)):
            controls[purpose].append(control)
    for control in named:
        names = id_and_class(control)
        if not (_SENTINEL.search(names) or control.matches(_MARKED)):
            controls[purpose_of(_label_of(control), names)].append(control)
        elif control.tag not in ("html", "body", "script", "link", "style"):
            controls[Purpose.MORE].append(control)
    return controls


def _label_of(control: Element) -> str:
    return control.text.strip() or control.attr("value") or control.attr("aria-label") or ""
