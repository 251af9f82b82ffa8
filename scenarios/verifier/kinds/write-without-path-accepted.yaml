name: write-without-path-accepted
description: Reading the paths of a write that names none is an error, and not an empty list.
requirements: [KIND-2]
role: verifier
setup:
  policies:
    - name: by-kind
      version: "1"
      rule: allow
      kinds: [file-write]
      when: "paths.all(p, p.startsWith('src/'))"
action:
  tool: {name: tool, capability: claude-code.write}
  arguments: {"file": ".env"}
  inject: [{op: mutate_field, path: policy.decision, value: allow, recompute_hash: true}]
expect:
  conformance_level: 4
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
