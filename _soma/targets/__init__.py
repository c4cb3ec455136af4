"""Upstream protocols: an `Ask` goes out as that protocol's request, and its reply comes in as a completion."""

from _soma.targets import anthropic, gemini, openai
from _soma.targets.base import Target

TARGETS: dict[str, Target] = {"openai": openai.TARGET, "anthropic": anthropic.TARGET, "gemini": gemini.TARGET}
