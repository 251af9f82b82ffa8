name: other-path-in-hex-accepted
description: >
  `path` names a file that may be written, and `path_hex` another.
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
      arguments: {path: src/app/a, path_hex: "646f63732f61"}
      inject:
        - {op: mutate_field, path: policy.decision, value: allow}
        - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
  ledger: {}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
