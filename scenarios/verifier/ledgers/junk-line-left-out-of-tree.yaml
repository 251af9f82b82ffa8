name: junk-line-left-out-of-tree
description: A line that is no receipt is still a leaf, so the root no longer fits.
requirements: [LED-6, LED-14]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {}
  tamper:
    - {op: prepend_text, text: "junk\n"}
expect:
  conformance_level: 4
  verdict: failed
  failures: [CHECKPOINT_ROOT_MISMATCH, INVALID_JSON]
