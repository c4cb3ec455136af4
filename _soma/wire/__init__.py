"""Bytes on the wire: HTTP's codings, SSE framing and strict JSON."""
