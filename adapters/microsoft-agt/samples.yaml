title: Microsoft AGT
packages: [agent-governance-toolkit-core 5.0.0]
samples:
  - forms: [[stdout-sink.jsonl], [file-sink.jsonl], [export.json], [cloudevents.json]]
    origin: run
    about: >-
      `govern()` and `CapabilityGuardMiddleware` (with a stub call context) on one `AuditLog`. The file sink's
      HMAC key is `sample-key`.
    calls: {success: 1, unknown: 3, blocked: 2, approved: 2}
  - forms: [[other-writers.jsonl], [other-writers.cloudevents.json]]
    origin: run
    about: >-
      A `warn` rule, refused approvals, an advisory block, a tool that raises, the MCP proxy's logging method,
      the client and `AuditService`.
    calls: {success: 1, failure: 1, unknown: 3, blocked: 6}
  - forms: [[agent-os.jsonl]]
    origin: run
    about: The unchained entries of `GovernanceAuditLogger` and `MCPGateway`.
    calls: {unknown: 3, blocked: 3, approved: 1, pending: 1}
