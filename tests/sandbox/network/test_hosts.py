"""Decisions only: nothing here opens a socket."""

import pytest

from agentboundary.sandbox import InvalidConfigurationError
from agentboundary.sandbox.network.hosts import AllowList, is_restricted, parse_authority


def allows(patterns, target, addresses=()):
    return AllowList(patterns).judge(parse_authority(target), addresses).decision == "allow"


@pytest.mark.parametrize(
    ("pattern", "target", "expected"),
    [
        ("a.test", "a.test:22", True),
        ("A.Test.", "a.TEST.:443", True),
        ("a.test", "b.a.test:443", False),
        ("a.test", "a.test.b.test:443", False),
        ("a.test:443", "a.test:443", True),
        ("a.test:443", "a.test:80", False),
        ("*.a.test", "b.c.a.test:443", True),
        ("*.a.test", "a.test:443", False),
        ("*.a.test", "ba.test:443", False),
        ("*:443", "a.test:443", True),
        ("*:443", "a.test:80", False),
        ("bücher.test", "xn--bcher-kva.test:443", True),
        ("::1", "[0:0::1]:80", True),
    ],
)
def test_names(pattern, target, expected):
    assert allows([pattern], target) is expected


@pytest.mark.parametrize(
    "address",
    [
        *(
            "127.0.0.2",
            "0.0.0.0",
            "10.1.2.3",
            "172.16.0.1",
            "192.168.1.1",
            "169.254.1.1",
            "100.64.0.1",
            "224.0.0.1",
        ),
        *("::1", "::", "fe80::1", "fd00::1", "::ffff:127.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "ff02::1"),
    ],
)
def test_a_restricted_address_must_itself_be_listed(address):
    assert is_restricted(address)
    assert not allows(["*", "a.test"], "a.test:80", [address])
    listed = str(parse_authority(address))
    assert allows(["a.test", listed], "a.test:80", [address])
    assert not allows(["a.test", f"{listed}:81"], "a.test:80", [address])
    assert not allows([listed], "a.test:80", [address])


def test_one_restricted_address_among_public_ones_refuses_the_name():
    assert allows(["a.test"], "a.test:80", ["93.184.216.34", "2606:2800::1"])
    assert not allows(["a.test"], "a.test:80", ["93.184.216.34", "10.0.0.1"])


@pytest.mark.parametrize(
    "pattern",
    ["", "a b", "a*.test", "a.*.test", "a.test:0", "a.test:99999", "a..test", "a/b", 'a"', "[x]", "a\n"],
)
def test_a_malformed_pattern(pattern):
    with pytest.raises(InvalidConfigurationError):
        AllowList([pattern])
