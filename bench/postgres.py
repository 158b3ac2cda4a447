"""A PostgreSQL cluster that lasts as long as a benchmark."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import free_port, listening, running


@contextmanager
def cluster(folder: Path, *settings: str) -> Iterator[str]:
    """Gives its URL."""
    programs, data, port = max(Path("/usr/lib/postgresql").glob("*/bin")), folder / "postgres", free_port()
    data.mkdir()
    # PostgreSQL refuses to run as root.
    owner = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"] if os.geteuid() == 0 else []
    if owner:
        folder.chmod(0o711)
        shutil.chown(data, "postgres")
    subprocess.run(
        [*owner, programs / "initdb", "-Atrust", "-Ubench", "-EUTF8", data], cwd=data, check=True, capture_output=True
    )
    options = ["-cshared_buffers=2GB", *settings, "-h127.0.0.1", f"-p{port}", "-k."]
    with running([*owner, programs / "postgres", "-D.", *options], data):
        listening(port)
        while subprocess.run(["pg_isready", "-qh127.0.0.1", f"-p{port}"], check=False).returncode:
            time.sleep(0.2)
        yield f"postgres://bench@127.0.0.1:{port}/postgres"


def psql(url: str) -> list[str]:
    return ["psql", "-qAtX", "-vON_ERROR_STOP=1", url]
