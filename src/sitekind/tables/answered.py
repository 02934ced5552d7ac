"""A table's own columns with the answers after them."""

from collections.abc import Callable, Iterator

import polars as pl

from sitekind.parallel import map_in_order


def answered(
    batches: Iterator[pl.DataFrame], answer: Callable[[pl.DataFrame], pl.DataFrame], given: str = ""
) -> Iterator[pl.DataFrame]:
    """Each batch and its answers, on every core. These repeat the column `given` as `input`."""
    return map_in_order(
        lambda batch: beside(batch, answer(batch), given),
        batches,
    )


def beside(own: pl.DataFrame, answers: pl.DataFrame, given: str = "") -> pl.DataFrame:
    """An own column named like an answer's gets `input_` before it. `given` is as above."""
    own = own.drop(given) if given == "input" else own
    renamed: dict[str, str] = {}
    for name in own.columns:
        if name in answers:
            free = f"input_{name}"
            while free in own or free in renamed.values():
                free = f"input_{free}"
            renamed[name] = free
    return pl.DataFrame([*own.rename(renamed), *answers])
