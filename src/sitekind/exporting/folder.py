"""Writing a model with all that another runtime needs, and checking it."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sitekind.atomic import together
from sitekind.domains import parse, words
from sitekind.domains.suffixes import suffixes
from sitekind.errors import InputError, ModelError
from sitekind.exporting.examples import examples_of
from sitekind.model import folder as files
from sitekind.model.runtime import Model
from sitekind.model.session import Session
from sitekind.names import classifier as names
from sitekind.pages import classifier as pages
from sitekind.texts.classifier import Classifier

SHIPPED = {"names": names.SHIPPED_MODEL, "pages": pages.SHIPPED_MODEL}

_TYPES = {
    "tensor(uint8)": "u1",
    "tensor(int32)": "i4",
    "tensor(int64)": "i8",
    "tensor(float)": "f4",
}


def export(
    model: Classifier | str | os.PathLike[str],
    folder: str | os.PathLike[str],
    examples: Sequence[Any] | None = None,
) -> int:
    """Write a trained model, a model's folder, or the shipped `names` or `pages`.

    `examples` are the inputs to record: texts, or rows by column. It gives how many were checked.
    """
    with together():
        written = _write(model, Path(folder), examples)
    return [_check(each) for each in written][-1]


def _write(
    model: Classifier | str | os.PathLike[str], folder: Path, examples: Sequence[Any] | None
) -> list[Path]:
    """It gives the folders of the models, of which the page model has two."""
    source = Path()
    if isinstance(model, Classifier):
        loaded = model.model
    else:
        is_own = Path(model, files.SPEC_FILE).exists()
        source = Path(model) if is_own else SHIPPED.get(str(model), Path(model))
        if source.resolve() == folder.resolve():
            raise InputError(f"{folder} is the model itself. Export it to another folder.")
        loaded = Model.load(source)
    files.check_destination(folder)
    if (folder / files.SEEN_FILE).exists():
        raise InputError(f"{folder} holds a trained model. Export to another folder.")

    # What tells of the training rows stays behind.
    left_out = (files.SEEN_FILE, *files.REPORT_FILES)
    content = {name: each for name, each in loaded.files.items() if name not in left_out}
    recorded = examples_of(source, loaded, examples)
    content[files.EXAMPLES_FILE] = (
        "[\n" + ",\n".join(map(json.dumps, recorded)) + "\n]\n"
    ).encode()
    fields = loaded.spec.fields
    if any(each.part for each in fields) or not any(each.column for each in fields):
        content[files.NAMES_FILE] = json.dumps(name_rules()).encode()
    is_page = loaded.spec.family == "page"
    inner = _write(names.SHIPPED_MODEL, folder / "names", None) if is_page else []
    files.write_folder(folder, loaded.spec, content)
    return [*inner, folder]


def name_rules() -> dict[str, Any]:
    """All the data of `parse_name`."""
    patterns = ("BEFORE_HOST", "AFTER_HOST", "HOST", "PLUMBING", "IP_ADDRESS")
    return {
        "space": parse.SPACE,
        "max_input_length": parse.MAX_INPUT_LENGTH,
        "max_host_length": parse.MAX_HOST_LENGTH,
        "patterns": {name.lower(): getattr(parse, name) for name in patterns}
        | {"not_bare": words.NOT_BARE},
        "suffixes": sorted(suffixes()),
    }


def _check(folder: Path) -> int:
    """Run the written graph on the recorded tensors, as a runtime with no sitekind would."""
    spec, content = files.read_folder(folder)
    session, examples = Session(content[files.GRAPH_FILE]), json.loads(content[files.EXAMPLES_FILE])
    types = {name: _TYPES[kind] for name, kind in session.input_types().items()}
    for example in examples:
        outputs = session({k: np.array(v, types[k]) for k, v in example["tensors"].items()})
        for head, wanted in zip(spec.heads, example["probabilities"] or (), strict=False):
            if not np.allclose(outputs[head.name][0], wanted, rtol=0, atol=1e-5):
                raise ModelError(f"{folder} does not repeat its answer for {example['input']!r}.")
    return len(examples)
