"""Answering the single names of many callers together."""

import asyncio

from sitekind.names.classifier import NameClassifier, NameResult


class Pool:
    """Names that arrive in one turn of the event loop share one run of the graph. None waits."""

    def __init__(self, classifier: NameClassifier) -> None:
        self._classifier = classifier
        self._waiting: dict[asyncio.Future[NameResult], str | None] = {}

    def classify(self, name: str | None) -> asyncio.Future[NameResult]:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._answer)
        self._waiting[future := loop.create_future()] = name
        return future

    def _answer(self) -> None:
        waiting = {future: name for future, name in self._waiting.items() if not future.done()}
        self._waiting = {}
        try:
            results = self._classifier.classify_few(list(waiting.values()))
        except Exception as error:  # or the callers would wait for ever
            for future in waiting:
                future.set_exception(error)
        else:
            for future, result in zip(waiting, results, strict=True):
                future.set_result(result)
