"""Writing a file, or several, whole or not at all."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import BinaryIO

from sitekind.errors import OutputError


@dataclass
class Changes:
    """What waits for the end of `together`."""

    _steps: list[tuple[Path, Callable[[], object]]] = field(default_factory=list)
    _undoing: ExitStack = field(default_factory=ExitStack)  # it finds nothing to do after success

    def make_folder(self, folder: Path) -> None:
        """It is there at once, and goes again if the block fails."""
        for each in reversed((folder, *folder.parents)):
            if not each.is_dir():
                with _writing(each):
                    each.mkdir(exist_ok=True)
                self._undoing.callback(_remove_if_empty, each)

    def remove(self, path: Path) -> None:
        self._steps.append((path, partial(path.unlink, missing_ok=True)))

    def _move(self, draft: Path, target: Path) -> None:
        self._undoing.callback(draft.unlink, missing_ok=True)
        self._steps.append((target, partial(draft.replace, target)))


_changes: ContextVar[Changes | None] = ContextVar("changes", default=None)


@contextmanager
def together() -> Iterator[Changes]:
    """No file that the block writes with `replacing` takes its place until all are complete."""
    if outer := _changes.get():
        yield outer
        return
    token = _changes.set(changes := Changes())
    with changes._undoing:
        try:
            yield changes
        finally:
            _changes.reset(token)
        for path, step in changes._steps:
            with _writing(path):
                step()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends without an error."""
    with _writing(path), ExitStack() as undoing:
        if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.part")
        undoing.callback(draft.unlink, missing_ok=True)
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        with together() as changes:
            changes._move(draft, target)
            undoing.pop_all()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from error


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
