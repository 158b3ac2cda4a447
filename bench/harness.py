"""Starting Assay and its peers on loopback, and measuring what they use."""

import json
import os
import re
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
Command = list[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: int
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes} MB"


@dataclass(frozen=True)
class Server:
    pid: int
    url: str


@dataclass(frozen=True)
class Assay:
    binary: str
    database: Path
    # Of a PostgreSQL database, to use instead.
    url: str | None = None

    def command(self, *arguments: str | Path) -> Command:
        place: Command = [self.url, f"--set=cache.folder={self.database.parent}"] if self.url else [self.database]
        return [self.binary, "--offline", "--json", "--db", *place, *arguments]

    def run(self, *arguments: str | Path) -> Cost:
        """GNU time measures it, since a child of this process would inherit its peak of memory."""
        with tempfile.NamedTemporaryFile("r") as report:
            timed: Command = ["time", "--format=%e %U %S %M", f"--output={report.name}", *self.command(*arguments)]
            output = subprocess.run(timed, stdout=subprocess.PIPE, text=True, check=True).stdout
            seconds, user, system, kilobytes = map(float, report.read().split())
        return Cost(seconds, user + system, int(kilobytes / 977), output)

    def peak_heap(self, *arguments: str, pause: float = 0) -> int:
        """In megabytes. The system keeps only a peak that includes mapped files, so this one is watched for."""
        with subprocess.Popen(
            self.command(*arguments), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            peak = 0
            # A process that has ended has no such figure.
            with suppress(IndexError, ProcessLookupError):
                while True:
                    peak = max(peak, heap_megabytes(process.pid))
                    time.sleep(pause)
        return peak

    @contextmanager
    def serve(self, *arguments: str) -> Iterator[Server]:
        # The limit on each client is in force, as it is by default, but out of reach.
        port, limit = free_port(), "--set=limits.requests_per_minute=1000000000"
        with running(
            self.command("serve", "--no-public-sources", f"--listen=127.0.0.1:{port}", limit, *arguments)
        ) as pid:
            yield Server(pid, listening(port))


@contextmanager
def running(command: Command, folder: Path | None = None) -> Iterator[int]:
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process.pid
        finally:
            process.terminate()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def listening(port: int, address: str = "127.0.0.1") -> str:
    """Waits for a server, and gives its URL."""
    for _ in range(12_000):
        with socket.socket() as client:
            if client.connect_ex((address, port)) == 0:
                return f"http://{address}:{port}"
        time.sleep(0.01)
    raise TimeoutError(f"nothing listens on port {port}")


def fetch(url: str, body: object = None, method: str | None = None) -> bytes:
    data = None if body is None else json.dumps(body).encode()
    with DIRECT.open(urllib.request.Request(url, data, {"Content-Type": "application/json"}, method=method)) as reply:
        return bytes(reply.read())


def fetch_json(url: str, body: object = None, method: str | None = None) -> Any:
    return json.loads(fetch(url, body, method))


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) // 977


def heap_megabytes(pid: int) -> int:
    """What is resident and belongs to no file."""
    return int(Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0]) // 977


def load(pid: int, url: str) -> float:
    """Requests for each CPU-second of the server, over five seconds of `wrk`."""
    before = cpu_seconds(pid)
    report = subprocess.run(["wrk", "-t1", "-c32", "-d5s", url], capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in report, report
    return int(re.findall(r"(\d+) requests in", report)[0]) / (cpu_seconds(pid) - before)


def percentiles(milliseconds: list[float]) -> str:
    ordered = sorted(milliseconds)
    median, p95, p99 = (ordered[len(ordered) * share // 100] for share in (50, 95, 99))
    return f"median {median:.1f} ms, p95 {p95:.1f}, p99 {p99:.1f}"


def time_requests(url: str, count: int, pause: float = 0) -> list[float]:
    times = []
    for _ in range(count):
        started = time.perf_counter()
        fetch(url)
        times.append((time.perf_counter() - started) * 1000)
        time.sleep(pause)
    return times
