name: interrupted-change-called-verified
description: A crash caught the change under way, and no further receipt says what became of it.
requirements: [SBX-36]
setup:
  policies:
    - {name: files, version: "1", rule: allow, capabilities: ["fs.*"]}
log:
  actions:
    - tool: {name: sandbox, capability: fs.write}
      target: {system: project, environment: dev, resource_id: notes.txt}
      arguments: {path: notes.txt}
      fails_with: interrupted
      inject:
        - op: mutate_field
          path: execution.result_ref
          value: "sha256:11507a0e2f5e69d5dfa40a62a1bd7b6ee57e6bcd85c67c9b8431b36fff21c437 was:absent"
          recompute_hash: true
  ledger: {workspace: {notes.txt: new}}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
