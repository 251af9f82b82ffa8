name: error-beside-secret-taken-for-true
description: One operand is an error, and the other is true whatever the secret is. The receipt records allow.
requirements: [PRV-12]
setup:
  policies:
    - name: p0
      version: "1"
      rule: allow
      capabilities: [case.c0]
      when: "arguments.absent == 1 && (arguments.s == 'a' || true)"
log:
  actions:
    - tool: {name: billing, capability: case.c0}
      arguments:
        n: 1
        s: "[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:c60ac46753c61193]"
        t: "curl -u [secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:c60ac46753c61193] example.test"
      decision: allow
      inject: [{op: mutate_field, path: policy, value: {name: p0, version: "1", decision: allow}, recompute_hash: true}]
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
