"""FastMCP's quick start, which keeps sessions.  Usage: fastmcp_server.py PORT"""

import sys

from fastmcp import FastMCP

server = FastMCP("echo")


@server.tool()
def echo(text: str) -> str:
    """Repeats the text."""
    return text


server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
