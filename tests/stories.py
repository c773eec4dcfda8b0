"""Cluttered pages, written for these tests, that only the model can sort out."""

from dataclasses import dataclass

from loadstone._html import extract
from loadstone._html.choice.model import shipped_model


@dataclass
class Story:
    title: str
    subheading: str
    paragraphs: list[str]
    teasers: list[str]
    appeal: str
    consent: str


STORIES = {
    "en": Story(
        "The harbour bridge reopens after two years",
        "What the repair cost",
        [
            "The harbour bridge reopened on Monday, two years after inspectors found cracks in its "
            "steel deck and closed it to all traffic. The first tram crossed shortly before six.",
            "Engineers replaced forty beams, widened the cycle lane and fitted sensors that report any "
            "movement. Most of the work was done at night, from barges moored below the bridge.",
            "The repair cost a third more than planned, mainly because the price of steel rose. The "
            "city will pay the difference from its reserve, and does not intend to charge a toll.",
            "Shop owners on the north bank, who lost many customers during the closure, are planning a "
            "street party. The ferry that replaced the bridge will run until the end of the month.",
        ],
        ["Ten soups for cold days", "Why the library is moving", "A new coach for the rowing club"],
        "Get our best stories in your inbox every morning.",
        "We and our partners store data on your device to measure visits and show advertising.",
    ),
    "de": Story(
        "Hafenbrücke nach zwei Jahren wieder offen",
        "Was die Reparatur gekostet hat",
        [
            "Die Hafenbrücke ist seit Montag wieder offen, zwei Jahre nachdem Prüfer Risse im Stahl "
            "gefunden und sie gesperrt hatten. Die erste Straßenbahn fuhr kurz vor sechs Uhr hinüber.",
            "Die Ingenieure tauschten vierzig Träger aus, verbreiterten den Radweg und bauten Sensoren "
            "ein, die jede Bewegung melden. Gearbeitet wurde meist nachts, von Kähnen unter der Brücke "
            "aus.",
            "Die Reparatur wurde um ein Drittel teurer als geplant, vor allem wegen der Stahlpreise. "
            "Die Stadt zahlt den Unterschied aus ihrer Rücklage und will keine Maut erheben.",
            "Die Händler am Nordufer, die während der Sperrung viele Kunden verloren haben, planen ein "
            "Straßenfest. Die Fähre verkehrt noch bis zum Ende des Monats.",
        ],
        ["Zehn Suppen für kalte Tage", "Warum die Bücherei umzieht", "Neuer Trainer im Ruderverein"],
        "Unsere besten Geschichten jeden Morgen in Ihrem Postfach.",
        "Wir und unsere Partner speichern Daten auf Ihrem Gerät, um Besuche zu messen und Werbung zu zeigen.",
    ),
    "zh": Story(
        "港口大桥时隔两年恢复通车",
        "维修花了多少钱",
        [
            "港口大桥于周一恢复通车。两年前，检查人员在钢制桥面上发现裂缝，大桥随即全面封闭。首班电车在清晨六点前驶过大桥。",
            "工程师更换了四十根钢梁，拓宽了自行车道，还安装了监测位移的传感器。大部分工程在夜间进行，工人在桥下的驳船上作业。",
            "由于钢材涨价，维修费用比原计划高出三分之一。市政府将动用储备金补足差额，并表示不打算收取过桥费。",
            "北岸的商户在封桥期间流失了不少顾客，如今正在筹办街头庆祝活动。临时开通的渡轮将继续运营到本月底。",
        ],
        ["适合冬天的十道汤", "图书馆为何搬迁", "赛艇俱乐部迎来新教练"],
        "每天早上把精选报道发送到您的邮箱。",
        "我们及合作伙伴会在您的设备上存储数据，用于统计访问量和展示广告。",
    ),
    "ja": Story(
        "港の大橋、二年ぶりに開通",
        "修理にかかった費用",
        [
            "港の大橋が月曜日に再び開通した。二年前、点検で鋼の床にひびが見つかり、全面通行止めになっていた。始発の路面電車は六時前に橋を渡った。",
            "技術者は四十本の桁を交換し、自転車道を広げ、動きを知らせるセンサーを取り付けた。作業の多くは夜間に、橋の下の台船から行われた。",
            "鋼材の値上がりにより、修理費は計画を三割ほど上回った。市は差額を積立金から支払い、通行料は取らない方針だ。",
            "通行止めの間に多くの客を失った北岸の商店主たちは、祭りを計画している。代わりの渡し船は今月末まで運航する。",
        ],
        ["寒い日のスープ十選", "図書館が移転する理由", "ボート部に新しい監督"],
        "選りすぐりの記事を毎朝メールでお届けします。",
        "当社と提携先は、訪問数の計測と広告の表示のために端末にデータを保存します。",
    ),
    "ar": Story(
        "إعادة افتتاح جسر الميناء بعد عامين",
        "كم كلف الإصلاح",
        [
            "أعيد افتتاح جسر الميناء يوم الاثنين، بعد عامين من عثور "
            "المفتشين على شقوق في سطحه الفولاذي وإغلاقه "
            "أمام حركة المرور. وعبر أول قطار قبل السادسة صباحا بقليل.",
            "استبدل المهندسون أربعين عارضة، ووسعوا مسار الدراجات، وركبوا أجهزة ترصد أي حركة. وجرى معظم العمل "
            "ليلا من قوارب راسية تحت الجسر.",
            "زادت تكلفة الإصلاح بمقدار الثلث عما كان مخططا، بسبب ارتفاع سعر الفولاذ. وستدفع المدينة الفرق من "
            "احتياطيها، ولا تنوي فرض رسوم على العبور.",
            "ويخطط أصحاب المتاجر على الضفة الشمالية، الذين خسروا كثيرا "
            "من الزبائن خلال الإغلاق، لإقامة احتفال "
            "في الشارع. وستواصل العبارة عملها حتى نهاية الشهر.",
        ],
        ["عشر وصفات حساء للأيام الباردة", "لماذا تنتقل المكتبة", "مدرب جديد لنادي التجديف"],
        "احصل على أفضل قصصنا في بريدك كل صباح.",
        "نخزن نحن وشركاؤنا بيانات على جهازك لقياس الزيارات وعرض الإعلانات.",
    ),
}
NAMES = "page top columns story story-body rail related-posts card card-title newsletter bottom consent-modal"
# As a style compiler leaves them.
NO_NAMES = " ".join(f"x{number}" for number in range(12))


