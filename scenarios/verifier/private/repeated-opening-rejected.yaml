name: repeated-opening-rejected
description: The action's line of arguments is there twice, with the same opening.
requirements: [PRV-5, LOG-12]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {email: "[sealed:ceed425dedcca121a95fdec072ca36cb9709a869d08a8d38a5e6e49228c856b2:1d7cab35f669f8f0]"}
      openings: {"00112233445566778899aabbccddeeff": email}
  ledger: {records: [{}]}
  tamper:
    - {op: copy_line, file: arguments.jsonl, line: 1}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
