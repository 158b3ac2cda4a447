"""Time and memory at 10,000 and 100,000 agents, beside a bare load in Python. `sweep` goes on to 1,000,000."""

import json
import sqlite3
import statistics
import time
from pathlib import Path

from harness import Assay, fetch, heap_megabytes, time_requests
from population import made_population

SIZES = (10_000, 100_000)


def start(assay: Assay) -> tuple[float, float, float, int]:
    """Seconds to a first answer and to a first text search, a search's milliseconds, and megabytes of heap after."""
    started = time.perf_counter()
    with assay.serve("--no-jobs") as server:
        fetch(f"{server.url}/api/v1/agents")
        answered, searching = (
            time.perf_counter() - started,
            f"{server.url}/api/v1/search?q=weather+forecast&min_uptime=0.9",
        )
        fetch(searching)
        searched = time.perf_counter() - started
        return answered, searched, statistics.median(time_requests(searching, 50)), heap_megabytes(server.pid)


def describe_starts(assay: Assay, runs: int) -> str:
    """First a command writes the cache anew."""
    Path(f"{assay.database}-cache").unlink(missing_ok=True)
    started, heap = time.perf_counter(), assay.peak_heap("search", pause=0.01)
    writing = f"{time.perf_counter() - started:.1f} s, {heap} MB of heap"
    answered, searched, search, megabytes = map(
        statistics.median, zip(*(start(assay) for _ in range(runs)), strict=True)
    )
    return (
        f"writing the cache {writing}; then first answer {answered:.2f} s, first text search {searched:.2f} s, "
        f"search {search:.1f} ms, {megabytes:.0f} MB of heap"
    )


def main(binary: str, folder: Path) -> None:
    for count in SIZES:
        assay, population = Assay(binary, folder / f"{count}.db"), made_population(count)
        imported, started = population.fill(assay), time.perf_counter()
        with sqlite3.connect("") as bare:
            bare.execute("CREATE TABLE listings (url TEXT PRIMARY KEY, card TEXT)")
            bare.executemany(
                "INSERT INTO listings VALUES (?, ?)", ((it["url"], json.dumps(it)) for it in population.cards)
            )
        bare.close()
        print(f"{count}: import {imported}; bare load {time.perf_counter() - started:.1f} s", flush=True)
        print(f"  {describe_starts(assay, 3)}")
