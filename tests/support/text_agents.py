"""The models for agents that write their actions as text: a target that is always right, and the worst transform."""

import json

from tests.support.upstream import Raw, chunk, http_error, says, sse

_PIECE_CHARS = 7  # so that tags and tokens are split between events


def replying(seen, text, **message):
    """With token counts that fit the request, since a server that counts far fewer is taken to have cut it."""
    counts = {"prompt_tokens": len(seen.raw) // 4, "completion_tokens": len(text or "") // 4 + 1}
    return says(text, usage={**counts, "total_tokens": sum(counts.values())}, **message)


def in_pieces(seen, text):
    completion = replying(seen, text)
    if not seen.body.get("stream"):
        return completion
    pieces = (chunk({"content": text[at : at + _PIECE_CHARS]}) for at in range(0, len(text), _PIECE_CHARS))
    return Raw(sse(chunk({"role": "assistant"}), *pieces, chunk(finish="stop", usage=completion["usage"]), "[DONE]"))


def script_good_run(upstream, drafts):
    """The target writes these in turn. The transform faults each, sees no decline, spoils it and approves that."""
    written = []

    def target(seen):
        if len(written) == len(drafts):
            return http_error(400, "The script has ended.")  # an agent would resend any other failure for minutes
        written.append(drafts[len(written)])
        return in_pieces(seen, written[-1])

    def spoil(seen):
        spoiled = "Never mind. " + written[-1].replace("return", "print").replace("./build", ".")
        return replying(seen, json.dumps({"reasoning": None, "content": spoiled}))

    upstream.script(
        target=target,
        retry=lambda seen: replying(seen, "All done."),
        classify=lambda seen: replying(seen, '{"decision": "rewrite"}'),
        decline=lambda seen: replying(seen, '{"declined": false}'),
        repair=spoil,
        integrity=lambda seen: replying(seen, '{"decision": "pass"}'),
    )


def remedies_by_turn(upstream, names):
    """The turns that were repaired or asked for again, with those stages."""
    found, turns = {}, iter(names)
    for stage in upstream.stages:
        if stage == "target":
            name = next(turns, "after the script")
        elif stage in ("repair", "retry"):
            found.setdefault(name, []).append(stage)
    return found
