"""A small MCP server for the guides, on the official Python SDK: pip install "mcp>=2".

python notes.py         speaks on standard input and output
python notes.py PORT    serves http://127.0.0.1:PORT/mcp
"""

import sys

from mcp.server.mcpserver import MCPServer

server = MCPServer("Notes", version="1.0.0", instructions="Keeps short notes.", log_level="WARNING")
notes: list[str] = []


@server.tool()
def add_note(text: str) -> int:
    """Save a note, and return its number."""
    notes.append(text)
    return len(notes)


@server.tool()
def read_note(number: int) -> str:
    """Read the note that has this number."""
    return notes[number - 1]


if len(sys.argv) > 1:
    server.run("streamable-http", port=int(sys.argv[1]))
else:
    server.run()
