"""Counts and times for Prometheus."""

import time

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.rows = Counter("sitekind_rows", "Rows answered.", ["model"], registry=registry)
        self.seconds = Histogram(
            "sitekind_request_seconds",
            "From a request to its answer.",
            ["route", "status"],
            buckets=(0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30),
            registry=registry,
        )


class Timed:
    """Labels come from the routes, so callers cannot make their number grow."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._seconds = app, metrics.seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = time.perf_counter()

        async def timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "other")
                self._seconds.labels(route, message["status"]).observe(time.perf_counter() - start)
            await send(message)

        await self._app(scope, receive, timed)
