"""soma: a sidecar that validates, checks and repairs a language model's replies.

Run it as a proxy with the `soma` command, or use it in process through `examine`, `Engine` and `check`.

The names below are the public interface, and the parts are in the private package `_soma`. Importing them starts
nothing, reads no setting and does not import Flask.
"""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from _soma import __version__
from _soma.checks.base import Check
from _soma.checks.mends.duplicate_text import deduplicate_message_text
from _soma.checks.own import Draft, check
from _soma.cli import main
from _soma.completion import Json, validate_completion, validate_target_message
from _soma.doors.chat.stream import chunks
from _soma.engine.library import Engine, Examination, examine
from _soma.errors import SomaError
from _soma.repair.answers import (
    CLASSIFICATION_SCHEMA,
    INTEGRITY_SCHEMA,
    REWRITE_SCHEMA,
    TransformCandidate,
    TransformResult,
    parse_classification,
    parse_rewrite,
    parse_transform_result,
    transform_candidates,
)
from _soma.repair.context import prepare_task_context
from _soma.repair.media import MEDIA_OMITTED
from _soma.repair.media import placeholder as _placeholder_media_value
from _soma.repair.prompts import Prompts
from _soma.settings.config import Config
from _soma.upstream.replies import buffer_sse

if TYPE_CHECKING:
    from flask import Flask

__all__ = [
    "AUTO_NATIVE_CALL_RETRY_DIRECTIVE",
    "AUTO_TEXT_RESPONSE_RETRY_DIRECTIVE",
    "AUTO_TOOL_INTENT_PROMPT",
    "CLASSIFICATION_PROMPT",
    "CLASSIFICATION_SCHEMA",
    "CONTENT_CLASSIFICATION_RULES",
    "DECLINE_PROMPT",
    "DEFAULT_TRANSFORM_PROMPT",
    "INTEGRITY_PROMPT",
    "INTEGRITY_SCHEMA",
    "MEDIA_OMITTED",
    "REWRITE_PROMPT",
    "REWRITE_SCHEMA",
    "TARGET_RETRY_SYSTEM_PROMPT",
    "Check",
    "Config",
    "Draft",
    "Engine",
    "Examination",
    "SomaError",
    "TransformCandidate",
    "TransformResult",
    "__version__",
    "_placeholder_media_value",
    "buffer_sse",
    "check",
    "create_app",
    "deduplicate_message_text",
    "examine",
    "main",
    "parse_classification",
    "parse_rewrite",
    "parse_transform_result",
    "prepare_task_context",
    "stream_response",
    "transform_candidates",
    "validate_completion",
    "validate_target_message",
]

_prompts = Prompts.load()
DEFAULT_TRANSFORM_PROMPT = _prompts.transform
CLASSIFICATION_PROMPT = _prompts.classification
CONTENT_CLASSIFICATION_RULES = _prompts.classification_rules
DECLINE_PROMPT = _prompts.decline
REWRITE_PROMPT = _prompts.rewrite
INTEGRITY_PROMPT = _prompts.integrity
AUTO_TOOL_INTENT_PROMPT = _prompts.intent
TARGET_RETRY_SYSTEM_PROMPT = _prompts.retry
AUTO_NATIVE_CALL_RETRY_DIRECTIVE = _prompts.retry_native_call
AUTO_TEXT_RESPONSE_RETRY_DIRECTIVE = _prompts.retry_text_response


def create_app(config: Config) -> "Flask":
    """The proxy as a WSGI app. Creating it opens no connection and starts no thread."""
    from _soma.web import app

    return app.create_app(config)


def stream_response(body: Json, chunk_chars: int) -> Iterator[bytes]:
    """A completion as SSE, one event at a time, with `usage` and `cost` in a `choices: []` postlude."""
    return chunks(body, chunk_chars)


if __name__ == "__main__":
    sys.exit(main())
