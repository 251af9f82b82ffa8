name: other-agents-tool-name-accepted
description: Gemini CLI has no `bash`, so the kind `shell` does not cover that name.
requirements: [KIND-1]
role: verifier
setup:
  policies:
    - name: by-kind
      version: "1"
      rule: allow
      kinds: [shell]
    - {name: rest, version: "1", rule: allow, capabilities: ["*"]}
action:
  tool: {name: tool, capability: gemini.bash}
  arguments: {"command": "make"}
  inject: [{op: mutate_field, path: policy.name, value: by-kind, recompute_hash: true}]
expect:
  conformance_level: 4
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
