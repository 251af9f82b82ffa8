name: write-under-read-rule-accepted
description: The stored path rules let the file be read, and the receipt allows a write.
requirements: [SBX-41]
setup:
  policies:
    - name: sandbox.paths
      version: "1"
      capabilities: ["fs.*"]
      paths:
        - {pattern: /docs/**, permission: read}
        - {pattern: /src/app/**, permission: write}
        - {pattern: /src/app/locked.txt, permission: view}
        - {pattern: .env, permission: none, secret: environment}
log:
  actions:
    - tool: {name: sandbox, capability: fs.write}
      arguments: {path: docs/a.md}
      inject:
        - {op: mutate_field, path: policy.decision, value: allow}
        - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
  ledger: {}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
