"""The way out of a sandbox: an allow-list, and the proxy that enforces it."""
