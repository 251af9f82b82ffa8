name: later-of-stamp-and-cosignature-counts
description: The stamp is in time, and the cosignature is not.
requirements: [ANC-9]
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
      - timestamp: "MIIDCjADAgEAMIIDAQYJKoZIhvcNAQcCoIIC8jCCAu4CAQMxDzANBglghkgBZQMEAgEFADBiBgsqhkiG9w0BCRABBKBTBFEwTwIBAQYDKgMEMDEwDQYJYIZIAWUDBAIBBQAEIAG3MUxew8HNNCIbz6Ua7/pfolPu2ytJYquV5vSBEXkgAgECGA8yMDI2MDYxNTE0MjQwOFqgggE+MIIBOjCB4aADAgECAgEOMAoGCCqGSM49BAMCMBcxFTATBgNVBAMMDEV4YW1wbGUgUm9vdDAgFw0yNjAxMDEwMDAwMDBaGA8yMTI2MDIwMTAwMDAwMFowGTEXMBUGA1UEAwwORXhhbXBsZSBTdGFtcHMwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAARS5DRGxFknWt4yAHKR1fAevUieqWXICvTWhuE5/zhBivWONq7DOcJXsztnpMnx0g4sAJjn+KuuKKsdchWpvVUvoxowGDAWBgNVHSUBAf8EDDAKBggrBgEFBQcDCDAKBggqhkjOPQQDAgNIADBFAiBDCH2y7Vr/My1OO6GiVT5UioUq9aaRh3mDf+lf4sMrEgIhAPcFDcGYN88SPK4+w8bXETp9TLBtd/SapNo3CEuZt6+CMYIBMDCCASwCAQEwHDAXMRUwEwYDVQQDDAxFeGFtcGxlIFJvb3QCAQ4wDQYJYIZIAWUDBAIBBQCggaQwGgYJKoZIhvcNAQkDMQ0GCyqGSIb3DQEJEAEEMBwGCSqGSIb3DQEJBTEPFw0yNjA2MTUxNDI0MDhaMC8GCSqGSIb3DQEJBDEiBCCb/ogsVxII5gblLsg93kSyd9Mlv7hzmZV97d7N5u28qzA3BgsqhkiG9w0BCRACLzEoMCYwJDAiBCCDiN+7Ffmsb5Fi8+/+GnHLhQ7Tk3iaELQjAevPbYwNUzAKBggqhkjOPQQDAgRHMEUCIByqS5gxOoybr5BIrAsaH6hgV6V2fMJJa2ApYI9+ZegMAiEA4ibKYenWJa+r1aqTuFRvoqaq7uOUNQxObPSlAbzYRtw="
      - {by: a, seconds: 9000}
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
      witnesses: [a]
expect:
  conformance_level: 4
  verdict: verified
  failures: []
