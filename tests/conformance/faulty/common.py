"""What the miniature implementations share. Each is right unless it is given one of its named faults."""

import hashlib
import json
import re
import unicodedata
from decimal import Decimal

import rfc8785

from agentboundary.conformance.protocol import Unsupported
from agentboundary.policy.conditions import Condition

IMPLICIT_DENY = {"name": "implicit.deny", "version": "0", "rule": "deny", "capabilities": ["*"]}

# A faulty CEL is ours, given a condition or arguments that were rewritten to mean what the fault makes of them.
CONDITION_REWRITES = {
    "counts a string's bytes": (r"size\(([\w.]+)\)", r"size(bytes(\1))"),
    "takes any script's digits": (r"\\d", r"\\p{Nd}"),
    "stops a loop at its first error": (r"\.exists\(", ".exists_one("),
    "selects a field that has a twin in another case": (r"arguments\.(\w+)", r"arguments['\1']"),
}
ARGUMENT_REWRITES = {
    "gives a timestamp's local hours": (r"[-+]\d\d:\d\d", "Z"),
    "takes every number for a double": (r": (\d+)(?=[,}])", r": \1.0"),
    "cuts a string at a NUL": (r'\\u0000[^"]*', ""),
}


class Miniature:
    role = ""
    features = ()

    def __init__(self, fault=None):
        self.fault = fault
        self.greeting = {
            "protocol": 1,
            "implementation": {"name": fault or "miniature", "version": "0"},
            "roles": [self.role],
            "features": list(self.features),
            "declines": [
                "LED-19",
                "LED-20",
                "LED-22",
                "KIND-1",
                "KIND-2",
                "FMT-14",
                *(f"ANC-{number}" for number in range(1, 11)),
                *(f"SIG-{number}" for number in range(1, 10)),
                *(f"STO-{number}" for number in range(1, 12)),
                *(f"PRV-{number}" for number in range(1, 13)),
            ],
        }

    def ask(self, request):
        if not hasattr(self, request["command"]):
            raise Unsupported("not in miniature")
        # Through JSON both ways, so that nothing is shared with the runner.
        return json.loads(json.dumps(getattr(self, request["command"])(json.loads(json.dumps(request)))))

    def close(self):
        pass

    def hash(self, value):
        value = self._hashable(value)
        if self.fault == "sorted json.dumps for RFC 8785":
            text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
        elif self.fault == "escapes non-ASCII before hashing":
            text = re.sub(
                r"[^\0-\x7f]", lambda c: json.dumps(c[0])[1:-1], rfc8785.dumps(value).decode()
            ).encode()
        elif self.fault == "normalises Unicode":
            text = unicodedata.normalize("NFC", rfc8785.dumps(value).decode()).encode()
        elif self.fault == "hashes only the first 64 KiB":
            text = rfc8785.dumps(value)[: 2**16]
        else:
            text = rfc8785.dumps(value)
        return hashlib.sha256(text).hexdigest()

    def _hashable(self, value):
        if isinstance(value, dict):
            dropped = self.fault == "drops null members"
            return {name: self._hashable(v) for name, v in value.items() if not (dropped and v is None)}
        if isinstance(value, list):
            return list(map(self._hashable, value))
        if type(value) is int and abs(value) >= 2**53:
            return float(value) if self.fault == "rounds big integers" else str(value)
        return value

    def holds(self, when, capability, arguments):
        when = re.sub(*CONDITION_REWRITES.get(self.fault, ("^", "")), when)
        text = json.dumps(json.loads(rfc8785.dumps(arguments), parse_int=number))
        text = re.sub(*ARGUMENT_REWRITES.get(self.fault, ("^", "")), text)
        return Condition(when).holds(capability, json.loads(text))

    def decide(self, policy, capability, arguments):
        """None if the policy does not cover the capability."""
        match = re.match if self.fault == "matches capabilities by prefix" else re.fullmatch
        escape = str if self.fault == "reads patterns as regular expressions" else re.escape
        patterns = ("(?s:.*)".join(map(escape, one.split("*"))) for one in policy["capabilities"])
        if not any(match(pattern, capability) for pattern in patterns):
            return None
        if "when" in policy and not (holds := self.holds(policy["when"], capability, arguments)):
            return "deny" if holds is None and self.fault != "takes an error for false" else None
        if policy["rule"] != "allow" or "limit" not in policy or self.fault == "ignores limits":
            return policy["rule"]
        field, amount = policy["limit"]["field"], arguments
        for name in [field] if self.fault == "takes a dotted field for one name" else field.split("."):
            missing = 0 if self.fault == "takes no amount for zero" else None
            amount = amount.get(name, missing) if isinstance(amount, dict) else None
        fold = str if self.fault == "compares a limit's field by case" else str.casefold
        amounts = [amount, *(value for path, value in members(arguments) if fold(path) == fold(field))]
        if self.fault == "reads a limit's field in one way":
            amounts = [amount]
        elif self.fault == "lets a dotted name stand in for the path":
            amounts = [arguments.get(field, amount)]
        numeric = (int, float, bool) if self.fault == "takes true for one" else (int, float)
        maximum = policy["limit"]["max"]
        if self.fault != "takes a long decimal for text" and any(map(is_long_decimal, amounts)):
            exact = float if self.fault == "rounds a long decimal" else Decimal
            amounts = [exact(amount) if is_long_decimal(amount) else amount for amount in amounts]
            numeric, maximum = (*numeric, Decimal), exact(repr(maximum))
        within = all(type(amount) in numeric and amount <= maximum for amount in amounts)
        return "allow" if within else "escalate"


def number(digits):
    return int(digits) if abs(int(digits)) < 2**53 else float(digits)


def is_long_decimal(value):
    is_decimal = isinstance(value, str) and re.fullmatch(r"-?[0-9]+(\.[0-9]+)?e0", value)
    return bool(is_decimal) and 16 <= sum(map(str.isdigit, value[:-2])) <= 1000


def members(value, prefix=""):
    """Every member of nested objects, with its dotted path."""
    for name, inner in value.items() if isinstance(value, dict) else ():
        yield prefix + name, inner
        yield from members(inner, f"{prefix}{name}.")
