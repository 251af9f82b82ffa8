"""Handles the calls on codebases."""

import hashlib
import os
import stat
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from grpc import StatusCode

from agentboundary._io.folder import MISSING, Folder, join
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote import trees, wire
from agentboundary.remote.failures import StatusError
from agentboundary.sandbox import errors
from agentboundary.sandbox.types import new_id
from agentboundary.server.callers import OPERATOR, OWNER, Caller
from agentboundary.server.codebase_folder import CodebaseFolder, within_size
from agentboundary.server.config import Limits
from agentboundary.server.data_folder import DataFolder, page_size
from agentboundary.text import counted, printable

_DEFAULT_OWNER = "operator"
_MAX_NAME = 255


class CodebaseService:
    def __init__(self, data: DataFolder, limits: Limits) -> None:
        self._data, self._limits = data, limits
        self._folders: dict[str, CodebaseFolder] = {}

    def find(self, caller: Caller, codebase_id: str) -> pb.Codebase:
        """Returns the caller's codebase. Another owner's is reported as missing."""
        require_fields(codebase_id=codebase_id)
        rows = self._data.run("SELECT owner, description FROM codebases WHERE id = ?", codebase_id)
        if not rows or not caller.owns(rows[0][0]):
            raise errors.CodebaseNotFoundError(codebase_id[:100])
        return pb.Codebase.FromString(rows[0][1])

    def folder(self, codebase_id: str) -> CodebaseFolder:
        folder = CodebaseFolder(self._data.codebases / codebase_id, self._data.incoming, self._limits)
        return self._folders.setdefault(codebase_id, folder)

    def mark_changed(self, codebase_id: str) -> None:
        for (stored,) in self._data.run("SELECT description FROM codebases WHERE id = ?", codebase_id):
            codebase = pb.Codebase.FromString(stored)
            codebase.updated_at.GetCurrentTime()
            update = "UPDATE codebases SET description = ? WHERE id = ?"
            self._data.run(update, codebase.SerializeToString(), codebase_id)

    def create_codebase(self, caller: Caller, request: pb.CreateCodebaseRequest) -> pb.Codebase:
        require_fields(name=request.name)
        owner = request.owner_id or caller.scope or _DEFAULT_OWNER
        if len(request.name) > _MAX_NAME or owner == OPERATOR or not OWNER.fullmatch(owner):
            raise errors.InvalidConfigurationError(
                f"A name has at most {_MAX_NAME} characters, and an owner is one line of at most 200, not *"
            )
        if not caller.owns(owner):
            raise StatusError(
                StatusCode.PERMISSION_DENIED, f"This token is {caller.owner}'s; leave owner_id out"
            )
        now, codebase_id = datetime.now(UTC), new_id("cb")
        codebase = pb.Codebase(
            id=codebase_id, name=request.name, owner_id=owner, created_at=now, updated_at=now
        )
        with self._data.admission:
            if self._data.count("codebases", owner=owner) >= self._limits.codebases_per_owner:
                raise errors.ResourceLimitExceededError(
                    "codebases_per_owner", self._limits.codebases_per_owner
                )
            self.folder(codebase_id).path.mkdir(0o755)
            insert = "INSERT INTO codebases (id, owner, description) VALUES (?, ?, ?)"
            self._data.run(insert, codebase_id, owner, codebase.SerializeToString())
        return codebase

    def get_codebase(self, caller: Caller, request: pb.GetCodebaseRequest) -> pb.Codebase:
        return self._with_usage(self.find(caller, request.codebase_id))

    def list_codebases(self, caller: Caller, request: pb.ListCodebasesRequest) -> pb.ListCodebasesResponse:
        if request.owner_id and not caller.owns(request.owner_id):
            return pb.ListCodebasesResponse()
        size, owner = page_size(request.page_size, 100), request.owner_id or caller.scope
        found, token = self._data.page("codebases", size, request.page_token, owner=owner)
        reply = pb.ListCodebasesResponse(next_page_token=token)
        for stored in found:
            with suppress(errors.CodebaseNotFoundError):  # deleted meanwhile
                reply.codebases.append(self._with_usage(pb.Codebase.FromString(stored)))
        return reply

    def delete_codebase(self, caller: Caller, request: pb.DeleteCodebaseRequest) -> pb.Empty:
        with self._data.admission:
            folder = self._folder_of(caller, request.codebase_id)
            if users := self._data.count("sandboxes", codebase_id=request.codebase_id, destroyed=0):
                in_use = counted(users, "sandbox", "sandboxes")
                raise errors.CodebaseError(f"Codebase {request.codebase_id} has {in_use}; destroy them first")
            self._data.run("DELETE FROM codebases WHERE id = ?", request.codebase_id)
            del self._folders[request.codebase_id]
        self._data.delete_folder(folder.path)
        return pb.Empty()

    def upload_files(self, caller: Caller, chunks: Iterator[pb.UploadChunk]) -> pb.UploadResult:
        head = next(chunks, pb.UploadChunk()).metadata
        folder, path = self._folder_of(caller, head.codebase_id), trees.checked_path(head.file_path)
        reply, checksum = pb.UploadResult(), hashlib.md5(usedforsecurity=False)

        def content() -> Iterator[bytes]:
            for chunk in chunks:
                if chunk.HasField("metadata"):
                    raise errors.InvalidConfigurationError("An upload holds one file; UploadTree takes many")
                reply.size += len(chunk.data)
                checksum.update(chunk.data)
                yield chunk.data

        with folder.opened() as root:
            old = root.state(path, digest=False)
        mode = old.mode if old and stat.S_ISREG(old.mode) else stat.S_IFREG | 0o644
        checked = within_size(content(), self._limits.file_size, head.total_size)
        folder.put([trees.ReceivedEntry(path, mode, checked)], durably=True)
        self.mark_changed(head.codebase_id)
        reply.codebase_id, reply.file_path, reply.checksum = head.codebase_id, path, checksum.hexdigest()
        return reply

    def upload_tree(self, caller: Caller, chunks: Iterator[pb.TreeChunk]) -> pb.Codebase:
        head = next(chunks, pb.TreeChunk())
        folder = self._folder_of(caller, head.codebase_id)
        try:
            folder.put(trees.receive(chunk for part in ([head], chunks) for chunk in part), durably=False)
        finally:
            self.mark_changed(head.codebase_id)
        return self._with_usage(self.find(caller, head.codebase_id))

    def download_file(self, caller: Caller, request: pb.DownloadFileRequest) -> Iterator[pb.FileChunk]:
        folder, path = self._folder_of(caller, request.codebase_id), trees.checked_path(request.file_path)
        require_fields(file_path=path)
        with folder.opened() as root:
            state = root.state(path, digest=False)
            if state is None:
                raise errors.FileNotFoundError(request.codebase_id, path)
            if not stat.S_ISREG(state.mode):
                raise errors.CodebaseError(f"{printable(path)} is a folder, link or pipe, not a regular file")
            with root.reader(path) as file:
                yield from wire.file_chunks(file)

    def download_tree(self, caller: Caller, request: pb.DownloadTreeRequest) -> Iterator[pb.TreeChunk]:
        with self._folder_of(caller, request.codebase_id).opened() as root:
            paths = [trees.checked_path(os.fsdecode(path)) for path in request.paths]
            yield from trees.send(root, paths or (path for path, _ in root.walk()))

    def list_files(self, caller: Caller, request: pb.ListFilesRequest) -> pb.ListFilesResponse:
        folder, top = self._folder_of(caller, request.codebase_id), trees.checked_path(request.path)
        with folder.opened() as root:
            try:
                found = _listing(root, top, request.recursive)
            except MISSING:
                raise errors.FileNotFoundError(request.codebase_id, top) from None
        paths = sorted(found)
        paths = paths[bisect_right(paths, request.page_token) :]
        page = paths[: page_size(request.page_size)] if request.page_size else paths
        files = [_file_info(path, found[path]) for path in page]
        return pb.ListFilesResponse(files=files, next_page_token=page[-1] if len(page) < len(paths) else "")

    def _folder_of(self, caller: Caller, codebase_id: str) -> CodebaseFolder:
        return self.folder(self.find(caller, codebase_id).id)

    def _with_usage(self, codebase: pb.Codebase) -> pb.Codebase:
        codebase.size, codebase.file_count, _ = self.folder(codebase.id).usage
        return codebase


def require_fields(**fields: str) -> None:
    for name, value in fields.items():
        if not value:
            raise errors.InvalidConfigurationError(f"{name} is required")


def _listing(root: Folder, top: str, recursive: bool) -> dict[str, os.stat_result]:
    with Folder(root.open(top, os.O_DIRECTORY)) as folder:
        if recursive:
            return {wire.text(join(top, path)): status for path, status in folder.walk()}
        found = {}
        for name in folder.names():
            with suppress(*MISSING):
                found[wire.text(join(top, name))] = folder.stat(name)
        return found


def _file_info(path: str, status: os.stat_result) -> pb.FileInfo:
    is_folder = stat.S_ISDIR(status.st_mode)
    info = pb.FileInfo(path=path, name=path.rpartition("/")[2], is_dir=is_folder)
    info.size = 0 if is_folder else status.st_size
    info.modified_at.FromSeconds(min(max(int(status.st_mtime), 0), 2**35))  # `touch -d` can set any time
    return info
