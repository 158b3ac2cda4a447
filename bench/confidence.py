"""How often a confident answer is right, and the weights that fit best. With SEARCH_MODEL=FOLDER, also by meaning.

Tools are split by their position in each set: the queries of the even ones are fitted to, and those of the odd ones
reported on. Half of the tools are left out of each index, so that half of the queries have no right answer.
"""

import gzip
import json
import math
import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from harness import Assay, fetch_json

Record = dict[str, Any]
# A text, and a test of whether an agent does it.
Task = tuple[str, Callable[[Record], bool]]

# In the order of the weights in crates/search/src/confidence.rs, after the constant.
FACTORS = ["coverage", "strength", "score", "lead", "size", "cosine", "cosine_lead", "lacks_verb"]
# By whether the task is short, and whether there is a model. A short task uses nothing that falls as more agents do it.
USED = {
    (True, False): {"coverage", "strength", "lacks_verb"},
    (False, False): {"coverage", "strength", "score", "lead", "size"},
    (True, True): {"coverage", "cosine", "lacks_verb"},
    (False, True): {"coverage", "score", "size", "cosine", "cosine_lead"},
}
CONFIDENT, POSSIBLE = 0.65, 0.05
# Those after the first count for less, since the first is the one acted on.
PLACE_WEIGHTS = [1, 0.3, 0.3]


@dataclass(frozen=True)
class Trial:
    name: str
    is_fitted: bool
    servers: list[Record]
    tasks: list[Task]
    # Small sets count for more in the fit.
    weight: float = 2


@dataclass(frozen=True)
class Answer:
    is_answerable: bool
    # Each with whether it is right, in the order of the search.
    agents: list[tuple[Record, bool]]

    def first(self) -> tuple[float, bool]:
        """The one that a route would choose among equally reliable agents."""
        chances = [(agent["confidence"], is_right) for agent, is_right in self.agents]
        return next((it for bar in (CONFIDENT, POSSIBLE, 0) for it in chances if it[0] >= bar), (0, False))


def records(name: str) -> list[Record]:
    file = Path(os.environ["TEST_REFERENCE_DIR"], "registries/data", name)
    content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    return [json.loads(line) for line in content.splitlines()]


def as_server(tool: Record) -> Record:
    server = {"title": tool["name"], "description": tool["description"]}
    if "parameters" in tool:
        properties = {name: {"description": text} for name, text in tool["parameters"].items()}
        server["tools"] = [{"name": tool["name"], "inputSchema": {"properties": properties}}]
    return server


def named(names: list[str]) -> Callable[[Record], bool]:
    return lambda server: server["title"] in names


def described_as(pattern: str) -> Callable[[Record], bool]:
    return lambda it: pattern != "-" and bool(re.search(pattern, f"{it['title']} {it['description']}", re.IGNORECASE))


def public_trials() -> Iterator[Trial]:
    for name, tools, queries, weight in [
        ("MetaTool", records("search/metatool-tools.jsonl"), records("search/metatool-queries.jsonl.gz")[::3], 1),
        ("Seal-Tools", records("search/sealtools-tools.jsonl.gz"), records("search/sealtools-queries.jsonl.gz"), 2),
    ]:
        live = [as_server(tool) for position, tool in enumerate(tools) if position % 4 < 2]
        for parity in (0, 1):
            own = {tool["name"] for tool in tools[parity::2]}
            tasks = [(query["query"], named(query["tools"])) for query in queries if own >= set(query["tools"])]
            yield Trial(name, parity == 0, live, tasks, weight)


def written_trials() -> Iterator[Trial]:
    rows = [line.split("\t") for line in Path(__file__).with_name("tasks.tsv").read_text().splitlines()]
    fit, report, blind = (
        [(row[1], described_as(row[2])) for row in rows if row[0] == use] for use in ("fit", "report", "blind")
    )
    listed = [entry["server"] for entry in records("mcp-registry/latest-2026-03-06.jsonl.gz")]
    servers = [
        {"title": it.get("title") or it["name"].split("/")[-1], "description": it["description"]} for it in listed
    ]
    yield Trial("Short tasks, real listings", True, servers, fit)
    yield Trial("Short tasks, real listings", False, servers, report)
    yield Trial("Short tasks written blind, real listings", False, servers, blind)
    for start in range(3):
        few = [next(filter(does, servers[500 * start :]), None) for _, does in fit[start::3]]
        yield Trial("Short tasks, a few listings", True, [server for server in few if server], fit)


