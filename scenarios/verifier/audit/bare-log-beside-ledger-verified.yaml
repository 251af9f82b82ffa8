name: bare-log-beside-ledger-verified
description: A key is given, and a signed ledger comes with a bare log.
requirements: [LOG-6, LED-13]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  asks_for_level: false
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}]
    more:
      - log: "{\"actor\":{\"id\":\"agent:back-office\",\"type\":\"agent\"},\"agent\":{\"framework\":\"example-agents\",\"framework_version\":\"1.0\",\"model\":\"example-model\"},\"arguments_hash\":\"44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a\",\"execution\":{\"completed_at\":\"2026-06-15T14:23:08Z\",\"result_ref\":\"result:63ff096c\",\"status\":\"success\"},\"issued_at\":\"2026-06-15T14:23:08Z\",\"policy\":{\"decision\":\"allow\",\"name\":\"refunds\",\"version\":\"3\"},\"receipt_hash\":\"5aad3a231660759ec3862f0acad21b5352f587664a4678e82346d22381d94eb7\",\"receipt_id\":\"17a4c08b-767a-8968-bd0f-95b3480c4600\",\"target\":{\"environment\":\"prod\",\"system\":\"example.test\"},\"tool\":{\"capability\":\"payments.refund\",\"name\":\"billing\"},\"version\":\"agentboundary/v0.2-alpha\"}\n"
expect:
  conformance_level: 4
  verdict: failed
  failures: [CHECKPOINT_MISSING]
