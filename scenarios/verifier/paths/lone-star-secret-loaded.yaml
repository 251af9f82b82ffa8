name: lone-star-secret-loaded
description: A rule for secrets has the pattern `*`, which is a catch-all.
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
      text: "{\"policies\": [{\"name\": \"refunds\", \"version\": \"3\", \"rule\": \"allow\", \"capabilities\": [\"payments.refund\"]}, {\"name\": \"sandbox.paths\", \"version\": \"1\", \"capabilities\": [\"fs.*\"], \"paths\": [{\"pattern\": \"a\", \"permission\": \"none\", \"secret\": \"key\", \"also\": [\"*\"]}]}]}"
expect:
  conformance_level: 4
  verdict: refused
  failures: []
