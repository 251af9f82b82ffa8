name: command-without-kinds-loaded
description: Only a policy with kinds has that variable.
requirements: [COND-6, KIND-2, COND-3]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  tamper:
    - op: write_file
      file: policies.json
      text: '{"policies": [{"name": "refunds", "version": "1", "rule": "allow", "capabilities": ["payments.refund"], "when": "command == ''''"}]}'
expect:
  conformance_level: 4
  verdict: refused
  failures: []
