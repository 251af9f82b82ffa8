name: older-version-dodges-minimum
description: A v0.1 receipt has no provenance, so it scores 0.
requirements: [ERR-9]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
  minimum_completeness: 0.5
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  conformance_level: 4
  failures: [LEVEL_4_COMPLETENESS_BELOW_THRESHOLD]
