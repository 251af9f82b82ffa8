"""Compares a folder with the last state that the receipts give for each of its files."""

import hashlib
import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from agentboundary.errors import InputError
from agentboundary.verifier.findings import Finding, Severity

_ABSENT = "absent"
_STATE = re.compile(
    r"(?P<state>(?:link:)?sha256:[0-9a-f]{64}|directory|fifo|absent)(?: path:(?P<hex>(?:[0-9a-f]{2})+))?"
)
_GIT_INDEX = re.compile(r"(^|/)\.git/((modules|worktrees)/.+/)?index\Z")

_Receipt = dict[str, Any]


def workspace_id(directory: Path) -> str:
    """Tells the codebases in one ledger apart, without giving their paths away."""
    return "cb_" + hashlib.sha256(os.fsencode(directory.resolve())).hexdigest()[:16]


def state_reference(kind: str, digest: str | None, path_hex: str | None = None) -> str:
    """A path's state, for `execution.result_ref`. A name that is not UTF-8 goes along in hex."""
    state = {"file": f"sha256:{digest}", "link": f"link:sha256:{digest}"}.get(kind, kind)
    return f"{state} path:{path_hex}" if path_hex else state


def may_have_changed_a_file(receipt: _Receipt) -> bool:
    execution = receipt["execution"]
    return receipt["tool"]["capability"] in ("fs.write", "fs.delete") and (
        execution["status"] == "success"
        or (execution["status"], execution.get("error_code")) == ("failure", "interrupted")
    )


def check_workspace(directory: Path, changes: Iterable[_Receipt]) -> list[Finding]:
    """`changes` are the receipts that may have changed a file, in the log's order."""
    if not directory.is_dir():
        raise InputError(f"{directory}: not a folder")
    codebases: dict[str, dict[str, tuple[list[str], _Receipt]]] = {}
    unreadable = 0
    for receipt in changes:
        stated = _STATE.fullmatch(receipt["execution"].get("result_ref", ""))
        path = receipt["target"].get("resource_id", "")
        if stated and stated["hex"]:
            path = os.fsdecode(bytes.fromhex(stated["hex"]))
        if not stated or "\0" in path or {"", ".", ".."} & set(path.split("/")):
            unreadable += 1
            continue
        latest = codebases.setdefault(receipt["target"]["system"], {})
        if receipt["execution"]["status"] == "success":
            latest[path] = [stated["state"]], receipt
        elif path in latest:  # an interrupted commit is finished or rolled back, so either state is right
            latest[path][0].append(stated["state"])
        while path := path.rpartition("/")[0]:  # folders come and go with their contents, unrecorded
            latest.pop(path, None)

    if len(codebases) > 1 and workspace_id(directory) not in codebases:
        raise InputError(
            f"{directory}: the receipts cover {len(codebases)} codebases, and none was at this path"
        )
    latest = codebases.get(workspace_id(directory)) or next(iter(codebases.values()), {})
    findings = []
    for path, (states, receipt) in sorted(latest.items()):
        if (found := _state_of(directory, path)) in states:
            continue
        shown = os.fsencode(path).decode(errors="backslashreplace")
        if _GIT_INDEX.search(path) and found.startswith("sha256:"):
            message = (
                f"{shown} differs from what was committed, which shows nothing: `git status` rewrites it."
            )
            findings.append(_finding("WORKSPACE_NOT_CHECKED", "info", message, directory))
        else:
            message = f"{shown} was committed as {' or '.join(states)}, but is now {found}."
            findings.append(_finding("WORKSPACE_MISMATCH", "fail", message, directory, receipt["receipt_id"]))
    if unreadable:
        message = f"File changes whose receipts give no path in the workspace or no hash: {unreadable:,}."
        findings.append(_finding("WORKSPACE_NOT_CHECKED", "info", message, directory))
    elif not latest:
        message = "The receipts record no committed file, so there was nothing to compare."
        findings.append(_finding("WORKSPACE_NOT_CHECKED", "info", message, directory))
    return findings


def _finding(
    code: str, severity: Severity, message: str, directory: Path, receipt_id: str | None = None
) -> Finding:
    return Finding(code, severity, message, str(directory), None, receipt_id)


def _state_of(directory: Path, path: str) -> str:
    """No link is followed, so that a log cannot make the verifier read outside the folder."""
    try:
        place = directory
        *folders, name = path.split("/")
        for folder in folders:
            if not stat.S_ISDIR((place := place / folder).lstat().st_mode):
                return _ABSENT
        mode = (place := place / name).lstat().st_mode
        if stat.S_ISLNK(mode):
            return state_reference("link", hashlib.sha256(os.fsencode(os.readlink(place))).hexdigest())
        if stat.S_ISREG(mode):
            with place.open("rb") as file:
                return state_reference("file", hashlib.file_digest(file, "sha256").hexdigest())
    except FileNotFoundError:
        return _ABSENT
    except OSError as error:
        raise InputError(f"{directory / path}: {error.strerror}") from None
    return {stat.S_IFDIR: "directory", stat.S_IFIFO: "fifo"}.get(stat.S_IFMT(mode), "a special file")
