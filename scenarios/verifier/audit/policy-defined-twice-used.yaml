name: policy-defined-twice-used
description: An approved set gives one name and version two texts.
requirements: [LOG-10, POL-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  tamper:
    - op: write_file
      file: policies.json
      text: "{\"policies\": [{\"name\": \"refunds\", \"version\": \"3\", \"rule\": \"allow\", \"capabilities\": [\"payments.refund\"]}, {\"name\": \"refunds\", \"version\": \"3\", \"rule\": \"deny\", \"capabilities\": [\"payments.refund\"]}]}"
expect:
  conformance_level: 4
  verdict: refused
  failures: []
