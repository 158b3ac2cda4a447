"""Pages at 100,000 agents with a month of boards: time over HTTP, and weight with styles and script."""

from pathlib import Path

from evidence import give_placings
from harness import Assay, fetch, fetch_json, percentiles, time_requests
from population import made_population

AGENTS = 100_000


def main(binary: str, folder: Path) -> None:
    assay = Assay(binary, folder / "pages.db")
    made_population(AGENTS).fill(assay)
    give_placings(assay.database)
    with assay.serve("--no-jobs") as server:
        handle = fetch_json(f"{server.url}/api/v1/agents?q=weather")["agents"][0]["handle"]
        assets = sum(len(fetch(f"{server.url}/static/{name}")) for name in ("assay.css", "assay.js", "icon.svg"))
        boards = ("operational", "operational?sort=latency&offset=50000", "service")
        for path in (*(f"/rankings/{board}" for board in boards), "/", "/agents?q=weather", f"/agents/{handle}"):
            weight = (len(fetch(server.url + path)) + assets) // 1000
            print(f"{path:48} {percentiles(time_requests(server.url + path, 200))}; {weight} KB")
