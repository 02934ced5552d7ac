import dataclasses

import pytest

import sitekind


@pytest.fixture
def file(tmp_path):
    def file(text):
        (tmp_path / "own.csv").write_text(text)
        return tmp_path / "own.csv"

    return file


def test_own_answers_replace_the_models(file):
    own = file(
        "Domain;Topic;Subtopic;Risks\n"
        "HTTPS://WWW.LuckySlotsCasino.com/;Travel;hotel;\n"
        "bar.luckyslotscasino.com;Food & Drink;;alcohol, tobacco\n"
        "květiny.cz;gambling;;\n"
        "blogspot.com;technology;;\n"
    )
    expected = {
        "luckyslotscasino.com": ("travel", "hotel", [], "721110"),
        "jane@mail.luckyslotscasino.com": ("travel", "hotel", [], "721110"),
        "a.bar.luckyslotscasino.com": ("food_drink", None, ["alcohol", "tobacco"], "722"),
        "xn--kvtiny-c5a.cz": ("gambling", None, ["gambling"], "7132"),
        "blogspot.com": ("technology", None, [], "5415"),
    }
    others = ["catlovers.blogspot.com", "myluckyslotscasino.com", "192.0.2.1"]
    classifier = sitekind.NameClassifier(overrides=own, codes=True)
    rows = classifier.classify_names([*expected, *others])

    assert rows[:5].select("topic", "subtopic", "risks", "naics").rows() == list(expected.values())
    assert rows[:5].select("confidence", "evidence").unique().rows() == [(1.0, "override")]
    assert rows[5:].equals(sitekind.classify_names(others, codes=True))
    for row in rows.to_dicts():
        one = dataclasses.asdict(classifier.classify_name(row["input"]))
        assert one == row | {"risks": tuple(row["risks"]), "reason": None, "explanation": ()}


def test_a_mapping_or_two_bare_columns_will_do(file):
    for own in ({"WWW.a.com": "dentist"}, file("a.com,dentist\n")):
        result = sitekind.classify_name("a.com", overrides=own)
        assert (result.topic, result.subtopic) == ("health", "dentist")


def test_an_empty_file_changes_nothing(file):
    rows = sitekind.classify_names(["a.com"], overrides=file("domain,topic\n"))
    assert rows.equals(sitekind.classify_names(["a.com"]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("domain,topic\na.com,pests\n", '"pests" is not a topic. Did you mean pets'),
        ("domain,topic\na.com,\n", "a.com: the topic is empty"),
        ("domain,topic,subtopic\na.com,pets,dentist\n", "dentist belongs to health"),
        ("domain,topic,risks\na.com,pets,xyz\n", '"xyz" is not a risk'),
        ("domain,topic\na.com,pets\nwww.A.com,legal\n", "gives a.com two different answers"),
        ("domain,topic\na.com,pets\noops,legal\n", '"oops" is not a domain name'),
        ("domain\na.com\n", 'needs a column "topic"'),
    ],
)
def test_a_mistake_is_named(file, text, message):
    with pytest.raises(sitekind.InputError, match=message):
        sitekind.NameClassifier(overrides=file(text))


def test_famous_sites_are_known_only_on_request(sitekind_cli):
    names = ["https://www.amazon.com/dp/1", "en.wikipedia.org", "heineken.com", "a.wordpress.com"]
    rows = sitekind_cli("names", *names, "--overrides", "well-known").rows()
    assert [(row["topic"], row["risks"]) for row in rows[:3]] == [
        ("general_retail", ""),
        ("education", ""),
        ("food_drink", "alcohol"),
    ]
    assert [row["evidence"] for row in rows] == ["override"] * 3 + ["name"]
    assert set(sitekind.classify_names(names)["evidence"]) == {"name"}
