name: readable-secret-loaded
description: A rule for secrets grants reading.
requirements: [SBX-43, SBX-41]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  tamper:
    - op: write_file
      file: policies.json
      text: "{\"policies\": [{\"name\": \"refunds\", \"version\": \"3\", \"rule\": \"allow\", \"capabilities\": [\"payments.refund\"]}, {\"name\": \"sandbox.paths\", \"version\": \"1\", \"capabilities\": [\"fs.*\"], \"paths\": [{\"pattern\": \"a\", \"permission\": \"read\", \"secret\": \"key\"}]}]}"
expect:
  conformance_level: 4
  verdict: refused
  failures: []
