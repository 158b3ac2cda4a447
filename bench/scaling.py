"""CPU time at one size and at four times that: imports whose listings share URLs, `config check`, `add` and `remove`."""

import json
from collections.abc import Callable
from pathlib import Path

from harness import Assay, Cost

SIZES = (10_000, 40_000)
# The hosts that the listing with each number names.
SHAPES: dict[str, Callable[[int], list[int]]] = {
    "a URL each": lambda n: [n],
    "ten URLs among all": lambda n: [n % 10],
    "a chain": lambda n: [n, n + 1],
}


def entry(number: int, hosts: list[int]) -> str:
    remotes = [{"type": "streamable-http", "url": f"https://h{host}.example/mcp"} for host in hosts]
    return json.dumps({"name": f"com.example/s{number}", "version": "1", "remotes": remotes})


def report(work: str, costs: list[Cost]) -> None:
    small, large = costs
    times = f"{small.cpu_seconds:.2f} and {large.cpu_seconds:.2f} CPU-seconds"
    ratio = large.cpu_seconds / max(small.cpu_seconds, 0.01)
    print(f"{work}: {times}, {ratio:.1f} times; {small.megabytes} and {large.megabytes} MB", flush=True)


def main(binary: str, folder: Path) -> None:
    file = folder / "input"
    for shape, hosts in SHAPES.items():
        indexes, costs = [Assay(binary, folder / f"{shape} {size}.db") for size in SIZES], []
        for assay, size in zip(indexes, SIZES, strict=True):
            file.write_text("\n".join(entry(n, hosts(n)) for n in range(size)))
            costs.append(assay.run("import", file))
        report(f"Import with {shape}", costs)
        for command in ("add", "remove"):
            report(f"  then {command}", [assay.run(command, "http://127.0.0.1:9/mcp") for assay in indexes])
    costs = []
    for size in SIZES:
        file.write_text("".join(f"[fleet.a{n}]\nurl = 'https://h{n}.example/mcp'\n" for n in range(size // 4)))
        costs.append(Assay(binary, folder / "unused.db").run("config", "check", "--config", file))
    report(f"`config check` of fleets of {SIZES[0] // 4} and {SIZES[1] // 4}", costs)
