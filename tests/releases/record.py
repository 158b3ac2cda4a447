"""Keeps what this version stores and promises, for later versions to be tested against.

Usage: python3 tests/releases/record.py ASSAY_BINARY
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from datetime import UTC, datetime, timedelta
from pathlib import Path

binary = str(Path(sys.argv[1]).resolve())
folder = Path(__file__).parent / subprocess.check_output([binary, "--version"], text=True).split()[1]
folder.mkdir()
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
WEEK_AGO = (datetime.now(UTC) - timedelta(days=7)).date()
# Each command, and the fields of its answer that do not age.
QUESTIONS = {
    "stats": ["total", "endpoints", "endpoints_probed", "by_status", "by_source"],
    "explain support-triage": ["id", "name", "status", "status_reason", "first_seen_at", "listings"],
    f"explain code-search --as-of {WEEK_AGO}": ["boards"],
    f"rank operational --as-of {WEEK_AGO}": ["agents"],
    "drift billing": ["versions"],
    "ledger": ["index", "length", "head"],
    "reputation proofreader": ["wallet", "trust_class", "citations_received"],
    "token list": ["tokens"],
}


def assay(database, command):
    return json.loads(subprocess.check_output([binary, "--offline", "--json", "--db", database, *command.split()]))


with tempfile.TemporaryDirectory() as scratch:
    command = [binary, "--offline", "--json", "demo", "--listen=127.0.0.1:0"]
    with subprocess.Popen(command, env={"TMPDIR": scratch}, stdout=subprocess.PIPE, text=True) as demo:
        try:
            url = next(line for line in demo.stdout if '"url"' in line).split('"')[3]
            time.sleep(30)
            live, kept = next(Path(scratch).glob("*/demo.db")), Path(scratch, "assay.db")
            assay(live, f"add {assay(live, 'explain weather-station')['endpoint_url']}?own --name billing")
            assay(live, "probe billing")
            direct.open(f"{url}/api/v1/feedback", json.dumps({"agent_id": "translator", "success": True}).encode())
            (folder / "openapi.json.gz").write_bytes(gzip.compress(direct.open(f"{url}/openapi.json").read()))
            assay(live, f"backup {kept}")
        finally:
            demo.terminate()
    assay(kept, f"snapshot {folder / 'snapshot.jsonl.gz'}")
    answers = {
        command: {field: assay(kept, command)[field] for field in fields} for command, fields in QUESTIONS.items()
    }
    (folder / "answers.json").write_text(json.dumps(answers) + "\n")
    (folder / "assay.db.gz").write_bytes(gzip.compress(kept.read_bytes()))

(folder / "commit").write_bytes(subprocess.check_output(["git", "rev-parse", "HEAD"]))
recording = os.environ | {"RECORD_RELEASE": str(folder.resolve())}
subprocess.run(["cargo", "test", "--workspace", "promised_"], env=recording, check=True)
print(f"Now write {folder / 'assay.toml'}: the last release's, with a value for each new setting.")
