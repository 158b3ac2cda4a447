"""Runs Assay beside its peers on loopback, and prints what each took. It needs Linux.

Usage: python3 bench/run.py ASSAY_BINARY [NAME…]

Those with real listings' text read TEST_REFERENCE_DIR. The peers are found on PATH: GNU time, wrk, nginx,
prometheus-blackbox-exporter, meilisearch, and Debian's PostgreSQL. `stdio_check` reads TEST_FIELD_DIR and TEST_PEERS_DIR.
"""

import sys
import tempfile
from pathlib import Path

import alerts
import confidence
import diff
import first_hour
import growth
import ledger
import one_command
import pages
import probes
import rescoring
import scaling
import search
import snapshot
import startup
import status
import stdio_check
import sweep
import workers

ALL = {
    it.__name__: it
    for it in (
        startup,
        probes,
        alerts,
        stdio_check,
        diff,
        status,
        search,
        confidence,
        pages,
        snapshot,
        rescoring,
        ledger,
        one_command,
        growth,
        scaling,
        workers,
        sweep,
        first_hour,
    )
}

if __name__ == "__main__":
    if len(sys.argv) < 2 or not ALL.keys() >= set(sys.argv[2:]):
        sys.exit(f"{__doc__}\nThe names: {', '.join(ALL)}")
    for name in sys.argv[2:] or ALL:
        print(f"\n== {name}: {(ALL[name].__doc__ or '').splitlines()[0]}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            ALL[name].main(str(Path(sys.argv[1]).resolve()), Path(folder))
