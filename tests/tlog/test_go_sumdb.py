"""Go's sumdb packages, as an outside check of our checkpoints and of both kinds of proof."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from agentboundary.ledger.opening import kept_checkpoint, open_ledger
from agentboundary.ledger.proof import make_consistency_proof, make_proof
from agentboundary.tlog.notes import VerifierKey
from tests.ledger.support import receipts_in
from tests.ledger.years import archive, write

DEBIAN_GOPATH = "/usr/share/gocode"
SIZES = (0, 1, 3, 6, 254, 255, 256, 511, 700, 1100)


def build_program(folder):
    if not shutil.which("go") or not os.path.isdir(f"{DEBIAN_GOPATH}/src/golang.org/x/mod/sumdb"):
        pytest.skip("golang-go and golang-golang-x-mod-dev are not installed")
    offline = {"GO111MODULE": "off", "GOPROXY": "off", "GOFLAGS": "", "CGO_ENABLED": "0"}
    places = {"GOPATH": DEBIAN_GOPATH, "GOCACHE": str(folder.parent / "go-cache")}
    build = ["go", "build", "-o", folder / "sumdbcheck", Path(__file__).parent / "go/main.go"]
    subprocess.run(build, env=os.environ | offline | places, check=True)
    return folder / "sumdbcheck"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build_program(tmp_path_factory.mktemp("go"))


@pytest.fixture
def ledger(tmp_path):
    """A ledger, with the checkpoint that it had at each of the sizes kept beside it."""
    for start, end in zip((0, *SIZES), SIZES, strict=False):
        write(tmp_path / "ledger", range(start, end))
        shutil.copy(tmp_path / "ledger/checkpoint", tmp_path / f"kept-{end}")
    return tmp_path / "ledger"


@pytest.fixture
def go_accepts(program, ledger, tmp_path):
    with open_ledger(ledger) as reader:
        key = VerifierKey.parse(reader.manifest.key)._replace(name=reader.manifest.origin)

    def accepts(check, text, *more):
        (tmp_path / "given").write_text(text)
        done = subprocess.run([program, check, str(key), tmp_path / "given", *more], capture_output=True)
        assert done.returncode in (0, 1), done.stderr
        return done.returncode == 0

    return accepts


def with_two_hashes_swapped(proof):
    lines = proof.split("\n")
    return "\n".join([*lines[:3], lines[4], lines[3], *lines[5:]])


def test_go_opens_our_checkpoint_under_the_name_of_its_origin(ledger, go_accepts):
    note = (ledger / "checkpoint").read_text()
    assert go_accepts("note", note)
    assert not go_accepts("note", note.replace("\n1101\n", "\n1100\n"))


def test_go_accepts_our_inclusion_proofs(ledger, go_accepts):
    receipts = receipts_in(ledger)
    for number in (0, 254, 255, 700, 1023, 1099):
        with open_ledger(ledger) as reader:
            proof = make_proof(reader, receipts[number]["receipt_id"])
        assert go_accepts("inclusion", proof, receipts[number]["receipt_hash"])
        assert not go_accepts("inclusion", proof, receipts[number - 1]["receipt_hash"])
        assert not go_accepts("inclusion", with_two_hashes_swapped(proof), receipts[number]["receipt_hash"])


@pytest.mark.parametrize("is_archived", [False, True])
def test_go_accepts_our_consistency_proofs(ledger, go_accepts, tmp_path, is_archived):
    if is_archived:
        archive(ledger, 600, tmp_path / "cold", most=250)
    for size in SIZES:
        with open_ledger(ledger) as reader:
            proof = make_consistency_proof(reader, kept_checkpoint(kept := tmp_path / f"kept-{size}")[1])
        assert go_accepts("consistency", proof, kept)
        assert size == SIZES[-1] or not go_accepts("consistency", with_two_hashes_swapped(proof), kept)
