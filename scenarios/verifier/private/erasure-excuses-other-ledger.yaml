name: erasure-excuses-other-ledger
description: One ledger's record names an action of another ledger, whose opening is gone.
requirements: [PRV-10, LED-22]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records:
      - {}
      - kind: erasure
        after: 1
        content: {receipts: ["17a4c08b-767a-8968-bd0f-95b3480c4600"], fields: [email], reason: "request 17", by: "user:dpo"}
  tamper:
    - op: write_file
      file: inner/receipts.jsonl
      text: "{\"actor\":{\"id\":\"agent:back-office\",\"type\":\"agent\"},\"agent\":{\"framework\":\"example-agents\",\"framework_version\":\"1.0\",\"model\":\"example-model\"},\"arguments_hash\":\"4d8707ef67c59754a1ec80ef261ea5e0438b4d2b717ac28d455069b9826cdce8\",\"execution\":{\"completed_at\":\"2026-06-15T14:23:08Z\",\"result_ref\":\"result:63ff096c\",\"status\":\"success\"},\"issued_at\":\"2026-06-15T14:23:08Z\",\"policy\":{\"decision\":\"allow\",\"name\":\"refunds\",\"version\":\"3\"},\"receipt_hash\":\"92a661c4d6998ae47c083e594a73d1c92a2eadb0a25d4456701e4efe5980e4e9\",\"receipt_id\":\"17a4c08b-767a-8968-bd0f-95b3480c4600\",\"target\":{\"environment\":\"prod\",\"system\":\"example.test\"},\"tool\":{\"capability\":\"payments.refund\",\"name\":\"billing\"},\"version\":\"agentboundary/v0.2-alpha\"}\n"
    - op: write_file
      file: inner/arguments.jsonl
      text: "{\"arguments\":{\"email\":\"[sealed:ceed425dedcca121a95fdec072ca36cb9709a869d08a8d38a5e6e49228c856b2:46a0583cfcc2c21a]\"},\"receipt_id\":\"17a4c08b-767a-8968-bd0f-95b3480c4600\"}\n"
    - op: write_file
      file: inner/policies/000001-refunds-3.json
      text: "{\"capabilities\":[\"payments.refund\"],\"name\":\"refunds\",\"rule\":\"allow\",\"version\":\"3\"}\n"
    - op: write_file
      file: inner/checkpoint
      text: "example.test/other\n1\n8z9z5eJsqOzdNSkFbJziiI+yp4Qk0HIRzjoJj542kK4=\npolicies 1 lN5OOBiPcNcQylneWDMutoAGvRcBU/TKKK5mMHFBAaI=\n\n— example.test doHJalMHfH9CME4mESK9uYXnwUzm5gUWnkjIvfP4bMud/ax6FOWLlBpjrRleV2nVQ6N8or34bUQARliNy2aV/4i5xQE=\n"
    - op: write_file
      file: inner/ledger.json
      text: "{\n  \"format\": 1,\n  \"origin\": \"example.test/other\",\n  \"key\": \"example.test+7681c96a+Adq6jXGVAEwe/aK1TouPAJzeXi2tq173t12qW2DYMv7+\"\n}\n"
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