def ask(assay: Assay, trial: Trial, model: str) -> list[Answer]:
    setting = f"--set=search.model={model}"
    if not assay.database.exists():
        with (file := assay.database.with_suffix(".jsonl")).open("w") as out:
            for number, server in enumerate(trial.servers):
                remotes = [{"type": "streamable-http", "url": f"https://h{number}.example/"}]
                print(json.dumps({"name": f"n{number}/n{number}", "remotes": remotes} | server), file=out)
        assay.run("import", file)
    if model:
        assay.run("embed", setting)
    answers = []
    with assay.serve("--no-jobs", setting) as running:
        while model and fetch_json(f"{running.url}/api/v1/search?q=a")["semantic_coverage"] < 1:
            time.sleep(0.2)
        for text, does in trial.tasks:
            query = urlencode({"q": text, "limit": len(PLACE_WEIGHTS), "explain": "true"})
            found = fetch_json(f"{running.url}/api/v1/search?{query}")["agents"]
            agents = [(agent, does(trial.servers[int(agent["provider"][1:])])) for agent in found]
            answers.append(Answer(any(map(does, trial.servers)), agents))
    return answers


def solve(matrix: list[list[float]], vector: list[float]) -> list[float]:
    """By elimination. The matrix is positive definite, so no pivot is zero."""
    rows = [[*row, value] for row, value in zip(matrix, vector, strict=True)]
    for at in range(len(rows)):
        pivot = [value / rows[at][at] for value in rows[at]]
        rows = [[value - row[at] * by for value, by in zip(row, pivot, strict=True)] for row in rows]
        rows[at] = pivot
    return [row[-1] for row in rows]


def regress(samples: list[tuple[list[float], bool, float]]) -> list[float]:
    """Logistic regression with a slight ridge, by Newton's method. A sample is its figures, its label and its weight."""
    ridge, size = 0.3, range(len(samples[0][0]))
    weights = [0.0 for _ in size]
    for _ in range(10):
        slope, curvature = [ridge * it for it in weights], [[ridge * (i == j) for j in size] for i in size]
        for figures, label, weight in samples:
            chance = 1 / (1 + math.exp(-sum(a * b for a, b in zip(weights, figures, strict=True))))
            for i in size:
                slope[i] += weight * (chance - label) * figures[i]
                for j in size:
                    curvature[i][j] += weight * chance * (1 - chance) * figures[i] * figures[j]
        weights = [it - step for it, step in zip(weights, solve(curvature, slope), strict=True)]
    return weights


def report(name: str, answers: list[Answer]) -> None:
    firsts, answerable = [answer.first() for answer in answers], sum(answer.is_answerable for answer in answers)
    tenths = [[chance - right for chance, right in firsts if min(int(chance * 10), 9) == tenth] for tenth in range(10)]
    error = sum(abs(sum(tenth)) for tenth in tenths) / len(firsts)
    impossible = sum(answer.first()[0] >= CONFIDENT and not answer.is_answerable for answer in answers)
    print(f"{name}: {len(firsts)} tasks, {answerable} answerable, calibration error {error:.3f}")
    print(f"  confident of {impossible} that have no answer")
    for bar in (POSSIBLE, 0.2, 0.4, 0.6, CONFIDENT, 0.8, 0.9):
        if rights := [right for chance, right in firsts if chance >= bar]:
            print(f"  at {bar}: {sum(rights) / len(rights):.1%} right, {sum(rights) / answerable:.1%} of answerable")


def main(binary: str, folder: Path) -> None:
    trials = [*public_trials(), *written_trials()]
    for model in dict.fromkeys(["", os.environ.get("SEARCH_MODEL", "")]):
        print("By meaning and words" if model else "By words", flush=True)
        samples: dict[bool, list[tuple[list[float], bool, float]]] = {True: [], False: []}
        for trial in trials:
            database = folder / f"{[it.servers for it in trials].index(trial.servers)}.db"
            answers = ask(Assay(binary, database), trial, model)
            if not trial.is_fitted:
                report(trial.name, answers)
                continue
            for answer in answers:
                for (agent, is_right), weight in zip(answer.agents, PLACE_WEIGHTS, strict=False):
                    factors = agent["factors"]
                    used = USED[factors["short"], bool(model)]
                    figures = [1, *(factors[name] if name in used else 0 for name in FACTORS)]
                    samples[factors["short"]].append((figures, is_right, weight * trial.weight))
        for is_short, some in samples.items():
            print(f"Weights for {'short' if is_short else 'long'} tasks: {[round(it, 2) for it in regress(some)]}")
