"""Pretrained word vectors, from a text file or distilled from an encoder."""

import logging
import re
from pathlib import Path

import numpy as np
import polars as pl
import torch
from torch import Tensor

from sitekind.errors import InputError
from sitekind.model.inputs import Inputs
from sitekind.model.spec import Field
from sitekind.tables.read import open_text
from sitekind.training.letters import Hashes, spellings, word_hashes
from sitekind.training.network import autocast
from sitekind.training.pretrained import Encoder

log = logging.getLogger(__name__)


def word_vectors(
    source: str, wanted: Hashes, texts: pl.Series, spare: int, device: str
) -> tuple[Hashes, Tensor]:
    """The hashes and vectors of the wanted words that the source has, and of `spare` other ones.

    `texts` shows how the wanted words are spelled.
    """
    log.info("reading word vectors from %s", source)
    if Path(source).is_file():
        hashes, vectors = _from_file(source, wanted, spare)
    elif re.search(r"\.(txt|vec|gz|bin)$", source):
        raise InputError(f"There is no file {source}.")
    else:
        hashes, vectors = _from_encoder(source, wanted, texts, spare, device)
    if not np.isin(hashes, wanted).any():
        raise InputError(f"{source} has a vector for none of the table's words.")
    return hashes, vectors


def _chosen(hashes: Hashes, wanted: Hashes, spare: int, taken: set[int]) -> list[int]:
    """The places of the wanted words and the first others. Of `The` and `the`, the first wins."""
    places = []
    for at, (each, is_wanted) in enumerate(
        zip(hashes.tolist(), np.isin(hashes, wanted), strict=True)
    ):
        if each and each not in taken and (is_wanted or len(taken) < spare):
            taken.add(each)
            places.append(at)
    return places


def _from_file(path: str, wanted: Hashes, spare: int) -> tuple[Hashes, Tensor]:
    """GloVe's form has a word and its numbers on each line. word2vec and fastText add a header."""
    hashes, vectors, width = [], [], 0
    taken: set[int] = set()
    with open_text(path) as blocks:
        for block in blocks:
            lines = pl.Series([block]).str.extract_all(r"[^\s][^\n]*").explode().drop_nulls()
            lines = lines.filter(~lines.str.contains(r"^\d+\s+\d+\s*$"))
            if lines.is_empty():
                continue
            width = width or len(lines[0].split()) - 1
            found = word_hashes(lines.str.extract(r"^([^ \t]+)[ \t]+[-+]?\.?\d"))
            for at in _chosen(found, wanted, spare, taken):
                vectors.append(_numbers(lines[at], width, path))
                hashes.append(found[at])
    if not vectors:
        raise InputError(
            f"{path} is not a text file of word vectors, or has none of the table's words."
        )
    return np.array(hashes), torch.from_numpy(np.stack(vectors))


def _numbers(line: str, width: int, path: str) -> np.ndarray:
    word, *numbers = line.split()
    try:
        if len(numbers) == width and np.isfinite(vector := np.array(numbers, np.float32)).all():
            return vector
    except ValueError:
        pass
    raise InputError(
        f'In {path}, the line of "{word[:40]}" does not have {width} numbers like the first. '
        "Word vectors are read as text: a word and its numbers on each line."
    )


def _from_encoder(
    name: str, wanted: Hashes, texts: pl.Series, spare: int, device: str
) -> tuple[Hashes, Tensor]:
    encoder = Encoder(name)
    words = spellings(texts).explode().drop_nulls().unique().sort()
    words = pl.concat([pl.Series(encoder.pieces()), words])
    hashes = word_hashes(words)
    places = _chosen(hashes, wanted, spare, set())
    return hashes[places], encode_words(encoder, words[places], device)


@torch.no_grad()
def encode_words(
    encoder: Encoder, words: pl.Series, device: str = "cpu", length: int = 16
) -> Tensor:
    """A vector of unit length for each word or text, encoded on its own from `length` tokens."""
    encoder.to(device).eval().tokenizer.enable_truncation(length)
    tokenizer = encoder.tokenizer.to_str().encode()
    encoded = Inputs([Field("word", "tokens", length)], tokenizer).encode(words.to_frame("word"))
    vectors = torch.zeros(len(words), encoder.width)
    with autocast(device):
        for rows in np.array_split(
            encoded.lengths.argsort(kind="stable"), 1 + len(words) * length // 4_096
        ):
            tokens = torch.from_numpy(encoded[rows]["word"]).to(device)
            vectors[rows] = encoder(tokens).float().cpu()
    return torch.nn.functional.normalize(vectors)
