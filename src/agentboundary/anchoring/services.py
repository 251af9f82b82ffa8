"""The witnesses and authorities that the user named, and the one way in which they are reached."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, Self
from urllib.parse import unquote, urlsplit

from agentboundary._io.posting import HttpAnswer, is_http_url, post
from agentboundary.errors import InputError
from agentboundary.text import printable
from agentboundary.tlog.cosignatures import WitnessKey

Kind = Literal["witness", "timestamp"]


class AnchorService(NamedTuple):
    kind: Kind
    url: str
    """Without its query, which may hold a secret, and so is neither shown nor stored."""
    query: str = ""
    key: WitnessKey | None = None

    @classmethod
    def parse(cls, kind: Kind, text: str) -> Self:
        """Reads a URL. A witness's may end in # and its key, against which its answers are then checked."""
        address, _, key = text.partition("#")
        if (is_url := is_http_url(address)) and "@" in urlsplit(address).netloc:
            raise InputError(f"the URL of a {kind} cannot hold a user name or password")
        if not is_url or (key and kind != "witness"):
            raise InputError(f"'{printable(text.partition('?')[0], 140)}' is not an http or https URL")
        url = address.partition("?")[0]
        url = url.rstrip("/") if kind == "witness" else url
        return cls(kind, url, urlsplit(address).query, WitnessKey.parse(unquote(key)) if key else None)

    def post(self, path: str, body: bytes, content_type: str) -> HttpAnswer:
        return post(self.url + path + (self.query and f"?{self.query}"), body, {"Content-Type": content_type})


def parse_services(witnesses: str | Iterable[str], timestamps: str | Iterable[str]) -> list[AnchorService]:
    named: dict[Kind, str | Iterable[str]] = {"witness": witnesses, "timestamp": timestamps}
    services = (
        AnchorService.parse(kind, text)
        for kind, texts in named.items()
        for text in ([texts] if isinstance(texts, str) else texts)
    )
    return list(dict.fromkeys(services))
