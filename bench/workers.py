"""A first sweep of 50,000 endpoints on PostgreSQL by one worker and by two, beside one on SQLite, and a server's start."""

import sqlite3
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from agents import address
from growth import describe_starts
from harness import Assay, running
from postgres import cluster, psql
from probes import FLAT_OUT, agents, list_endpoints
from sweep import ADDRESSES, SETTINGS

ENDPOINTS = 50_000
COUNT = "SELECT count(*) FROM latest_probes"
# Whether a transaction has the counter's row, which all writers need in turn, a hundred times a second.
SAMPLE_LOCK = """DO $$ DECLARE held int := 0; BEGIN
    FOR sample IN 1..1000 LOOP
        held := held + (EXISTS (SELECT FROM pg_locks WHERE relation = 'counters'::regclass AND mode = 'RowExclusiveLock'))::int;
        PERFORM pg_sleep(0.01);
    END LOOP;
    PERFORM set_config('bench.held', held::text, false);
END $$; SELECT current_setting('bench.held')"""


def count_probed(url: str) -> int:
    return int(subprocess.check_output([*psql(url), "-c", COUNT]))


def lock_share(assay: Assay, url: str) -> str:
    """For ten seconds of one worker's sweep. More workers could add up until the counter was always held."""
    with running(assay.command("worker", FLAT_OUT, *SETTINGS)):
        time.sleep(2)
        before, started = count_probed(url), time.perf_counter()
        share = int(subprocess.check_output([*psql(url), "-c", SAMPLE_LOCK])) / 1000
        after, seconds = count_probed(url), time.perf_counter() - started
    assert before < after < ENDPOINTS and share > 0, "the sweep did not last through the samples"
    speed = (after - before) / seconds
    return f"held {share:.1%} of the time at {speed:.0f} probes a second, so the ceiling is {speed / share:.0f}"


def rate(assay: Assay, workers: int, probed: Callable[[], int]) -> str:
    started = time.perf_counter()
    with ExitStack() as stack:
        for _ in range(workers):
            stack.enter_context(running(assay.command("worker", FLAT_OUT, *SETTINGS)))
        while probed() < ENDPOINTS:
            assert time.perf_counter() < started + 600, "the sweep did not end"
            time.sleep(0.5)
        return f"{ENDPOINTS / (time.perf_counter() - started):.0f} probes a second"


def on_postgres(source: Assay, folder: Path, workers: int) -> None:
    folder.mkdir()
    with cluster(folder) as url:
        assay = replace(source, url=url)
        print(f"Moving to PostgreSQL: {assay.run('restore', source.database)}")
        print(f"  {workers} at work: {rate(assay, workers, lambda: count_probed(url))}")
        print(f"  Serving: {describe_starts(assay, 1)}", flush=True)


def counter_on_postgres(source: Assay, folder: Path) -> None:
    folder.mkdir()
    with cluster(folder) as url:
        assay = replace(source, url=url)
        assay.run("restore", source.database)
        print(f"The counter is {lock_share(assay, url)}", flush=True)


def main(binary: str, folder: Path) -> None:
    assay = Assay(binary, folder / "workers.db")
    folder.chmod(0o711)
    with agents(ADDRESSES) as port:
        kinds = ("a2a", "mcp")
        list_endpoints(assay, (f"http://{address(n % ADDRESSES)}:{port}/{n}/{kinds[n % 2]}" for n in range(ENDPOINTS)))
        counter_on_postgres(assay, folder / "counter")
        for workers in (1, 2):
            on_postgres(assay, folder / str(workers), workers)
        with closing(sqlite3.connect(assay.database)) as connection:
            print(f"On SQLite: {rate(assay, 1, lambda: connection.execute(COUNT).fetchone()[0])}")
    print(f"  Serving: {describe_starts(assay, 1)}")
