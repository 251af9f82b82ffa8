"""Who and what `agentboundary ui` answers."""

import os
import stat
import sys

import httpx
import pexpect
import psutil
from playwright.sync_api import expect

from agentboundary._io.reserved_ports import is_reserved
from tests.server.support import wait_until
from tests.server.ui.support import running_ui


def test_it_answers_only_its_own_page_with_its_token(tmp_path, open_page, cli):
    with running_ui() as ui:
        process = psutil.Process(ui.process.pid)
        assert {one.laddr.ip for one in process.net_connections()} <= {"127.0.0.1", "::1"}
        assert ui.token not in str([process.cmdline(), process.environ()])
        assert stat.S_IMODE(ui.file.stat().st_mode) == 0o600
        assert is_reserved(ui.port)

        assert ui.post("session", origin=ui.address.rstrip("/")).status_code == 200
        for name in ("session", "approvals", "ledgers", "evidence", "timeline", "sandboxes", "sandbox/land"):
            for authorization in ("", "Bearer " + "x" * 43):
                assert ui.post(name, authorization=authorization).status_code == 401
        for headers in (
            {"host": f"rebound.example:{ui.port}"},
            {"host": f"localhost.example:{ui.port}", "origin": f"http://localhost.example:{ui.port}"},
            {"origin": f"http://localhost:{ui.port + 1}", "sec-fetch-site": "same-origin"},
            {"origin": "null"},
        ):
            assert ui.post("session", **headers).status_code == 403, headers

        with httpx.Client(base_url=ui.address, trust_env=False) as http:
            for path in ("", "app.js", "shared/dom.js", "nothing"):
                headers = http.get(path).headers
                assert headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
                assert "frame-ancestors 'none'" in headers["content-security-policy"]
                assert (headers["referrer-policy"], headers.get("set-cookie")) == ("no-referrer", None)
            assert http.get("shared/%2e%2e/page.py").status_code == 404
            for body in (b"", b"[" * 100_000, b'{"id": 1}', b"\xff", b" " * 5 * 2**20):
                answer = http.post(
                    "api/approval", content=body, headers={"authorization": f"Bearer {ui.token}"}
                )
                assert answer.status_code == 400
        for name in ("evidence", "timeline"):
            assert "not one of the ledgers on offer" in ui.post(name, {"ledger": str(tmp_path)}).text
        assert ui.post("sandbox", {"id": "../ledgers"}).status_code == 400
        assert (
            ui.post("passkey", {"rp_id": "localhost", "client_data": "e30", "attestation": "AA"}).status_code
            == 400
        )

        page = open_page(ui.address)
        expect(page.get_by_text("This browser is not signed in")).to_be_visible()
        sent = []
        page.on("request", lambda request: sent.append(f"{request.url} {request.headers.get('referer')}"))
        page.goto(ui.link("review"))
        expect(page.get_by_text("Nothing to review")).to_be_visible()
        assert ui.token not in str([sent, page.url])
        assert page.context.cookies() == []

        taken = cli("ui", "--no-browser", "--port", ui.port)
        assert (taken.returncode, f"Cannot listen on 127.0.0.1:{ui.port}" in taken.stderr) == (2, True)
    assert not is_reserved(ui.port)


def test_a_terminal_gets_the_link_and_a_browser_only_a_private_file(tmp_path):
    (browser := tmp_path / "browser").write_text(
        f'#!/bin/sh\necho "$@" > {tmp_path}/new; mv {tmp_path}/new {tmp_path}/opened\n'
    )
    browser.chmod(0o755)
    arguments, environment = (
        ["-m", "agentboundary", "ui", "--port", "0"],
        os.environ | {"BROWSER": str(browser)},
    )
    with pexpect.spawn(sys.executable, arguments, env=environment, encoding="utf-8", timeout=120) as terminal:
        terminal.expect(r"http://localhost:(\d+)/#token=(\S{43})")
        port = terminal.match[1]
        wait_until((tmp_path / "opened").exists)
        assert (
            tmp_path / "opened"
        ).read_text() == f"file://{os.environ['XDG_STATE_HOME']}/agentboundary/ui/{port}.html\n"
        terminal.sendintr()
        terminal.expect(pexpect.EOF)
    assert terminal.exitstatus == 0
