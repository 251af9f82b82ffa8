"""Opens a page in headless Chromium and asks it questions, over the DevTools pipe."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@contextmanager
def opened(page, profile):
    """Yields a function that evaluates JavaScript in the loaded page."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("Chromium is not installed")
    flags = [*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
    # Chromium reads commands from descriptor 3 and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", chromium, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as browser:
        messages = _messages(browser.stdout)

        def call(method, session=None, **parameters):
            request = {"id": 1, "method": method, "params": parameters} | (
                {"sessionId": session} if session else {}
            )
            browser.stdin.write(json.dumps(request).encode() + b"\0")
            browser.stdin.flush()
            return next(message for message in messages if "id" in message)["result"]

        def evaluate(expression):
            answer = call(
                "Runtime.evaluate", session, expression=expression, returnByValue=True, awaitPromise=True
            )
            assert "exceptionDetails" not in answer, answer
            return answer["result"].get("value")

        try:
            target = call("Target.createTarget", url="about:blank")["targetId"]
            session = call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
            call("Page.navigate", session, url=page.as_uri())
            evaluate(
                "new Promise(done => document.readyState == 'complete' ? done() : onload = () => done())"
            )
            yield evaluate
        finally:
            browser.terminate()


def _messages(pipe):
    pending = b""
    while block := pipe.read1():
        *whole, pending = (pending + block).split(b"\0")
        yield from map(json.loads, whole)
