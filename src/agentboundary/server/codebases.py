"""The calls on codebases."""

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
from agentboundary.remote.failures import Refused
from agentboundary.remote.methods import PIECE_BYTES
from agentboundary.sandbox import errors
from agentboundary.server.callers import OPERATOR, OWNER, Caller
from agentboundary.server.config import Limits
from agentboundary.server.shelf import Shelf, within_size
from agentboundary.server.store import Store, page_size
from agentboundary.text import counted, printable

DEFAULT_OWNER = "operator"
_MAX_NAME = 255


class Codebases:
    def __init__(self, store: Store, limits: Limits) -> None:
        self._store, self._limits = store, limits
        self._shelves: dict[str, Shelf] = {}

    def find(self, caller: Caller, codebase_id: str) -> pb.Codebase:
        """Somebody else's cannot be told from one that does not exist."""
        required(codebase_id=codebase_id)
        rows = self._store.run("SELECT owner, description FROM codebases WHERE id = ?", codebase_id)
        if not rows or not caller.owns(rows[0][0]):
            raise errors.CodebaseNotFoundError(codebase_id[:100])
        return pb.Codebase.FromString(rows[0][1])

    def shelf(self, codebase_id: str) -> Shelf:
        shelf = Shelf(self._store.codebases / codebase_id, self._store.incoming, self._limits)
        return self._shelves.setdefault(codebase_id, shelf)

    def mark_changed(self, codebase_id: str) -> None:
        for (stored,) in self._store.run("SELECT description FROM codebases WHERE id = ?", codebase_id):
            codebase = pb.Codebase.FromString(stored)
            codebase.updated_at.GetCurrentTime()
            update = "UPDATE codebases SET description = ? WHERE id = ?"
            self._store.run(update, codebase.SerializeToString(), codebase_id)

    def create_codebase(self, caller: Caller, request: pb.CreateCodebaseRequest) -> pb.Codebase:
        required(name=request.name)
        owner = request.owner_id or caller.scope or DEFAULT_OWNER
        if len(request.name) > _MAX_NAME or owner == OPERATOR or not OWNER.fullmatch(owner):
            raise errors.InvalidConfigurationError(
                f"A name has at most {_MAX_NAME} characters, and an owner is one line of at most 200, not *"
            )
        if not caller.owns(owner):
            raise Refused(StatusCode.PERMISSION_DENIED, f"This token is {caller.owner}'s; leave owner_id out")
        now, codebase_id = datetime.now(UTC), f"cb_{os.urandom(8).hex()}"
        codebase = pb.Codebase(
            id=codebase_id, name=request.name, owner_id=owner, created_at=now, updated_at=now
        )
        with self._store.admission:
            if self._store.count("codebases", owner=owner) >= self._limits.codebases_per_owner:
                raise errors.ResourceLimitExceededError(
                    "codebases_per_owner", self._limits.codebases_per_owner
                )
            self.shelf(codebase_id).path.mkdir(0o755)
            insert = "INSERT INTO codebases (id, owner, description) VALUES (?, ?, ?)"
            self._store.run(insert, codebase_id, owner, codebase.SerializeToString())
        return codebase

    def get_codebase(self, caller: Caller, request: pb.GetCodebaseRequest) -> pb.Codebase:
        return self._measured(self.find(caller, request.codebase_id))

    def list_codebases(self, caller: Caller, request: pb.ListCodebasesRequest) -> pb.ListCodebasesResponse:
        if request.owner_id and not caller.owns(request.owner_id):
            return pb.ListCodebasesResponse()
        size, owner = page_size(request.page_size, 100), request.owner_id or caller.scope
        found, token = self._store.page("codebases", size, request.page_token, owner=owner)
        reply = pb.ListCodebasesResponse(next_page_token=token)
        for stored in found:
            with suppress(errors.CodebaseNotFoundError):  # deleted meanwhile
                reply.codebases.append(self._measured(pb.Codebase.FromString(stored)))
        return reply

    def delete_codebase(self, caller: Caller, request: pb.DeleteCodebaseRequest) -> pb.Empty:
        with self._store.admission:
            shelf = self._shelf_of(caller, request.codebase_id)
            if users := self._store.count("sandboxes", codebase_id=request.codebase_id, destroyed=0):
                in_use = counted(users, "sandbox", "sandboxes")
                raise errors.CodebaseError(f"Codebase {request.codebase_id} has {in_use}; destroy them first")
            self._store.run("DELETE FROM codebases WHERE id = ?", request.codebase_id)
            del self._shelves[request.codebase_id]
        self._store.delete_folder(shelf.path)
        return pb.Empty()

    def upload_files(self, caller: Caller, chunks: Iterator[pb.UploadChunk]) -> pb.UploadResult:
        head = next(chunks, pb.UploadChunk()).metadata
        shelf, path = self._shelf_of(caller, head.codebase_id), trees.checked_path(head.file_path)
        reply, checksum = pb.UploadResult(), hashlib.md5(usedforsecurity=False)

        def content() -> Iterator[bytes]:
            for chunk in chunks:
                if chunk.HasField("metadata"):
                    raise errors.InvalidConfigurationError("An upload holds one file; UploadTree takes many")
                reply.size += len(chunk.data)
                checksum.update(chunk.data)
                yield chunk.data

        with shelf.opened() as root:
            old = root.state(path, digest=False)
        mode = old.mode if old and stat.S_ISREG(old.mode) else stat.S_IFREG | 0o644
        checked = within_size(content(), self._limits.file_size, head.total_size)
        shelf.put([trees.Incoming(path, mode, checked)], durably=True)
        self.mark_changed(head.codebase_id)
        reply.codebase_id, reply.file_path, reply.checksum = head.codebase_id, path, checksum.hexdigest()
        return reply

    def upload_tree(self, caller: Caller, chunks: Iterator[pb.TreeChunk]) -> pb.Codebase:
        head = next(chunks, pb.TreeChunk())
        shelf = self._shelf_of(caller, head.codebase_id)
        try:
            shelf.put(trees.receive(chunk for part in ([head], chunks) for chunk in part), durably=False)
        finally:
            self.mark_changed(head.codebase_id)
        return self._measured(self.find(caller, head.codebase_id))

    def download_file(self, caller: Caller, request: pb.DownloadFileRequest) -> Iterator[pb.FileChunk]:
        shelf, path = self._shelf_of(caller, request.codebase_id), trees.checked_path(request.file_path)
        required(file_path=path)
        with shelf.opened() as root:
            state = root.state(path, digest=False)
            if state is None:
                raise errors.FileNotFoundError(request.codebase_id, path)
            if not stat.S_ISREG(state.mode):
                raise errors.CodebaseError(f"{printable(path)} is a folder, link or pipe, not a regular file")
            with root.reader(path) as file:
                while data := file.read(PIECE_BYTES):
                    yield pb.FileChunk(data=data)

    def download_tree(self, caller: Caller, request: pb.DownloadTreeRequest) -> Iterator[pb.TreeChunk]:
        with self._shelf_of(caller, request.codebase_id).opened() as root:
            paths = [trees.checked_path(os.fsdecode(path)) for path in request.paths]
            yield from trees.send(root, paths or (path for path, _ in root.walk()))

    def list_files(self, caller: Caller, request: pb.ListFilesRequest) -> pb.ListFilesResponse:
        shelf, top = self._shelf_of(caller, request.codebase_id), trees.checked_path(request.path)
        with shelf.opened() as root:
            try:
                found = _listing(root, top, request.recursive)
            except MISSING:
                raise errors.FileNotFoundError(request.codebase_id, top) from None
        paths = sorted(found)
        paths = paths[bisect_right(paths, request.page_token) :]
        page = paths[: page_size(request.page_size)] if request.page_size else paths
        files = [_file_info(path, found[path]) for path in page]
        return pb.ListFilesResponse(files=files, next_page_token=page[-1] if len(page) < len(paths) else "")

    def _shelf_of(self, caller: Caller, codebase_id: str) -> Shelf:
        return self.shelf(self.find(caller, codebase_id).id)

    def _measured(self, codebase: pb.Codebase) -> pb.Codebase:
        codebase.size, codebase.file_count, _ = self.shelf(codebase.id).usage
        return codebase


def required(**fields: str) -> None:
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
