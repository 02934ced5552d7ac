import polars as pl
import pytest

from sitekind import InputError
from sitekind.names.column import name_column
from sitekind.tables.read import Source, open_table

ZONE = """\
$ORIGIN CZ.
$TTL 1h
@ IN SOA a.ns.nic.cz. hostmaster.nic.cz. ( 1 ; serial (a comment
    900 300 604800 900 )
    NS a.ns.nic.cz.
pekarna 3600 IN NS ns1.pekarna
        IN 1d NS ns2.pekarna
ns1.pekarna A 192.0.2.1
ZUBAR.cz.\t3600\tin\tns\tns.host.example.
zubar RRSIG NS 13 2 3600 20300101000000 20200101000000 1 cz. abc=
hash NSEC3 1 0 0 - next (
    NS DS RRSIG )
note TXT "a ( bracket; and NS"
; gone NS ns.host.example.
ns NS ns.host.example.
signed DS 1 13 2 abc
    NS ns.host.example.
pekarna NS ns3.pekarna
$ORIGIN co
kavarna NS ns.host.example.
"""


@pytest.fixture
def delegated(tmp_path):
    def delegated(text, origin=None):
        (tmp_path / "zone").write_text(text)
        source = Source(tmp_path / "zone", zone=True, origin=origin)
        with open_table(source, name_column(None)) as table:
            return pl.concat(table.batches)[table.column].to_list()

    return delegated


def test_each_delegated_name_comes_once(delegated):
    assert delegated(ZONE) == ["pekarna.cz", "zubar.cz", "ns.cz", "signed.cz", "kavarna.co.cz"]


def test_a_large_unsorted_zone_repeats_no_name(delegated):
    names = [f"site{n}" for n in range(60_000)]
    records = "".join(f"{name} DS 1 13 2 abc\n NS ns.host.example.\n" for name in names)
    assert delegated("$ORIGIN cz.\n" + records * 2) == [f"{name}.cz" for name in names]


def test_relative_names_need_an_origin(delegated):
    text = "@ NS ns.host.example.\nzubar NS ns.host.example.\n"
    with pytest.raises(InputError, match="--origin"):
        delegated(text)
    assert delegated(text, "CZ") == ["zubar.cz"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("$INCLUDE other\n", "INCLUDE"), ("a.com\n", "no NS record"), ("", "no NS")],
)
def test_what_would_lose_names_is_refused(delegated, text, message):
    with pytest.raises(InputError, match=message):
        delegated(text)
