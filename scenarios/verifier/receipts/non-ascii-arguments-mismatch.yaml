name: non-ascii-arguments-mismatch
description: Keys sort by UTF-16 code units, and text is hashed as UTF-8.
requirements: [VER-1, VER-5]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {"\ufb33": "Ελλάδα", "😀": "line\nbreak"}
expect:
  conformance_level: 3
  failures: []
