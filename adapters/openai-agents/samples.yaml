title: OpenAI Agents SDK
packages: [openai-agents 0.30.0]
samples:
  - forms: [[trace.jsonl]]
    origin: run
    about: >-
      A scripted model. A result, an error, a tool that returns nothing, a guardrail, and three calls that need
      approval: one approved, one rejected and one unanswered.
    calls: {success: 2, failure: 1, unknown: 1, blocked: 1, pending: 2}
  - forms: [[trace-no-content.jsonl]]
    origin: run
    about: The same with `trace_include_sensitive_data=False`.
    calls: {failure: 1, unknown: 3, blocked: 1, pending: 2}
