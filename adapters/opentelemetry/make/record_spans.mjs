// Runs the Vercel AI SDK with a scripted model, and prints its spans as OTLP/JSON.
// Copy this file to a folder in which the packages of ../samples.yaml are installed.
import { context, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { JsonTraceSerializer } from "@opentelemetry/otlp-transformer";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { generateText, jsonSchema, stepCountIs } from "ai";

const exporter = new InMemorySpanExporter();
const provider = new BasicTracerProvider({
  resource: resourceFromAttributes({ "service.name": "vercel-ai" }),
  spanProcessors: [new SimpleSpanProcessor(exporter)],
});
context.setGlobalContextManager(new AsyncLocalStorageContextManager());
trace.setGlobalTracerProvider(provider);

const call = (toolCallId, toolName, order) => ({ type: "tool-call", toolCallId, toolName, input: JSON.stringify({ order }) });
const turns = [[call("call_0_0", "lookup", "o_1"), call("call_0_1", "crash", "o_2")], [{ type: "text", text: "Done." }]];
const model = {
  specificationVersion: "v2",
  provider: "scripted",
  modelId: "demo-model",
  supportedUrls: {},
  doGenerate: async () => ({ content: turns.shift(), finishReason: turns.length ? "tool-calls" : "stop", usage: {}, warnings: [] }),
};
const inputSchema = jsonSchema({ type: "object" });
const crash = async ({ order }) => {
  throw Object.assign(new RangeError(`no such order: ${order}`), { stack: "" });
};
await generateText({
  model,
  prompt: "Go.",
  tools: { lookup: { inputSchema, execute: async () => "paid" }, crash: { inputSchema, execute: crash } },
  stopWhen: stepCountIs(3),
  experimental_telemetry: { isEnabled: true },
});
await provider.forceFlush();
console.log(new TextDecoder().decode(JsonTraceSerializer.serializeRequest(exporter.getFinishedSpans())));
