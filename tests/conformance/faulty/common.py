"""What the miniature implementations share. Each is right unless it is given one of its named faults."""

import hashlib
import json
import re
import unicodedata

import rfc8785

from agentboundary.conformance.protocol import Unsupported

IMPLICIT_DENY = {"name": "implicit.deny", "version": "0", "rule": "deny", "capabilities": ["*"]}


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
            "declines": ["COND-3", "COND-4", "LED-19", "LED-20"],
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

    def decide(self, policy, capability, arguments):
        """None if the policy does not cover the capability."""
        match = re.match if self.fault == "matches capabilities by prefix" else re.fullmatch
        escape = str if self.fault == "reads patterns as regular expressions" else re.escape
        if not any(match(".*".join(map(escape, c.split("*"))), capability) for c in policy["capabilities"]):
            return None
        if policy["rule"] != "allow" or "limit" not in policy or self.fault == "ignores limits":
            return policy["rule"]
        amount = arguments.get(
            policy["limit"]["field"], 0 if self.fault == "takes no amount for zero" else None
        )
        numeric = (int, float, bool) if self.fault == "takes true for one" else (int, float)
        return "allow" if type(amount) in numeric and amount <= policy["limit"]["max"] else "escalate"
