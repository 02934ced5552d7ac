"""The parts of sitekind that are installed only if asked for."""

from collections.abc import Iterator
from contextlib import contextmanager

from sitekind.errors import MissingExtraError

_MODULES = {
    "train": ("onnx", "onnxscript", "scipy", "sklearn", "torch", "transformers", "wordfreq"),
    "serve": (
        "fastapi",
        "fastapi_offline",
        "prometheus_client",
        "pydantic",
        "starlette",
        "uvicorn",
    ),
    "browser": ("playwright",),
    "ray": ("pyarrow", "ray"),
}


@contextmanager
def needing_extra() -> Iterator[None]:
    """Say how to install what an import lacks."""
    try:
        yield
    except ModuleNotFoundError as error:
        for extra, modules in _MODULES.items():
            if (error.name or "").partition(".")[0] in modules:
                raise MissingExtraError(
                    f"This needs {error.name}. Install it with: pip install 'sitekind[{extra}]'"
                ) from error
        raise
