"""Turns the paths that an auditor names into inputs: files, folders, ledgers and standard input."""

import os
import re
import stat
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple
from urllib.parse import unquote

from agentboundary._io.pieces import ByteRange, Piece, WholeFile, read_pieces
from agentboundary._io.streams import file_format
from agentboundary._io.text import strip_bom
from agentboundary.errors import InputError
from agentboundary.ledger.layout import (
    OWN_NAMES,
    POLICIES,
    holds_ledger,
)
from agentboundary.ledger.opening import try_open_ledger
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.record_file import RecordFile
from agentboundary.verifier.findings import Finding

_LOG_SUFFIXES = {"json", "jsonl", "ndjson", "log", "gz"}
_ARCHIVE_SUFFIXES = {"zip", "tar", "tgz", "bz2", "xz", "zst", "7z", "rar"}
_PACKED_LEDGERS = (".zip", ".tlog-proof")
_MAX_FOLDER_DEPTH = 256
_PROOF_NAME = re.compile(r"proof\Z", re.IGNORECASE)


class Input(NamedTuple):
    """One stream of records."""

    name: str
    open: Callable[[], AbstractContextManager[BinaryIO]]
    size: int | None = None
    reopen: Callable[[], BinaryIO] | None = None
    """For a plain file: how another process opens it."""
    lines_only: bool = False
    reopen_stream: Callable[[], BinaryIO] | None = None
    """For a stream that another process can read from its start: how that opens it."""

    def pieces(self, keep_whole: bool) -> Iterator[tuple[Piece, int]]:
        """Each piece, with the number of the input's own bytes that it accounts for."""
        if keep_whole and self.reopen_stream and self.size:
            yield Piece(WholeFile(self.name, self.reopen_stream, self.lines_only), self.size), self.size
            return
        with self.open() as stream:
            done = 0
            for piece in read_pieces(self.name, stream, self.size, self.reopen, self.lines_only):
                if keep_whole and self.reopen and self.size and not isinstance(piece.content, ByteRange):
                    yield Piece(WholeFile(self.name, self.reopen), self.size), self.size
                    return
                position = min(stream.tell(), self.size) if self.size is not None else done + piece.size
                yield piece, max(0, position - done)
                done = max(done, position)


