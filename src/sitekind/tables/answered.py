"""A table's own columns with the answers after them."""

from collections.abc import Callable, Iterator

import polars as pl

from sitekind.parallel import map_in_order


def answered(
    batches: Iterator[pl.DataFrame], answer: Callable[[pl.DataFrame], pl.DataFrame], given: str = ""
) -> Iterator[pl.DataFrame]:
    """Each batch and its answers. An own column named like an answer's gets `input_` before it.

    `given` is the column that the answers repeat as `input`.
    """

    def beside(batch: pl.DataFrame) -> pl.DataFrame:
        answers = answer(batch)
        batch = batch.drop(given) if given == "input" else batch
        renamed: dict[str, str] = {}
        for name in batch.columns:
            if name in answers:
                free = f"input_{name}"
                while free in batch or free in renamed.values():
                    free = f"input_{free}"
                renamed[name] = free
        return pl.DataFrame([*batch.rename(renamed), *answers])

    return map_in_order(beside, batches)
