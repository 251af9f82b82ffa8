name: unstamped-tail-verified
description: The time stamp does not cover the last receipt.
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
    anchors:
      - size: 2
        timestamp: "MIIDCjADAgEAMIIDAQYJKoZIhvcNAQcCoIIC8jCCAu4CAQMxDzANBglghkgBZQMEAgEFADBiBgsqhkiG9w0BCRABBKBTBFEwTwIBAQYDKgMEMDEwDQYJYIZIAWUDBAIBBQAEIFBFFvN6lGuMz7svp1XoRnVzgVrjAAUijPQLrninETacAgECGA8yMDI2MDYxNTE0MjQwOFqgggE/MIIBOzCB4aADAgECAgEOMAoGCCqGSM49BAMCMBcxFTATBgNVBAMMDEV4YW1wbGUgUm9vdDAgFw0yNjAxMDEwMDAwMDBaGA8yMTI2MDIwMTAwMDAwMFowGTEXMBUGA1UEAwwORXhhbXBsZSBTdGFtcHMwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAARS5DRGxFknWt4yAHKR1fAevUieqWXICvTWhuE5/zhBivWONq7DOcJXsztnpMnx0g4sAJjn+KuuKKsdchWpvVUvoxowGDAWBgNVHSUBAf8EDDAKBggrBgEFBQcDCDAKBggqhkjOPQQDAgNJADBGAiEA3/d+C8Xxv1CDx9w1wHEQO8o8OQlkFtNBikAM8xD+kY0CIQDaSNjxM7tlR1vfnjAWxCOaNPvI/55nf4sQnS1uEx/odDGCAS8wggErAgEBMBwwFzEVMBMGA1UEAwwMRXhhbXBsZSBSb290AgEOMA0GCWCGSAFlAwQCAQUAoIGkMBoGCSqGSIb3DQEJAzENBgsqhkiG9w0BCRABBDAcBgkqhkiG9w0BCQUxDxcNMjYwNjE1MTQyNDA4WjAvBgkqhkiG9w0BCQQxIgQgIIFQMCtmGw5mtHFc/T7NVhDRUltawJK7cGIqILrvgzUwNwYLKoZIhvcNAQkQAi8xKDAmMCQwIgQgyki3la7hScm2QTtt8g/fpWr6aIwz/Ifayq1hSgIDWukwCgYIKoZIzj0EAwIERjBEAiA7dyIUqWSLuWfjPwownmqosoVuQSNit29mK8clrD1l1wIgPUuRDJHrJl4o200K9VUUqUFsmKRezaWEVD7unocD3y4="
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
