"""Conditions give the results that Google's CEL library gives, on generated expressions and arguments."""

import math
import random
import re
import sys
from contextlib import nullcontext
from functools import cache
from pathlib import Path

import pytest

from agentboundary.policy.cel.compiler import nodes
from agentboundary.policy.conditions import Condition

if sys.version_info >= (3, 15):
    pytest.skip("cel-expr-python has no build for this Python", allow_module_level=True)

from cel_expr_python import cel

LIBRARY = cel.NewEnv(variables={"arguments": cel.Type.DYN, "capability": cel.Type.STRING})

# One form a line, by the type of its result. <type> stands for an operand, and x is a loop's variable.
FORMS = {
    "bool": """!<bool>; <bool> && <bool>; <bool> || <bool>; <any> == <any>; <any> != <any>; <same> == <same>
        <number> == <number>; <number> < <number>; <number> >= <number>; <same> < <same>; <same> <= <same>
        <same> > <same>; <same> >= <same>; <any> in <list>; <key> in <map>; has(<map>.a); bool(<flag>); bool(<bool>)
        <list>.all(x, <test>); <list>.exists(x, <test>); <list>.exists_one(x, <test>); <map>.all(x, <test>)
        <map>.exists(x, <test>); <map>.exists_one(x, <test>); <string>.contains(<string>)
        <string>.startsWith(<string>); <string>.endsWith(<string>); <string>.matches(<pattern>)
        matches(<string>, <pattern>); type(<any>) == type(<any>); type(<any>) == <type>
        <int> + 2 * 3 < 9 || !false && 1 - 2 - 3 in [-4] == <bool>""",
    "int": """<int> + <int>; <int> - <int>; <int> * <int>; <int> / <int>; <int> % <int>; -<int>; size(<string>)
        size(<bytes>); <list>.size(); size(<map>); size(<map>.filter(x, <test>)); int(<number>); int(<numeral>)
        int(<timestamp>); <timestamp>.<field>(); <timestamp>.<field>(<zone>); <duration>.<unit>()""",
    "uint": """<uint> + <uint>; <uint> - <uint>; <uint> * <uint>; <uint> / <uint>; <uint> % <uint>
        uint(<number>); uint(<numeral>)""",
    "double": """<double> + <double>; <double> - <double>; <double> * <double>; <double> / <double>; -<double>
        double(<number>); double(<numeral>)""",
    "string": "<string> + <string>; string(<string>); string(<int>); string(<uint>); string(<bytes>); string(<bool>)",
    "bytes": "<bytes> + <bytes>; bytes(<string>); bytes(<bytes>)",
    "list": """[<json>, <json>]; <list> + <list>; <list>.filter(x, <test>); <list>.map(x, [x, <json>])
        <list>.map(x, <test>, x)""",
    "map": "{'a': <json>, <string>: <json>}; {<int>: <json>}",
    "timestamp": """timestamp(<instant>); timestamp(<int>); timestamp(<timestamp>); <timestamp> + <duration>
        <duration> + <timestamp>; <timestamp> - <duration>; timestamp(string(<timestamp>))""",
    "duration": """duration(<span>); duration(<duration>); <duration> + <duration>; <duration> - <duration>
        <timestamp> - <timestamp>; duration(string(<duration>))""",
    "any": """<list>[<index>]; <map>[<key>]; <map>.a; <number> + <number>; size(<any>); !<any>; -<any>
        double(string(<double>))""",
}
LEAVES = {
    "bool": "true; false; arguments.flag; 1 / 0 == 0",
    "int": "0; 1; -1; 2; 7; -7; 0x1F; 9007199254740993; 9223372036854775807; -9223372036854775808; arguments.whole",
    "uint": "0u; 1u; 2U; 7u; 0xFFu; 9223372036854775808u; 18446744073709551615u",
    "double": """0.0; -0.0; 1.0; -1.5; .5; -0.5; 7e0; 1e-320; 1e308; 9007199254740992.0; 9223372036854775808.0
        -9223372036854775808.0; 18446744073709551616.0; double('inf'); double('nan'); arguments.fraction""",
    "string": r"""''; 'a'; "ab"; 'é'; '\U0001F600'; '\uffff'; '١٢'; '12'; 'a\n'; r'\d'; '''a'b'''; '\141\x62\xe9'
        capability; arguments.text""",
    "bytes": r"b''; b'a'; b'é'; b'\xff'; b'\303\251'; b'\xed\xa0\x80'; br'\n'",
    "list": "[]; [1, 2, 3]; ['a', 1]; [1.0, null, [1],]; arguments.items",
    "map": "{}; {'a': 1, 'b': null}; {1: 'a', 2u: 'b'}; arguments.members",
    "timestamp": """timestamp(0); timestamp('2024-02-29T23:59:59.999Z'); timestamp('1969-12-31T23:59:59.5Z')
        timestamp('2026-03-08T10:00:00Z'); timestamp('2025-01-01T00:30:00.000000001+09:00')""",
    "duration": "duration('0s'); duration('1h30m'); duration('-1.5s'); duration('1ns'); duration('9000h')",
    "any": "null; arguments.value; arguments.absent",
    "test": "x == <any>; x > <int>; x in <list>; size(x) < 2; x; <bool>; [1, 'a'].exists(y, y == x)",
    "index": "0; 1; -1; 3; 1u; 1.0; 0.5; 'a'; true",
    "key": "'a'; 'b'; 1; 2; 1u; 1.0; 1.5; true; <string>; <int>",
    "type": "int; uint; double; bool; string; bytes; list; map; null_type; type; google.protobuf.Duration",
    "flag": "'true'; 'True'; 'TRUE'; 't'; '1'; 'false'; 'f'; '0'; 'T'; 'F'; 'yes'; 'tRue'; ''",
    "numeral": """'0'; '-1'; '+1'; '007'; '1.5'; '1e3'; '.5'; '5.'; '1_000'; '١'; ''; '-0'; 'inf'
        '-Infinity'; 'NaN'; '9223372036854775808'; '18446744073709551616'""",
    "pattern": r"""'a'; '^a$'; '^.$'; r'^\d+$'; r'\w'; r'\pL'; '(?i)É'; 'a|'; r'\bb'; '' + '('; '' + '(?=a)'""",
    "instant": """'2026-06-15T01:30:45Z'; '2026-06-15T01:30:45.123456789-08:00'; '0001-01-02T00:00:00Z'
        '9999-12-30T23:59:59Z'; '2026-02-30T00:00:00Z'; '2026-06-15'; '2026-06-15T01:30:45'; '2026-06-15T24:00:00Z'
        '2026-06-15 01:30:45Z'; '2026-06-15t01:30:45z'; '2026-06-15T01:30:45.Z'""",
    "span": "'0'; '1h'; '-1.5h'; '+1m1s'; '1ms1us1ns'; '.5s'; '1.s'; '1d'; '1'; ''; '1h-1m'; '1µs'; '1 s'; '2562047h'",
    "zone": "'UTC'; 'Asia/Kathmandu'; 'America/Los_Angeles'; '+05:30'; '-08:00'; '-00:30'; '02:00'; 'Nowhere'",
    "field": """getFullYear; getMonth; getDate; getDayOfMonth; getDayOfWeek; getDayOfYear; getHours; getMinutes
        getSeconds; getMilliseconds""",
    "unit": "getHours; getMinutes; getSeconds; getMilliseconds",
}
UNIONS = {
    "number": ["int", "uint", "double"],
    "json": ["bool", "int", "uint", "double", "string", "bytes", "list", "map"],
}


