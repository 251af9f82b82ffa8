"""Who may call a recorder: its clients, its approvers, and the actors that each client may name."""

from agentboundary.errors import InputError
from agentboundary.ledger.places import remember_secret
from agentboundary.server.callers import OPERATOR, Authenticator, read_tokens, tcp_authenticator
from agentboundary.server.config import Config
from agentboundary.server.recorder.proposals import Actors
from agentboundary.server.recorder.watch import Watch


class RecorderAccess:
    def __init__(self, config: Config) -> None:
        self._config, files = config, (config.tokens, config.approver_tokens)
        self.watch = Watch(files)
        self.clients = tcp_authenticator(config)
        self.approvers = self._read_approvers(self.clients)
        self.actors = Actors(config.actors, self.clients.owners)
        for file in filter(None, files):
            remember_secret(file)

    def reload(self) -> None:
        """Takes the tokens that both files hold now, or raises and changes nothing. An empty file revokes all."""
        file = self._config.tokens
        clients = Authenticator(read_tokens(file, may_be_empty=True)) if file else self.clients
        approvers = self._read_approvers(clients, may_be_empty=True)
        self.actors.reserve(clients.owners)
        self.clients.take_tokens_of(clients)
        self.approvers.take_tokens_of(approvers)

    def _read_approvers(self, clients: Authenticator, may_be_empty: bool = False) -> Authenticator:
        file = self._config.approver_tokens
        approvers = Authenticator(read_tokens(file, may_be_empty) if file else {})
        if OPERATOR in approvers.owners:
            raise InputError(f"{file}: an approver is a named person, and cannot be {OPERATOR}")
        if approvers.shares_a_token_with(clients):
            raise InputError(f"{file}: a client has one of these tokens, and could approve")
        return approvers
