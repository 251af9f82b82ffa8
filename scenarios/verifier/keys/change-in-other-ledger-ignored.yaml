name: change-in-other-ledger-ignored
description: One ledger shows that the key was retired. Another, which does not, has a later receipt under that key.
requirements: [KEY-6, LED-22]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}, {kind: key, after: 1, changes: [{from: holder, to: second}]}]}
  tamper:
    - op: write_file
      file: inner/receipts.jsonl
      text: "{\"actor\":{\"id\":\"agent:back-office\",\"type\":\"agent\"},\"agent\":{\"framework\":\"example-agents\",\"framework_version\":\"1.0\",\"model\":\"example-model\"},\"arguments_hash\":\"44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a\",\"execution\":{\"completed_at\":\"2026-06-15T15:23:08Z\",\"result_ref\":\"result:63ff096c\",\"status\":\"success\"},\"issued_at\":\"2026-06-15T15:23:08Z\",\"policy\":{\"decision\":\"allow\",\"name\":\"refunds\",\"version\":\"3\"},\"receipt_hash\":\"c8f83b9f4d943b45d7071c141f60a9b630295d8ab58b7daf44ad21b47f878db6\",\"receipt_id\":\"17a4c08b-767a-8968-bd0f-95b3480c4600\",\"target\":{\"environment\":\"prod\",\"system\":\"example.test\"},\"tool\":{\"capability\":\"payments.refund\",\"name\":\"billing\"},\"version\":\"agentboundary/v0.2-alpha\"}\n"
    - op: write_file
      file: inner/arguments.jsonl
      text: "{\"arguments\":{},\"receipt_id\":\"17a4c08b-767a-8968-bd0f-95b3480c4600\"}\n"
    - op: write_file
      file: inner/policies/000001-refunds-3.json
      text: "{\"capabilities\":[\"payments.refund\"],\"name\":\"refunds\",\"rule\":\"allow\",\"version\":\"3\"}\n"
    - op: write_file
      file: inner/checkpoint
      text: "example.test/other\n1\nLeUy0dhX7QpN+MQyGGVpXUGzlrAUDeS8ePbSN2ja/dQ=\npolicies 1 lN5OOBiPcNcQylneWDMutoAGvRcBU/TKKK5mMHFBAaI=\n\n— example.test doHJahQVAMUKm2ugq+I/co5r76qaFTKgXaAP/YZvFHAyx7cvJb2Y3EtvKzxg0BunbSnoFRake1zAlnhc69Be/WDKygQ=\n"
    - op: write_file
      file: inner/ledger.json
      text: "{\n  \"format\": 1,\n  \"origin\": \"example.test/other\",\n  \"key\": \"example.test+7681c96a+Adq6jXGVAEwe/aK1TouPAJzeXi2tq173t12qW2DYMv7+\"\n}\n"
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_RETIRED]
