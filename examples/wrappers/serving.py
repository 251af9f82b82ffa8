"""The loop that each wrapper here shares (docs/spec/protocol.md)."""

import json
import sys


class Unsupported(Exception):
    """The wrapped product has no way to take this request."""


def serve(wrapper: object) -> None:
    """Each command is answered by the method of that name."""
    for line in sys.stdin:
        request = json.loads(line)
        try:
            if not hasattr(wrapper, request["command"]):
                raise Unsupported(f"it has nothing like `{request['command']}`")
            reply = getattr(wrapper, request["command"])(request)
        except Unsupported as reason:
            reply = {"unsupported": str(reason)}
        except Exception as error:
            reply = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps({"seq": request["seq"], **reply}), flush=True)
