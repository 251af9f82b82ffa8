name: parts-that-differ-below-a-subtree-pass
description: Two parts give different roots for one size, which is that of neither checkpoint.
requirements: [STO-6, LED-19]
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
  ledger: {records: [{}], more: [{size: 5, lines: [1, 4]}], whole: false}
  tamper:
    - {op: edit_line, line: 2, inject: [{op: mutate_field, path: actor.id, value: "agent:other"}]}
    - {op: relink}
    - {op: sign, key: holder}
    - {op: keep_lines, line: 8, with_line: 8}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_FORKED]
