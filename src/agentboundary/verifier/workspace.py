"""Compares a folder with the last state that the receipts give for each of its files."""

import errno
import hashlib
import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from agentboundary._io.content import content_digest
from agentboundary._io.folder import FileState, Folder, ancestors
from agentboundary.errors import InputError
from agentboundary.verifier.findings import WORKSPACE_INCOMPLETE, Finding, Severity

NOT_APPLIED, OVERWRITTEN = "not-applied", "overwritten"
"""The error codes of a change that did not land, and of one that the host changed again before its receipt."""

_INTERRUPTED = "interrupted"
_UNCERTAIN = {_INTERRUPTED, OVERWRITTEN, "outcome-unknown"}
_ABSENT, _DIRECTORY = "absent", "directory"
_STATE = r"(?:link:)?sha256:[0-9a-f]{64}|directory|fifo|special|absent"
_REFERENCE = re.compile(
    rf"(?P<state>{_STATE})(?: path:(?P<hex>(?:[0-9a-f]{{2}})+))?(?: was:(?P<was>{_STATE}))?"
)
_TYPES = {stat.S_IFREG: "file", stat.S_IFLNK: "link", stat.S_IFDIR: _DIRECTORY, stat.S_IFIFO: "fifo"}
# `git status` and `git gc` rewrite, move and delete these, and the repository stays the same.
_GIT_STORAGE = re.compile(
    r"(^|/)\.git/((modules|worktrees)/.+/)?(index|packed-refs|info/refs|(refs|logs|objects(?!/info/alternates))(/.*)?)\Z"
)

_Receipt = dict[str, Any]


def workspace_id(directory: Path) -> str:
    """Tells the codebases in one ledger apart, without giving their paths away."""
    return "cb_" + hashlib.sha256(os.fsencode(directory.resolve())).hexdigest()[:16]


def type_name(mode: int) -> str:
    return _TYPES.get(stat.S_IFMT(mode), "special")


def state_reference(state: FileState | None, path_hex: str | None = None) -> str:
    """A path's state, for `execution.result_ref`. A name that is not UTF-8 goes along in hex."""
    kind = type_name(state.mode) if state else _ABSENT
    text = f"{'link:' * (kind == 'link')}sha256:{state.digest}" if state and state.digest else kind
    return f"{text} path:{path_hex}" if path_hex else text


def tells_of_a_file(receipt: _Receipt) -> bool:
    """Whether the receipt may have changed a file, or settles an earlier one that may have."""
    return receipt["tool"]["capability"] in ("fs.write", "fs.delete") and (
        receipt["execution"]["status"] == "success"
        or (
            receipt["execution"]["status"] == "failure" and _error_code(receipt) in _UNCERTAIN | {NOT_APPLIED}
        )
    )


class _Expected(NamedTuple):
    """The states that a path may have. None stands for one that no receipt gives."""

    states: tuple[str | None, ...]
    receipt_id: str
    is_certain: bool


def check_workspace(directory: Path, changes: Iterable[_Receipt]) -> list[Finding]:
    """`changes` are the receipts that tell of a file, in the log's order."""
    if not directory.is_dir():
        raise InputError(f"{directory}: not a folder")
    codebases: dict[str, list[_Receipt]] = {}
    for receipt in _without_unapplied(changes):
        codebases.setdefault(receipt["target"]["system"], []).append(receipt)
    if workspace_id(directory) in codebases:
        receipts = codebases[workspace_id(directory)]
    elif len(stated := [found for found in codebases.values() if any(map(_parse, found))]) > 1:
        raise InputError(
            f"{directory}: the receipts cover {len(stated)} codebases, and none was at this path"
        )
    else:
        receipts = [receipt for found in codebases.values() for receipt in found]
    if not receipts:
        message = "The receipts record no committed file, so there was nothing to compare."
        return [_finding(WORKSPACE_INCOMPLETE, "info", message, directory)]

    latest: dict[str, _Expected] = {}
    findings = []
    for receipt in receipts:
        if parsed := _parse(receipt):
            _note(latest, receipt, *parsed)
        else:
            name = _shown(receipt["target"].get("resource_id", "A file"))
            message = f"{name} cannot be compared: its receipt gives no path in the workspace or no hash."
            findings.append(_finding(WORKSPACE_INCOMPLETE, "info", message, directory, receipt["receipt_id"]))
    digests: dict[tuple[int, int], str] = {}
    for path, expected in sorted(latest.items()):
        found = state_reference(_state_of(directory, path, digests))
        if not (expected.is_certain and found in expected.states):
            findings.append(_difference(directory, path, expected, found))
    return findings


