name: junk-before-linked-receipt-crashes
description: A line that is no receipt stands just before a receipt that has a link.
requirements: [LOG-1, LOG-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  tamper:
    - {op: swap_lines, line: 1, with_line: 2}
    - {op: prepend_text, text: "{}\n"}
expect:
  conformance_level: 4
  verdict: failed
  failures: [SCHEMA_INVALID]
