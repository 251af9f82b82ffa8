name: stamp-by-expired-certificate-passes
description: The authority's certificate had expired when it stamped.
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
    trust: []
    anchors:
      - timestamp: "MIIDCDADAgEAMIIC/wYJKoZIhvcNAQcCoIIC8DCCAuwCAQMxDzANBglghkgBZQMEAgEFADBiBgsqhkiG9w0BCRABBKBTBFEwTwIBAQYDKgMEMDEwDQYJYIZIAWUDBAIBBQAEIAG3MUxew8HNNCIbz6Ua7/pfolPu2ytJYquV5vSBEXkgAgECGA8yMDI2MDYxNTE0MjQwOFqgggE7MIIBNzCB36ADAgECAgEOMAoGCCqGSM49BAMCMBcxFTATBgNVBAMMDEV4YW1wbGUgUm9vdDAeFw0yNjAxMDEwMDAwMDBaFw0yNjAyMDEwMDAwMDBaMBkxFzAVBgNVBAMMDkV4YW1wbGUgU3RhbXBzMFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEUuQ0RsRZJ1reMgBykdXwHr1InqllyAr01obhOf84QYr1jjauwznCV7M7Z6TJ8dIOLACY5/irriirHXIVqb1VL6MaMBgwFgYDVR0lAQH/BAwwCgYIKwYBBQUHAwgwCgYIKoZIzj0EAwIDRwAwRAIgXml3BJ9U9Abdlfl6aGvJLoVhAEQeR7ayJs4lJPEJilECIGEUhRNbGBfSNuhjawvznJ048uEzDjb+RvF86bFMhF+5MYIBMTCCAS0CAQEwHDAXMRUwEwYDVQQDDAxFeGFtcGxlIFJvb3QCAQ4wDQYJYIZIAWUDBAIBBQCggaQwGgYJKoZIhvcNAQkDMQ0GCyqGSIb3DQEJEAEEMBwGCSqGSIb3DQEJBTEPFw0yNjA2MTUxNDI0MDhaMC8GCSqGSIb3DQEJBDEiBCCb/ogsVxII5gblLsg93kSyd9Mlv7hzmZV97d7N5u28qzA3BgsqhkiG9w0BCRACLzEoMCYwJDAiBCD6rDaCGd2FxBGKA70EriAfwGo/zU2b7Y3jeNWMpf9NozAKBggqhkjOPQQDAgRIMEYCIQD/Pdhoi7xOAe3LUeK53zvJIdyA4XWqu652SRQkYBGWGQIhAMeZzM3MA4M/SQVL5dExrZ8EEIMNU/7imhfYlE3XVDDG"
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
  verdict: failed
  failures: [ANCHOR_INVALID]
