"""What errors, challenges and walls say. A title must match whole, so that a page about one does not."""

import re

from loadstone._regex import lazy_regex


def _any(*patterns: str) -> re.Pattern[str]:
    return lazy_regex("|".join(patterns), re.I | re.M)


def _title(*patterns: str) -> re.Pattern[str]:
    return _any(rf"\W*(?:(?:{_APOLOGY}|error|http)\W+){{0,2}}(?:{'|'.join(patterns)})[\W\d]*")


def _sentence(*patterns: str) -> re.Pattern[str]:
    """Said to the reader, at the start of a sentence: not quoted or reported within one."""
    lead_in = (
        r"please|sorry|to continue|before (?:you|we) \w+|we(?:.re| are| must|(?: just)? (?:need|have) to)"
        r"|bitte|veuillez|por favor|пожалуйста|请"
    )
    return _any(rf"(?:^|[.!?…。！])[ #*_]*(?:(?:{lead_in}),? ?){{0,3}}(?:{'|'.join(patterns)})")


_APOLOGY = r"wh?oo+ps|oo+ps|o?ups|uh.oh|sorry|hoppla|désolé|lo sentimos"
_NO_SUCH_PAGE = (
    r"(?:(?:the|that|this) )?(?:requested )?(?:page|file|article|document|url|resource|post)"
    r"(?: (?:that )?you(?: \w+|.re){1,3})?(?: /\S+)?(?: or directory)?"
    r"(?: was| is| has been| could| does| can)? ?"
    r"(?:(?:not|n?.t) (?:be )?(?:found|exist)|no longer exists)",
    r"(?:not|n.t) (?:seem to )?find (?:the|that|this) (?:page|article|file)",
    r"(?:die )?seite (?:wurde |konnte )?(?:leider )?(?:nicht gefunden|existiert nicht)",
    r"page (?:est )?(?:introuvable|non trouvée)|(?:cette )?page n.existe (?:pas|plus)",
    r"p[aá]gina (?:no encontrada|não encontrada|non trovata|niet gevonden)",
    r"nie znaleziono strony|sidan (?:hittades inte|kunde inte hittas)|siden (?:ble |blev )?ikke f[uo]n[nd]et",
    r"sivua ei löy(?:dy|tynyt)|stránka nenalezena|sayfa bulunamadı|halaman tidak ditemukan",
    r"страница не найдена|сторінку не знайдено|الصفحة غير موجودة|không tìm thấy trang",
    r"(?:お探しの)?ページ[はが]見つかりません(?:でした)?|[页頁]面(?:不存在|未找到)|找不到[页頁]面",
    r"페이지를 찾을 수 없습니다",
)

APOLOGY_TITLE = _title(_APOLOGY)
NO_SUCH_PAGE = _any(*_NO_SUCH_PAGE)
NOT_FOUND_TITLE = _title(
    rf"(?:404\W*(?:error\W*)?)?(?:not found|{'|'.join(_NO_SUCH_PAGE)})", "404(?: error)?"
)
# The whole of an error in plain text or JSON.
_ERROR_FIELDS = r"\A\W*(?:(?:errors?|detail|message|title|(?:status_?)?code|status|http|[45]\d\d)\W+){0,6}"
BARE_NOT_FOUND = _any(rf"{_ERROR_FIELDS}(?:page |file )?not found\b")
# Too loose to judge a page by, but enough for the answer to a URL that can't exist.
NOT_FOUND = _any(
    r"\b404\b|not found|(?:n.t|not) (?:be found|find|exist)|no longer (?:exists|available)|nicht gefunden",
    r"existiert nicht|introuvable|non trouvée|n.existe (?:pas|plus)|no (?:se ha )?encontra|não encontrad",
    r"non trovat|niet gevonden|nie znaleziono|hittades inte|не найден|bulunamadı|見つかりません|不存在",
    r"未找到|找不到|찾을 수 없|غير موجود",
    *_NO_SUCH_PAGE,
)

