name: time-functions-misjudged
description: Months, days of the month and days of the year count from 0, and fields are in UTC.
requirements: [COND-3, COND-6, ERR-8]
role: verifier
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: >-
        [timestamp(arguments.at)].all(t, t.getFullYear() == 2026 && t.getMonth() == 1 && t.getDate() == 1 &&
        t.getDayOfMonth() == 0 && t.getDayOfWeek() == 0 && t.getDayOfYear() == 31 && t.getHours() == 1 &&
        t.getHours('-02:00') == 23 && t.getMinutes() == 30 && t.getSeconds() == 5 && t.getMilliseconds() == 250) &&
        duration('90m').getHours() == 1 && duration('90m').getMinutes() == 90
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {at: "2026-01-31T23:30:05.250-02:00"}
expect:
  conformance_level: 4
  failures: []
  assertions:
    - {field: policy.decision, equals: allow}
