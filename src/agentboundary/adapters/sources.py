"""Chooses the files of one import: opens folders, recognises the vendor, and puts the logs in order."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import NamedTuple

from agentboundary._io.streams import open_json
from agentboundary.adapters.reading import ForeignFile, first_position
from agentboundary.adapters.registry import BUILT_IN, find_adapter
from agentboundary.adapters.summary import Place, Summary
from agentboundary.errors import InputError

_LOG_NAME = re.compile(r"\.(json|jsonl|ndjson|log|pb|binpb|parquet)(\.\d+)?(\.gz|\.zst)?\Z", re.IGNORECASE)
_SIGN_OF_CALLS = re.compile(rb'"[\w.-]{0,40}(tool|function_?call|call_id)[\w.-]{0,40}"', re.IGNORECASE)
_BLOCK_BYTES, _LONGEST_SIGN = 2**20, 100


class _File(NamedTuple):
    name: str
    is_named: bool
    """Whether the user named it, and not just its folder."""


def choose_logs(vendor: str | None, paths: Sequence[str], ledger: str) -> tuple[Summary, list[str]]:
    """Returns a summary that names the vendor and accounts for the files left out, and the logs to read."""
    files = list(dict.fromkeys(_files(paths, os.path.realpath(ledger))))
    if not files:
        raise InputError(f"there are no logs in {', '.join(paths)}" if paths else "no logs were named")
    summary = Summary(vendor or _sole_vendor(files))
    if len(files) == 1 and files[0].is_named:
        return summary, [files[0].name]
    kind, positions = find_adapter(summary.adapter), dict[str, float | None]()
    refusals: list[tuple[_File, InputError]] = []
    for file in files:
        try:
            # A pipe can be read only once, so it is not tried.
            is_pipe = not _can_reread(file.name)
            positions[file.name] = 0 if is_pipe else first_position(kind, summary.adapter, file.name)
        except InputError as error:
            if file.is_named or not any(map(PurePath(file.name).match, kind.side_files)):
                refusals.append((file, error))
        except OSError as error:
            if file.is_named:
                raise
            refusals.append((file, InputError(f"it cannot be read: {error.strerror}")))
    if refusals and all(position is None for position in positions.values()):
        raise explained(refusals[0][1], summary.adapter)
    for file, refusal in refusals:
        _leave_out(file, refusal, summary)
    if not all(map(_can_reread, positions)):
        return summary, list(positions)
    return summary, sorted(positions, key=lambda name: positions[name] or 0)


def own_logs(vendor: str | None) -> list[str]:
    """Returns the folders in which this user's coding agent keeps its logs."""
    if vendor is None or not (folders := find_adapter(vendor).own_folders()):
        raise InputError("name the files or folders to import, or give --from claude-code, codex or gemini")
    if not (found := [str(folder) for folder in folders if folder.is_dir()]):
        raise InputError(f"there are no logs of {vendor} in {folders[0]}; name the folder that holds them")
    return found


def explained(error: InputError, vendor: str) -> InputError:
    """Adds to the refusal of a foreign file whose log it is, or else which forms are read."""
    if not isinstance(error, ForeignFile):
        return error
    if other := _vendor_of(error.name):
        return InputError(f"{error}. Try --from {other}")
    return InputError(f"{error}. It reads {BUILT_IN[vendor].forms}") if vendor in BUILT_IN else error


def _files(paths: Iterable[str], ledger: str) -> Iterator[_File]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    for path in paths:
        if path == "-" or not os.path.isdir(path):
            yield _File(path, True)
            continue
        for folder, inner, names in os.walk(path, onerror=refuse):
            inner[:] = sorted(name for name in inner if os.path.realpath(f"{folder}/{name}") != ledger)
            found = (os.path.join(folder, name) for name in sorted(filter(_LOG_NAME.search, names)))
            yield from (_File(name, False) for name in found if os.path.isfile(name))


def _sole_vendor(files: list[_File]) -> str:
    examples: dict[str, str] = {}
    for name, _ in files:
        if not _can_reread(name):
            raise InputError(f"{name}: a pipe can be read only once, so give --from")
        if vendor := _vendor_of(name, likely=examples):
            examples.setdefault(vendor, name)
    if len(examples) > 1:
        listed = ", ".join(f"{vendor} ({name})" for vendor, name in examples.items())
        raise InputError(f"these are logs of several products: {listed}. Import each with --from")
    if examples:
        return next(iter(examples))
    with suppress(ForeignFile):  # a fault that any adapter would meet, such as the encoding, says more
        first_position(find_adapter("claude-code"), "claude-code", files[0].name)
    subject = f"{files[0].name}: this is not" if len(files) == 1 else f"none of the {len(files):,} files is"
    forms = "; ".join(f"{vendor}: {built_in.forms}" for vendor, built_in in BUILT_IN.items())
    raise InputError(f"{subject} a log in a form that is read. Those are, for {forms}")


def _vendor_of(name: str, likely: Iterable[str] = ()) -> str | None:
    for vendor in dict.fromkeys([*likely, *BUILT_IN]) if _can_reread(name) else ():
        with suppress(InputError, OSError):
            return None if first_position(find_adapter(vendor), vendor, name) is None else vendor
    return None


def _leave_out(file: _File, refusal: InputError, summary: Summary) -> None:
    place, reason = Place(file.name, 1, 0), str(refusal).removeprefix(f"{file.name}: ")
    if not isinstance(refusal, ForeignFile):
        summary.records += 1
        summary.reject(place, reason)
    elif other := _vendor_of(file.name):
        if file.is_named:
            raise explained(refusal, summary.adapter)
        summary.notices[f"logs of {other} were passed over; --from {other} imports them"] += 1
    elif file.is_named or _may_hold_calls(file.name):
        summary.records += 1
        summary.cannot_understand(place, reason)
    else:
        summary.notices["files that are not logs were passed over"] += 1


def _may_hold_calls(name: str) -> bool:
    with open(name, "rb") as file, suppress(InputError):
        source, text = open_json(name, file), b""
        while block := source.read(_BLOCK_BYTES):
            if b"\0" in block or _SIGN_OF_CALLS.search(text := text[-_LONGEST_SIGN:] + block):
                return True
        return False
    return True


def _can_reread(name: str) -> bool:
    return name != "-" and (os.path.isfile(name) or not os.path.exists(name))
