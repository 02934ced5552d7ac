"""Squid's protocol for external ACL helpers."""

from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote, unquote

from sitekind.errors import InputError
from sitekind.names.classifier import NameClassifier
from sitekind.names.taxonomy import RISKS, entries, known_id


def wanted_of(labels: Iterable[str]) -> set[str]:
    """Topics, subtopics and risks, which may be joined with commas."""
    each = (part for label in labels for part in label.split(",") if part.strip(" -"))
    return {known_id(label, {*entries(), *RISKS}, "topic", "To block") for label in each}


def replies(
    lines: Iterable[bytes], classifier: NameClassifier, block: Sequence[str] = ()
) -> Iterator[str]:
    """One for each line of `[channel] host [label...]`: OK if the host has one of the labels."""
    always = wanted_of(block)
    for line in lines:
        words = line.decode(errors="replace").split()
        channel = [words.pop(0)] if words and words[0].isdecimal() else []
        try:
            wanted = always | wanted_of(map(unquote, words[1:]))
            if not words or not wanted:
                raise InputError("Expected a host and some labels, from the acl line or --block.")
        except InputError as error:
            yield " ".join([*channel, f"BH message={quote(str(error))}"])
            continue
        result = classifier.classify_name(words[0])
        found = [each for each in (*result.risks, result.subtopic, result.topic) if each in wanted]
        verdict = f"OK message={found[0]} log={found[0]}" if found else "ERR"
        yield " ".join([*channel, verdict])
