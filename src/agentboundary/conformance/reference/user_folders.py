"""Keeps our own implementation away from the user's key and state."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from agentboundary.conformance.scratch import scratch_folder


@contextmanager
def throwaway_user_folders(*, in_memory: bool = True) -> Iterator[None]:
    """Redirects keys and ledgers, so that the suite neither uses the user's key nor leaves files."""
    with scratch_folder(in_memory=in_memory) as folder, ExitStack() as restore:
        for variable in ("XDG_CONFIG_HOME", "XDG_STATE_HOME"):
            if variable in os.environ:
                restore.callback(os.environ.update, {variable: os.environ[variable]})
            else:
                restore.callback(os.environ.pop, variable, None)
            os.environ[variable] = str(folder / variable.lower())
        yield
