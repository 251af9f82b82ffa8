name: damaged-last-line-called-torn
description: The broken last line ends in a line feed, so no crash explains it.
requirements: [LOG-5, ERR-12]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  tamper:
    - {op: cut_bytes, count: 40}
    - {op: append_text, text: "\n"}
expect:
  conformance_level: 1
  verdict: failed
  failures: [INVALID_JSON]
