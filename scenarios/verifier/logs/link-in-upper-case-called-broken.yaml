name: link-in-upper-case-called-broken
description: The link names the first receipt, with its id in capitals.
requirements: [ERR-14, CHAIN-2, LOG-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043}}
  tamper:
    - {op: edit_line, line: 2, inject: [{op: mutate_field, path: prior_receipt.receipt_id, value: 63FF096C-D07E-8E2F-96AA-7AB3411DC789, recompute_hash: true}]}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
