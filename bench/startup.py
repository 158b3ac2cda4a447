"""Times an import beside a bare load of the same file, and the demo to a full board.

Usage: python3 bench/startup.py ASSAY_BINARY DUMP.jsonl.gz
"""

import gzip
import json
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path

RUNS = 7


def assay_import(assay: str, dump: str, database: Path) -> None:
    subprocess.run([assay, "--offline", "--db", database, "import", dump], check=True, stdout=subprocess.DEVNULL)


def bare_load(dump: str, database: Path) -> None:
    """The least that any importer does: parse each line, and store it by name."""
    with gzip.open(dump, "rt") as lines, sqlite3.connect(database) as connection:
        connection.execute("CREATE TABLE listings (name TEXT PRIMARY KEY, entry TEXT)")
        rows = ((json.loads(line)["server"]["name"], line) for line in lines)
        connection.executemany("INSERT OR REPLACE INTO listings VALUES (?, ?)", rows)


def demo_until_full(assay: str) -> float:
    """Seconds from starting the process until every endpoint has been probed."""
    started = time.perf_counter()
    command = [assay, "--offline", "--json", "demo", "--listen", "127.0.0.1:0"]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as demo:
        try:
            assert demo.stdout is not None
            url = next(line for line in demo.stdout if '"url"' in line).split('"')[3]
            while time.perf_counter() - started < 60:
                stats = json.load(direct.open(f"{url}/api/v1/stats"))
                if len(stats["by_source"]) == 2 and stats["endpoints_probed"] == stats["endpoints"]:
                    return time.perf_counter() - started
                time.sleep(0.02)
            raise TimeoutError("the demo's board did not fill")
        finally:
            demo.terminate()


def timed(load: Callable[[Path], None]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        load(Path(folder, "bench.db"))
        return time.perf_counter() - started


def main(assay: str, dump: str) -> None:
    measures: dict[str, Callable[[], float]] = {
        "assay import": lambda: timed(lambda database: assay_import(assay, dump, database)),
        "bare load, Python and SQLite": lambda: timed(lambda database: bare_load(dump, database)),
        "assay demo, to a full board": lambda: demo_until_full(assay),
    }
    for name, measure in measures.items():
        seconds = [measure() for _ in range(RUNS)]
        print(f"{name:30} median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2])
