"""Bytes on the wire: SSE framing and strict JSON."""
