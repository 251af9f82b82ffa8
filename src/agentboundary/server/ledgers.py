"""Handles the calls that read a sandbox's ledger."""

import tempfile
from collections.abc import Iterator

from agentboundary.errors import InputError
from agentboundary.ledger.archive import write_archive
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.record_file import Cursor
from agentboundary.ledger.writer import Ledger
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote import wire
from agentboundary.remote.methods import PIECE_BYTES
from agentboundary.sandbox import errors
from agentboundary.server.callers import Caller
from agentboundary.server.codebases import require_fields
from agentboundary.server.data_folder import DataFolder, page_position, page_size


class LedgerService:
    def __init__(self, data: DataFolder) -> None:
        self._data = data

    def list_receipts(self, caller: Caller, request: pb.ListReceiptsRequest) -> pb.ListReceiptsResponse:
        """Returns a page of receipts. Its token is a position, so a late page costs no more than the first."""
        size, reply = page_size(request.page_size), pb.ListReceiptsResponse()
        index, _, offset = request.page_token.rpartition(".")
        start = Cursor(page_position(index), page_position(offset))
        with self._open(caller, request.sandbox_id) as ledger:
            try:
                for line in ledger.lines(start):
                    if line.data.endswith(b"\n") and not ledger.is_record_line(line):
                        reply.receipts.append(line.data[:-1].decode())
                    if len(reply.receipts) == size or line.end - start.offset >= 3 * PIECE_BYTES:
                        if line.end < ledger.receipt_file.size:
                            reply.next_page_token = "{}.{}".format(*line.following)
                        break
            except InputError:
                raise errors.InvalidConfigurationError(
                    "page_token is not one that this server gave"
                ) from None
        return reply

    def get_checkpoint(self, caller: Caller, request: pb.SandboxRequest) -> pb.Checkpoint:
        with self._open(caller, request.sandbox_id) as ledger:
            key = ledger.manifest.key if ledger.manifest else ""
            return pb.Checkpoint(note=(ledger.signed_note or b"").decode(), verifier_key=key)

    def export_ledger(self, caller: Caller, request: pb.ExportLedgerRequest) -> Iterator[pb.FileChunk]:
        with tempfile.TemporaryFile(dir=self._data.incoming) as archive:
            with self._open(caller, request.sandbox_id) as ledger:
                write_archive(ledger, archive, with_arguments=request.with_arguments)
            archive.seek(0)
            yield from wire.file_chunks(archive)

    def _open(self, caller: Caller, sandbox_id: str) -> LedgerReader:
        require_fields(sandbox_id=sandbox_id)
        rows = self._data.run("SELECT owner FROM sandboxes WHERE id = ?", sandbox_id)
        if not rows or not caller.owns(rows[0][0]):
            raise errors.SandboxNotFoundError(sandbox_id[:100])
        path = self._data.ledgers / sandbox_id
        if not path.exists():  # it was never started
            Ledger(path).close()
        return open_ledger(path)
