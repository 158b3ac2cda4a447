"""The Python SDK's stateless server.  Usage: mcp_stateless.py PORT"""

import sys

from mcp.server.fastmcp import FastMCP

server = FastMCP("echo", stateless_http=True, host="127.0.0.1", port=int(sys.argv[1]))


@server.tool()
def echo(text: str) -> str:
    """Repeats the text."""
    return text


server.run("streamable-http")
