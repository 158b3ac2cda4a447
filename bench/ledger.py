"""The rebuild of a large ledger, and how soon a new event shows.

The log is written straight into the database. A rebuild checks hashes and rules but no signature, so it has none.
"""

import hashlib
import json
import random
import sqlite3
import statistics
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from harness import Assay, fetch_json, peak_megabytes

AGENTS = 100_000
EVENTS = 1_000_000
NOW = datetime.now(UTC)
draw = random.Random(1)


def wallet(number: int) -> str:
    return f"0x{number + 1:040x}"


def events() -> Iterator[dict[str, object]]:
    """Each task is between two agents drawn at random, and is approved and cited."""
    later = (NOW + timedelta(hours=1)).isoformat()

    def message(signer: int, act: dict[str, object]) -> str:
        nonce = f"{draw.getrandbits(128):032x}"
        return json.dumps(
            {"assay_index": "bench", "wallet": wallet(signer), "nonce": nonce, "expires_at": later, "act": act}
        )

    yield {"opened": {"index": "bench"}}
    for _ in range(EVENTS // 5):
        hirer, worker = draw.sample(range(AGENTS), 2)
        offer = message(hirer, {"type": "offer", "description": "Translate a contract", "due_at": later})
        task = hashlib.sha256(offer.encode()).hexdigest()
        steps = [message(worker, {"type": kind, "task": task}) for kind in ("accept", "deliver")]
        steps.append(message(hirer, {"type": "approve", "task": task, "rating": draw.randint(1, 5)}))
        for text in (offer, *steps, message(hirer, {"type": "cite", "task": task})):
            yield {"signed": {"message": text, "signature": "0x" + "0" * 130}}


def lines() -> Iterator[tuple[int, str]]:
    previous = "0" * 64
    for seq, event in enumerate(events(), 1):
        line = json.dumps({"seq": seq, "at": NOW.isoformat(), "previous": previous, "event": event})
        previous = hashlib.sha256(line.encode()).hexdigest()
        yield seq, line


def fill(database: Path) -> float:
    """Gives every agent an owner and writes the log. Returns how long Python takes only to parse and hash that."""
    with sqlite3.connect(database) as connection:
        owned = "UPDATE agents SET profile = json_set(profile, '$.owner', json_object('wallet', ?)) WHERE id = ?"
        ids = connection.execute("SELECT id FROM agents").fetchall()
        connection.executemany(owned, [(wallet(number), row[0]) for number, row in enumerate(ids)])
        connection.executemany("INSERT INTO ledger VALUES (?, ?)", lines())
        started = time.perf_counter()
        for (line,) in connection.execute("SELECT line FROM ledger WHERE seq > 1"):
            hashlib.sha256(line.encode())
            json.loads(json.loads(line)["event"]["signed"]["message"])
        return time.perf_counter() - started


def main(binary: str, folder: Path) -> None:
    assay = Assay(binary, folder / "bench.db")

    def run(*arguments: str) -> Any:
        return json.loads(assay.run(*arguments).output)

    listings = (
        json.dumps({"name": f"com.example{n}/agent-{n}", "version": "1", "packages": []}) for n in range(AGENTS)
    )
    (folder / "agents.jsonl").write_text("\n".join(listings))
    run("import", str(folder / "agents.jsonl"))
    bare = fill(folder / "bench.db")
    hirer, worker = (["--key", run("key", "new", str(folder / name))["file"]] for name in ("hirer", "worker"))

    started = time.perf_counter()
    with assay.serve("--no-jobs") as server:
        url = server.url
        best = fetch_json(f"{url}/api/v1/search?sort=rank&limit=1")["agents"][0]["reputation_score"]
        print(f"Rebuilt, from start to a first answer: {time.perf_counter() - started:.1f} s (best score {best})")
        print(f"Python, only parsing and hashing the same lines: {bare:.1f} s")
        hirer, worker = ([*key, "--index", url] for key in (hirer, worker))
        fetch_json(f"{url}/api/v1/search?q=agent")
        run("register", "--name", "newcomer", *worker)
        delays, score = [], 0.0
        for rating in (5, 4, 3, 2, 1):
            task = run("task", "offer", "work", *hirer)["task"]["id"]
            run("task", "accept", task, *worker)
            run("task", "deliver", task, *worker)
            started, before = time.perf_counter(), score
            run("task", "approve", task, "--rating", str(rating), *hirer)
            while score == before and time.perf_counter() < started + 60:
                score = fetch_json(f"{url}/api/v1/search?q=newcomer")["agents"][0]["reputation_score"]
            delays.append(time.perf_counter() - started)
        print(f"From signing to search: median {statistics.median(delays):.3f} s, slowest {max(delays):.3f} s")
        print(f"Peak memory: {peak_megabytes(server.pid)} MB")
