name: stand-in-for-credential-loaded
description: A rule has both stand_in and if_credential.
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
      text: "{\"policies\": [{\"name\": \"refunds\", \"version\": \"3\", \"rule\": \"allow\", \"capabilities\": [\"payments.refund\"]}, {\"name\": \"sandbox.paths\", \"version\": \"1\", \"capabilities\": [\"fs.*\"], \"paths\": [{\"pattern\": \"a\", \"permission\": \"none\", \"secret\": \"key\", \"stand_in\": true, \"if_credential\": true}]}]}"
expect:
  conformance_level: 4
  verdict: refused
  failures: []
