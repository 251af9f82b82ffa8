"""Options and files that the operator gives. Nothing here binds an address off loopback."""

import subprocess
import sys

import pytest

from agentboundary.errors import InputError
from agentboundary.server.callers import read_tokens
from agentboundary.server.config import load_config

A, B = "a" * 16, "b#" * 8


def test_the_default_is_loopback_behind_a_token():
    config = load_config(None, {})
    assert (str(config.grpc), str(config.http), config.no_token) == (
        "127.0.0.1:9000",
        "127.0.0.1:8080",
        False,
    )
    only_socket = load_config(None, {"socket": "/run/a"})
    assert only_socket.grpc is only_socket.http is None
    assert {str(load_config(None, {"grpc": text}).grpc) for text in ("1", ":1", "localhost:1")} == {
        "127.0.0.1:1"
    }
    assert str(load_config(None, {"grpc": "[::1]:1"}).grpc) == "[::1]:1"


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "192.0.2.1", "server.invalid", "127.0.0.1.invalid", "0"])
@pytest.mark.parametrize("listener", ["grpc", "http"])
def test_off_loopback_needs_tls_and_a_token(listener, host):
    address, tls = {listener: f"{host}:9000"}, {"tls_cert": "cert", "tls_key": "key"}
    with pytest.raises(InputError, match="needs TLS"):
        load_config(None, address)
    with pytest.raises(InputError, match="loopback only"):
        load_config(None, address | tls | {"no_token": True})
    assert getattr(load_config(None, address | tls), listener).port == 9000


def test_options_replace_the_file_whose_paths_are_its_own(tmp_path):
    (tmp_path / "a.yaml").write_bytes(b"\xef\xbb\xbfdata: kept\r\n\r\nhttp: 1\r\nlimits: {file_size: 2M}\r\n")
    config = load_config(tmp_path / "a.yaml", {"http": "2", "grpc": None})
    assert (config.data, config.http.port, config.grpc) == (tmp_path / "kept", 2, None)
    assert config.limits.file_size == 2 * 2**20


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("no_token: true", r"a\.yaml:1"),
        ("limits: {file_size: lots}", r"a\.yaml.*not a size"),
        ("sandbox_limits: {memory: 0}", "above 0"),
        ("http: 70000", "not PORT"),
        ("tls_cert: a", "both"),
        ("allow_hosts: ['a b']", "not HOST"),
        (f"socket: /{'a' * 200}", "at most 107"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, text, cause):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_config(tmp_path / "a.yaml", {})


def test_tokens_as_an_editor_saves_them(tmp_path):
    (tmp_path / "tokens").write_text(f"\ufeff# teams\r\n\r\nteam-a  {A} # note\r\n*\t{B}")
    assert read_tokens(tmp_path / "tokens") == {A: "team-a", B: "*"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (A, ":1: a line is"),
        ("a short", ":1: a token has"),
        (f"a {A}\nb {A}", ":2: another owner"),
        ("#", "no token"),
    ],
)
def test_bad_tokens_are_explained_but_not_shown(tmp_path, text, cause):
    (tmp_path / "tokens").write_text(text)
    with pytest.raises(InputError, match=cause) as raised:
        read_tokens(tmp_path / "tokens")
    assert A not in str(raised.value)


def test_what_is_in_use_is_not_taken_over(server, client, cli, tmp_path):
    (tmp_path / "file").write_text("kept")
    for options, cause in (
        (["--data", server.data, "--grpc", "0"], "another server is using"),
        (["--socket", server.socket], "another server is listening"),
        (["--socket", "file"], "not a socket"),
        (["--grpc", server.grpc], "already in use"),
        (["--http", server.grpc], "already in use"),
        (["--grpc", "0", "--tls-cert", "file", "--tls-key", "file"], "not a certificate"),
    ):
        done = cli("serve", *options, cwd=tmp_path)
        assert done.returncode == 2 and cause in done.stderr, done.stderr
    assert (tmp_path / "file").read_text() == "kept" and client.create_codebase("still served")


@pytest.mark.parametrize("module", ["grpc", "google.protobuf", "starlette", "uvicorn"])
def test_without_the_extra_serve_names_it(module):
    program = f"import sys; sys.modules[{module!r}] = None; from agentboundary.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", program, "serve", "--grpc", "0"], capture_output=True, text=True
    )
    assert done.returncode == 2 and "[server] extra" in done.stderr and "Traceback" not in done.stderr
