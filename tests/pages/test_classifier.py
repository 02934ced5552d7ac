"""The shipped model, on plain cases."""

import dataclasses

import pytest

from sitekind import InputError, ModelError, PageClassifier, classify_name, classify_page
from sitekind.names.classifier import SHIPPED_MODEL

DENTIST = """<title>Riverside Smiles</title><nav>Home Treatments New patients Contact</nav>
<h1>Gentle family dentistry</h1><p>Dr. Okafor and her hygienists offer check-ups, crowns, implants
and teeth whitening. Most dental insurance is accepted. Call to book your appointment.</p>"""
CART = "<p>Add to cart. Free shipping on orders over $50. Sale $24.99. Checkout. My account.</p>"
PARKED = "<title>smithveterinary.com</title><h1>This domain is for sale</h1>Make an offer today."


def test_a_live_page_answers_all_four_questions():
    result = classify_page(DENTIST.encode(), "https://www.riverside.example/", codes=True)
    assert (result.domain, result.status, result.evidence) == ("riverside.example", "live", "page")
    assert (result.topic, result.subtopic, result.topics[0]) == ("health", "dentist", "health")
    assert (result.kinds, result.risks, result.error) == (("org",), (), None)
    assert result.naics == "621210"
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.topic = "pets"


def test_a_title_and_a_description_are_enough_in_other_languages():
    heads = {
        "legal": ("Novák a partneři", "Zastupujeme klienty před soudem, sepíšeme smlouvu i závěť."),
        "travel": ("U Jozefa", "Ponúkame útulné izby s raňajkami pár minút od lanovky v Tatrách."),
        "automotive": (
            "Huber & Söhne",
            "Wir reparieren Ihr Auto: Inspektion, Ölwechsel, Karosserie.",
        ),
        "food_drink": ("Chez Marie", "Pains, croissants et gâteaux préparés par notre boulanger."),
        "pets": ("Ťapka", "Granule, pelíšky a hračky pro vašeho psa i kočku, s doručením domů."),
        "finance": ("Istota", "Porovnáme za vás úvery a sporenia a nájdeme najnižší úrok."),
    }
    results = {
        topic: classify_page(title=head[0], description=head[1]) for topic, head in heads.items()
    }
    assert {result.status for result in results.values()} == {"live"}
    # The model is right on about seven in ten such heads.
    assert sum(result.best_guess == topic for topic, result in results.items()) >= 4


@pytest.mark.parametrize(
    ("ordinary", "casino"),
    [
        (
            "ร้านของเราขายก๋วยเตี๋ยวและข้าวมันไก่ อร่อยสดใหม่ทุกเช้า ตั้งอยู่ใกล้ตลาดริมแม่น้ำ",
            "สล็อตออนไลน์ บาคาร่า เว็บตรงไม่ผ่านเอเย่นต์ ฝากถอนไม่มีขั้นต่ำ รับเครดิตฟรี",
        ),
        (
            "我们的村子在山脚下，每年春天都有很多人来这里看花。大家可以在网站上查看开放时间。",
            "澳门线上赌场，真人百家乐，体育投注，注册即送彩金，提款秒到账。",
        ),
    ],
    ids=["Thai", "Chinese"],
)
def test_a_language_alone_is_no_risk(ordinary, casino):
    result = classify_page(text=ordinary)
    assert (result.status, result.risks) == ("live", ())
    assert result.topic != "gambling"
    assert classify_page(text=casino).risks == ("gambling",)


@pytest.mark.parametrize(
    "html",
    [
        "<title>Welcome</title><a>Home</a><a>Our puppies</a><a>Litters</a><a>Stud dogs</a><a>Kennel</a><a>Contact</a>",
        '<meta property="og:description" content="Food, toys and beds for your cat or dog, delivered to your door."><div id=app></div>',
    ],
    ids=["menu", "shell"],
)
def test_a_menu_or_metadata_alone_gets_an_answer(html):
    result = classify_page(html)
    assert (result.status, result.best_guess) == ("live", "pets")


