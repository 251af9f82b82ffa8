name: earlier-checkpoint-within-subtree-passes
description: The earlier checkpoint's size falls within a subtree that the part leaves out.
requirements: [STO-6, LED-17]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], since: 3, whole: false}
  tamper:
    - {op: keep_lines, line: 7, with_line: 8}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
