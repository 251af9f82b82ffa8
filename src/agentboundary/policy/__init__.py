"""Rules: which actions may run, and which paths a sandbox may touch."""
