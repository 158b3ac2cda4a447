"""A snapshot of 100,000 agents with a month of probes each, and its verification, beside Python only parsing it."""

import gzip
import json
import time
from pathlib import Path

from evidence import give_history
from harness import Assay
from probes import list_endpoints

AGENTS = 100_000


def main(binary: str, folder: Path) -> None:
    assay, file = Assay(binary, folder / "bench.db"), folder / "snapshot.gz"
    list_endpoints(assay, (f"https://agent{n}.example/mcp" for n in range(AGENTS)))
    before = assay.database.stat().st_size
    give_history(assay.database)
    print(f"History on disk: {(assay.database.stat().st_size - before) / AGENTS / 1000:.1f} KB an endpoint")
    print(f"Snapshot: {assay.run('snapshot', file)}")
    print(f"Verify: {assay.run('verify', file)}")
    started = time.perf_counter()
    with gzip.open(file) as lines:
        count = sum(len(json.loads(line)) for line in lines)
    print(
        f"Python, parsing its {count} lines of {file.stat().st_size // 10**6} MB: {time.perf_counter() - started:.1f} s"
    )
