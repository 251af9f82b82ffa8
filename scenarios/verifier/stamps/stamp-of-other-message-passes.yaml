name: stamp-of-other-message-passes
description: The time stamp is of an earlier checkpoint than the one beside it.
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
    anchors:
      - timestamp: "MIIDCTADAgEAMIIDAAYJKoZIhvcNAQcCoIIC8TCCAu0CAQMxDzANBglghkgBZQMEAgEFADBiBgsqhkiG9w0BCRABBKBTBFEwTwIBAQYDKgMEMDEwDQYJYIZIAWUDBAIBBQAEIFBFFvN6lGuMz7svp1XoRnVzgVrjAAUijPQLrninETacAgECGA8yMDI2MDYxNTE0MjQwOFqgggE9MIIBOTCB4aADAgECAgEOMAoGCCqGSM49BAMCMBcxFTATBgNVBAMMDEV4YW1wbGUgUm9vdDAgFw0yNjAxMDEwMDAwMDBaGA8yMTI2MDIwMTAwMDAwMFowGTEXMBUGA1UEAwwORXhhbXBsZSBTdGFtcHMwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAARS5DRGxFknWt4yAHKR1fAevUieqWXICvTWhuE5/zhBivWONq7DOcJXsztnpMnx0g4sAJjn+KuuKKsdchWpvVUvoxowGDAWBgNVHSUBAf8EDDAKBggrBgEFBQcDCDAKBggqhkjOPQQDAgNHADBEAiA44aW2JOoHWiMsBydAj07OhV0MAkg9P1WbPONBroAaHAIgUzEq/toZXUEw220CsYYy0Yr9EKjBDNtjDM68tpg8HZoxggEwMIIBLAIBATAcMBcxFTATBgNVBAMMDEV4YW1wbGUgUm9vdAIBDjANBglghkgBZQMEAgEFAKCBpDAaBgkqhkiG9w0BCQMxDQYLKoZIhvcNAQkQAQQwHAYJKoZIhvcNAQkFMQ8XDTI2MDYxNTE0MjQwOFowLwYJKoZIhvcNAQkEMSIEICCBUDArZhsOZrRxXP0+zVYQ0VJbWsCSu3BiKiC674M1MDcGCyqGSIb3DQEJEAIvMSgwJjAkMCIEID/3FqJOxNSU+hi2oy3DGP9xcvZYko6vwKzDr3DxZd0UMAoGCCqGSM49BAMCBEcwRQIgNTvV8yDCJ2yYJlpsnrMcgJeod/kip5nRZe90tke+bNACIQCXAekldsavMBObXGrI81VxgJ+A6MjR/fnTa1m3SpwuYg=="
expect:
  conformance_level: 4
  verdict: failed
  failures: [ANCHOR_INVALID]
