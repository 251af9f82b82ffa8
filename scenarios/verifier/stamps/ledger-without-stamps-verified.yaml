name: ledger-without-stamps-verified
description: The user names an authority, and the ledger has no anchors.
requirements: [ANC-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}]
    trust: []
    trust_file:
      keys: [{key: holder, owner: Payments}]
      time_authorities:
        - |
          -----BEGIN CERTIFICATE-----
          MIIBMDCB2KADAgECAgEMMAoGCCqGSM49BAMCMBcxFTATBgNVBAMMDEV4YW1wbGUg
          Um9vdDAgFw0yNjAxMDEwMDAwMDBaGA8yMTI2MDIwMTAwMDAwMFowFzEVMBMGA1UE
          AwwMRXhhbXBsZSBSb290MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEJNyrsh9R
          UiDNH+lvzk1fQ4v0jveWDDQ7O0Jj5Vq7OEpb53YnA2Wq7Oi5DRNOG/NwxN2mYl15
          YcjwF/I6A6D0j6MTMBEwDwYDVR0TAQH/BAUwAwEB/zAKBggqhkjOPQQDAgNHADBE
          AiB0c4+Aex812yTFEtQD9mOgu+AH26s7xCYlfIPGWjNrygIgFV0ltCpML7ggKNx1
          NFzo+Sr2vgnjraHNIH8PUKvpn8Q=
          -----END CERTIFICATE-----
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
