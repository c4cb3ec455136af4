"""What the transcripts of the pipeline have in common."""

from tests.support.upstream import answers

ADA = '{"name": "Ada", "age": 36}'
PROSE = "Her name is Ada and she is 36 years old."
NAMED = {"type": "function", "function": {"name": "get_weather"}}


def rewrites(content=None, reasoning=None):
    return answers(reasoning=reasoning, content=content)
