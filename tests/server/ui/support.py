"""A real `agentboundary ui`, and a passkey in Chromium's virtual authenticator."""

import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

import httpx
from playwright.sync_api import expect

expect.set_options(timeout=30_000)

HOSTILE = "<img src=x onerror=alert(1)><script>alert(2)</script>"
COMPILED_EXTRAS = "pyfuse3", "httptools", "grpc", "duckdb"
_HTTP = httpx.Client(timeout=120, trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))


class RunningUi(NamedTuple):
    process: subprocess.Popen
    file: Path
    """The page that signs a browser in."""
    address: str
    token: str

    @property
    def port(self):
        return urlsplit(self.address).port

    def link(self, view):
        return f"{self.address}#token={self.token}&view={view}"

    def post(self, name, request=None, **headers):
        headers = {"authorization": f"Bearer {self.token}"} | headers
        return _HTTP.post(f"{self.address}api/{name}", json=request or {}, headers=headers)


@contextmanager
def running_ui(*arguments, without=COMPILED_EXTRAS, **options):
    """It runs as in the base install. Nothing that it prints may hold its token, or a traceback."""
    code = f"import sys; sys.modules |= dict.fromkeys({without}); from agentboundary.cli import main; main()"
    command = [sys.executable, "-c", code, "ui", "--no-browser", "--port", "0"]
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(
            [*command, *map(str, arguments)], stdout=subprocess.PIPE, stderr=log, text=True, **options
        ) as process,
    ):
        try:
            line = process.stdout.readline()
            assert line, log.seek(0) or log.read()
            file = Path(url2pathname(urlsplit(line.split()[-1]).path))
            address, token = re.search(r'url=(.+)#token=(.+)"', file.read_text()).groups()
            yield RunningUi(process, file, address, token)
        finally:
            process.terminate()
            printed = line + process.stdout.read() + (log.seek(0) or log.read())
            assert "Traceback" not in printed, printed
    assert (process.returncode, token in printed, file.exists()) == (0, False, False)


def add_authenticator(page):
    session = page.context.new_cdp_session(page)
    session.send("WebAuthn.enable")
    abilities = dict.fromkeys(["hasResidentKey", "hasUserVerification", "isUserVerified"], True)
    options = {"protocol": "ctap2", "transport": "internal", **abilities}
    session.send("WebAuthn.addVirtualAuthenticator", {"options": options})


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def enrol(page):
    """Makes a passkey, and returns the lines that the page says to put in the policy."""
    add_authenticator(page)
    press(page, "Your passkey")
    press(page, "Create a passkey")
    lines = page.locator("#passkey-entry").inner_text()
    press(page, "Close")
    return lines


def assert_only_text(page):
    expect(page.locator("main")).to_contain_text(HOSTILE)
    assert page.locator("main img, main script").count() == 0


def assert_fits_a_phone(page):
    size = page.viewport_size
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.set_viewport_size(size)
