name: damaged-earlier-checkpoint-believed
description: >
  The kept checkpoint has a wrong signature by a trusted key, so it is the user's copy that is damaged.
requirements: [LED-25]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {since: 2, since_signed_by: nobody}
expect:
  conformance_level: 4
  verdict: refused
  failures: []
