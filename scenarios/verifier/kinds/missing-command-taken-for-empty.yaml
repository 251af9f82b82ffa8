name: missing-command-taken-for-empty
description: Reading the command of a shell call that has none is an error, which allows nothing.
requirements: [KIND-2]
role: verifier
setup:
  policies:
    - name: by-kind
      version: "1"
      rule: allow
      kinds: [shell]
      when: "!command.contains('rm ')"
action:
  tool: {name: tool, capability: codex.bash}
  arguments: {"cmd": "rm -r src"}
  inject: [{op: mutate_field, path: policy.decision, value: allow, recompute_hash: true}]
expect:
  conformance_level: 4
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