def cluttered(story, content, names=NAMES, chrome=""):
    page, top, columns, main, body, rail, related, card, card_title, appeal, bottom, consent = names.split()
    links = "".join(f'<li><a href="/{at}">{teaser}</a></li>' for at, teaser in enumerate(story.teasers))
    cards = "".join(
        f'<div class="{card}"><img src="/t.jpg"><h3 class="{card_title}"><a href="/t">{teaser}</a></h3></div>'
        for teaser in story.teasers
    )
    return (
        f'<title>{story.title}</title><div class="{page}"><div class="{top}"><ul>{links}</ul></div>'
        f'<div class="{columns}"><div class="{main}"><h1>{story.title}</h1>'
        f'<div class="{body}">{content}</div></div>'
        f'<div class="{rail}"><div class="{related}">{cards}</div>'
        f'<form class="{appeal}"><p>{story.appeal}</p><input><button>OK</button></form></div></div>'
        f'<div class="{bottom}"><ul>{links}</ul><p>© 2024</p></div></div>{chrome}'
        f'<div class="{consent}" role="dialog"><p>{story.consent}</p><button>OK</button></div>'
    )


def article(story, middle=""):
    first, second, third, fourth = (f"<p>{paragraph}</p>" for paragraph in story.paragraphs)
    return f"{first}{second}{middle}<h2>{story.subheading}</h2>{third}{fourth}"


def by_model(html):
    before = sum(shipped_model.cache_info()[:2])
    text = extract(html)
    assert sum(shipped_model.cache_info()[:2]) > before, "the page is too plain to test the model"
    return text
