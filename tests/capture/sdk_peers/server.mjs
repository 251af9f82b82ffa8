// The shop of server.py, on the official TypeScript SDK.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { NodeStreamableHTTPServerTransport, toNodeHandler } from "@modelcontextprotocol/node";
import { McpServer, createMcpHandler } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const text = (text) => ({ content: [{ type: "text", text }] });
const cancelled = {};

function shop() {
  const server = new McpServer({ name: "shop", version: "1.0" });
  const region = z.string().meta({ "x-mcp-header": "Region" });
  const tagged = { inputSchema: z.object({ tag: z.string() }) };
  server.registerTool("stock", { inputSchema: z.object({ region }) }, ({ region }) => text(`stock in ${region}`));
  server.registerTool("pay", {}, () => text("paid"));
  server.registerTool("clear", {}, () => text("cleared"));
  server.registerTool("poll", {}, async (context) => {
    context.http?.closeSSE?.();
    return sleep(100, text("polled"));
  });
  server.registerTool("slow", tagged, async ({ tag }, { mcpReq }) => {
    cancelled[tag] = new Promise((resolve) => mcpReq.signal.addEventListener("abort", resolve));
    const params = { progressToken: mcpReq._meta.progressToken, progress: 1 };
    await mcpReq.notify({ method: "notifications/progress", params });
    return cancelled[tag].then(() => text("late"));
  });
  server.registerTool("was_cancelled", tagged, ({ tag }) => cancelled[tag].then(() => text("cancelled")));
  for (const [name, text] of [["public", "open"], ["secret", "hidden"]]) {
    server.registerResource(name, `shop://${name}`, {}, (uri) => ({ contents: [{ uri: uri.href, text }] }));
  }
  server.registerPrompt("greet", {}, () => ({ messages: [{ role: "user", content: text("hello").content[0] }] }));
  return server;
}

const events = [];
const eventStore = {
  storeEvent: async (stream, message) => String(events.push({ stream, message })),
  async replayEventsAfter(last, { send }) {
    const { stream } = events[last - 1];
    for (let index = Number(last); index < events.length; index++) {
      if (events[index].stream === stream) await send(String(index + 1), events[index].message);
    }
    return stream;
  },
};
const sessions = {};
const withoutSession = toNodeHandler(createMcpHandler(shop));

async function handle(request, response) {
  const body = request.method === "POST" ? await json(request) : undefined;
  let transport = sessions[request.headers["mcp-session-id"]];
  if (body?.method === "initialize") {
    const onsessioninitialized = (id) => void (sessions[id] = transport);
    const options = { sessionIdGenerator: randomUUID, onsessioninitialized, eventStore, retryInterval: 20 };
    transport = new NodeStreamableHTTPServerTransport(options);
    await shop().connect(transport);
  }
  await (transport ? transport.handleRequest(request, response, body) : withoutSession(request, response, body));
}

if (process.argv[2] === "stdio") {
  serveStdio(shop);
} else {
  const server = createServer(handle).listen(0, "127.0.0.1", () => console.log(String(server.address().port)));
}
