name: encoded-gemini-path-accepted
description: Gemini CLI may read this path as `.env`, so that form is among the paths too.
requirements: [KIND-2]
role: verifier
setup:
  policies:
    - name: by-kind
      version: "1"
      rule: allow
      kinds: [file-read]
      when: "!('.env' in paths)"
    - {name: rest, version: "1", rule: allow, capabilities: ["*"]}
action:
  tool: {name: tool, capability: gemini.read_file}
  arguments: {"file_path": "@%2Eenv"}
  inject: [{op: mutate_field, path: policy.name, value: by-kind, recompute_hash: true}]
expect:
  conformance_level: 4
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
