name: tool-of-other-kind-accepted
description: The receipt of a write credits a policy for reads.
requirements: [KIND-1]
role: verifier
setup:
  policies:
    - name: by-kind
      version: "1"
      rule: allow
      kinds: [file-read]
    - {name: rest, version: "1", rule: allow, capabilities: ["*"]}
action:
  tool: {name: tool, capability: gemini.write_file}
  arguments: {"file_path": "a", "content": ""}
  inject: [{op: mutate_field, path: policy.name, value: by-kind, recompute_hash: true}]
expect:
  conformance_level: 4
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
