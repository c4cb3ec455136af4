"""Gemini's grounding and log probabilities in their chat forms. What is malformed here is skipped, never a fault."""

from itertools import pairwise, zip_longest
from typing import Any

from _soma.completion import Json, member, objects
from _soma.targets.usage import count


def annotations(grounding: Any, text: str) -> list[Json]:
    """A `url_citation` for each web page behind each supported passage."""
    supports = objects(member(grounding, "groundingSupports"))
    if not supports:
        return []
    pages = dict(enumerate(member(chunk, "web") for chunk in objects(grounding.get("groundingChunks"))))
    spans = [(count(support, "segment", "startIndex"), count(support, "segment", "endIndex")) for support in supports]
    place = _character_offsets(text, {offset for span in spans for offset in span})
    found = []
    for support, (start, end) in zip(supports, spans, strict=True):
        indices = support.get("groundingChunkIndices")
        for index in indices if isinstance(indices, list) else ():
            if type(index) is int and isinstance(url := member(pages.get(index), "uri"), str):
                cited = {"url": url, "title": pages[index].get("title") or ""}
                cited |= {"start_index": place[start], "end_index": place[end]}
                found.append({"type": "url_citation", "url_citation": cited})
    return found


def logprobs(result: Any) -> list[Json]:
    chosen, rivals = objects(member(result, "chosenCandidates")), objects(member(result, "topCandidates"))
    return [
        {**_token(token), "top_logprobs": [_token(rival) for rival in objects(member(top, "candidates"))]}
        for token, top in zip_longest(chosen, rivals[: len(chosen)])
    ]


def _token(candidate: Json) -> Json:
    return {"token": candidate.get("token") or "", "logprob": candidate.get("logProbability") or 0.0, "bytes": None}


def _character_offsets(text: str, offsets: set[int]) -> dict[int, int]:
    """Maps Gemini's offsets, in bytes of UTF-8, to chat's, in characters."""
    data = text.encode("utf-8", "replace")
    place = {0: 0}
    for start, end in pairwise(sorted(offsets | {0})):
        place[end] = place[start] + len(data[start:end].decode("utf-8", "ignore"))
    return place
