name: minimum-ignored-for-logs
description: The minimum score applies to each receipt in a log.
requirements: [PROV-3, LOG-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
  minimum_completeness: 0.5
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_COMPLETENESS_BELOW_THRESHOLD]
