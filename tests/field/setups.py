"""The set-ups that watch.py runs: other people's servers, as they are deployed, well and badly."""

from dataclasses import dataclass

MCP = ("TypeScript 1", "TypeScript 2", "Python 1", "Python 2")
# The Python clients close their sessions, and the newer opens with `server/discover`. Either can kill an old server.
GENTLE_MCP = ("TypeScript 1", "TypeScript 2")
A2A = ("A2A JavaScript", "A2A Python 1")
# The older SDK counts only for cards of its own time.
OLD_A2A = (*A2A, "A2A Python 0.3")

OPERATIONAL = ("operational",)
LOGIN = ("auth_required",)
DOWN = ("reachable", "offline")


@dataclass(frozen=True)
class SetUp:
    name: str
    # For `sh`, in an empty home. It listens on $PORT. $FIELD is the folder of `install`, and $LAUNCHERS is ours.
    command: str
    path: str = "/mcp"
    clients: tuple[str, ...] = MCP
    # Puts nginx in front, with these directives beside `proxy_pass`.
    nginx: str | None = None
    # nginx serves a certificate from `openssl req -x509`, which Assay and the clients are told to trust.
    tls: bool = False
    # The token that Assay and the clients send.
    bearer: str | None = None
    # For `sh` too, once the server listens.
    sabotage: str | None = None
    # What Assay may say, so that a set-up which has stopped working cannot pass by being called down.
    verdicts: tuple[str, ...] = OPERATIONAL
    # Each must be in every probe's findings: a code, or words of a `seen` or a `fix`.
    findings: tuple[str, ...] = ()
    # Why the clients' answers cannot decide this one. It is then held to `verdicts` alone, and the table says so.
    exception: str | None = None
    quick: bool = False


def python(environment: str, launcher: str) -> str:
    return f'"$FIELD/{environment}/bin/python" "$LAUNCHERS/{launcher}.py" $PORT'


PLAYWRIGHT = "playwright-mcp --headless --host 127.0.0.1 --port $PORT"
NOTION = "NOTION_TOKEN=ntn_dummy notion-mcp-server --transport http --port $PORT --auth-token field-key"
SUPERGATEWAY = "supergateway --outputTransport streamableHttp --stateful --port $PORT --stdio"
PYTHON_PROXY = '"$FIELD/mcp-proxy/bin/mcp-proxy" --port $PORT --'
STREAMING = "proxy_http_version 1.1; proxy_buffering off; proxy_set_header Host $http_host;"

SET_UPS = (
    # Vendors' servers.
    SetUp("everything", "mcp-server-everything streamableHttp"),
    SetUp("everything-sse", "mcp-server-everything sse", path="/sse"),
    SetUp("playwright", PLAYWRIGHT),
    SetUp("notion", NOTION, bearer="field-key", quick=True),
    SetUp("notion-without-key", NOTION, verdicts=LOGIN),
    SetUp("context7", "context7-mcp --transport http --port $PORT", verdicts=LOGIN),
    SetUp("dbhub", "dbhub --demo --transport http --port $PORT"),
    SetUp("brave", "BRAVE_API_KEY=dummy brave-search-mcp-server --transport http --port $PORT"),
    SetUp("figma", "FIGMA_API_KEY=dummy figma-developer-mcp --port $PORT"),
    SetUp("firecrawl", "FIRECRAWL_API_KEY=fc-dummy HTTP_STREAMABLE_SERVER=true HOST=127.0.0.1 firecrawl-mcp"),
    SetUp(
        "atlassian",
        "JIRA_URL=http://127.0.0.1:1 JIRA_PERSONAL_TOKEN=dummy"
        " CONFLUENCE_URL=http://127.0.0.1:1 CONFLUENCE_PERSONAL_TOKEN=dummy"
        ' "$FIELD/atlassian/bin/mcp-atlassian" --transport streamable-http --port $PORT',
        bearer="field-key",
    ),
    # Old servers that a probe can kill.
    SetUp("mcp-1-9-3-stateless", python("mcp-1.9.3", "mcp_stateless"), clients=GENTLE_MCP, quick=True),
    SetUp("fastmcp-2-3-4", python("fastmcp-2.3.4", "fastmcp_server"), clients=GENTLE_MCP, findings=("mcp.teardown",)),
    # Bridges from stdio.
    SetUp("supergateway", f"{SUPERGATEWAY} mcp-server-memory", quick=True),
    SetUp("supergateway-child-hangs", f"{SUPERGATEWAY} 'cat >/dev/null'", verdicts=DOWN, findings=("net.timeout",)),
    # The child has no key.
    SetUp(
        "supergateway-child-exits",
        f"{SUPERGATEWAY} brave-search-mcp-server",
        verdicts=DOWN,
        findings=("MCP server process failed",),
    ),
    SetUp("python-proxy", f"{PYTHON_PROXY} mcp-server-memory"),
    SetUp(
        "python-proxy-child-died",
        f"{PYTHON_PROXY} sh -c 'echo $$ >child.pid; exec mcp-server-memory'",
        sabotage="kill -KILL $(cat child.pid)",
        verdicts=DOWN,
        findings=("tools/list failed",),
    ),
    SetUp("node-proxy", "mcp-proxy --host 127.0.0.1 --port $PORT -- mcp-server-memory"),
    # Behind nginx.
    SetUp("nginx-self-signed", "mcp-server-everything streamableHttp", nginx=STREAMING, tls=True, quick=True),
    SetUp(
        "nginx-buffers-sse",
        "mcp-server-everything sse",
        path="/sse",
        nginx="",
        verdicts=DOWN,
        findings=("mcp.sse_buffered",),
    ),
    SetUp(
        "nginx-public-host-playwright",
        PLAYWRIGHT,
        nginx="proxy_set_header Host mcp.example.com;",
        verdicts=("reachable",),
        findings=("http.host_refused", "only allowed at"),
        quick=True,
    ),
    # A2A frameworks.
    SetUp(
        "fasta2a",
        python("fasta2a", "fasta2a_agent"),
        path="",
        clients=A2A,
        exception="The Python client refuses a task's time, which has no zone. Only a real message would show that.",
        quick=True,
    ),
    SetUp("strands", python("strands", "strands_agent"), path="", clients=OLD_A2A),
    SetUp("agno", python("agno", "agno_agent"), path="/a2a/agents/greeter", clients=A2A, findings=("message/stream",)),
    SetUp(
        "python-a2a",
        python("python-a2a", "python_a2a_agent"),
        path="",
        clients=OLD_A2A,
        verdicts=DOWN,
        findings=("http.server_error",),
    ),
    SetUp("adk", python("adk", "adk_agent") + " $PORT", path="", clients=A2A),
    SetUp(
        "nginx-adk-other-port",
        python("adk", "adk_agent") + " $PORT",
        path="",
        clients=A2A,
        nginx=STREAMING,
        verdicts=("unknown",),
        findings=("the card names another origin",),
        exception="The card names the port behind nginx. Assay dials no private address that it was not given.",
    ),
)
