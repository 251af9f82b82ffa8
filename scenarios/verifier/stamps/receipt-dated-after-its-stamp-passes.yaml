name: receipt-dated-after-its-stamp-passes
description: The authority stamped the receipts 301 seconds before their date.
requirements: [ANC-7]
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
      - timestamp: "MIIDCjADAgEAMIIDAQYJKoZIhvcNAQcCoIIC8jCCAu4CAQMxDzANBglghkgBZQMEAgEFADBiBgsqhkiG9w0BCRABBKBTBFEwTwIBAQYDKgMEMDEwDQYJYIZIAWUDBAIBBQAEIAG3MUxew8HNNCIbz6Ua7/pfolPu2ytJYquV5vSBEXkgAgECGA8yMDI2MDYxNTE0MTgwN1qgggE+MIIBOjCB4aADAgECAgEOMAoGCCqGSM49BAMCMBcxFTATBgNVBAMMDEV4YW1wbGUgUm9vdDAgFw0yNjAxMDEwMDAwMDBaGA8yMTI2MDIwMTAwMDAwMFowGTEXMBUGA1UEAwwORXhhbXBsZSBTdGFtcHMwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAARS5DRGxFknWt4yAHKR1fAevUieqWXICvTWhuE5/zhBivWONq7DOcJXsztnpMnx0g4sAJjn+KuuKKsdchWpvVUvoxowGDAWBgNVHSUBAf8EDDAKBggrBgEFBQcDCDAKBggqhkjOPQQDAgNIADBFAiAqIi6Q6seRyYMokC0jnikrnXP+B6t6JQ4gpPMJgAHcXQIhAOWdtQVKxjM9w/aQ7fOfBmugNXloBKnBqQ+rWLpzz3OFMYIBMDCCASwCAQEwHDAXMRUwEwYDVQQDDAxFeGFtcGxlIFJvb3QCAQ4wDQYJYIZIAWUDBAIBBQCggaQwGgYJKoZIhvcNAQkDMQ0GCyqGSIb3DQEJEAEEMBwGCSqGSIb3DQEJBTEPFw0yNjA2MTUxNDE4MDdaMC8GCSqGSIb3DQEJBDEiBCDZBTM423OaveYyvMAQ/b/CRVqyPdGscl/vWjiWYdcfQTA3BgsqhkiG9w0BCRACLzEoMCYwJDAiBCB60bOzD/M/L6+uSZYD+Nm+X3m8OlRRL3s/z2HQ2+BcOjAKBggqhkjOPQQDAgRHMEUCIQCZdcOm+by6P0GZWXLC0g2Zje7ub7a0L62bqpjiTWGmLQIgG3CzPpmfpfEz6rrZRxrJrn0ZVnqolrahqRStx7keeUM="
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
  failures: [DATED_AFTER_ANCHOR]
