"""Relays HTTP/1 message by message, where the proxy adds something that must reach no other request."""

from collections.abc import Callable, Iterable
from http import HTTPStatus

import h11

from agentboundary.sandbox.network.credentials import Swap
from agentboundary.sandbox.network.relay import Passage

MAX_HEAD_BYTES = 65536
_MAX_REPLY_HEAD_BYTES = 2**20
_EXPLAINED = (HTTPStatus.FORBIDDEN, HTTPStatus.BAD_GATEWAY)  # their reasons hold only a checked host name

_Headers = list[tuple[bytes, bytes]]


class HttpError(Exception):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        body = f"agentboundary: {reason}\n".encode()
        # Of a refused tunnel, most programs show the status line at most.
        phrase = f"{status.phrase} (agentboundary: {reason})" if status in _EXPLAINED else status.phrase
        head = f"HTTP/1.1 {status.value} {phrase}\r\nContent-Type: text/plain\r\nConnection: close\r\n"
        self.response = f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


class Exchange(Passage):
    """Parses requests and replies, and streams their bodies. A 101, as for a WebSocket, ends the HTTP."""

    def __init__(
        self,
        swap: Swap | None = None,
        *,
        once: bool = False,
        readdress: Callable[[bytes, _Headers], tuple[bytes, _Headers]] | None = None,
    ) -> None:
        """`once` ends it after one reply. `readdress` turns a target and headers into those for another proxy."""
        super().__init__()
        self._swap, self._once, self._readdress = swap, once, readdress
        self._client = h11.Connection(h11.SERVER, MAX_HEAD_BYTES)
        self._server = h11.Connection(h11.CLIENT, _MAX_REPLY_HEAD_BYTES)
        self._is_switched = self._is_paused = self._has_body = False
        self._after_switch: Callable[[bytes], bytes] = bytes

    def wants_client(self) -> bool:
        return self._is_switched or not self._is_paused

    def from_client(self, data: bytes) -> None:
        if self._is_switched:
            super().from_client(data)
        elif self._client.their_state is h11.MUST_CLOSE:  # what follows its last request is dropped
            self.to_server.has_ended = not data
        else:
            self._client.receive_data(data)
            self._advance()

    def from_server(self, data: bytes) -> None:
        if self._is_switched:
            self.to_client.add(self._after_switch(data))
            self.to_client.has_ended = not data
        else:
            self._server.receive_data(data)
            self._advance()

    def _advance(self) -> None:
        try:
            self._pass_requests()
            self._pass_replies()
            while not (self.is_over or self._is_switched) and self._client.our_state is h11.DONE:
                if self._client.their_state is h11.SEND_BODY:
                    break
                self._start_next_cycle()
            self.is_over |= self._client.our_state in (h11.MUST_CLOSE, h11.CLOSED)
        except HttpError as error:
            if self._client.our_state in (h11.IDLE, h11.SEND_RESPONSE):
                self.to_client.add(error.response)
            self.is_over = True

    def _start_next_cycle(self) -> None:
        states = {*self._client.states.values(), *self._server.states.values()}
        if self._once or states != {h11.DONE}:
            self.is_over = True
            return
        self._client.start_next_cycle()
        self._server.start_next_cycle()
        self._pass_requests()
        self._pass_replies()

    def _pass_requests(self) -> None:
        self._is_paused = False
        try:
            while self._client.their_state is not h11.MUST_CLOSE:
                if not isinstance(event := self._client.next_event(), h11.Event):
                    self._is_paused = event is h11.PAUSED
                    break
                if isinstance(event, h11.ConnectionClosed):
                    self.to_server.has_ended = True
                    break
                if isinstance(event, h11.Request):
                    event = self._request(event)
                self.to_server.add(self._server.send(event))
        except h11.ProtocolError as error:  # its text may quote a header, and so a credential
            raise HttpError(HTTPStatus(error.error_status_hint), "bad request") from None

    def _pass_replies(self) -> None:
        try:
            while isinstance(event := self._server.next_event(), h11.Event):
                if isinstance(event, h11.ConnectionClosed):
                    self.is_over = True
                    return
                if self._swap and isinstance(event, h11.Data):
                    self._pass_body(self._swap.blanked_in_stream(bytes(event.data)))
                    continue
                if self._swap and isinstance(event, h11.EndOfMessage):
                    self._pass_body(self._swap.end_of_body())
                self.to_client.add(self._client.send(self._reply(event)))
        except h11.ProtocolError:
            raise HttpError(HTTPStatus.BAD_GATEWAY, "the server's reply is cut off or not HTTP/1") from None
        if self._client.our_state is h11.SWITCHED_PROTOCOL:
            self._is_switched = True
            self.to_server.add(self._client.trailing_data[0])
            self.to_client.add(self._after_switch(self._server.trailing_data[0]))

    def _pass_body(self, data: bytes) -> None:
        if data:  # an empty chunk would end the reply
            self.to_client.add(self._client.send(h11.Data(data)))

    def _request(self, request: h11.Request) -> h11.Request:
        target, headers, named = request.target, request.headers.raw_items(), dict(request.headers)
        # A server might frame it otherwise than we do, and take the next request's head for a body.
        if b"content-length" in named and b"transfer-encoding" in named:
            raise HttpError(HTTPStatus.BAD_REQUEST, "a request has a length or is chunked, not both")
        # So might one that leaves a body unread, as it may for other methods, or when it turns a request down.
        self._has_body = b"transfer-encoding" in named or int(named.get(b"content-length", 0)) > 0
        self._once |= self._has_body and request.method not in (b"POST", b"PUT", b"PATCH")
        # The reply to the first two is the request itself.
        if request.method.upper() in (b"TRACE", b"TRACK", b"CONNECT"):
            raise HttpError(HTTPStatus.METHOD_NOT_ALLOWED, "this method is not passed on to this host")
        if swap := self._swap:
            swap.next_request()
            if target.startswith(b"/") and swap.recipient.is_named_by(named.get(b"host", b"")):
                headers = [(name, swap.header(name, value)) for name, value in headers]
            # A credential could not be found in a compressed reply.
            headers = _replaced(
                _without(headers, b"Sec-WebSocket-Extensions"), b"Accept-Encoding", b"identity"
            )
        if self._readdress:
            target, headers = self._readdress(target, headers)
        return h11.Request(method=request.method, target=target, headers=headers)

    def _reply(self, event: h11.Event) -> h11.Event:
        if isinstance(event, h11.Data):
            return event
        if not isinstance(event, h11.Response | h11.InformationalResponse):
            return h11.EndOfMessage()
        if self._readdress and event.status_code == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
            raise HttpError(HTTPStatus.BAD_GATEWAY, "your proxy answered 407")
        self._once |= self._has_body and event.status_code >= HTTPStatus.MULTIPLE_CHOICES
        blanked = self._swap.blanked if self._swap else bytes
        if self._swap and event.status_code == HTTPStatus.SWITCHING_PROTOCOLS:
            from agentboundary.sandbox.network.websocket import BlankedMessages  # slow to import

            is_websocket = dict(event.headers).get(b"upgrade", b"").lower() == b"websocket"
            self._after_switch = BlankedMessages(self._swap).frames_for if is_websocket else blanked
        headers = [(name, blanked(value)) for name, value in event.headers.raw_items()]
        if (self._once or event.http_version < b"1.1") and isinstance(event, h11.Response):
            headers = _replaced(headers, b"Connection", b"close")
        return type(event)(status_code=event.status_code, headers=headers, reason=blanked(event.reason))


def _replaced(headers: Iterable[tuple[bytes, bytes]], name: bytes, value: bytes) -> _Headers:
    return [*_without(headers, name), (name, value)]


def _without(headers: Iterable[tuple[bytes, bytes]], name: bytes) -> _Headers:
    return [pair for pair in headers if pair[0].lower() != name.lower()]