def _error_code(receipt: _Receipt) -> str | None:
    return None if receipt["execution"]["status"] == "success" else receipt["execution"].get("error_code")


def _without_unapplied(changes: Iterable[_Receipt]) -> list[_Receipt]:
    """Leaves out each change that did not land, with the earlier receipts that left its fate open."""
    kept, unapplied = [], set()
    for receipt in reversed(list(changes)):
        if _error_code(receipt) == NOT_APPLIED:
            unapplied.add(receipt["arguments_hash"])
        elif _error_code(receipt) != _INTERRUPTED or receipt["arguments_hash"] not in unapplied:
            kept.append(receipt)
    return kept[::-1]


def _parse(receipt: _Receipt) -> tuple[str, str, str | None] | None:
    """Returns the path, its new state and, if the receipt gives it, its old one."""
    stated = _REFERENCE.fullmatch(receipt["execution"].get("result_ref", ""))
    path = receipt["target"].get("resource_id", "")
    if stated and stated["hex"]:
        path = os.fsdecode(bytes.fromhex(stated["hex"]))
    if not stated or "\0" in path or {"", ".", ".."} & set(path.split("/")):
        return None
    return path, stated["state"], stated["was"]


def _note(latest: dict[str, _Expected], receipt: _Receipt, path: str, state: str, was: str | None) -> None:
    code, earlier = _error_code(receipt), latest.get(path)
    if code is None or code == OVERWRITTEN:
        # What overwrote it may be another commit, whose receipt came between this change's two.
        if code is None or earlier is None or not earlier.is_certain:
            latest[path] = _Expected((state,), receipt["receipt_id"], True)
    else:
        before = (was,) if was else earlier.states if earlier else (None,)
        between = (_ABSENT,) if (state == _DIRECTORY) != (_DIRECTORY in before) else ()
        states = tuple(dict.fromkeys((*before, *between, state)))
        latest[path] = _Expected(states, receipt["receipt_id"], False)
    for above in ancestors(path):  # folders may come and go with their contents, unrecorded
        if above in latest and (state != _ABSENT or latest[above].states == (_DIRECTORY,)):
            del latest[above]


def _difference(directory: Path, path: str, expected: _Expected, found: str) -> Finding:
    shown = _shown(path)
    if found in expected.states or None in expected.states:
        message = (
            f"{shown} is {found}, but its commit was interrupted, and no receipt says whether it landed."
        )
        return _finding(WORKSPACE_INCOMPLETE, "info", message, directory, expected.receipt_id)
    if _GIT_STORAGE.search(path) and not found.startswith("link:"):
        message = f"{shown} differs from what was committed, which shows nothing: `git status` or `git gc` does that."
        return _finding("WORKSPACE_NOT_CHECKED", "info", message, directory)
    message = f"{shown} was committed as {' or '.join(map(str, expected.states))}, but is now {found}."
    return _finding("WORKSPACE_MISMATCH", "fail", message, directory, expected.receipt_id)


def _shown(path: str) -> str:
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _finding(
    code: str, severity: Severity, message: str, directory: Path, receipt_id: str | None = None
) -> Finding:
    return Finding(code, severity, message, str(directory), None, receipt_id)


def _state_of(directory: Path, path: str, digests: dict[tuple[int, int], str]) -> FileState | None:
    """No link is followed, so that a log cannot make the verifier read outside the folder."""
    try:
        place = directory
        *folders, name = path.split("/")
        for folder in folders:
            if not stat.S_ISDIR((place := place / folder).lstat().st_mode):
                return None
        status = (place := place / name).lstat()
        if stat.S_ISLNK(status.st_mode):
            return FileState.of(status, hashlib.sha256(os.fsencode(os.readlink(place))).hexdigest())
        if not stat.S_ISREG(status.st_mode):
            return FileState.of(status)
        if status.st_nlink < 2 or (status.st_dev, status.st_ino) not in digests:
            with place.open("rb") as file:
                digests[status.st_dev, status.st_ino] = content_digest(file.fileno())
        return FileState.of(status, digests[status.st_dev, status.st_ino])
    except FileNotFoundError:
        return None
    except OSError as error:
        if error.errno != errno.ENAMETOOLONG:
            raise InputError(f"{directory / path}: {error.strerror}") from None
    if max(len(os.fsencode(name)) for name in path.split("/")) > 255:
        return None
    with Folder.at(directory) as root:  # it goes name by name, which Windows cannot
        return root.state(path)
