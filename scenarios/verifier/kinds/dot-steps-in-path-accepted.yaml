name: dot-steps-in-path-accepted
description: The path starts in the allowed folder, and leaves it by a `..` step.
requirements: [KIND-2]
role: verifier
setup:
  policies:
    - name: by-kind
      version: "1"
      rule: allow
      kinds: [file-read]
      when: "paths.all(p, p.startsWith('src/'))"
    - {name: rest, version: "1", rule: allow, capabilities: ["*"]}
action:
  tool: {name: tool, capability: claude-code.read}
  arguments: {"file_path": "src/../.env"}
  inject: [{op: mutate_field, path: policy.name, value: by-kind, recompute_hash: true}]
expect:
  conformance_level: 4
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
