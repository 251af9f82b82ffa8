"""`agentboundary ui`, and the recorder's page for approvers: evidence, approvals and review in a browser."""

__all__: list[str] = []