def choose(rng, forms):
    return rng.choice(re.split(r"\s*[;\n]\s*", forms))


def expression(rng, kind, depth):
    if kind in UNIONS or (kind == "any" and rng.random() < 0.7):
        kind = rng.choice(UNIONS.get(kind, list(FORMS)))
    if kind not in FORMS or depth <= 0 or rng.random() < 0.2:
        form = choose(rng, LEAVES[kind])
    elif rng.random() < 0.08:
        form = choose(rng, f"<bool> ? <{kind}> : <{kind}>; dyn(<{kind}>)")
    else:
        form = choose(rng, FORMS[kind]).replace("<same>", f"<{rng.choice(list(FORMS))}>")
    text = re.sub(r"<(\w+)>", lambda operand: expression(rng, operand[1], depth - 1), form)
    return f"({text})" if kind in FORMS else text


def arguments(rng):
    def value(depth):
        if depth and rng.random() < 0.4:
            return rng.choice([items, members])(depth - 1)
        return rng.choice([None, True, False, 0, 1, 7, -(2**53) + 1, 1.5, "", "a", "é"])

    def items(depth):
        return [value(depth) for _ in range(rng.randrange(4))]

    def members(depth):
        return {name: value(depth) for name in rng.sample(["a", "b", "é", ""], rng.randrange(4))}

    return {
        "flag": rng.random() < 0.5,
        "whole": rng.randint(-(2 ** rng.randrange(53)), 2 ** rng.randrange(53)),
        "fraction": rng.uniform(-1, 1) * 10.0 ** rng.randint(-9, 9),
        "text": "".join(rng.choices("ab1 \né日😀", k=rng.randrange(5))),
        "items": items(2),
        "members": members(2),
        "value": value(2),
    }


def library_result(source, given):
    return LIBRARY.compile(source, disable_check=True).eval(
        data={"arguments": given, "capability": "pay.refund"}
    )


