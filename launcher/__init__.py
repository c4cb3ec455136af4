"""Serves a small local model behind soma when no target is set. Separate from the proxy, which it only starts."""
