"""The working out of all five boards at 100,000 agents, beside one board's bare arithmetic in Python.

Each agent has a repository and a package of its own. Its signals are drawn at random and written straight into the
database, since no service may be asked.
"""

import json
import math
import random
import re
import sqlite3
import statistics
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path

AGENTS = 100_000
RUNS = 3
CEILINGS: dict[str, float] = {"github_stars": 50_000, "commits_52w": 2000, "contributors": 500, "docs_quality": 100}
CEILINGS |= {"hn_activity_90d": 10_000, "hn_activity_total": 10_000, "weekly_downloads": 2e6, "dependents": 10_000}
OF_PACKAGES = ("weekly_downloads", "dependents")

Facts = dict[str, float]
draw = random.Random(1)


def entry(number: int) -> str:
    server = {
        "name": f"io.github.u{number}/agent-{number}",
        "version": "1",
        "description": f"Answers questions about topic {number} with {draw.choice(['Qwen', 'Gemini', 'a model'])}.",
        "repository": {"url": f"https://github.com/u{number}/agent"},
        "packages": [{"registryType": "npm", "identifier": f"agent-{number}"}],
    }
    return json.dumps({"server": server, "_meta": {"io.modelcontextprotocol.registry/official": {"status": "active"}}})


def store_signals(database: Path, population: list[Facts]) -> None:
    now = datetime.now(UTC).isoformat()

    def readings(facts: Facts, of_package: bool) -> str:
        own = [(name, value) for name, value in facts.items() if (name in OF_PACKAGES) == of_package]
        return json.dumps(
            [{"signal": name, "value": value, "source": "bench", "measured_at": now} for name, value in own]
        )

    with sqlite3.connect(database) as connection:
        for number, facts in enumerate(population):
            rows = [
                (f"github.com/u{number}/agent", readings(facts, False)),
                (f"npm:agent-{number}", readings(facts, True)),
            ]
            connection.executemany("INSERT INTO observations VALUES (?, 'bench', 'measured', 0, 0, ?, '{}', 1)", rows)


def bare_scores(population: list[Facts]) -> list[float]:
    """The least that any scorer does, in binary floats: scale each fact, weigh them, and sort."""
    scaled = ([math.log1p(value) / math.log1p(CEILINGS[name]) for name, value in facts.items()] for facts in population)
    return sorted(round(100 * sum(parts) / len(parts), 2) for parts in scaled)


def main(assay: str, folder: Path) -> None:
    population = [{name: float(int(most ** draw.random())) for name, most in CEILINGS.items()} for _ in range(AGENTS)]
    database = Path(folder, "bench.db")
    command: list[str | Path] = [assay, "--offline", "--db", database]
    # Offline it loads the catalog and reaches no service, which it reports as a failure.
    subprocess.run([*command, "collect"], capture_output=True, check=False)
    subprocess.run([*command, "import", "-"], input="\n".join(map(entry, range(AGENTS))), text=True, check=True)
    store_signals(database, population)
    times: dict[str, list[float]] = {"rescoring": [], "assay rank, from its start": [], "bare Python": []}
    for _ in range(RUNS):
        started = time.perf_counter()
        ranking = [*command, "-v", "--json", "rank", "developer", "--evidence-ready", "true"]
        ran = subprocess.run(ranking, capture_output=True, text=True, check=True)
        times["assay rank, from its start"].append(time.perf_counter() - started)
        assert json.loads(ran.stdout)["total"] == AGENTS
        times["rescoring"].append(int(re.findall(r"scored \d+ agents in (\d+) ms", ran.stderr)[0]) / 1000)
        started = time.perf_counter()
        bare_scores(population)
        times["bare Python"].append(time.perf_counter() - started)
    for name, seconds in times.items():
        print(f"{name:28} median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")
