name: stamp-under-earlier-key-not-counted
description: The stamped note was signed by the key that the ledger had before.
requirements: [ANC-3, KEY-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}, {kind: key, after: 2, changes: [{from: holder, to: second}]}]
    trust: []
    anchors:
      - timestamp: "MIIDCzADAgEAMIIDAgYJKoZIhvcNAQcCoIIC8zCCAu8CAQMxDzANBglghkgBZQMEAgEFADBiBgsqhkiG9w0BCRABBKBTBFEwTwIBAQYDKgMEMDEwDQYJYIZIAWUDBAIBBQAEIMfiepQnJ+8PD3qWiqmz4Pyv+VlB1L3bartiHEuLzoowAgECGA8yMDI2MDYxNTE0MjQwOFqgggE+MIIBOjCB4aADAgECAgEOMAoGCCqGSM49BAMCMBcxFTATBgNVBAMMDEV4YW1wbGUgUm9vdDAgFw0yNjAxMDEwMDAwMDBaGA8yMTI2MDIwMTAwMDAwMFowGTEXMBUGA1UEAwwORXhhbXBsZSBTdGFtcHMwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAARS5DRGxFknWt4yAHKR1fAevUieqWXICvTWhuE5/zhBivWONq7DOcJXsztnpMnx0g4sAJjn+KuuKKsdchWpvVUvoxowGDAWBgNVHSUBAf8EDDAKBggrBgEFBQcDCDAKBggqhkjOPQQDAgNIADBFAiEAxQksrJp1zfRQcWgOEk0Ml9cg7a3HEpJLzxjO5gInhw4CIHfbxONkYiBZxmoQ00Os/v9WadUPFrZOrz3FBr4Ag3EiMYIBMTCCAS0CAQEwHDAXMRUwEwYDVQQDDAxFeGFtcGxlIFJvb3QCAQ4wDQYJYIZIAWUDBAIBBQCggaQwGgYJKoZIhvcNAQkDMQ0GCyqGSIb3DQEJEAEEMBwGCSqGSIb3DQEJBTEPFw0yNjA2MTUxNDI0MDhaMC8GCSqGSIb3DQEJBDEiBCCS0caAPYjg0mseeT/X6ZUhoj9kbCQD/KerBFtkqQkwszA3BgsqhkiG9w0BCRACLzEoMCYwJDAiBCAl62Cr0mbCKf1ONZoOUaYZ3/E/udBpouKDCbesfEjcHTAKBggqhkjOPQQDAgRIMEYCIQC4pMaFkuANl1PaiNEqeavUvNyDFYZec+TmcWtBBjrJHwIhALb/qcRaRC8joCd1i+rNkxtHwrCNzz/Ubvlm/RD4nXDF"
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
  verdict: verified
  failures: []
