"""A2A agents and MCP servers on many loopback addresses, as cheap to run as Python allows.

Usage: agents.py PORT ADDRESSES [CERTIFICATE KEY]

`/N/mcp` is an MCP server with sessions, `/N/a2a` an A2A agent with its card below it, and `/N/hang` never answers.
"""

import asyncio
import json
import resource
import ssl
import sys
from typing import Any

Json = dict[str, Any]
SCHEMA = {"type": "object", "properties": {"place": {"type": "string", "description": "A town, or its coordinates."}}}
OFFERS = [
    (f"forecast_{days}", f"The weather for the next {days} days, hour by hour, in any place.") for days in range(5)
]
RESULTS: dict[str, Json] = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "Weather", "version": "1.0.0"},
    },
    "tools/list": {"tools": [{"name": name, "description": text, "inputSchema": SCHEMA} for name, text in OFFERS]},
}
CARD: Json = {
    "name": "Weather",
    "description": "Forecasts for any place.",
    "version": "1.0.0",
    "capabilities": {},
    "defaultInputModes": ["text/plain"],
    "defaultOutputModes": ["text/plain"],
    "skills": [{"id": name, "name": name, "description": text, "tags": ["weather"]} for name, text in OFFERS],
}


def address(number: int) -> str:
    return f"127.1.{number // 250}.{number % 250 + 1}"


def answer(method: str, url: str, body: bytes) -> tuple[int, Json | None]:
    if url.endswith("/agent-card.json"):
        interface = {"url": url.split("/.well-known")[0], "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
        return 200, CARD | {"supportedInterfaces": [interface]}
    if method != "POST":
        return (200 if method == "DELETE" else 405 if url.endswith("/mcp") else 404), None
    call = json.loads(body)
    if "id" not in call:
        return 202, None
    error = {"code": -32001, "message": "No such task"} if url.endswith("/a2a") else {"code": -32601, "message": "No"}
    outcome = {"result": RESULTS[call["method"]]} if call["method"] in RESULTS else {"error": error}
    return 200, {"jsonrpc": "2.0", "id": call["id"], **outcome}


class Connection(asyncio.Protocol):
    def __init__(self, scheme: str) -> None:
        self.scheme, self.unread = scheme, b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport: Any = transport

    def data_received(self, data: bytes) -> None:
        self.unread += data
        head, is_whole, body = self.unread.partition(b"\r\n\r\n")
        first, *lines = head.decode().split("\r\n")
        headers = dict(line.lower().split(": ", 1) for line in lines if is_whole)
        if not is_whole or len(body) < int(headers.get("content-length", 0)) or "/hang" in first:
            return
        self.unread, (method, path, _) = b"", first.split()
        status, reply = answer(method, f"{self.scheme}://{headers['host']}{path}", body)
        text = json.dumps(reply) if reply else ""
        session = "mcp-session-id: 1\r\n" if '"serverInfo"' in text else ""
        fields = f"content-type: application/json\r\ncontent-length: {len(text)}\r\n{session}"
        self.transport.write(f"HTTP/1.1 {status} -\r\n{fields}\r\n{text}".encode())


async def serve(port: int, addresses: int, identity: list[str]) -> None:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER) if identity else None
    if tls:
        tls.load_cert_chain(identity[0], identity[1])
        tls.num_tickets = 0
        # What public servers choose, whatever this machine prefers.
        tls.set_ecdh_curve("X25519")
    loop, scheme = asyncio.get_running_loop(), "https" if tls else "http"
    for number in range(addresses):
        await loop.create_server(lambda: Connection(scheme), address(number), port, ssl=tls)
    await asyncio.Event().wait()


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    asyncio.run(serve(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]))
