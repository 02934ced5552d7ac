"""Reading and writing a model folder. It holds only data, so nothing in it is run as code."""

import json
import os
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from sitekind.atomic import replacing, together
from sitekind.errors import ModelError, OutputError
from sitekind.model.spec import Field, Head, Spec

FORMAT_VERSION = 1

SPEC_FILE = "model.json"
GRAPH_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"
SPLITTER_FILE = "words.onnx"
SEEN_FILE = "seen.bin"
NAMES_FILE = "names.json"
EXAMPLES_FILE = "examples.json"
REPORT_FILES = ("report.json", "report.html")
"""These are for people. A model opens without them."""

_PARTS = (GRAPH_FILE, TOKENIZER_FILE, SPLITTER_FILE, SEEN_FILE, NAMES_FILE, EXAMPLES_FILE)


def read_folder(folder: Path, keep_graph: bool = True) -> tuple[Spec, dict[str, bytes]]:
    """A model's spec, and its other files by name."""
    try:
        stored = json.loads((folder / SPEC_FILE).read_bytes())
        if (version := stored.pop("format_version")) > FORMAT_VERSION:
            raise ModelError(
                f"{folder} has model format {version}, and this sitekind reads up to "
                f"{FORMAT_VERSION}. Upgrade sitekind."
            )
        checksums = stored.pop("checksums")
        stored["fields"] = [Field(**each) for each in stored["fields"]]
        stored["heads"] = [Head(**each) for each in stored["heads"]]
        files = {
            name: _read(folder / name, checksums[name], keep_graph or name != GRAPH_FILE)
            for name in _PARTS
            if name in checksums
        }
        reports = (folder / name for name in REPORT_FILES)
        return Spec(**stored), files | {
            path.name: path.read_bytes() for path in reports if path.is_file()
        }
    except OSError as error:
        raise ModelError(
            f"{folder} is not a model folder: {SPEC_FILE}: {error.strerror}."
        ) from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ModelError(f"{folder / SPEC_FILE} is damaged ({error!r}). Copy it again.") from error


def _read(path: Path, checksum: int, keep: bool) -> bytes:
    """Without `keep` it is only checked, in blocks. Reading it whole would strand that memory."""
    content, found = b"", 0
    try:
        with path.open("rb") as file:
            while block := file.read(-1 if keep else 1 << 16):
                content, found = block * keep, zlib.crc32(block, found)
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}.") from error
    if found != checksum:
        raise ModelError(f"{path} is damaged, or belongs to another model. Copy it again.")
    return content


def check_destination(folder: Path) -> None:
    """Stop if a model cannot be saved here, or would replace files that are not a model's."""
    nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise OutputError(f"Cannot save a model in {folder}: {nearest} is not a writable folder.")
    taken = [name for name in (SPEC_FILE, *_PARTS, *REPORT_FILES) if (folder / name).exists()]
    if taken and not _holds_model(folder):
        raise OutputError(
            f"{folder} has a {taken[0]} that is not part of a sitekind model. Choose another "
            "folder, or delete that file."
        )


def _holds_model(folder: Path) -> bool:
    try:
        return {"format_version", "heads"} <= set(json.loads((folder / SPEC_FILE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return False


def write_folder(folder: Path, spec: Spec, files: Mapping[str, bytes]) -> None:
    """Write a model's files. An earlier model's stay until all the new ones are complete."""
    check_destination(folder)
    checksums = {name: zlib.crc32(files[name]) for name in _PARTS if name in files}
    stored = {"format_version": FORMAT_VERSION, **asdict(spec), "checksums": checksums}
    contents = {SPEC_FILE: json.dumps(stored, indent=1).encode() + b"\n", **files}
    with together() as changes:
        changes.make_folder(folder)
        for name, content in contents.items():
            with replacing(folder / name) as file:
                file.write(content)
        for name in {*_PARTS, *REPORT_FILES} - contents.keys():
            changes.remove(folder / name)
