"""Single commands at 3,000 and 30,000 agents, from the cache and without it."""

import statistics
import subprocess
import time
from pathlib import Path

from harness import Assay
from population import made_population

SIZES = (3_000, 30_000)
RUNS = 15
WITHOUT = "--set=cache.enabled=false"


def milliseconds(assay: Assay, arguments: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run(assay.command(*arguments), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return (time.perf_counter() - started) * 1000


def report(work: str, indexes: list[Assay], arguments: list[str], runs: int) -> None:
    """The sizes take turns."""
    times = [[milliseconds(assay, arguments) for assay in indexes] for _ in range(runs)]
    small, large = (statistics.median(of_size) for of_size in zip(*times, strict=True))
    megabytes = max(indexes[-1].peak_heap(*arguments) for _ in range(3))
    print(f"{work}: {small:.0f} and {large:.0f} ms, {large / small:.1f} times; {megabytes} MB of heap", flush=True)


def main(binary: str, folder: Path) -> None:
    indexes = [Assay(binary, folder / f"{size}.db") for size in SIZES]
    for assay, size in zip(indexes, SIZES, strict=True):
        made_population(size).fill(assay)
        cost, cache = assay.run("search"), Path(f"{assay.database}-cache")
        print(f"{size}: the command that writes the cache takes {cost}; it has {cache.stat().st_size // 10**6} MB")
    for arguments in (
        ["search", "weather forecast"],
        ["route", "weather forecast", "--max-age-s=1000000000"],
        ["explain", "https://agent7.example/"],
        ["add", "http://127.0.0.1:9/mcp"],
    ):
        report(arguments[0], indexes, arguments, RUNS)
        report("  without the cache", indexes, [*arguments, WITHOUT], RUNS // 5)
