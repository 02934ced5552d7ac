"""A stream of bytes as blocks of whole lines."""

import codecs
import io
from collections.abc import Iterator
from typing import BinaryIO

from sitekind.errors import InputError

BLOCK_BYTES = 1 << 20
MAX_LINE_LENGTH = 16 << 20


def text_blocks(stream: BinaryIO, label: str, encoding: str | None) -> Iterator[str]:
    """Blocks of about a megabyte. Every line in them ends with a line feed alone."""
    rest = ""
    for text in _decoded(stream, label, encoding):
        lines, newline, tail = text.rpartition("\n")
        if newline:
            yield rest + lines + newline
            rest = ""
        rest += tail
        if len(rest) > MAX_LINE_LENGTH:
            raise InputError(f"{label} has a line of over {MAX_LINE_LENGTH:,} characters.")
    if rest:
        yield rest + "\n"


def _decoded(stream: BinaryIO, label: str, encoding: str | None) -> Iterator[str]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    decoder = None
    line = 1
    try:
        while chunk := stream.read(BLOCK_BYTES):
            # Plain ASCII says nothing of the encoding, so the choice waits for a chunk that does.
            if decoder is None and (encoding or not chunk.isascii() or b"\0" in chunk):
                encoding = encoding or _detect(chunk, label)
                decoder = codecs.getincrementaldecoder(encoding)()
            text = newlines.decode(decoder.decode(chunk) if decoder else chunk.decode())
            yield text.removeprefix("\ufeff") if line == 1 else text
            line += text.count("\n")
        yield newlines.decode(decoder.decode(b"", final=True) if decoder else "", final=True)
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        raise InputError(
            f"{label}, line {line}: this is not {encoding} text. Name the encoding with "
            "--encoding, or save the file as UTF-8."
        ) from error
    except LookupError as error:
        raise InputError(f'"{encoding}" is not an encoding. Try utf-8 or cp1252.') from error


def _detect(chunk: bytes, label: str) -> str:
    import chardet

    encoding = chardet.detect(chunk, max_bytes=len(chunk), prefer_superset=True)["encoding"]
    if encoding is None:
        raise InputError(f"{label} is not a text, xlsx or Parquet file. Save it as one of those.")
    return encoding
