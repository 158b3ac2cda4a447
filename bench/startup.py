"""An import of real listings beside a bare load of the same file, and the demo from its start to a full board."""

import gzip
import json
import sqlite3
import statistics
import time
from pathlib import Path

from harness import Assay, fetch_json, free_port, listening, running
from population import reference

RUNS = 7
DUMP = "mcp-registry/latest-2026-03-06.jsonl.gz"


def bare_load() -> float:
    """The least that any importer does: parse each line, and store it by name."""
    started = time.perf_counter()
    with gzip.open(reference(DUMP), "rt") as lines, sqlite3.connect("") as connection:
        connection.execute("CREATE TABLE listings (name TEXT PRIMARY KEY, entry TEXT)")
        rows = ((json.loads(line)["server"]["name"], line) for line in lines)
        connection.executemany("INSERT OR REPLACE INTO listings VALUES (?, ?)", rows)
    return time.perf_counter() - started


def demo_until_full(binary: str) -> float:
    started, port = time.perf_counter(), free_port()
    with running([binary, "--offline", "demo", f"--listen=127.0.0.1:{port}"]):
        url = listening(port)
        while time.perf_counter() - started < 60:
            stats = fetch_json(f"{url}/api/v1/stats")
            if len(stats["status_by_source"]) >= 2 and stats["endpoints_probed"] == stats["endpoints"]:
                return time.perf_counter() - started
            time.sleep(0.02)
    raise TimeoutError("the demo's board did not fill")


def main(binary: str, folder: Path) -> None:
    times = {
        "assay import": [
            Assay(binary, folder / f"{run}.db").run("import", reference(DUMP)).seconds for run in range(RUNS)
        ],
        "bare load, Python and SQLite": [bare_load() for _ in range(RUNS)],
        "assay demo, to a full board": [demo_until_full(binary) for _ in range(RUNS)],
    }
    for name, seconds in times.items():
        print(f"{name:30} median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")
