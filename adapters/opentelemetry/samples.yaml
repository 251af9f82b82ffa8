title: OpenTelemetry GenAI
packages:
  - opentelemetry-util-genai 1.3b0
  - pydantic-ai-slim 2.85.0
  - opentelemetry-exporter-otlp-json-file 0.66b2
  - agents 0.36.0
  - ai 7.1.21
  - mcp 2.3.0
  - google-adk 2.17.1
  - strands-agents 1.72.0
  - openinference-instrumentation-langchain 0.1.90
  - opentelemetry-instrumentation-langchain 0.62.4
  - jaeger 1.31.0
samples:
  - forms: [[util-genai.otlp.jsonl]]
    origin: run
    about: The conventions' own helper library.
    calls: {success: 2, failure: 1}
  - forms: [[pydantic-ai.otlp.jsonl]]
    origin: run
    about: Pydantic AI with a scripted model.
    calls: {success: 2, approved: 1}
  - forms: [[pydantic-ai-decisions.otlp.jsonl]]
    origin: run
    about: The same, with invalid input, a retry, deferred calls, a named approver and denials. Traceback paths were shortened.
    calls: {success: 1, failure: 1, blocked: 3, approved: 1, pending: 1}
  - forms: [[cloudflare-approvals.otlp.jsonl]]
    origin: run
    about: >-
      Cloudflare's `wrapAISDK` under Node.js with a scripted model. Names, attributes and nesting are the SDK's;
      a stand-in for the Workers tracer added ids, times and the OTLP frame.
    calls: {success: 1, failure: 1, blocked: 1, approved: 1, pending: 1}
  - forms: [[mcp-client.otlp.jsonl, mcp-server.otlp.jsonl], [mcp-server.pb, mcp-client.otlp.jsonl]]
    origin: run
    about: A Pydantic AI tool that makes two calls to an MCP server in another process. One has the tool's own name.
    calls: {success: 1, failure: 1}
  - forms: [[google-adk.otlp.jsonl]]
    origin: run
    about: Google ADK with `ADK_TELEMETRY_SCHEMA_VERSION_OPT_IN=1`. Parallel calls, a reply with `isError`, and a refusal.
    calls: {success: 1, failure: 1, blocked: 1}
  - forms: [[google-adk-no-content.otlp.jsonl]]
    origin: run
    about: The same with ADK's default settings, which record no replies.
    calls: {unknown: 3, failure: 1}
  - forms:
      - [strands.otlp.jsonl]
      - [strands.pb]
      - [strands.console.json]
      - [strands.jaeger.json]
      - [strands.jaeger-v3.json]
    origin: run
    about: Strands, with two interrupted calls of which one goes on. The last two forms are answers of a real Jaeger.
    calls: {success: 2, failure: 1, pending: 1}
  - forms: [[openinference.otlp.jsonl]]
    origin: run
    about: LangChain under OpenInference, with an error that the tool handles and an interrupt.
    calls: {success: 1, failure: 1, pending: 1}
  - forms: [[openllmetry.otlp.jsonl]]
    origin: run
    about: The same under OpenLLMetry.
    calls: {success: 1, failure: 1, pending: 1}
  - forms: [[openllmetry-0.47.otlp.jsonl]]
    origin: run
    about: The same under OpenLLMetry 0.47.3, which writes no GenAI attributes.
    calls: {success: 1, failure: 1, pending: 1}
  - forms: [[pydantic-ai-1.0.otlp.jsonl]]
    origin: run
    about: Pydantic AI 1.0.1, whose spans name no operation.
    calls: {success: 1, failure: 1}
  - forms: [[vercel-ai.otlp.jsonl]]
    origin: run
    about: The Vercel AI SDK 5.0.304.
    calls: {success: 1, failure: 1}
