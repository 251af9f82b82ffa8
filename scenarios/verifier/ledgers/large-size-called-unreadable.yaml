name: large-size-called-unreadable
description: The checkpoint counts a billion receipts, and there is one.
requirements: [LED-14]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  ledger: {}
  tamper:
    - file: checkpoint
      op: write_file
      text: 'example.test/ledger

    1000000000

    OR/bJb/H31WzK9ZmJ2MnwySRsJRZQH9hcPlEmmxf6zo=

    policies 1 ojzqlKOiRXKYyRDozLVGede7DLgmX+BUhhaeYTv7KJU=


    — example.test doHJahkcgE5aGBonR/j6puODgdsUISKp6OIiIMQ9CYf5KWmMjHF5uPlxH/ei1GlXN2Zlp1B7z2PHdH37ABdECFlT8A4=

    '
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_TRUNCATED]
