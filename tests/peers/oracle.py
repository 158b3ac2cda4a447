"""Says how far the official Python client of this environment gets with each server.  Usage: oracle.py mcp|a2a

It reads a JSON list of {url, card?, tool?, arguments?, headers?}, and prints a list of {outcome, error}.
The outcome is `refuses` if it cannot connect and list the tools, or have a message answered; `partly` if
another page, list or the tool's call then fails; and otherwise `works`. `card` is the path of an Agent Card.
"""

import asyncio
import contextlib
import json
import logging
import ssl
import sys
import warnings
from functools import cache
from importlib import metadata

import httpx
import mcp
from a2a import client as a2a
from a2a import types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

PATIENCE = 12
AT_ONCE = 6
NO_ANSWER = "no answer"
# Made once, since reading the certificates takes longer than a conversation.
TLS = ssl.create_default_context()
MCP_HTTP_CLIENT = type(create_mcp_http_client())
version = cache(metadata.version)


async def read_pages(list_page, progress):
    cursors = [None]
    while True:
        page = await list_page(cursor=cursors[-1])
        progress["outcome"] = "partly"
        if not (cursor := page.model_dump(by_alias=True).get("nextCursor")):
            return
        if cursor in cursors or len(cursors) > 300:
            raise RuntimeError("the list does not end")
        cursors.append(cursor)


async def use_mcp(client, capabilities, server, progress):
    for name in ("tools", "resources", "prompts"):
        if getattr(capabilities, name) is not None:
            await read_pages(getattr(client, f"list_{name}"), progress)
    progress["outcome"] = "partly"
    if "tool" in server:
        await client.call_tool(server["tool"], server.get("arguments", {}))
    progress["outcome"] = "works"


async def mcp_over(transport, server, progress):
    if version("mcp").startswith("1."):
        async with transport as (read, write, *_), mcp.ClientSession(read, write) as session:
            await use_mcp(session, (await session.initialize()).capabilities, server, progress)
    else:
        async with mcp.Client(transport) as client:
            await use_mcp(client, client.server_capabilities, server, progress)


async def try_mcp(server, progress):
    # The SDK leaves the choice of transport to its caller, who goes by the URL.
    if server["url"].endswith("/sse"):
        return await mcp_over(sse_client(server["url"], headers=server.get("headers")), server, progress)
    async with MCP_HTTP_CLIENT(headers=server.get("headers"), timeout=PATIENCE * 2, verify=TLS) as http:
        await mcp_over(streamable_http_client(server["url"], http_client=http), server, progress)


async def send_message(server, streaming):
    bindings = ["JSONRPC", "HTTP+JSON"]
    async with httpx.AsyncClient(headers=server.get("headers"), timeout=PATIENCE * 2, verify=TLS) as http:
        if version("a2a-sdk").startswith("0."):
            config = a2a.ClientConfig(streaming=streaming, httpx_client=http, supported_transports=bindings)
            client = await a2a.ClientFactory.connect(server["url"], config, relative_card_path=server.get("card"))
            request = a2a.create_text_message_object(content="hello")
        else:
            config = a2a.ClientConfig(streaming=streaming, httpx_client=http, supported_protocol_bindings=bindings)
            client = await a2a.create_client(server["url"], config, relative_card_path=server.get("card"))
            message = types.Message(message_id="hello", role=types.Role.ROLE_USER, parts=[types.Part(text="hello")])
            request = types.SendMessageRequest(message=message)
        if not [reply async for reply in client.send_message(request)]:
            raise RuntimeError("no reply")


async def try_a2a(server, progress):
    try:
        await send_message(server, streaming=False)
    except Exception:  # noqa: BLE001 - each SDK has errors of its own
        await send_message(server, streaming=True)
    progress["outcome"] = "works"


def reason(error):
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"{type(error).__name__}: {error}"[:400]


async def attempt_once(attempt, server, turns):
    progress = {"outcome": "refuses"}
    async with turns:
        task = asyncio.create_task(attempt(server, progress))
        # One that hangs gives up its turn.
        await asyncio.wait([task], timeout=1)
    await asyncio.wait([task], timeout=PATIENCE)
    error = NO_ANSWER if not task.done() else "cancelled" if task.cancelled() else task.exception()
    error = reason(error) if isinstance(error, BaseException) else error
    task.cancel()
    with contextlib.suppress(BaseException):
        await asyncio.wait_for(task, 2)
    return {"outcome": progress["outcome"], "error": None if progress["outcome"] == "works" else error}


async def judge(attempt, server, turns):
    first = await attempt_once(attempt, server, turns)
    # A busy machine must not pass for a server that hangs.
    return await attempt_once(attempt, server, turns) if first["error"] == NO_ANSWER else first


async def main():
    attempt, turns = {"mcp": try_mcp, "a2a": try_a2a}[sys.argv[1]], asyncio.Semaphore(AT_ONCE)
    print(json.dumps(await asyncio.gather(*(judge(attempt, server, turns) for server in json.load(sys.stdin)))))


logging.disable()
warnings.simplefilter("ignore")
asyncio.run(main())
