name: erased-command-taken-for-missing
description: The arguments were erased, and some command would explain the decision.
requirements: [KIND-2, PRV-10]
setup:
  policies: [{name: shell, version: '1', rule: allow, kinds: [shell], when: command == 'ls'}]
log:
  actions:
    - {tool: {name: agent, capability: codex.bash}, arguments: {command: ls}}
    - {tool: {name: agent, capability: codex.bash}, arguments: {command: ls}}
  ledger:
    records:
      - {}
      - {after: 2, kind: erasure, content: {receipts: [63ff096c-d07e-8e2f-96aa-7ab3411dc789], fields: [], reason: request 7, by: 'user:dpo'}}
  asks_for_level: false
  tamper: [{op: delete_line, file: arguments.jsonl, line: 1}]
expect:
  conformance_level: 4
  verdict: verified
  failures: []
