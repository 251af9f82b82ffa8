name: highest-minimum-score-refused
description: A minimum of 1 can be asked for, and this receipt does not meet it.
requirements: [PROV-3, ERR-9]
role: verifier
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
  minimum_completeness: 1
action:
  tool: {name: billing, capability: payments.refund}
expect:
  conformance_level: 4
  failures: [LEVEL_4_COMPLETENESS_BELOW_THRESHOLD]
