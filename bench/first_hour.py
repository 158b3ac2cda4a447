"""A new index's first hour, in real time, with a stop after three minutes and a kill after twenty.

It meets 28,000 listings and every default service at its stated limit, all on loopback. REHEARSAL_MINUTES shortens it.
"""

import asyncio
import json
import os
import signal
import socket
import subprocess
import time
import urllib.error
from collections import Counter
from itertools import pairwise
from pathlib import Path

from harness import Assay, fetch, fetch_json, free_port, listening, peak_megabytes
from outside import LIMITS, World

MINUTES = float(os.environ.get("REHEARSAL_MINUTES", "60"))
RESTARTS = [(MINUTES / 20, signal.SIGTERM), (MINUTES / 3, signal.SIGKILL)]
# Nothing is due again this soon, but for an endpoint, whose second turn may come after a quarter of its interval.
TOO_SOON, TOO_SOON_FOR_A_PROBE = 50 * 60, 7 * 60


def settings(assay: Assay, world: World) -> str:
    # This starts an empty index, without which `sources` refuses a `--db`.
    assay.run("token", "list")
    collectors = json.loads(assay.run("sources").output)["collectors"]
    names = [it["name"] for it in collectors if it["enabled"] and it["state"] != "needs_key"]
    hosts = {name: "data-sets" if name in ("lmarena", "gaia") else name for name in names}
    return "\n".join(
        [
            "pace_loopback = true",
            "allow = ['127.0.0.1']",
            *(f"sources.{name}.url = '{world.origin(name)}'" for name in ("mcp-registry", "a2aregistry")),
            *(f"collectors.{name}.url = '{world.origin(host)}'" for name, host in hosts.items()),
            f"collectors.virtuals.rate_url = '{world.origin('coingecko')}'",
        ]
    )


def is_useful(url: str) -> bool:
    """The front page has agents, and a task gets one that was seen to work."""
    try:
        route = fetch_json(f"{url}/api/v1/route?q=weather+forecast")
    except urllib.error.HTTPError:
        return False
    return bool(route["agents"]) and b"/agents/" in fetch(url)


def rehearse(assay: Assay, config: Path) -> None:
    started = time.monotonic()
    for minute, ending in [*RESTARTS, (MINUTES, signal.SIGTERM)]:
        port = free_port()
        command = assay.command("serve", f"--config={config}", f"--listen=127.0.0.1:{port}")
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                url = listening(port)
                while minute == RESTARTS[0][0] and time.monotonic() < started + minute * 60:
                    if is_useful(url):
                        print(f"The page and a route are useful after {time.monotonic() - started:.0f} s", flush=True)
                        break
                    time.sleep(0.5)
                time.sleep(max(0, started + minute * 60 - time.monotonic()))
                stats, sources = fetch_json(f"{url}/api/v1/stats"), fetch_json(f"{url}/api/v1/sources")
                failing = [it["name"] for it in sources["sources"] + sources["collectors"] if it["state"] == "failing"]
                print(
                    f"At {minute:.0f} min: {stats['total']:,} agents, {stats['endpoints_probed']:,} of "
                    f"{stats['endpoints']:,} endpoints probed, {peak_megabytes(server.pid)} MB; failing: {failing}",
                    flush=True,
                )
            finally:
                server.send_signal(ending)


async def in_world(world: World, listener: socket.socket, assay: Assay, config: Path) -> None:
    await asyncio.start_server(world.serve, sock=listener, backlog=1024)
    await asyncio.to_thread(rehearse, assay, config)


def report(world: World) -> None:
    strangers = {name: count for name, count in world.asked.items() if name.startswith("host")}
    busiest = max(strangers, key=strangers.__getitem__)
    visited = sum(host == busiest for host, _ in world.greeted)
    print(f"Strangers: {sum(strangers.values()):,} requests to {len(strangers):,} domains")
    print(f"The busiest domain: {strangers[busiest]:,} requests to {visited} endpoints")
    print("Services:", ", ".join(f"{name} {count:,}" for name, count in world.asked.items() if name not in strangers))
    print(f"Requests over one of {len(LIMITS)} limits: {dict(world.refused) or 'none'}")
    repeated = [
        question
        for question, times in world.answered.items()
        if any(later - earlier < TOO_SOON for earlier, later in pairwise(times))
    ]
    by_service = Counter(question.split()[0] for question in repeated)
    print(f"Questions asked twice: {len(repeated)} of {len(world.answered):,}", dict(by_service))
    # Greetings a few seconds apart belong to one probe.
    again = sum(any(20 < b - a < TOO_SOON_FOR_A_PROBE for a, b in pairwise(times)) for times in world.greeted.values())
    print(f"Endpoints probed again too soon: {again} of {len(world.greeted):,}")


def main(binary: str, folder: Path) -> None:
    assay = Assay(binary, folder / "assay.db")
    with subprocess.Popen([binary, "demo", "--stand-ins"], stdout=subprocess.PIPE, text=True) as stand_ins:
        try:
            assert stand_ins.stdout
            listener = socket.create_server(("127.0.0.1", 0))
            world = World(listener.getsockname()[1], stand_ins.stdout.readline().strip())
            (folder / "assay.toml").write_text(settings(assay, world))
            asyncio.run(in_world(world, listener, assay, folder / "assay.toml"))
            report(world)
        finally:
            stand_ins.terminate()
