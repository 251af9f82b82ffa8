name: stamp-of-strangers-note-counted
description: The stamped note has the ledger's root, and no key of the ledger signed it.
requirements: [ANC-3]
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
      - signed_by: stranger
        timestamp: "MIIDCzADAgEAMIIDAgYJKoZIhvcNAQcCoIIC8zCCAu8CAQMxDzANBglghkgBZQMEAgEFADBiBgsqhkiG9w0BCRABBKBTBFEwTwIBAQYDKgMEMDEwDQYJYIZIAWUDBAIBBQAEILWXmJI45A3ukG3rP944iCaMiQIRl/bBuMsdSKxbU2n0AgECGA8yMDI2MDYxNTE0MjQwOFqgggE/MIIBOzCB4aADAgECAgEOMAoGCCqGSM49BAMCMBcxFTATBgNVBAMMDEV4YW1wbGUgUm9vdDAgFw0yNjAxMDEwMDAwMDBaGA8yMTI2MDIwMTAwMDAwMFowGTEXMBUGA1UEAwwORXhhbXBsZSBTdGFtcHMwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAARS5DRGxFknWt4yAHKR1fAevUieqWXICvTWhuE5/zhBivWONq7DOcJXsztnpMnx0g4sAJjn+KuuKKsdchWpvVUvoxowGDAWBgNVHSUBAf8EDDAKBggrBgEFBQcDCDAKBggqhkjOPQQDAgNJADBGAiEA56EMD7XR6+NyxOVoJVvVb+SMWJCgqrr9tT2KcYBmmNYCIQDEqwaZpXnzYWKn2FLmuSsH4RsGDBBSt+B9ZBmJZMDljTGCATAwggEsAgEBMBwwFzEVMBMGA1UEAwwMRXhhbXBsZSBSb290AgEOMA0GCWCGSAFlAwQCAQUAoIGkMBoGCSqGSIb3DQEJAzENBgsqhkiG9w0BCRABBDAcBgkqhkiG9w0BCQUxDxcNMjYwNjE1MTQyNDA4WjAvBgkqhkiG9w0BCQQxIgQghf7Eq/7Xff05Bb3GFI1AHk//l2mKyRtehcAnQXqw8bcwNwYLKoZIhvcNAQkQAi8xKDAmMCQwIgQgE+tYulK++lmCRhSBXPY6WfIex22o1jiCTmsW+WA2t8swCgYIKoZIzj0EAwIERzBFAiB9u76sR2PxCGBtS1V8k4YrJW6dXg2phRqdee/9MWXbaAIhAN+RfeDimPVpY89DtTM2anrSwPYS+ZK6tWVZDhIIJM+g"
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
