name: reordered-ledger-unnoticed
description: Two lines change places. A bare log would not care, but order is signed.
requirements: [LED-6, LED-14]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger: {}
  tamper:
    - {op: swap_lines, line: 1, with_line: 2}
expect:
  conformance_level: 4
  verdict: failed
  failures: [CHECKPOINT_ROOT_MISMATCH]
