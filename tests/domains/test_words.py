import pytest

import sitekind

NAMES = {
    "www.iamanexample.com": "i am an example",
    "https://patreon.com/about": "patreon",
    "cheesecakefactory": "cheesecake factory",
    "Jane <jane@law.harvard.edu>": "law harvard",
    "24hourfitness-club2000.co.uk": "24 hour fitness club 2000",
    "ferienwohnungambodensee.de": "ferienwohnung am bodensee",
    "květinářstvípraha.cz": "kvetinarstvi praha",
    "lacneubytovanie.sk": "lacne ubytovanie",
    " Bücher ": "bucher",
    "cat。lovers": None,
    "10.0.0.1": None,
    "two words": None,
    "": None,
    None: None,
}


@pytest.mark.parametrize(("name", "words"), NAMES.items())
def test_one_name(name, words):
    assert sitekind.split_name(name) == words


@pytest.mark.parametrize("copies", [1, 1000])
def test_a_column_gives_the_same(copies):
    rows = sitekind.split_names(list(NAMES) * copies)
    assert rows["words"].to_list() == list(NAMES.values()) * copies
    assert rows["error"][-4:].to_list() == ["ip_address", "not_a_name", "empty", "empty"]
    assert rows["domain"][:3].to_list() == ["iamanexample.com", "patreon.com", "cheesecakefactory"]


def test_no_letter_is_lost():
    name = "x" * 20 + "thequickbrownfoxjumpsoverthelazydog" + "9q" * 4
    assert sitekind.split_name(f"{name}.com").replace(" ", "") == name
    assert sitekind.split_names([]).columns == ["input", "domain", "words", "error"]
