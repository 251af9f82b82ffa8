"""A verifier that misbehaves on its first `check`, in the way that its argument names, and is right after."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

manner, marker = sys.argv[1], Path(sys.argv[2])
for line in sys.stdin:
    request = json.loads(line)
    reply = {"seq": request["seq"], "codes": ["SCHEMA_INVALID"]}
    if request["command"] == "start":
        name = "<img src=x onerror=alert(1)>\x1b[2J"
        reply |= {"protocol": 1, "implementation": {"name": name, "version": "1"}, "roles": ["verifier"]}
        reply |= {"protocol": 2} if manner == "speaks another version" else {}
    elif not marker.exists():
        marker.write_text(str(os.getpid()))
        match manner:
            case "crashes":
                sys.exit("out of cheese")
            case "hangs":
                time.sleep(120)
            case "leaves a child behind":
                marker.write_text(str(subprocess.Popen(["sleep", "120"], start_new_session=True).pid))
                sys.exit()
            case "chatters":
                print("checking...")
            case "repeats its last reply":
                reply["seq"] -= 1
            case "garbles":
                reply["codes"] = "SCHEMA_INVALID"
            case "floods":
                print("x" * 65 * 2**20, end="")
            case "reports an error":
                reply["error"] = "<b>no</b> \x1b[2J\x00 schema"
            case "declines":
                reply["unsupported"] = "not today"
            case "accepts":
                reply["codes"] = []
    print(json.dumps(reply), flush=True)
