// The client of client.py, on the official TypeScript SDK.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [mode, tag, target, ...args] = process.argv.slice(2);
const client = new Client({ name: "buyer", version: "1.0" }, { versionNegotiation: { mode } });
await client.connect(
  args.length
    ? new StdioClientTransport({ command: target, args, env: process.env })
    : new StreamableHTTPClientTransport(new URL(target)),
);
const call = async (name, args = {}, options) =>
  console.log((await client.callTool({ name, arguments: args }, options)).content[0].text);

console.log(client.getNegotiatedProtocolVersion());
await client.listTools();
await call("stock", { region: "Zürich" });
await call("clear");
await call("pay", {}, { onprogress: ({ message }) => console.log("progress:", message) });
await call("poll");
console.log((await client.readResource({ uri: "shop://public" })).contents[0].text);
await client.readResource({ uri: "shop://secret" }).catch((error) => console.log(String(error.code)));
console.log((await client.getPrompt({ name: "greet" })).messages[0].content.text);
const stop = new AbortController();
await call("slow", { tag }, { signal: stop.signal, onprogress: () => stop.abort() }).catch(() => {});
await call("was_cancelled", { tag });
await client.close();
