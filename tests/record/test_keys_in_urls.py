"""A key in a server's URL is kept out of captured content, as any other is."""

import requests

from tests.support.insight import snapshot
from tests.support.upstream import says


def test_it_is_removed_as_written_and_decoded(start_proxy, upstream):
    query = "api-version=2024-10-21-preview&key=AIza0%2Fsecret"
    proxy = start_proxy(TARGET_URL=f"{upstream.url}?{query}", SOMA_MODE="checks", SOMA_CAPTURE=True)
    upstream.script(target=says("The key is AIza0/secret."))
    proxy.chat(messages=[{"role": "user", "content": f"Why does ?{query} fail?"}])
    number = snapshot(proxy)["requests"][0]["number"]
    case = requests.get(f"{proxy.origin}/inspect/requests/{number}/case", timeout=10).json()
    assert case["request"]["messages"][0]["content"] == "Why does ?api-version=2024-10-21-preview&key=[redacted] fail?"
    assert case["draft"]["content"] == "The key is [redacted]."
