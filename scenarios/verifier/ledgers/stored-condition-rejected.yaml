name: stored-condition-rejected
description: Each of two refunds names the policy that its amount selects.
requirements: [LED-4, COND-3]
setup:
  policies:
    - name: small-refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: "arguments.cents < 1000"
    - {name: refunds, version: "3", rule: escalate, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 5000}}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