class Evidence:
    """Everything found under the paths, in the order given."""

    def __init__(self, resources: ExitStack, paths: Iterable[str], others: Iterable[str]) -> None:
        """`others` are the paths given to options, which a folder of evidence may also hold."""
        self.sources: list[Input | LedgerReader] = []
        self.arguments: list[Input] = []
        self.named_proofs: set[str] = set()
        self.has_empty_path = False
        """Whether a folder that was given holds no evidence at all."""
        self._unread: dict[str, Finding] = {}
        self._resources = resources
        self._others = {os.path.realpath(path) for path in others}
        self._read: set[str] = set()
        """Real paths, since to name a file twice is not a replay."""
        self._searched: set[tuple[str, bool]] = set()
        for path in paths:
            path = unquote(path.removeprefix("file://")) if path.startswith("file://") else path
            if _PROOF_NAME.search(path):
                self.named_proofs.add(str(Path(path)))
            if path == "-":
                self.sources.append(file_input(path))
                continue
            real = path.rstrip("/") if is_url(path) else os.path.realpath(path)
            is_new, count = real not in self._read, len(self.sources)
            if is_url(path):
                self._add_remote(path)
            else:
                self._add(Path(path), is_named=True)
            self.has_empty_path |= is_new and len(self.sources) == count

    @property
    def unread(self) -> list[Finding]:
        """A finding for each file that was passed over, and not read under another name."""
        return [finding for real, finding in self._unread.items() if real not in self._read]

    def _add(self, path: Path, is_named: bool, reads_logs: bool = True) -> None:
        """Adds a file or folder. Without `reads_logs`, only ledgers are taken from it."""
        if (real := os.path.realpath(path)) in self._read or (real in self._others and not is_named):
            return
        ledger = try_open_ledger(path, with_open_actions=True) if path.is_dir() or path.is_file() else None
        if ledger:
            self._add_ledger(ledger, real)
        if path.is_dir():
            reads_logs = reads_logs and not ledger and (is_named or path.name != POLICIES)
            if (real, reads_logs) not in self._searched:
                self._searched.add((real, reads_logs))
                self._search(path, OWN_NAMES if ledger else (), reads_logs)
        elif ledger:
            return
        elif is_named or path.is_file():
            self._add_file(file_input(str(path)), real, is_named, reads_logs)
        elif reads_logs:
            self._pass_over(str(path), real, "it is not a regular file, or a link to one")

    def _search(self, folder: Path, own: Collection[str], reads_logs: bool) -> None:
        """Adds what a folder holds. `own` are the names that belong to the ledger which it is."""
        _check_depth(folder)
        for entry in sorted(folder.iterdir()):
            is_hidden = _is_hidden(entry.name)
            if entry.is_dir() and (is_hidden or entry.name in own):
                self._add_ledgers_below(entry)
            elif entry.name not in own:
                self._add(entry, is_named=False, reads_logs=reads_logs and not is_hidden)

    def _add_ledgers_below(self, top: Path) -> None:
        """Searches a folder such as .git or .venv by names alone, and opens only what may be a ledger."""

        def note(error: OSError) -> None:
            self._pass_over(error.filename, os.path.realpath(error.filename), "the folder cannot be listed")

        for folder, folders, files in os.walk(top, onerror=note):
            _check_depth(Path(folder))
            folders.sort()
            if not OWN_NAMES.isdisjoint(files) and holds_ledger(folder):
                folders.clear()
                self._add(Path(folder), is_named=False)
                continue
            for path in sorted(Path(folder, name) for name in files if name.endswith(_PACKED_LEDGERS)):
                if (real := os.path.realpath(path)) not in self._read and real not in self._others:
                    with suppress(InputError):  # most archives here are not evidence, and some are damaged
                        if path.is_file() and (ledger := try_open_ledger(path)):
                            self._add_ledger(ledger, real)

    def _add_ledger(self, ledger: LedgerReader, real: str) -> None:
        self._read.add(real)
        self.sources.append(self._resources.enter_context(ledger))
        for file in ledger.other_files:
            self._add_file(
                Input(file.name, file.open, file.size), file.name, is_named=False, reads_logs=False
            )

    def _add_remote(self, url: str) -> None:
        from agentboundary.verifier.remote import remote_sources  # needs an extra

        found = remote_sources(url)
        ledger_folders = tuple(f"{source.name}/" for source in found if isinstance(source, LedgerReader))
        for source in found:
            if (name := source.name if isinstance(source, LedgerReader) else source.url) in self._read:
                continue
            if isinstance(source, LedgerReader):
                self._add_ledger(source, name)
            elif not any(map(_is_hidden, folders := source.below[:-1])):
                is_aside = POLICIES in folders or name.startswith(ledger_folders)
                reads_logs = not (is_aside or any(map(_is_hidden, source.below)))
                file = Input(name, source.open, source.size, source.open)
                self._add_file(file, name, is_named=not source.below, reads_logs=reads_logs)

    def _add_file(self, file: Input, real: str, is_named: bool, reads_logs: bool = True) -> None:
        """Adds a file. One found in a folder counts as a log, as arguments or as neither by its name."""
        stem, *suffixes = os.path.basename(file.name).lower().split(".")
        has_log_name = not _LOG_SUFFIXES.isdisjoint(suffixes)
        if is_named or (reads_logs and stem != POLICIES and has_log_name):
            self._read.add(real)
            (self.arguments if not is_named and stem == "arguments" else self.sources).append(file)
        elif not _ARCHIVE_SUFFIXES.isdisjoint(suffixes) or _starts_like_receipts(file, has_log_name):
            message = "Not read, though it may hold receipts. Unpack it or name it on the command line, or remove it."
            self._unread[real] = Finding("FILE_NOT_READ", "info", message, file.name)
        elif reads_logs:
            self._pass_over(file.name, real, "its name does not mark it as a log")

    def _pass_over(self, name: str, real: str, reason: str) -> None:
        self._unread.setdefault(real, Finding("FILE_SKIPPED", "info", f"Not read: {reason}.", name))


def _is_hidden(name: str) -> bool:
    return name.startswith(".")


def _check_depth(folder: Path) -> None:
    if len(folder.parts) > _MAX_FOLDER_DEPTH:
        raise InputError(f"{folder}: folders are nested more than {_MAX_FOLDER_DEPTH} levels deep")


def _starts_like_receipts(file: Input, has_log_name: bool) -> bool:
    """Whether a file looks like a log, a proof or a packed one. One that cannot be opened might be."""
    try:
        with file.open() as stream:
            head = stream.read(2**16)
    except InputError:
        return True
    is_json = has_log_name or strip_bom(head).lstrip().startswith((b"{", b"["))
    return file_format(head) in ("gzip", "tar", "proof") or (is_json and b'"receipt_hash"' in head)


def is_url(path: str) -> bool:
    return "://" in path and not os.path.exists(path)


def file_input(path: str) -> Input:
    if path == "-":
        return Input("<stdin>", lambda: nullcontext(sys.stdin.buffer))
    if is_url(path):
        from agentboundary.verifier.remote import remote_files  # needs an extra

        remote, *more = remote_files(path)
        if more:
            raise InputError(f"{path}: this names several files, where one is needed")
        return Input(remote.url, remote.open, remote.size, remote.open)
    try:
        status = os.stat(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if stat.S_ISDIR(status.st_mode):
        raise InputError(f"{path}: this is a folder, where a file is needed")
    if not stat.S_ISREG(status.st_mode):
        return Input(path, partial(_open, path))
    # /dev/stdin and the like lead somewhere else in another process.
    real = os.path.realpath(path)
    return Input(
        path, partial(_open, path), status.st_size, partial(_open, real) if os.path.isfile(real) else None
    )


def member_input(member: RecordFile) -> Input:
    reopen = member.open if member.path or member.is_remote else None
    stream = member.open if member.is_remote_stream else None
    return Input(member.name, member.open, member.size, reopen, lines_only=True, reopen_stream=stream)


def _open(path: str) -> BinaryIO:
    try:
        return open(path, "rb")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
