name: patch-given-as-text-misread
description: An edit's arguments are the patch itself, and no object.
requirements: [KIND-2]
setup:
  policies:
    - {name: tools, version: "1", rule: allow, kinds: [file-write], when: "paths == ['a']"}
log:
  actions:
    - tool: {name: agent, capability: copilot.edit}
      decision: allow
      inject:
        - {op: mutate_field, path: arguments_hash, value: "4fb19a9ab795c1af2f4304d4bbac064578699a3e7595d7475e0356c0a54e444e"}
        - {op: mutate_field, path: policy, value: {name: tools, version: "1", decision: allow}, recompute_hash: true}
  tamper:
    - {op: replace_text, file: arguments.jsonl, find: '"arguments":{}', with: '"arguments":"*** Add File: a"'}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
