import csv
import io
import random
import subprocess
import sys

import polars as pl
import pytest

import sitekind


@pytest.fixture
def sitekind_cli(tmp_path):
    """Runs the real command in the test's folder."""

    def run(*arguments, stdin=b"", **options):
        options.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run(
            [sys.executable, "-m", "sitekind", *map(str, arguments)],
            input=stdin,
            stderr=subprocess.PIPE,
            cwd=tmp_path,
            **options,
        )
        done.text = (done.stdout or b"").decode(errors="replace")
        done.message = done.stderr.decode()
        done.rows = lambda: list(csv.DictReader(io.StringIO(done.text)))
        return done

    return run


WORDS = {
    "food": "bread cheese soup pasta salad butter".split(),
    "pets": "kitten puppy hamster parrot rabbit leash".split(),
    "cars": "engine wheel brake diesel bumper garage".split(),
}
FILLERS = "the my a new old big nice for with about today really".split()


def make_notes(count, seed=0, noise=0.0):
    """Short texts, each with one word of its `kind`. `about` lists the kinds of `both`."""
    rng = random.Random(seed)
    rows = []
    for number in range(count):
        kind, other = rng.choices(list(WORDS), k=2)
        words = [*rng.sample(FILLERS, 5), rng.choice(WORDS[kind])]
        rng.shuffle(words)
        rows.append(
            {
                "text": " ".join(words),
                "kind": rng.choice(list(WORDS)) if rng.random() < noise else kind,
                "both": " ".join([*words, rng.choice(WORDS[other])]),
                "about": sorted({kind, other}),
                "author": f"author {number % 97}",
            }
        )
    return pl.DataFrame(rows)


@pytest.fixture(scope="session")
def notes():
    return make_notes


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of a real BERT, with one small layer of random weights."""
    import tokenizers
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("encoder")
    pieces = ["[PAD]", "[UNK]", *FILLERS, *(word for words in WORDS.values() for word in words)]
    model = tokenizers.models.WordPiece(
        {piece: at for at, piece in enumerate(pieces)}, unk_token="[UNK]"
    )
    tokenizer = tokenizers.Tokenizer(model)
    tokenizer.normalizer = tokenizers.normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="[PAD]", unk_token="[UNK]"
    ).save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
    )
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def classifier():
    """Trained on noisy notes, with no option."""
    return sitekind.train(make_notes(3000, noise=0.3), text="text", label="kind", quiet=True)


@pytest.fixture(scope="session")
def tagger():
    return sitekind.train(make_notes(1500), text="both", tags="about", model="ngram", quiet=True)
