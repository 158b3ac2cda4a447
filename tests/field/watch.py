#!/usr/bin/env python3
"""Has `assay serve` watch real servers, and holds each verdict against the official clients.

It needs TEST_FIELD_DIR, filled by `install`, TEST_PEERS_DIR, filled by ../peers/install, and user namespaces.
It prints a Markdown table, and exits 1 if Assay misjudged a server or harmed it.
"""

import argparse
import fcntl
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from setups import DOWN, SET_UPS, SetUp

HERE = Path(__file__).resolve().parent
ASSAY_PORT = 8080
FIRST_PORT = 9000
SECONDS_TO_START = 240

Process = subprocess.Popen[bytes]
# Why each client failed, or None if it worked.
Answers = dict[str, str | None]


@dataclass
class Watched:
    set_up: SetUp
    port: int
    before: Answers = field(default_factory=dict)
    after: Answers = field(default_factory=dict)
    # Each probe's status and findings, by its time.
    probes: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def front_port(self) -> int:
        return self.port if self.set_up.nginx is None else self.port + 1000

    @property
    def url(self) -> str:
        return f"{'https' if self.set_up.tls else 'http'}://127.0.0.1:{self.front_port}{self.set_up.path}"


class Lab(ExitStack):
    """Runs programs with none of the caller's environment, and ends them when it is left."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        self.field = installed("TEST_FIELD_DIR")
        self.peers = installed("TEST_PEERS_DIR")
        self.certificate = folder / "certificate.pem"

    def environment(self, name: str) -> dict[str, str]:
        (self.folder / name).mkdir(exist_ok=True)
        programs = [self.peers / "node22/bin", *self.field.glob("node*/node_modules/.bin"), "/usr/bin", "/bin"]
        return {
            "HOME": str(self.folder / name),
            "TMPDIR": str(self.folder / name),
            "PATH": ":".join(map(str, programs)),
            "FIELD": str(self.field),
            "LAUNCHERS": str(HERE / "launchers"),
            "SSL_CERT_FILE": str(self.certificate),
            "NODE_EXTRA_CA_CERTS": str(self.certificate),
            "ASSAY_OFFLINE": "1",
        }

    def run(self, name: str, *command: str | Path, stdin: str = "") -> str:
        env = self.environment(name)
        done = subprocess.run(
            command, input=stdin, env=env, cwd=env["HOME"], capture_output=True, text=True, timeout=180, check=False
        )
        if done.returncode:
            sys.exit(f"{name}: {command[0]} failed:\n{done.stderr}")
        return done.stdout

    def start(self, name: str, port: int, *command: str | Path) -> Process:
        env = self.environment(name) | {"PORT": str(port)}
        with (self.folder / f"{name}.log").open("w") as log:
            # Some servers exit when their input closes, so it is a pipe that stays open.
            process = subprocess.Popen(
                command, env=env, cwd=env["HOME"], stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True
            )
        self.callback(end, process)
        return process

    def await_port(self, name: str, port: int, process: Process) -> None:
        deadline = time.monotonic() + SECONDS_TO_START
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
                return
            time.sleep(0.1)
        sys.exit(f"{name} did not start:\n{(self.folder / f'{name}.log').read_text()[-2000:]}")


def installed(variable: str) -> Path:
    if not os.path.isdir(os.environ.get(variable, "")):
        sys.exit(f"Set {variable} to the folder that was given to `install`; see --help.")
    return Path(os.environ[variable]).resolve()


def end(process: Process) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def start_servers(lab: Lab, fleet: list[Watched]) -> None:
    servers = [lab.start(each.set_up.name, each.port, "sh", "-c", each.set_up.command) for each in fleet]
    request = "req -x509 -newkey rsa:2048 -nodes -days 365 -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
    lab.run("nginx", "/usr/bin/openssl", *request.split(), "-keyout", "key.pem", "-out", lab.certificate)
    for each, server in zip(fleet, servers, strict=True):
        lab.await_port(each.set_up.name, each.port, server)
        if each.set_up.sabotage:
            lab.run(each.set_up.name, "sh", "-c", each.set_up.sabotage)
    if proxied := [each for each in fleet if each.set_up.nginx is not None]:
        home = lab.folder / "nginx"
        (home / "nginx.conf").write_text(nginx_conf(proxied, lab.certificate))
        port = proxied[-1].front_port
        nginx = lab.start("nginx", port, lab.field / "nginx", "-p", home, "-c", "nginx.conf", "-e", "stderr")
        lab.await_port("nginx", port, nginx)


def nginx_conf(proxied: list[Watched], certificate: Path) -> str:
    # The namespace has no user but root.
    lines = ["daemon off; master_process off; user root; pid nginx.pid; events {}", "http { access_log access.log;"]
    lines += [f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")]
    lines += [f'ssl_certificate "{certificate}"; ssl_certificate_key key.pem;']
    for each in proxied:
        lines += [
            f"server {{ listen 127.0.0.1:{each.front_port} {'ssl' if each.set_up.tls else ''};",
            f"  location / {{ proxy_pass http://127.0.0.1:{each.port}; {each.set_up.nginx} }} }}",
        ]
    return "\n".join([*lines, "}"])


def ask_clients(lab: Lab, fleet: list[Watched]) -> list[Answers]:
    node, python = ("node", lab.peers / "node/oracle.mjs"), HERE.parent / "peers/oracle.py"
    previous, current = ((lab.peers / name / "bin/python", python) for name in ("previous", "current"))
    commands: dict[str, tuple[str | Path, ...]] = {
        "TypeScript 1": (*node, "mcp-1"),
        "TypeScript 2": (*node, "mcp-2"),
        "Python 1": (*previous, "mcp"),
        "Python 2": (*current, "mcp"),
        "A2A JavaScript": (*node, "a2a"),
        "A2A Python 1": (*current, "a2a"),
        "A2A Python 0.3": (*previous, "a2a"),
    }

    def ask(client: str) -> Answers:
        asked = [each for each in fleet if client in each.set_up.clients]
        servers = [
            {"url": each.url, "headers": {"Authorization": f"Bearer {key}"} if (key := each.set_up.bearer) else {}}
            for each in asked
        ]
        replies = json.loads(lab.run("clients", *commands[client], stdin=json.dumps(servers))) if asked else []
        return {each.set_up.name: failure(reply) for each, reply in zip(asked, replies, strict=True)}

    with ThreadPoolExecutor(len(commands)) as pool:
        answers = dict(zip(commands, pool.map(ask, commands), strict=True))
    return [{client: answers[client][each.set_up.name] for client in each.set_up.clients} for each in fleet]


def failure(reply: dict[str, str]) -> str | None:
    return None if reply["outcome"] == "works" else " ".join(f"{reply['outcome']}: {reply['error']}".split())


def write_settings(home: Path, fleet: list[Watched]) -> None:
    lines = ['db = "assay.db"', f'listen = "127.0.0.1:{ASSAY_PORT}"']
    for each in fleet:
        lines += [f"[fleet.{each.set_up.name}]", f'url = "{each.url}"', 'interval = "10s"']
        if each.set_up.bearer:
            (home / f"{each.set_up.name}.key").write_text(each.set_up.bearer)
            lines += [f'bearer = "file:{each.set_up.name}.key"']
    (home / "assay.toml").write_text("\n".join(lines))


def watch(lab: Lab, fleet: list[Watched], binary: Path, minutes: float) -> None:
    write_settings(Path(lab.environment("assay")["HOME"]), fleet)
    token = json.loads(lab.run("assay", binary, "token", "create", "field", "--role", "operator", "--json"))["token"]
    assay = lab.start("assay", ASSAY_PORT, binary, "serve", "--offline")
    lab.await_port("assay", ASSAY_PORT, assay)

    def get(route: str) -> Any:
        url = f"http://127.0.0.1:{ASSAY_PORT}/api/v1/{route}"
        request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as reply:
            return json.load(reply)

    by_name = {each.set_up.name: each for each in fleet}
    deadline = time.monotonic() + minutes * 60
    # A probe of a server that hangs can outlast a short run.
    while time.monotonic() < deadline + (0 if all(len(each.probes) >= 2 for each in fleet) else 120):
        time.sleep(1)
        for agent in get("fleet")["agents"]:
            probes = by_name[agent["name"]].probes
            if agent["last_probed_at"] and agent["last_probed_at"] not in probes:
                probe = get(f"agents/{agent['id']}/status")
                probes[probe["timestamp"]] = probe
    assay.terminate()
    assay.wait(60)


def contradiction(verdict: str, answers: Answers) -> str | None:
    working = [client for client, why in answers.items() if not why]
    if not working:
        return "no client can use it" if verdict in ("operational", "degraded") else None
    if len(working) == len(answers):
        return "every client works" if verdict != "operational" else None
    if verdict == "operational":
        return "a client fails"
    return "a client works" if verdict in DOWN else None


def faults(each: Watched) -> Iterator[str]:
    if len(each.probes) < 2:
        yield f"it had {len(each.probes)} probes"
    for verdict in sorted({probe["status"] for probe in each.probes.values()}):
        if not each.set_up.exception and (fact := contradiction(verdict, each.before)):
            yield f"{verdict}, but {fact}"
        elif verdict not in each.set_up.verdicts:
            yield f"{verdict}, but {' or '.join(each.set_up.verdicts)} was expected"
    for client, why in each.after.items():
        if why and not each.before[client]:
            yield f"harmed: {client} worked before, and now {why}"
    for expected in each.set_up.findings:
        if lacking := sum(not has_finding(probe, expected) for probe in each.probes.values()):
            yield f"{lacking} of {len(each.probes)} probes lack the finding `{expected}`"


def has_finding(probe: dict[str, Any], expected: str) -> bool:
    return any(expected == each["code"] or expected in f"{each['seen']}\n{each['fix']}" for each in probe["findings"])


def row(each: Watched) -> str:
    working = [client for client, why in each.before.items() if not why]
    clients = f"All {len(working)}" if len(working) == len(each.before) else ", ".join(working) or "None"
    verdicts = [probe["status"] for probe in each.probes.values()]
    seen = ", ".join(f"`{verdict}` ({verdicts.count(verdict)})" for verdict in dict.fromkeys(verdicts))
    codes = sorted({f"`{finding['code']}`" for probe in each.probes.values() for finding in probe["findings"]})
    return f"| {each.set_up.name} | {clients} | {seen} | {', '.join(codes)} |"


def report(fleet: list[Watched]) -> bool:
    print("| Set-up | Clients that work | Verdicts (probes) | Findings |\n|---|---|---|---|")
    print("\n".join(map(row, fleet)))
    if exceptions := [f"- {each.set_up.name}: {each.set_up.exception}" for each in fleet if each.set_up.exception]:
        print("\nNot judged by the clients:\n", *exceptions, sep="\n")
    sys.stdout.flush()
    passed = True
    for each in fleet:
        if lines := list(faults(each)):
            passed = False
            found = {one["code"]: one for probe in each.probes.values() for one in probe["findings"]}
            lines += [f"{client} {why}" for client, why in each.before.items() if why]
            lines += [f"Assay found {code}: {one['seen']} | {one['fix']}" for code, one in found.items()]
            print(f"\nFAILED {each.set_up.name}", *lines, sep="\n  ", file=sys.stderr)
    return passed


def raise_loopback() -> None:
    """Refuses to go on unless every interface is down, as in a new namespace. Several of the servers call home."""
    get_flags, set_flags, up, layout = 0x8913, 0x8914, 1, "16sH22x"
    with socket.socket() as handle:
        for _, name in socket.if_nameindex():
            if struct.unpack(layout, fcntl.ioctl(handle, get_flags, struct.pack(layout, name.encode(), 0)))[1] & up:
                sys.exit(f"{name} is up, so this is not a new network namespace.")
        fcntl.ioctl(handle, set_flags, struct.pack(layout, b"lo", up))


def run_inside(options: argparse.Namespace, set_ups: list[SetUp]) -> int:
    raise_loopback()
    fleet = [Watched(set_up, port) for port, set_up in enumerate(set_ups, FIRST_PORT)]
    with Lab(options.inside) as lab:
        start_servers(lab, fleet)
        for each, answers in zip(fleet, ask_clients(lab, fleet), strict=True):
            each.before = answers
        watch(lab, fleet, options.assay.resolve(), options.minutes or (0.25 if options.quick else 10))
        for each, answers in zip(fleet, ask_clients(lab, fleet), strict=True):
            each.after = answers
    return 0 if report(fleet) else 1


def run_outside() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = tempfile.mkdtemp(prefix="assay-field-")
    # Bridges move their children to other process groups. A process namespace ends those too.
    unshare = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child"]
    status = 130
    with suppress(KeyboardInterrupt):
        status = subprocess.run([*unshare, sys.executable, *sys.argv, "--inside", folder], check=False).returncode
    if status:
        print(f"\nThe logs are in {folder}", file=sys.stderr)
    else:
        shutil.rmtree(folder)
    return status


def main() -> int:
    names = [set_up.name for set_up in SET_UPS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assay", type=Path, help="the binary")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--quick", action="store_true", help="the small set, for 15 seconds")
    which.add_argument("--only", action="append", choices=names, metavar="NAME", help="this set-up; may be repeated")
    parser.add_argument("--minutes", type=float, help="how long to watch [default: 10]")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not (options.assay.is_file() and os.access(options.assay, os.X_OK)):
        parser.error(f"{options.assay} is not a program")
    if not options.inside:
        return run_outside()
    chosen = [each for each in SET_UPS if each.name in (options.only or names) and (each.quick or not options.quick)]
    return run_inside(options, chosen)


if __name__ == "__main__":
    sys.exit(main())
