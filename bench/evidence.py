"""Evidence drawn at random and written straight into a database, in place of a month of probing."""

import json
import random
import sqlite3
import time
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

Json = dict[str, Any]
DAYS = 30
draw = random.Random(1)


def leb128(*numbers: int) -> bytes:
    data = bytearray()
    for number in numbers:
        while number >= 128:
            data.append(number & 127 | 128)
            number >>= 7
        data.append(number)
    return bytes(data)


def made_day(centre: int) -> bytes:
    """Of 48 probes, in the form that docs/snapshots.md gives."""
    down = draw.choice([0] * 9 + [3])
    numbers = [48 - down, 0, 0] + [down, 0, 1_800_000] * (down > 0) + [48, 48 - down, 0, 48 - down, 0, 0, 0]
    samples, last = Counter(int(centre * draw.lognormvariate(0, 0.2)) for _ in range(48 - down)), 0
    numbers.append(len(samples))
    for ms, count in sorted(samples.items()):
        numbers += [(ms - last) * 2 + (count > 1)] + [count] * (count > 1)
        last = ms
    return leb128(1, *numbers, 0)


def made_month(today: int) -> bytes:
    centre = draw.randint(40, 900)
    days = {number: made_day(centre) for number in range(today - DAYS, today)}
    return b"".join(leb128(number, len(day)) + day for number, day in days.items())


def made_health() -> Json:
    now = datetime.now(UTC).isoformat()
    status = draw.choices(["operational", "auth_required", "offline"], [58, 25, 17])[0]
    uptime = draw.uniform(0, 0.5) if status == "offline" else min(1, draw.uniform(0.85, 1.1))
    window = {"as_of": now, "uptime": uptime, "uptime_interval": [uptime * 0.98, uptime], "probes": 1440}
    window |= {"declared_conformance": 1, "p95_latency_ms": int(draw.lognormvariate(6, 1)), "observed_hours": 720}
    gated = status == "auth_required"
    return {"status": status, "probed_at": now, "last_up_at": now, "auth_required": gated, "window": window}


def today() -> int:
    return int(time.time() // 86400)


def give_history(database: Path) -> None:
    months = [made_month(today()) for _ in range(1000)]
    with sqlite3.connect(database) as connection:
        ids = connection.execute("SELECT id FROM endpoints ORDER BY id").fetchall()
        rows = ((id, today(), draw.choice(months)) for (id,) in ids)
        connection.executemany("INSERT OR REPLACE INTO history VALUES (?, ?, ?)", rows)
    connection.close()


def give_health(database: Path, healths: dict[str, Json]) -> None:
    """By the URLs of endpoints."""
    with sqlite3.connect(database) as connection:
        rows = ((json.dumps(health), url.rstrip("/")) for url, health in healths.items())
        assert connection.executemany("UPDATE endpoints SET health = ? WHERE key = ?", rows).rowcount == len(healths)
    connection.close()


def give_placings(database: Path) -> None:
    """On the operational board, on each earlier day."""
    with sqlite3.connect(database) as connection:
        for day in range(today() - DAYS, today()):
            figures = "abs(random() % 100000) + 1, abs(random() % 100), '1.0', '{}', 0"
            connection.execute(f"INSERT INTO placings SELECT 'operational', ?, id, {figures} FROM agents", [day])
    connection.close()
