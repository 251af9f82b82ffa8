"""Blanks credentials out of the messages that a WebSocket server sends."""

from wsproto import ConnectionType
from wsproto.connection import Connection
from wsproto.events import BytesMessage, CloseConnection, Event, Ping, Pong, TextMessage

from agentboundary.sandbox.network.credentials import Swap


class BlankedMessages:
    """Reads the server's frames and writes new ones, since a credential may be split between two."""

    def __init__(self, swap: Swap) -> None:
        self._swap, self._is_closed = swap, False
        self._from_server, self._to_client = (
            Connection(ConnectionType.CLIENT),
            Connection(ConnectionType.SERVER),
        )

    def frames_for(self, data: bytes) -> bytes:
        """Returns what the client gets for these bytes. A malformed frame closes the WebSocket."""
        if self._is_closed:
            return b""
        self._from_server.receive_data(data)
        frames = []
        for event in self._from_server.events():
            if blanked := self._blanked(event):
                frames.append(self._to_client.send(blanked))
            if isinstance(event, CloseConnection):
                self._is_closed = True
                break
        return b"".join(frames)

    def _blanked(self, event: Event) -> Event | None:
        swap = self._swap
        if isinstance(event, TextMessage | BytesMessage):
            piece = swap.blanked_in_stream(
                event.data.encode() if isinstance(event, TextMessage) else bytes(event.data)
            )
            if is_last := event.message_finished:
                piece += swap.end_of_body()
            elif not piece:
                return None
            if isinstance(event, TextMessage):
                return TextMessage(piece.decode(), message_finished=is_last)
            return BytesMessage(piece, message_finished=is_last)
        if isinstance(event, Ping | Pong):
            return type(event)(swap.blanked(bytes(event.payload)))
        if isinstance(event, CloseConnection):
            return CloseConnection(event.code, swap.blanked((event.reason or "").encode()).decode() or None)
        return None
