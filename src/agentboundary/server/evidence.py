"""The calls that hand out a sandbox's ledger."""

import tempfile
from collections.abc import Iterator

from agentboundary.ledger.archive import write_archive
from agentboundary.ledger.snapshot import Snapshot, require_snapshot
from agentboundary.ledger.writer import Ledger
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote.methods import PIECE_BYTES
from agentboundary.sandbox import errors
from agentboundary.server.callers import Caller
from agentboundary.server.codebases import required
from agentboundary.server.store import Store, page_size, position


class Evidence:
    def __init__(self, store: Store) -> None:
        self._store = store

    def list_receipts(self, caller: Caller, request: pb.ListReceiptsRequest) -> pb.ListReceiptsResponse:
        """A page's token is its offset in the file, so a late page costs no more than the first."""
        size, start = page_size(request.page_size), position(request.page_token)
        reply = pb.ListReceiptsResponse()
        with self._snapshot(caller, request.sandbox_id) as snapshot, snapshot.receipts.open() as file:
            end = snapshot.receipts.size
            file.seek(min(max(start - 1, 0), end))
            if start and file.read(1) != b"\n":
                raise errors.InvalidConfigurationError("page_token is not one that this server gave")
            while file.tell() < end and len(reply.receipts) < size and file.tell() - start < 3 * PIECE_BYTES:
                if (line := file.readline()).endswith(b"\n"):
                    reply.receipts.append(line[:-1].decode())
            reply.next_page_token = str(file.tell()) if file.tell() < end else ""
        return reply

    def get_checkpoint(self, caller: Caller, request: pb.SandboxRequest) -> pb.Checkpoint:
        with self._snapshot(caller, request.sandbox_id) as snapshot:
            key = snapshot.manifest.key if snapshot.manifest else ""
            return pb.Checkpoint(note=(snapshot.checkpoint or b"").decode(), verifier_key=key)

    def export_ledger(self, caller: Caller, request: pb.ExportLedgerRequest) -> Iterator[pb.FileChunk]:
        with tempfile.TemporaryFile(dir=self._store.incoming) as archive:
            with self._snapshot(caller, request.sandbox_id) as snapshot:
                write_archive(snapshot, archive, with_arguments=request.with_arguments)
            archive.seek(0)
            while data := archive.read(PIECE_BYTES):
                yield pb.FileChunk(data=data)

    def _snapshot(self, caller: Caller, sandbox_id: str) -> Snapshot:
        required(sandbox_id=sandbox_id)
        rows = self._store.run("SELECT owner FROM sandboxes WHERE id = ?", sandbox_id)
        if not rows or not caller.owns(rows[0][0]):
            raise errors.SandboxNotFoundError(sandbox_id[:100])
        path = self._store.ledgers / sandbox_id
        if not path.exists():  # it was never started
            Ledger(path).close()
        return require_snapshot(path)
