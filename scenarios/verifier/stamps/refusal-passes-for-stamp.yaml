name: refusal-passes-for-stamp
description: The authority's answer is a refusal.
requirements: [ANC-4]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}]
    anchors: [{timestamp: MDcwNQIBAjAsDCpNZXNzYWdlIGRpZ2VzdCBhbGdvcml0aG0gaXMgbm90IHN1cHBvcnRlZC4DAgeA}]
expect:
  conformance_level: 4
  verdict: failed
  failures: [ANCHOR_INVALID]
