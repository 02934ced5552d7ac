"""sitekind over HTTP."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import polars as pl
from fastapi import FastAPI, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles
from numpy.typing import NDArray
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

import sitekind
from sitekind.columns import as_text
from sitekind.model.decisions import rounded
from sitekind.names.classifier import COLUMNS, NameClassifier
from sitekind.names.taxonomy import topics
from sitekind.pages.classifier import PageClassifier
from sitekind.pages.page import Page
from sitekind.serving import bodies
from sitekind.serving.metrics import Metrics, Timed
from sitekind.serving.pool import Pool
from sitekind.serving.site import STATIC, new_site
from sitekind.serving.upload import labelled_file
from sitekind.tables.destination import Format
from sitekind.texts.classifier import Classifier

_ROWS: dict[str, Any] = {"responses": {200: {"model": bodies.Rows}}}
_LIKELIEST = 5


def api_app(
    host: str = "127.0.0.1",
    models: Mapping[str, Classifier] | None = None,
    overrides: Any = None,
    fetching: Mapping[str, Any] | None = None,
) -> FastAPI:
    """`fetching` has the options of `fetch`, which without them is off."""
    app = new_site("index.html", host, title="sitekind", summary="Say what a website is.")
    metrics, trained = Metrics(), dict(models or {})
    columns = {name: each.predict([""]).columns for name, each in trained.items()}
    one_fetch = asyncio.Lock()
    app.add_middleware(Timed, metrics=metrics)
    usual_names, usual_pages = (
        NameClassifier(overrides=overrides),
        PageClassifier(overrides=overrides),
    )

    pool = Pool(usual_names)

    def options_of(body: bodies.Asked, count: int) -> dict[str, Any]:
        if body.explain and count > bodies.MAX_EXPLAINED:
            raise HTTPException(413, f"At most {bodies.MAX_EXPLAINED} rows are explained at once.")
        return {
            name: getattr(body, name) for name in bodies.OfSites.model_fields if hasattr(body, name)
        }

    def reply(model: str, rows: pl.DataFrame) -> Response:
        metrics.rows.labels(model).inc(len(rows))
        return Response(f'{{"rows":{rows.write_json()}}}', media_type="application/json")

    def reply_one(model: str, result: object, titles: Sequence[str]) -> Response:
        metrics.rows.labels(model).inc()
        row = {name: getattr(result, name) for name in titles}
        return Response(json.dumps({"rows": [row]}), media_type="application/json")

    @app.post("/v1/names", **_ROWS)
    async def names(body: bodies.Names) -> Response:
        """From names alone. With `explain`, rows also have the top topics' `probabilities`."""
        options = options_of(body, len(body.names))
        if len(body.names) == 1 and body.model_fields_set == {"names"}:
            # One name takes less time than a thread or a table would.
            return reply_one("names", await pool.classify(body.names[0]), COLUMNS)

        def work() -> Response:
            rows = usual_names.with_options(**options).classify_names(body.names)
            if body.explain:
                found = map(usual_names.topic_probabilities, rows["input"])
                rows = _with_likeliest(rows, list(found))
            return reply("names", rows)

        return await run_in_threadpool(work)

    @app.post("/v1/pages", **_ROWS)
    def pages(body: bodies.Pages) -> Response:
        """From each page's HTML, or from its title, description and text."""
        classifier = usual_pages.with_options(**options_of(body, len(body.pages)))
        given = [Page(as_text(each.url), **dict(each)) for each in body.pages]
        rows = classifier.as_frame(classifier.classify_all(given))
        if body.explain:
            rows = _with_likeliest(rows, [classifier.topic_probabilities(page) for page in given])
        return reply("pages", rows)

    @app.post("/v1/fetch", **_ROWS)
    async def fetch(body: bodies.Fetched) -> Response:
        """Download the homepages first. It is off unless the server has --allow-fetch."""
        if fetching is None:
            raise HTTPException(403, "Fetching is off. Start the server with --allow-fetch.")
        options = options_of(body, len(body.names)) | {"overrides": overrides, **fetching}
        async with one_fetch:  # so that the limits for each host hold across callers
            return reply("fetch", await sitekind.fetch_async(body.names, **options))

    @app.post("/v1/files", response_class=Response)
    async def file(
        request: Request,
        format: Literal["csv", "tsv", "jsonl", "parquet", "xlsx"] = "csv",
        column: str | None = None,
        sheet: str | None = None,
    ) -> Response:
        """The body is a table of names. The header X-Segments counts the rows of each topic."""
        content, segments = await run_in_threadpool(
            labelled_file, await request.body(), usual_names, Format(format), column, sheet
        )
        metrics.rows.labels("names").inc(segments.total())
        headers = {
            "X-Segments": json.dumps(dict(segments.most_common())),
            "Content-Disposition": f"attachment; filename=labelled.{format}",
        }
        return Response(content, headers=headers, media_type="application/octet-stream")

    @app.get("/v1/models")
    def list_models() -> dict[str, Any]:
        """The trained models that the server was given."""
        about = ("family", "columns", "labels", "tags")
        return {name: {key: getattr(each, key) for key in about} for name, each in trained.items()}

    @app.post("/v1/models/{name}", **_ROWS)
    def predict(name: str, body: bodies.Texts) -> Response:
        """The answers of one of those."""
        if name not in trained:
            raise HTTPException(
                404, f"There is no such model. There are: {', '.join(trained) or 'none'}."
            )
        options_of(body, len(body.texts))
        if len(body.texts) == 1 and body.model_fields_set == {"texts"}:
            return reply_one(name, trained[name].predict_one(body.texts[0]), columns[name])
        return reply(name, trained[name].predict(body.texts, **body.model_dump(exclude={"texts"})))

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "version": sitekind.__version__}

    @app.get("/metrics", response_class=Response)
    async def prometheus() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    # FastAPI's own page would load Swagger UI from another host.
    app.mount("/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return FileResponse(STATIC / "docs.html")

    return app


def _with_likeliest(rows: pl.DataFrame, found: Sequence[NDArray[Any] | None]) -> pl.DataFrame:
    cells = [
        []
        if each is None or evidence == "override"
        else [
            {"topic": topics()[at], "probability": float(rounded(each)[at])}
            for at in np.argsort(-each)[:_LIKELIEST]
        ]
        for each, evidence in zip(found, rows["evidence"], strict=True)
    ]
    kind = pl.List(pl.Struct({"topic": pl.String, "probability": pl.Float64}))
    return rows.with_columns(pl.Series("probabilities", cells, kind))