def is_value(source, result):
    """A condition that holds if the expression has that result, in type and in value."""
    kind, value = result.type().name().partition("<")[0].lower(), result.value()
    if kind == "list":
        parts = [is_value(f"v[{index}]", item) for index, item in enumerate(value)]
    elif kind == "map":
        parts = [is_value(f"v[{literal(key)}]", item) for key, item in value.items()]
    elif kind == "double" and math.isnan(value):
        parts = ["v != v"]
    else:
        parts = [f"v == {literal(value)}{'u' * (kind == 'uint')}"]
    parts += [f"size(v) == {len(value)}"] if kind in ("list", "map") else []
    return f"[{source}].all(v, type(v) == {kind.replace('null', 'null_type')} && {' && '.join(parts)})"


def literal(value):
    if isinstance(value, str):
        return "'" + "".join(f"\\U{ord(character):08x}" for character in value) + "'"
    if isinstance(value, bytes | bytearray):
        return "b'" + "".join(f"\\x{byte:02x}" for byte in value) + "'"
    if isinstance(value, float) and math.isinf(value):
        return f"({value:.0f} / 0.0)".replace("inf", "1.0")
    return {None: "null"}.get(value, repr(value).lower())


def agrees(source, given):
    try:
        result = library_result(source, given)
    except RuntimeError as error:  # where CEL has an error that || and && can overrule, it gives up
        assert "duplicate key" in str(error)
        return True
    kind = result.type().name().lower()
    if kind == "error":
        check, expected = f"size([{source}]) == 1", None
    elif kind in ("timestamp", "duration"):  # Python's own types would drop the nanoseconds
        check, expected = (
            f"({source}) == {kind}('{library_result(f'string({source})', given).value()}')",
            True,
        )
    else:
        check, expected = is_value(source, result), True
    return Condition(check).holds("pay.refund", given) is expected


@cache
def cases(seed):
    rng = random.Random(seed)
    return [
        (expression(rng, rng.choice(list(FORMS)), rng.randint(1, 3)), arguments(rng)) for _ in range(1500)
    ]


SEEDS = range(4)


@pytest.mark.parametrize("seed", SEEDS)
def test_results_are_the_librarys(seed):
    assert [case for case in cases(seed) if not agrees(*case)] == []


def test_every_name_in_the_specification_is_generated():
    spec = (Path(__file__).parents[2] / "docs/spec/extensions.md").read_text()
    table = spec.partition("| Operators")[2].partition("\n\n")[0].replace("\\|", "|")
    used = {
        node.value
        for source, _ in cases(SEEDS[0])
        for node in nodes(Condition(source).tree)
        if node.kind in ("operator", "function", "method")
    }
    assert used == set(re.findall(r"`(.+?)`", table))


KNOWN_DIFFERENCES = {
    "the library cuts an argument at a NUL": ("size(arguments.cut) == 7", True, False),
    "a name that another key equals but for case is an error (COND-8)": ("arguments.twin == 1", None, True),
    "a double is written as in RFC 8785 (COND-7)": ("string(1e20) == '100000000000000000000'", True, False),
    "the library pads a timestamp's fraction": (
        "string(timestamp('2026-01-01T00:00:00.5Z')).endsWith('.5Z')",
        True,
        False,
    ),
    "the library pads a duration's fraction": ("string(duration('1.5s')) == '1.5s'", True, False),
    "the library takes spaces around a number": ("int(' 1') == 1", None, True),
    "the library takes a double in hexadecimal": ("double('0x10') == 16.0", None, True),
    "the library takes an overflow for infinity": ("double('1e999') > 0.0", None, True),
    "the library takes an offset without a colon": (
        "int(timestamp('2026-06-15T01:30:45+0900')) > 0",
        None,
        True,
    ),
    "the library takes a leap second": ("int(timestamp('2016-12-31T23:59:60Z')) > 0", None, True),
    "the library has local times before year 1": (
        "timestamp('0001-01-01T00:00:00Z').getHours('-01:00') == 23",
        None,
        True,
    ),
    "a duration here ends at 2^63 nanoseconds": ("duration('2562048h') > duration('0s')", None, True),
    "the library lets nothing overrule a repeated key": ("{1: 1, 1: 2}[1] == 1 || true", True, None),
}


@pytest.mark.parametrize("name", KNOWN_DIFFERENCES)
def test_a_known_difference_still_is_one(name):
    """The generator leaves these out, and the order of a map's keys, which CEL does not define."""
    source, ours, theirs = KNOWN_DIFFERENCES[name]
    given = {"cut": "ls\0; rm", "twin": 1, "Twin": 2}
    assert Condition(source).holds("pay.refund", given) is ours
    with pytest.raises(RuntimeError) if theirs is None else nullcontext():
        assert library_result(source, given).value() is theirs
