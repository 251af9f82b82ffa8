name: denial-on-secret-confirmed-by-recorded-set
description: A recorded condition denied the action for its secret, which some values would disprove.
requirements: [PRV-6, FMT-8]
setup:
  policies:
    - name: others
      version: "1"
      rule: deny
      capabilities: [payments.refund]
      when: "arguments.email != 'ann@example.test'"
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {email: "[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:c60ac46753c61193]"}
  ledger: {records: [{}]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
