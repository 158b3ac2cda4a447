"""An index of made-up agents whose names, descriptions and tools are drawn from real listings."""

import gzip
import json
import os
import random
from dataclasses import dataclass
from pathlib import Path

from evidence import Json, give_health, made_health
from harness import Assay, Cost

draw = random.Random(1)


@dataclass(frozen=True)
class Population:
    cards: list[Json]
    healths: list[Json]

    def fill(self, assay: Assay) -> Cost:
        """Gives the cost of the import."""
        file = assay.database.with_suffix(".jsonl")
        with file.open("w") as listings:
            listings.writelines(f"{json.dumps(card)}\n" for card in self.cards)
        cost = assay.run("import", file)
        file.unlink()
        give_health(
            assay.database, {card["url"]: health for card, health in zip(self.cards, self.healths, strict=True)}
        )
        return cost


def reference(name: str) -> Path:
    return Path(os.environ["TEST_REFERENCE_DIR"], "registries/data", name)


def lines(name: str) -> list[Json]:
    with gzip.open(reference(name), "rt") as file:
        return [json.loads(line) for line in file]


def made_population(count: int) -> Population:
    """A third have tools, as about a third of a registry's entries answer a probe."""
    dumps = ("latest-2026-03-06.jsonl.gz", "remotes-2026-08-17.jsonl.gz")
    listed = [entry.get("server", entry) for dump in dumps for entry in lines(f"mcp-registry/{dump}")]
    with_tools = lines("mcp-tools/smithery-servers-2025-07.jsonl.gz")
    for server in with_tools:
        server["skills"] = [
            {"name": it["name"], "description": it.get("description")} for it in server.get("tools") or []
        ]

    def card(number: int) -> Json:
        server = draw.choice(with_tools if number % 3 == 0 else listed)
        name = server.get("displayName") or server.get("title") or server["name"].split("/")[-1]
        url = f"https://agent{number}.example/"
        return {
            "name": name,
            "description": server.get("description") or "",
            "url": url,
            "skills": server.get("skills", []),
        }

    return Population([card(number) for number in range(count)], [made_health() for _ in range(count)])
