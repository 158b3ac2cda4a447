"""Filtered text search at 100,000 agents for each CPU-second, beside PostgreSQL's full-text search and Meilisearch.

All three give the best 20 and a count. PostgreSQL is asked directly, not over HTTP, and allows for no typos.
"""

import csv
import json
import re
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from evidence import Json
from harness import Assay, cpu_seconds, fetch_json, free_port, listening, percentiles, running
from population import Population, draw, lines, made_population
from postgres import cluster, psql

AGENTS = 100_000
QUERIES = 600
TURN = 150
FILTERS = {"min_uptime": 0.9, "max_latency_ms": 2000, "auth_required": "false", "limit": 20}
POSTGRES_TABLE = """
    CREATE TABLE agents (id int, name text, description text, tools text, uptime real, p95 int, gated bool,
        words tsvector GENERATED ALWAYS AS (setweight(to_tsvector('english', name), 'A') ||
            setweight(to_tsvector('english', description), 'B') || to_tsvector('english', tools)) STORED);
    \\copy agents FROM 'agents.csv' (FORMAT csv, FORCE_NOT_NULL (name, description, tools))
    CREATE INDEX ON agents USING gin (words); VACUUM ANALYZE agents; SET max_parallel_workers_per_gather = 0;
"""
POSTGRES_SEARCH = """
    SELECT max(total) FROM (SELECT id, name, count(*) OVER () AS total FROM agents, to_tsquery('english', '{}') wanted
    WHERE words @@ wanted AND uptime >= 0.9 AND p95 <= 2000 AND NOT gated ORDER BY ts_rank(words, wanted) DESC LIMIT 20) top;
"""

# The process that does the work, and a search that gives the number of matches.
Engine = tuple[int, Callable[[str], int]]


def made_queries(cards: list[Json]) -> dict[str, list[str]]:
    def keywords() -> str:
        words = re.findall(r"[A-Za-z]{4,}", draw.choice(cards)["description"]) or ["search"]
        return " ".join(draw.sample(words, min(len(words), draw.randint(1, 3))))

    def mistyped(text: str) -> str:
        at = draw.randrange(1, len(text) - 1)
        return text[:at] + text[at + 1] + text[at] + text[at + 2 :]

    having = Counter(word for card in cards for word in set(re.findall(r"[a-z]{4,}", card["description"].lower())))
    return {
        "1 to 3 keywords": [keywords() for _ in range(QUERIES)],
        "the same, mistyped": [mistyped(keywords()) for _ in range(QUERIES)],
        "tasks in sentences": draw.sample([it["query"] for it in lines("search/metatool-queries.jsonl.gz")], QUERIES),
        # Hardly more than a page matches, so this is what any search costs before its matches count.
        "one rare word": draw.sample([word for word, count in having.items() if 30 <= count <= 60], QUERIES),
    }


def documents(population: Population) -> Iterator[Json]:
    for number, (card, health) in enumerate(zip(population.cards, population.healths, strict=True)):
        tools = " ".join(f"{tool['name']} {(tool['description'] or '')[:400]}" for tool in card["skills"])
        figures = {"uptime": health["window"]["uptime"], "p95": health["window"]["p95_latency_ms"]}
        text = {"id": number, "name": card["name"], "description": card["description"], "tools": tools}
        yield text | figures | {"gated": health["auth_required"]}


@contextmanager
def assay_engine(population: Population, assay: Assay) -> Iterator[Engine]:
    population.fill(assay)
    with assay.serve("--no-jobs") as server:
        yield (
            server.pid,
            lambda text: fetch_json(f"{server.url}/api/v1/search?{urlencode({'q': text, **FILTERS})}")["total"],
        )


@contextmanager
def postgres_engine(population: Population, folder: Path) -> Iterator[Engine]:
    with (folder / "agents.csv").open("w") as file:
        csv.writer(file).writerows(document.values() for document in documents(population))
    with cluster(folder, "-cwork_mem=64MB", "-cjit=off") as url:
        client = psql(url)
        with subprocess.Popen(client, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as session:

            def ask(statements: str) -> int:
                assert session.stdin is not None and session.stdout is not None
                print(statements, file=session.stdin, flush=True)
                return int(session.stdout.readline().strip() or 0)

            backend = ask(f"{POSTGRES_TABLE} SET client_min_messages = error; SELECT pg_backend_pid();")
            yield backend, lambda text: ask(POSTGRES_SEARCH.format("|".join(re.findall(r"[A-Za-z0-9]+", text))))


@contextmanager
def meilisearch_engine(population: Population, folder: Path) -> Iterator[Engine]:
    port = free_port()
    with running(
        [
            "meilisearch",
            "--no-analytics",
            "--log-level=OFF",
            "--http-payload-size-limit=1GB",
            f"--http-addr=127.0.0.1:{port}",
        ],
        folder,
    ) as pid:
        url = listening(port)
        fields = {
            "searchableAttributes": ["name", "description", "tools"],
            "filterableAttributes": ["uptime", "p95", "gated"],
        }
        fetch_json(
            f"{url}/indexes/agents/settings", fields | {"displayedAttributes": ["id", "name", "description"]}, "PATCH"
        )
        task = fetch_json(f"{url}/indexes/agents/documents?primaryKey=id", list(documents(population)))["taskUid"]
        while (state := fetch_json(f"{url}/tasks/{task}"))["status"] != "succeeded":
            assert state["status"] != "failed", json.dumps(state)
            time.sleep(1)
        question = {"filter": "uptime >= 0.9 AND p95 <= 2000 AND gated = false", "limit": 20}
        yield pid, lambda text: fetch_json(f"{url}/indexes/agents/search", question | {"q": text})["estimatedTotalHits"]


def measure(engines: dict[str, Engine], texts: list[str]) -> None:
    """They take turns, so that a machine whose speed drifts treats them alike. No query is asked twice."""
    times: dict[str, list[float]] = {name: [] for name in engines}
    spent, matches = dict.fromkeys(engines, 0.0), dict.fromkeys(engines, 0)
    for first in range(0, len(texts), TURN):
        for name, (pid, search) in engines.items():
            before = cpu_seconds(pid)
            for text in texts[first : first + TURN]:
                started = time.perf_counter()
                matches[name] += search(text)
                times[name].append((time.perf_counter() - started) * 1000)
            spent[name] += cpu_seconds(pid) - before
    for name, seconds in spent.items():
        rate = f"{len(texts) / seconds:5.0f}, Assay {seconds / spent['Assay']:4.1f} times that"
        print(f"  {name:12} {rate}; {percentiles(times[name])}; {matches[name] // len(texts)} matches on average")


def main(binary: str, folder: Path) -> None:
    population = made_population(AGENTS)
    queries = made_queries(population.cards)
    with (
        assay_engine(population, Assay(binary, folder / "search.db")) as assay,
        postgres_engine(population, folder) as postgres,
        meilisearch_engine(population, folder) as meilisearch,
    ):
        engines = {"Assay": assay, "PostgreSQL": postgres, "Meilisearch": meilisearch}
        for _, search in engines.values():
            search("weather")
        for kind, texts in queries.items():
            print(kind)
            measure(engines, texts)
