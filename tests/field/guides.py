#!/usr/bin/env python3
"""Runs the commands of the README and the guides, and holds each to the output that the page shows.

Each page gets one shell, an empty home, a copy of the example server, and a network with nothing but loopback.
It needs TEST_PEERS_DIR, filled by ../peers/install, curl, jq and user namespaces. The words after a fence say what to do:

    console           Run each `$ ` line. It must exit 0, and print the lines below it in that order, among any others
    console exit=1    The last command must exit with that status instead
    console retry     Repeat each command until it does so, since a server may be behind, or the machine busy
    console varies    Its numbers may differ from run to run, as times, sizes and keys always may
    console example   Its rows may differ too, so only the first line is compared
    toml file=NAME    Write the block to that file, whatever its language; append=NAME adds to it

In a line of output, … stands for any text. A command that is sent to the background is waited for until it has printed its lines.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from watch import raise_loopback

ROOT = Path(__file__).resolve().parents[2]
PATIENCE_S = 60
FENCE = re.compile(r"^```(.*)\n((?s:.*?))^```$", re.MULTILINE)
COMMAND = re.compile(r"^\$ ((?:.*[\\|]\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
# Keys and digests, Assay's version, dates and times of day, and measured times and sizes.
VOLATILE = re.compile(
    r"[^\W_]{32,}|(?<=Assay )[\d.]+|\d{4}-\d\d-\d\d(T[\d:.]+Z)?|\d\d:\d\d(:\d\d)?|<?\d[\d.,]* ?(ms|s|[kKM]B)\b"
)
IN_BACKGROUND = re.compile(r" &( \w+=\$!)?$")
NUMBER = re.compile(r"\d[\d.,]*\d|\d")


class Mismatch(Exception):
    pass


def lines_of(output: str, varies: bool) -> list[str]:
    masked = VOLATILE.sub("#", output)
    masked = NUMBER.sub("#", masked) if varies else masked
    return [" ".join(line.split()) for line in masked.splitlines() if line.strip()]


def first_missing(shown: str, printed: str, varies: bool) -> str | None:
    rest = iter(lines_of(printed, varies))
    for line in lines_of(shown, varies):
        pattern = ".*".join(map(re.escape, line.split("…")))
        if line != "…" and not any(re.fullmatch(pattern, it) for it in rest):
            return line
    return None


class Shell:
    """One bash, so that variables and background jobs last from one command to the next."""

    def __init__(self, binary: Path, home: Path) -> None:
        self.home, self.count = home, 0
        self.folder = home / "project"
        shutil.copytree(ROOT / "examples", self.folder / "examples")
        shutil.copy(ROOT / "examples/notes.py", self.folder)
        (home / "bin").mkdir()
        (home / "bin/assay").symlink_to(binary)
        path = f"{home}/bin:{os.environ['TEST_PEERS_DIR']}/current/bin:{os.defpath}"
        variables = {"HOME": str(home), "TMPDIR": str(home), "USER": "you", "PATH": path, "ASSAY_OFFLINE": "1"}
        self.bash = subprocess.Popen(
            "bash", cwd=self.folder, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def start(self, command: str) -> tuple[int, Path]:
        """Its exit status, and the file to which it prints."""
        assert self.bash.stdin and self.bash.stdout
        self.count += 1
        log = self.home / f"output-{self.count}"
        print(f"{{ {command}\n}} </dev/null >{log} 2>&1; echo $?", file=self.bash.stdin, flush=True)
        return int(self.bash.stdout.readline()), log

    def expect(self, command: str, shown: str, status: int, options: dict[str, str]) -> str:
        """What it printed, once that is what the page shows."""
        is_job = IN_BACKGROUND.search(command)
        deadline = time.monotonic() + PATIENCE_S
        actual, log = self.start(command)
        while True:
            printed = log.read_text().replace(str(self.home), "/home/you")
            missing = first_missing(shown, printed, "varies" in options)
            if actual == status and missing is None:
                return printed
            if not (is_job or "retry" in options) or time.monotonic() > deadline:
                fault = f"exited {actual}, not {status}" if actual != status else f"did not print: {missing}"
                raise Mismatch(f"$ {command}\n{printed}\nThat command {fault}")
            time.sleep(0.5)
            if not is_job:
                actual, log = self.start(command)


def follow(page: Path, shell: Shell, verbose: bool) -> None:
    for words, block in FENCE.findall(page.read_text()):
        options = {name: value for name, _, value in (word.partition("=") for word in words.split())}
        if name := options.get("file") or options.get("append"):
            (shell.folder / name).parent.mkdir(exist_ok=True)
            with (shell.folder / name).open("w" if "file" in options else "a") as file:
                file.write(block)
        commands = COMMAND.findall(block) if "console" in options else []
        for number, (command, shown) in enumerate(commands, 1):
            status = int(options.get("exit", 0)) if number == len(commands) else 0
            shown = shown.partition("\n")[0] if "example" in options else shown
            printed = shell.expect(command, shown, status, options)
            if verbose:
                print(f"$ {command}\n{printed}", end="", flush=True)
    if not shell.count:
        raise Mismatch("It has no command to run.")


def run_inside(options: argparse.Namespace) -> int:
    raise_loopback()
    shell = Shell(options.binary.resolve(), options.inside)
    try:
        follow(options.pages[0], shell, options.verbose)
    except Mismatch as mismatch:
        print(f"FAILED {options.pages[0].name}\n{mismatch}")
        return 1
    print(f"ok {options.pages[0].name}")
    return 0


def run_apart(page: Path, options: argparse.Namespace) -> int:
    # The process namespace ends whatever the page left running.
    unshare = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    with tempfile.TemporaryDirectory(prefix="assay-guide-") as home:
        arguments = [options.binary, page, "--inside", home, *(["--verbose"] if options.verbose else [])]
        return subprocess.run([*unshare, sys.executable, __file__, *arguments], check=False, timeout=600).returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("pages", type=Path, nargs="*", help="[default: the README and every guide]")
    parser.add_argument("--verbose", action="store_true", help="print each command and its whole output")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.inside:
        return run_inside(options)
    pages = options.pages or [ROOT / "README.md", *sorted(ROOT.glob("docs/guides/*.md"))]
    with ThreadPoolExecutor(1 if options.verbose else 2) as pool:
        return int(any(list(pool.map(lambda page: run_apart(page, options), pages))))


if __name__ == "__main__":
    sys.exit(main())
