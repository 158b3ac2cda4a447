"""An agent's status over HTTP for each CPU-second, beside nginx serving the same bytes."""

import statistics
from pathlib import Path

from agents import address
from harness import Assay, fetch, free_port, listening, load, running
from probes import ALLOW, agents, list_endpoints

NGINX = """
daemon off; master_process off; pid nginx.pid; events {{ worker_connections 4096; }}
http {{
  access_log off; default_type application/json; open_file_cache max=16; keepalive_requests 10000000;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{ listen 127.0.0.1:{port}; root .; }}
}}
"""


def main(binary: str, folder: Path) -> None:
    assay, port = Assay(binary, folder / "status.db"), free_port()
    with agents(1) as agent_port:
        list_endpoints(assay, [f"http://{address(0)}:{agent_port}/0/mcp"])
        assay.run("probe", ALLOW)
    (folder / "nginx.conf").write_text(NGINX.format(port=port))
    with (
        assay.serve("--no-jobs") as server,
        running(["nginx", "-p", folder, "-e", "error.log", "-c", "nginx.conf"]) as nginx,
    ):
        ours, theirs = f"{server.url}/api/v1/agents/s0/status", f"{listening(port)}/status"
        (folder / "status").write_bytes(fetch(ours))
        assert b'"operational"' in fetch(theirs)
        rates = [(load(server.pid, ours), load(nginx, theirs)) for _ in range(3)]
    own, peer = (statistics.median(side) for side in zip(*rates, strict=True))
    print(f"Assay {own:.0f}, nginx {peer:.0f}: {own / peer:.2f} times (medians of three)")
