"""The conformance suite: scenario files, the runner, and the protocol that implementations speak."""
