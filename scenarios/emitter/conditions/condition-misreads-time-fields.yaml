name: condition-misreads-time-fields
description: Months and days count from where the language definition says, in the zone that is given.
requirements: [COND-3, COND-6]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: |-
        [timestamp('2024-03-03T04:05:06.999Z')].all(t, [t.getFullYear(), t.getMonth(), t.getDate(), t.getDayOfMonth()] == [2024, 2, 3, 2]) &&
        [timestamp('2024-03-03T04:05:06.999Z')].all(t, [t.getDayOfWeek(), t.getDayOfYear(), t.getHours()] == [0, 62, 4]) &&
        [timestamp('2024-03-03T04:05:06.999Z')].all(t, [t.getMinutes(), t.getSeconds(), t.getMilliseconds()] == [5, 6, 999]) &&
        timestamp('2024-03-03T04:05:06.0015Z').getMilliseconds() == 1 && timestamp(0).getDayOfWeek() == 4 &&
        timestamp(0).getHours('UTC') == 0 && timestamp(0).getHours('Asia/Tokyo') == 9 &&
        timestamp(0).getHours('+05:30') == 5 && timestamp(0).getMinutes('+05:20') == 20 &&
        timestamp(0).getHours('-08:00') == 16 && timestamp(0).getMinutes('-08:20') == 40 &&
        duration('150m').getHours() == 2 && duration('-150m').getHours() == -2 &&
        duration('1h90s').getMinutes() == 61 && duration('61.5s').getSeconds() == 61 &&
        duration('1.234s').getMilliseconds() == 234 && type(duration('1s').getSeconds()) == int
action:
  tool: {name: billing, capability: payments.refund}
expect:
  decision: allow
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
