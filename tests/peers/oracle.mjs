// Says how far an official JavaScript client gets with each server.  Usage: node oracle.mjs mcp-1|mcp-2|a2a
// It reads and prints what oracle.py does.
import { randomUUID } from "node:crypto";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE = 12_000;
const AT_ONCE = 6;
const NO_ANSWER = "no answer";
const MODULES = {
  "mcp-1": ["index", "streamableHttp", "sse"].map((name) => `@modelcontextprotocol/sdk/client/${name}.js`),
  "mcp-2": ["@modelcontextprotocol/client"],
  a2a: ["@a2a-js/sdk", "@a2a-js/sdk/client"],
};
const sdk = Object.assign({}, ...(await Promise.all(MODULES[process.argv[2]].map((name) => import(name)))));

async function readPages(listPage, progress) {
  const cursors = [undefined];
  for (;;) {
    const { nextCursor } = await listPage(cursors.at(-1) && { cursor: cursors.at(-1) });
    progress.outcome = "partly";
    if (!nextCursor) return;
    if (cursors.includes(nextCursor) || cursors.length > 300) throw new Error("the list does not end");
    cursors.push(nextCursor);
  }
}

async function tryMcp(server, progress) {
  // The SDK leaves the choice of transport to its caller, who goes by the URL.
  const Transport = server.url.endsWith("/sse") ? sdk.SSEClientTransport : sdk.StreamableHTTPClientTransport;
  const client = new sdk.Client({ name: "oracle", version: "1" });
  try {
    await client.connect(new Transport(new URL(server.url), { requestInit: { headers: server.headers } }));
    for (const [name, method] of [["tools", "listTools"], ["resources", "listResources"], ["prompts", "listPrompts"]]) {
      if (client.getServerCapabilities()[name]) await readPages((page) => client[method](page), progress);
    }
    progress.outcome = "partly";
    if (server.tool) await client.callTool({ name: server.tool, arguments: server.arguments ?? {} });
    progress.outcome = "works";
  } finally {
    await client.close();
  }
}

async function tryA2a(server, progress) {
  const fetchImpl = (url, init) => fetch(url, { ...init, headers: { ...init?.headers, ...server.headers } });
  const options = { fetchImpl, legacyCompat: { enabled: true } };
  const factory = new sdk.ClientFactory({
    transports: [new sdk.JsonRpcTransportFactory(options), new sdk.RestTransportFactory(options)],
    cardResolver: new sdk.DefaultAgentCardResolver(options),
  });
  const client = await factory.createFromUrl(server.url.replace(/\/?$/, "/"), server.card?.replace(/^\//, ""));
  const message = sdk.Message.fromJSON({ messageId: randomUUID(), role: "ROLE_USER", parts: [{ text: "hello" }] });
  try {
    await client.sendMessage({ message });
  } catch {
    const events = [];
    for await (const event of client.sendMessageStream({ message })) events.push(event);
    if (events.length === 0) throw new Error("no reply");
  }
  progress.outcome = "works";
}

async function attemptOnce(server) {
  const progress = { outcome: "refuses" };
  const attempt = (process.argv[2] === "a2a" ? tryA2a : tryMcp)(server, progress).catch(String);
  const error = await Promise.race([attempt, sleep(PATIENCE, NO_ANSWER)]);
  return { ...progress, error: progress.outcome === "works" ? null : error.slice(0, 400) };
}

async function judge(server) {
  const first = await attemptOnce(server);
  // A busy machine must not pass for a server that hangs, nor an idle connection closing just as it is reused for a fault.
  return first.error === NO_ANSWER || first.error?.includes("fetch failed") ? attemptOnce(server) : first;
}

// A client that trips in the background has said all that it will through its caller.
process.on("unhandledRejection", () => {});
console.warn = () => {};
const servers = (await json(process.stdin)).entries();
const judged = [];
async function takeTurns() {
  for (const [position, server] of servers) {
    judged[position] = judge(server);
    // One that hangs gives up its turn.
    await Promise.race([judged[position], sleep(1000)]);
  }
}
await Promise.all(Array.from({ length: AT_ONCE }, takeTurns));
process.stdout.write(JSON.stringify(await Promise.all(judged)), () => process.exit());