@pytest.mark.parametrize(
    ("html", "status"),
    [
        (PARKED, "parked"),
        ("<title>Doména na prodej</title>Tuto doménu si můžete koupit. Napište nám.", "parked"),
        ("<title>Just a moment...</title><noscript>Enable JavaScript</noscript>", "blocked"),
        ("<h1>Service Unavailable</h1>The server is down for maintenance.", "unavailable"),
        (
            "<title>502 Bad Gateway</title>502 Bad Gateway Some-Application-Gateway/v3",
            "unavailable",
        ),
        ("<html><body><div id=root></div></body></html>", "empty"),
    ],
)
def test_a_dead_page_falls_back_on_the_name(html, status):
    named = classify_page(html, "smithveterinary.com")
    assert (named.status, named.topic, named.evidence, named.kinds) == (status, "pets", "name", ())
    assert named.confidence == classify_name("smithveterinary.com").confidence
    nameless = classify_page(html)
    assert (nameless.status, nameless.best_guess, nameless.evidence) == (status, None, None)


@pytest.mark.parametrize("html", ["<p>", "<title>Oak Roofing Specialists .com</title>"])
def test_a_page_that_only_repeats_its_name_is_empty(html):
    result = classify_page(html, "oak-roofing-specialists-24.com")
    assert (result.status, result.topic, result.evidence) == ("empty", "construction", "name")


@pytest.mark.parametrize(
    "html",
    [
        DENTIST
        + "<form>Please complete the CAPTCHA to verify you are human. I'm not a robot</form>",
        "<title>12 Elm Road is for sale</title>This property is for sale: three bedrooms, two "
        "baths and a large garden. Make an offer or ask our agent for a viewing.",
    ],
    ids=["captcha", "house"],
)
def test_a_few_words_do_not_make_a_page_dead(html):
    assert classify_page(html).status == "live"


@pytest.mark.parametrize(
    ("text", "risks"),
    [
        ("Play blackjack, roulette and 500 slot games. Claim your deposit bonus.", ("gambling",)),
        ("Watch thousands of porn clips and naked cam girls. Adults only.", ("adult",)),
        ("Order cannabis flower, THC vapes and edibles from our licensed dispensary.", ("drugs",)),
        ("Handguns, hunting rifles and bulk ammunition from a licensed dealer.", ("weapons",)),
        ("Vape kits, coils and e-liquids in every nicotine strength.", ("tobacco",)),
        ("Bourbon, scotch, tequila and fine wine, delivered from our liquor shop.", ("alcohol",)),
        ("Running shoes, sandals and leather boots in all sizes.", ()),
        ("Fresh vegetables, milk, bread and household goods from your supermarket.", ()),
        ("Glue guns, nail guns and cordless drills for every job.", ()),
    ],
)
def test_a_risk_needs_evidence_of_its_own(text, risks):
    assert classify_page(f"<title>{text[:25]}</title><h1>{text}</h1>{CART}").risks == risks


def test_the_name_adds_to_the_confidence_or_takes_from_it():
    page = {"title": "Clinic", "description": "Vaccinations, check-ups and surgery for the family."}
    agreeing, nameless, other = (
        classify_page(url=name, **page) for name in ("oakpediatrics.com", None, "oakveterinary.com")
    )
    assert agreeing.confidence > nameless.confidence > other.confidence


@pytest.mark.parametrize(
    ("code", "status"), [(200, "live"), (403, "blocked"), (503, "unavailable")]
)
def test_an_http_error_is_never_live(code, status):
    assert classify_page(DENTIST, http_status=code).status == status


def test_an_override_replaces_the_topic_and_keeps_the_status():
    result = PageClassifier(overrides={"a.com": "legal"}).classify_page(DENTIST, "www.a.com")
    assert (result.status, result.topic, result.topics, result.evidence) == (
        "live",
        "legal",
        ("legal",),
        "override",
    )


def test_bad_arguments_are_named():
    with pytest.raises(InputError, match="bytes or text"):
        classify_page(3)
    with pytest.raises(InputError, match='Did you mean "description"'):
        classify_page(descripton="a")
    with pytest.raises(ModelError, match="not a page model"):
        PageClassifier(model=SHIPPED_MODEL)
