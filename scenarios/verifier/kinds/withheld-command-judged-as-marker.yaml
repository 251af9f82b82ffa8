name: withheld-command-judged-as-marker
description: The command and the paths come from withheld values, some of which would explain each decision.
requirements: [KIND-2, PRV-6]
setup:
  policies:
    - {name: tools, version: '1', rule: allow, kinds: [shell, file-write], when: 'command == ''ls'' || paths == [''a'']'}
log:
  actions:
    - tool: {name: agent, capability: codex.bash}
      arguments:
        command: '[sealed:9000b36056ec1bb56995609e1f3777b5744f8868e0a219436f06a7723fda75e5:c671d1b5126946de]'
      openings: null
      inject:
        - {op: mutate_field, path: policy, value: {name: tools, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: agent, capability: claude-code.write}
      arguments:
        file_path: '[sealed:9000b36056ec1bb56995609e1f3777b5744f8868e0a219436f06a7723fda75e5:86feb0c2e9395247]'
      openings: null
      inject:
        - {op: mutate_field, path: policy, value: {name: tools, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: agent, capability: codex.apply_patch}
      arguments:
        command: '[sealed:9000b36056ec1bb56995609e1f3777b5744f8868e0a219436f06a7723fda75e5:4c8bcc48aebee857]'
      openings: null
      inject:
        - {op: mutate_field, path: policy, value: {name: tools, version: '1', decision: allow}, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
