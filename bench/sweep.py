"""One sweep of 1,000,000 endpoints on 10,000 addresses with pacing on, where a tenth refuse or hang.

First `serve` makes a tenth of that sweep at the same rate, while it is searched.
"""

import json
import socket
import sqlite3
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from agents import address
from growth import describe_starts
from harness import Assay, fetch_json, heap_megabytes, percentiles, time_requests
from probes import ALLOW, agents, list_endpoints

ADDRESSES = 10_000
ENDPOINTS = 1_000_000
SECONDS_AT_WORK = 300
SETTINGS = (ALLOW, "--set=probe.host_interval=1s", "--set=probe.concurrency=4000")


def urls(count: int, port: int, closed_port: int) -> Iterator[str]:
    for n in range(count):
        host, turn = n % ADDRESSES, (n // ADDRESSES + n) % 20
        ending = "hang" if turn == 0 else ("a2a", "mcp")[turn % 2]
        yield f"http://{address(host)}:{closed_port if turn == 1 else port}/{n}/{ending}"


def measured_latencies(assay: Assay) -> str:
    with sqlite3.connect(assay.database) as connection:
        query = "SELECT json_extract(probe, '$.timed_call.latency_ms') AS ms FROM latest_probes WHERE ms IS NOT NULL"
        return percentiles([ms for (ms,) in connection.execute(query)])


def heap_at_work(assay: Assay) -> str:
    """Of a server that starts from the cache, probes, and runs its jobs."""
    samples: list[int] = []
    snapshots = assay.database.with_suffix(".snapshots")
    with assay.serve(*SETTINGS, f"--set=snapshots.folder={snapshots}", "--set=snapshots.delay=1s") as server:
        while len(samples) < SECONDS_AT_WORK:
            samples.append(heap_megabytes(server.pid))
            time.sleep(1)
    with sqlite3.connect(assay.database) as connection:
        (placings,) = connection.execute("SELECT COUNT(*) FROM placings").fetchone()
    done = f"{placings} places on boards, and {len(list(snapshots.glob('2*')))} snapshot"
    return f"heap at work: median {statistics.median(samples):.0f} MB, peak {max(samples)} MB; {done}"


def main(binary: str, folder: Path) -> None:
    idle, whole, tenth = (Assay(binary, folder / f"{name}.db") for name in ("idle", "whole", "tenth"))
    # A port that is bound and not listened on refuses every connection, and cannot be anyone else's.
    with agents(ADDRESSES) as port, socket.socket() as closed:
        closed.bind(("", 0))
        ports = port, closed.getsockname()[1]
        list_endpoints(idle, (url for url in urls(300, *ports) if not url.endswith("hang")))
        idle.run("probe", *SETTINGS, "--set=probe.rate=50")
        print(f"Measured latency when idle: {measured_latencies(idle)}", flush=True)

        print(f"Import of a tenth: {list_endpoints(tenth, urls(ENDPOINTS // 10, *ports))}")
        with tenth.serve(*SETTINGS) as server:
            searching, times = f"{server.url}/api/v1/search?q=weather&min_uptime=0.9&limit=20", []
            fetch_json(searching)
            while (stats := fetch_json(f"{server.url}/api/v1/stats"))["endpoints_probed"] < stats["endpoints"]:
                times += time_requests(searching, 20, pause=0.1)
            time.sleep(2)
            print(
                f"Search in a server that sweeps: {percentiles(times)}; afterwards {percentiles(time_requests(searching, 200))}"
            )
        print(f"Measured latency there: {measured_latencies(tenth)}", flush=True)

        print(f"Import of all: {list_endpoints(whole, urls(ENDPOINTS, *ports))}", flush=True)
        cost = whole.run("probe", *SETTINGS)
        print(f"The sweep: {cost}, {cost.cpu_seconds:.0f} CPU-seconds, {json.loads(cost.output)}")
        print(
            f"Measured latency in it: {measured_latencies(whole)}; {whole.database.stat().st_size // 10**6} MB on disk"
        )
        print(f"Serving a tenth: {describe_starts(tenth, 3)}", flush=True)
        print(f"Serving all: {describe_starts(whole, 3)}", flush=True)
        print(f"  {heap_at_work(whole)}")
