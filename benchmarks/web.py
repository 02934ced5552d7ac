"""Fetching from a loopback server, serving, filtering and Ray. Both ends share the machine."""

import asyncio
import gzip
import json
import mmap
import multiprocessing
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
import uvloop
from aiohttp import web

from benchmarks.commands import SITEKIND, measured
from benchmarks.report import data_folder, show, timed
from recipes.pages.rows import saved_pages
from sitekind.pages.warc import record_of

# The command itself, with every host at the loopback address.
_FETCH = """
import sitekind.cli, sitekind.web.addresses
sitekind.web.addresses._of_system = lambda host: ["127.0.0.1"]
sitekind.cli.main()
"""
CLIENTS, FETCHED = 16, 100_000


def serve_pages(listening: socket.socket, pages: list[bytes]) -> None:
    async def answer(request: web.BaseRequest) -> web.Response:
        if request.path != "/":
            return web.Response(text="User-agent: *\nDisallow: /admin\n")
        number = int(request.host.partition(".")[0].removeprefix("site"))
        return web.Response(body=pages[number % len(pages)], content_type="text/html")

    async def run() -> None:
        server = await asyncio.get_running_loop().create_server(web.Server(answer), sock=listening)
        await server.serve_forever()

    uvloop.run(run())


def show_fetching(pages: list[bytes], folder: Path) -> None:
    """Each input is another host, with its own connection and robots.txt."""
    pages = [page for page in pages if b'http-equiv="refresh' not in page.lower()]
    with socket.create_server(("127.0.0.1", 0), backlog=1_024) as listening:
        server = multiprocessing.get_context("spawn").Process(
            target=serve_pages, args=(listening, pages), daemon=True
        )
        server.start()
        urls = (f"http://site{n}.com:{listening.getsockname()[1]}/\n" for n in range(FETCHED))
        (folder / "urls").write_text("".join(urls))
        paths = "-i", folder / "urls", "-o", folder / "out.csv"
        command = [sys.executable, "-c", _FETCH, "fetch", "--allow-private", "-q", *paths]
        start, sizes = time.perf_counter(), []
        with subprocess.Popen(command) as process:
            while process.poll() is None:
                sizes.append(int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]))
                time.sleep(0.2)
        rate = round(FETCHED / (time.perf_counter() - start))
        server.kill()
    fetched = pl.read_csv(folder / "out.csv")["http_status"].eq(200).sum()
    peaks = (f"{part.max() * mmap.PAGESIZE / 1e6:.0f}" for part in np.array_split(sizes, 5))
    header = ["`fetch`, inputs", "fetched", "a second", "peak MB in each fifth of the run"]
    show(header, [[FETCHED, fetched, rate, ", ".join(peaks)]])


async def calls(port: int, bodies: list[bytes]) -> list[float]:
    """One client's seconds for each call. It is bare, so as to leave the server its core."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    head = b"POST /v1/names HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    times = []
    for body in bodies:
        start = time.perf_counter()
        writer.write(head + b"Content-Length: %d\r\n\r\n" % len(body) + body)
        answer = await reader.readuntil(b"\r\n\r\n")
        assert answer.startswith(b"HTTP/1.1 200")
        await reader.readexactly(int(answer.partition(b"content-length: ")[2].split()[0]))
        times.append(time.perf_counter() - start)
    writer.close()
    return times


@contextmanager
def serving(*models: object) -> Iterator[int]:
    """Runs `sitekind serve`, and gives its port."""
    command = [SITEKIND, "serve", *models, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
        try:
            yield int(server.stderr.readline().rpartition(b":")[2].strip(b"/\n"))
        finally:
            server.terminate()


def show_serving(names: pl.Series) -> None:
    async def load(size: int, clients: int, count: int) -> list[object]:
        lists = [names.slice(at * size, size).to_list() for at in range(count)]
        bodies = [json.dumps({"names": each}).encode() for each in lists]
        start = time.perf_counter()
        each = await asyncio.gather(*(calls(port, bodies[at::clients]) for at in range(clients)))
        rate = round(size * count / (time.perf_counter() - start), -2)
        cuts = statistics.quantiles([1e3 * took for times in each for took in times], n=100)
        return [size, clients, f"{cuts[49]:.1f}", f"{cuts[98]:.1f}", int(rate)]

    with serving() as port:
        loads = [
            (1, CLIENTS, 500),
            (1, 1, 5_000),
            (1, CLIENTS, 30_000),
            (1_000, 2, 300),
            (10_000, 2, 100),
        ]
        rows = [uvloop.run(load(*each)) for each in loads][1:]
    show(["`serve`, names a call", "clients", "median ms", "p99 ms", "names a second"], rows)


def show_filtering(names: pl.Series) -> None:
    lines = "".join(f"{at % 200} {name} gambling adult\n" for at, name in enumerate(names[:50_000]))
    run = subprocess.run
    seconds = timed(
        run, [SITEKIND, "squid"], input=lines.encode(), capture_output=True, check=True
    )[1]
    show(["`squid`, one helper", "a second"], [["50,000 hosts", int(round(50_000 / seconds, -2))]])


def show_ray(names: pl.Series, pages: list[bytes], folder: Path) -> None:
    (folder / "names").mkdir()
    for at in range(10):
        (str(at) + names).to_frame().write_parquet(folder / f"names/{at}.parquet")
    records = (
        record_of(f"http://site{n}.com/", None, 200, {}, page) for n, page in enumerate(pages)
    )
    archive = gzip.compress(b"".join(records), 1)
    (folder / "crawl").mkdir()
    for at in range(20):
        (folder / f"crawl/{at}.warc.gz").write_bytes(archive)
    jobs = {
        ("names", "-i", folder / "names"): 10 * len(names),
        ("pages", folder / "crawl"): 20 * len(pages),
    }
    rows = []
    for command, count in jobs.items():
        local, spread = (
            measured(SITEKIND, *command, "-q", "-o", folder / "out.parquet", *more)[0]
            for more in ([], ["--ray"])
        )
        rows.append(
            [f"`{command[0]}`", count, *(int(round(count / s, -1)) for s in (local, spread))]
        )
    show(["a second, start included", "rows", "one machine", "`--ray`"], rows)


def main() -> None:
    data = data_folder(__doc__)
    names = pl.read_parquet(data / "names.parquet")["domain"].shuffle(0)
    pages = [html for name, html in saved_pages(data, "homepages-2023") if name.endswith(".html")]
    show_serving(names)
    show_filtering(names)
    with tempfile.TemporaryDirectory() as scratch:
        show_ray(names, pages, Path(scratch))
        show_fetching(pages, Path(scratch))


if __name__ == "__main__":
    main()