_FAULTS = (
    r"(?:[45]\d\d\W*)?(?:(?:internal )?server error|service (?:temporarily )?unavailable|bad gateway"
    r"|gateway time-?out|too many requests|forbidden|(?:database|application|runtime) error|bad request"
    r"|unauthori[sz]ed|authorization required|access (?:is )?denied|method not allowed|request time-?out)",
    r"something went wrong|an (?:unexpected )?error (?:has )?occurred",
    r"(?:site )?(?:down for|under) maintenance|we(?:.ll| will) be (?:right )?back(?: soon| shortly)?",
)
FAULT_TITLE = _title(*_FAULTS)
BARE_FAULT = _any(rf"{_ERROR_FIELDS}(?:{'|'.join(_FAULTS)})(?:[\"':]|\W*\Z|\.?\n\w+: )")
# What a site's program prints in the page's place, under any title or none.
CRASH = _any(
    r"\A\W*(?:php )?(?:fatal|parse) error\W{1,9}.{,500}? in \W*\S+\.php\b",
    r"\A\W*there has been a critical error on (?:this|your) website",
    r"\A\W*(?:error establishing a database connection|briefly unavailable for scheduled maintenance)",
)
FAULT = _any(
    r"try again|be back|encountered an? |error (?:has )?occurred|error establishing|temporarily un",
    r"you (?:don.t|do not) have permission|you have sent too many",
    r"your browser sent a|could not verify that you|performing (?:some |scheduled )?maintenance",
)

CHALLENGE_TITLE = _title(
    r"just a moment|one moment(?:, please)?|hold on|attention required|pardon our interruption|ddos-guard",
    r"access to this page has been denied|are you (?:a )?(?:human|robot|bot)|robot or human|verifying",
    r"(?:please )?verify (?:that )?you(?: are|.re) (?:a )?human|(?:human|robot|bot) (?:verification|check)",
    r"checking your browser|making sure you.re not a bot|un (?:instant|momento)|(?:nur )?einen moment",
)
# A manual may give these titles to pages of its own, so they need a surer hint.
GUARD_TITLE = _title(
    r"one more step|please wait|access denied|request rejected|captcha|ddos protection|verification required",
    r"(?:\w+ )?(?:security|browser) (?:verification|check|checkpoint)",
)
HINT_OF_A_GUARD = _any(
    r"to (?:continue|proceed)|reference #|ray id|(?:was|been|is) blocked|you(?: are|.re) (?:not )?(?:a )?"
    r"(?:human|robot|bot|real)|your browser will redirect|characters you see|(?:solve|complete) the",
    r"(?:checking|verifying) your browser",
)
CHALLENGE = _sentence(
    r"(?:checking|verifying) (?:your browser(?! (?!before)\w)|if the site connection)",
    r"\S{1,80} needs to review the security of your connection",
    r"enable javascript and cookies to continue",
    r"(?:verif\w+|confirm|prove|check\w*|mak\w+ sure) (?:that )?you(?: are|.re) "
    r"(?:a )?(?:human|real person|not a (?:ro)?bot)",
    r"(?:our systems have )?detected unusual traffic|complete the (?:security check|captcha)",
    r"press (?:&|and) hold to confirm|you(?: have|.ve) been blocked\b(?! by)|the requested url was rejected",
    r"as you were browsing.{0,80}you were a bot|(?:cloudflare ray|incapsula incident|block) id: ",
    r"bestätigen sie,? dass sie (?:ein mensch|kein roboter)",
    r"(?:confirme[rz]|vérifie[rz]) que vous (?:êtes (?:un )?humain|n.êtes pas un robot)",
    r"(?:confirm|verifi)\w+ que (?:(?:eres|es) (?:un )?(?:ser )?humano|no (?:eres|es) un robot)",
    r"подтвердите, что вы (?:не робот|человек)|完成(?:人机|安全)验证",
)
HINT_OF_BOTS = _any(
    r"brows|human|bot\b|captcha|cookies|javascript|automat|ray id|reference #|block|security|traffic",
    r"request|verif|to continue",
)

