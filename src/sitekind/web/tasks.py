"""Tasks that must end before the connections and the browser that they use."""

import asyncio
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from typing import Any, TypeVar

Result = TypeVar("Result")


class Tasks:
    """They are cancelled when the stack closes, before anything that was put on it earlier."""

    def __init__(self, stack: AsyncExitStack) -> None:
        self._running: set[asyncio.Task[Any]] = set()
        stack.push_async_callback(self._cancel)

    def start(self, work: Coroutine[Any, Any, Result]) -> asyncio.Task[Result]:
        self._running.add(task := asyncio.create_task(work))
        task.add_done_callback(self._running.discard)
        return task

    async def _cancel(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
