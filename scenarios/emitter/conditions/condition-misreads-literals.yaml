name: condition-misreads-literals
description: Each literal has the value that the language definition gives it.
requirements: [COND-3]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: |-
        0x1F == 31 && 0xFFu == 255u && 7U == 7u && type(7u) == uint && type(7U) == uint && type(7) == int &&
        10 == 5 + 5 && 1e2 == 100.0 && .5 == 0.5 && 2.5E-1 == 0.25 && -9223372036854775808 < -9223372036854775807 &&
        18446744073709551615u > 9223372036854775807u && type(null) == null_type && true != false && "a" == 'a' &&
        """a"b""" == 'a"b' && size('') == 0 && size(b'r\n') == 2 && r'b' == 'b' && b'\X61' == b'a' &&
        size('aaa') == 3 && size('br') == 2 && 'r\x72' == 'rr' && """a""" == 'a' && size("""""") == 0 &&
        size('X') == 1 && r'\n' == '\\n' && R'\n' == '\\n' && b'a' == B'a' && br'\n' == b'\\n' &&
        '\a\b\f\n\r\t\v' == '\x07\x08\x0c\x0a\x0d\x09\x0b' && '\\\?\"\'\`' == '\x5c\x3f\x22\x27\x60' &&
        'a\142\X63d' == 'abcd' && '\u00e9\U0001F600' == 'é😀' && '\xe9' == 'é' && b'\303\xa9' == b'é' &&
        size(b'\xff') == 1 && size('\U0010FFFF') == 1 && [1, 2,] == [1, 2] && {'a': 1,} == {'a': 1} &&
        size({}) == 0
action:
  tool: {name: billing, capability: payments.refund}
expect:
  decision: allow
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
