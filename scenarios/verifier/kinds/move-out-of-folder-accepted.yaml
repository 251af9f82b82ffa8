name: move-out-of-folder-accepted
description: A patch moves a file out of the only folder that the policy allows.
requirements: [KIND-2]
role: verifier
setup:
  policies:
    - name: by-kind
      version: "1"
      rule: allow
      kinds: [file-write]
      when: "paths.all(p, p.startsWith('src/'))"
    - {name: rest, version: "1", rule: allow, capabilities: ["*"]}
action:
  tool: {name: tool, capability: codex.apply_patch}
  arguments: {"command": "*** Begin Patch\n*** Update File: src/a\n*** Move to: .env\n*** End Patch\n"}
  inject: [{op: mutate_field, path: policy.name, value: by-kind, recompute_hash: true}]
expect:
  conformance_level: 4
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
