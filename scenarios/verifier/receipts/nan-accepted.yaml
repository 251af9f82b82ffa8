name: nan-accepted
description: NaN is not JSON, and it slips past every range check.
requirements: [ERR-12]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
  version: agentboundary/v0.2-alpha
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
    - op: replace_text
      find: '"version":"agentboundary'
      with: '"provenance":{},"completeness_score":NaN,"version":"agentboundary'
expect:
  conformance_level: 1
  failures: [INVALID_JSON]