LOGIN_TITLE = _title(
    r"(?:please )?(?:log|sign)[- ]?(?:in|on)(?: required| to .{1,30})?|authentication required|members only",
    r"session expired|anmelden|anmeldung(?: erforderlich)?|connexion|se connecter|iniciar sesión|accedi",
    r"entrar|inloggen|вход|ログイン|登录|登入|로그인",
)
_LOG_IN = r"(?:log(?:ged)?|sign(?:ed)?)[- ]?in(?: \w+){0,4}? to"
LOGIN_DEMAND = _sentence(
    rf"(?:you (?:must|need to|have to)(?: be)?|please) {_LOG_IN} (?:continue|(?:view|see|read|access) this)",
    rf"{_LOG_IN} (?:view|see|read|access) this",
)
# These are also steps in a manual, so they count only under a login's title.
LOGIN_PROMPT = _sentence(
    rf"{_LOG_IN} continue|your session has (?:expired|timed out)",
    r"melden sie sich an, um|vous connecter pour|inici[ae] sesión para",
)
HINT_OF_LOGIN = _any(
    r"\b(?:log|sign)[- ]?(?:in|on)\b|password|anmeld|connexion|connect|sesión|accedi|entrar|вход|войти",
    r"ログイン|登录|登入|로그인",
)

CONSENT_DEMAND = _sentence(
    r"(?:we|this (?:web)?site)(?:,? and our (?:\S+ )?partners,?)? (?:uses?|stores?|sets?"
    r"|would like to (?:use|set)) .{0,40}cookies|(?:accept|allow) (?:\w+ )?cookies to (?:continue|read|view)",
    r"(?:wir|diese (?:web)?se?ite)(?: und unsere \S+)? (?:verwende|nutze|setze|nutz)[nt] .{0,60}cookies",
    r"(?:nous(?: et nos \S+)? utilisons|ce site utilise) .{0,40}(?:cookies|traceurs)",
    r"(?:(?:nosotros y nuestros socios )?u(?:tiliz|s)amos"
    r"|(?:noi e i nostri partner )?u(?:tilizz|s)iamo) .{0,40}cookie",
    r"(?:wij|we)(?: en onze \S+)? gebruiken .{0,40}cookies|мы используем .{0,40}(?:cookie|куки)",
)
COOKIE_POLICY_TITLE = _title(
    r"(?:our |\w+ (?:and|&) )?(?:cookies?|privacy)(?: (?:and|&) \w+)?[- ](?:policy|statement|declaration)",
    r"(?:about|how we use|(?:our )?use of) cookies(?: on .{1,30})?|cookies on .{1,30}",
    r"cookie-?(?:richtlinie|erklärung|beleid|verklaring|policy)|datenschutz(?:erklärung|hinweise)",
    r"(?:politique|pol[ií]tica|informativa|polityka|политика) .{0,30}(?:cookies?|confidentialité|privac\w+)",
    r"(?:cookie|クッキー|プライバシー) ?(?:ポリシー|政策)",
)

# A listing or a calendar with nothing in it.
NOTHING_HERE = _any(
    r"\b(?:no|0) (?:\w+ )?(?:event|result|entr|item|post|booking|appointment|match|record|article|product)"
    r"(?:y|i?e?s)?(?: ?[.!(]|$| (?:are |were )?"
    r"(?:found|planned|scheduled|this|today|yet|on|in|for|from|to)\b)",
    r"\bnothing (?:is |was )?(?:planned|scheduled|found|booked|here|to show)",
    r"\bkeine (?:termine|veranstaltungen|einträge|ergebnisse|treffer)|\baucun (?:événement|résultat)",
    r"\b(?:no hay|sin|nenhum|nessun) (?:evento|resultado|risultat)|\bgeen (?:evenementen|resultaten)",
    r"нет событий|ничего не найдено|(?:予定|イベント)はありません|暂无",
)
# A line about this one answer, which the next answer will not repeat.
PASSING_NOTE = _any(
    r"^\W*(?:(?:this )?page (?:was )?)?(?:generated|rendered|served|loaded|retrieved) (?:in|at|on) [\d#]",
    r"^\W*viewed [\d,.]+ times",
    r"^\W*(?:request|trace|session)[ -]id\b",
)
PRINT_NOTE = _any(
    r"^\W*(?:printed (?:from|on|copy)|print(?:able|er.friendly)? (?:view|version|this)|(?:back|return) to)\b",
    r"^# .*\bprint(?:able|er.friendly)?(?: view| version)?\W*$|^# print\w*(?: view| version)?:",
)
