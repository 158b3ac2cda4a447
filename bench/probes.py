"""Whole probes, checked and stored, for each CPU-second, beside blackbox_exporter's single GET."""

import json
import os
import statistics
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from agents import address
from evidence import give_history
from harness import Assay, Cost, fetch, free_port, listening, load, running

ENDPOINTS = 6400
HOSTS = 64
ALLOW = "--allow=127.0.0.0/8"
FLAT_OUT = "--set=probe.rate=1000000"
CARD = "/.well-known/agent-card.json"


@contextmanager
def agents(addresses: int, *identity: Path) -> Iterator[int]:
    port = free_port()
    with running([sys.executable, Path(__file__).with_name("agents.py"), str(port), str(addresses), *identity]):
        listening(port, address(addresses - 1))
        yield port


def list_endpoints(assay: Assay, urls: Iterable[str]) -> Cost:
    file = assay.database.with_suffix(".jsonl")
    with file.open("w") as listings:
        for n, url in enumerate(urls):
            card = {"name": f"Agent {n}", "url": url, "skills": []}
            server = {
                "name": f"example.a{n}/s{n}",
                "version": "1",
                "remotes": [{"type": "streamable-http", "url": url}],
            }
            print(json.dumps(card if url.endswith("/a2a") else server), file=listings)
    cost = assay.run("import", file)
    file.unlink()
    return cost


def certify(folder: Path) -> tuple[Path, Path]:
    """Makes an authority that this process's children trust, and a certificate from it for every host."""
    new = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
        "-days",
        "90",
        "-subj",
    ]
    names = ",".join(f"IP:{address(host)}" for host in range(HOSTS))
    leaf = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE", "-addext"]
    for name, more in (("ca", []), ("host", [*leaf, f"subjectAltName={names}"])):
        files = ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
        subprocess.run([*new, f"/CN={name}", *files, *more], cwd=folder, check=True, capture_output=True)
    os.environ["SSL_CERT_FILE"] = str(folder / "ca.pem")
    return folder / "host.pem", folder / "host.key"


def blackbox_rate(folder: Path, target: str) -> float:
    http = {"preferred_ip_protocol": "ip4", "fail_if_body_not_matches_regexp": ['"protocolVersion"']}
    (folder / "blackbox.yml").write_text(json.dumps({"modules": {"card": {"prober": "http", "http": http}}}))
    port = free_port()
    with running(
        ["prometheus-blackbox-exporter", f"--web.listen-address=127.0.0.1:{port}", "--config.file=blackbox.yml"], folder
    ) as pid:
        scrape = f"{listening(port)}/probe?module=card&target={target}"
        assert b"probe_success 1" in fetch(scrape)
        return load(pid, scrape)


def seasoned(assay: Assay, urls: list[str]) -> Assay:
    """Each endpoint has a month of history, and its dialect is known."""
    list_endpoints(assay, urls)
    assay.run("probe", ALLOW, FLAT_OUT)
    give_history(assay.database)
    return assay


def assay_rate(assay: Assay, *settings: str) -> float:
    cost = assay.run("probe", ALLOW, *settings)
    assert json.loads(cost.output)["statuses"] == {"operational": ENDPOINTS}, cost
    return ENDPOINTS / cost.cpu_seconds


def main(binary: str, folder: Path) -> None:
    for scheme, identity in (("http", ()), ("https", certify(folder))):
        with agents(HOSTS, *identity) as port:
            places = [f"{scheme}://{address(n % HOSTS)}:{port}/{n}" for n in range(ENDPOINTS)]
            assays = {
                kind: seasoned(Assay(binary, folder / f"{scheme}-{kind}.db"), [f"{place}/{kind}" for place in places])
                for kind in ("a2a", "mcp")
            }
            # They take turns, flat out, so that a machine whose speed drifts treats them alike.
            rounds = [
                [blackbox_rate(folder, f"{places[0]}/a2a{CARD}"), *(assay_rate(it, FLAT_OUT) for it in assays.values())]
                for _ in range(3)
            ]
            peer, *rates = map(statistics.median, zip(*rounds, strict=True))
            print(f"{scheme}: blackbox_exporter {peer:.0f} (medians of three)")
            for (kind, assay), rate in zip(assays.items(), rates, strict=True):
                print(
                    f"  {kind} {rate:.0f}, which is {rate / peer:.2f} times; once at the usual pace, {assay_rate(assay):.0f}"
                )
    del os.environ["SSL_CERT_FILE"]
