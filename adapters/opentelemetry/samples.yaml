title: OpenTelemetry GenAI
packages:
  - opentelemetry-util-genai 1.3b0
  - pydantic-ai-slim 2.85.0
  - opentelemetry-exporter-otlp-json-file 0.66b2
  - agents 0.36.0
  - ai 7.1.21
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
