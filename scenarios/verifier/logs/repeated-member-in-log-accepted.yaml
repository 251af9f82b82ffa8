name: repeated-member-in-log-accepted
description: The rule on repeated names holds for every line of a log.
requirements: [ERR-12, LOG-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
  tamper:
    - {op: replace_text, find: '"decision":"allow"', with: '"decision":"deny","decision":"allow"'}
expect:
  conformance_level: 1
  verdict: failed
  failures: [INVALID_JSON]
