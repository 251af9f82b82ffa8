name: lowest-minimum-score-refused
description: A minimum of 0 is met by a receipt without provenance.
requirements: [PROV-3, ERR-9]
role: verifier
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
  minimum_completeness: 0
action:
  tool: {name: billing, capability: payments.refund}
expect:
  conformance_level: 4
  failures: []
