"""Mock servers that refuse what the real ones refuse, in their words. Each rule returns its error, or None."""

import json
import re

from tests.support.upstream import http_error, json_reply

ALTERNATE = "Conversation roles must alternate user/assistant/user/assistant/..."


def turns(body, role):
    return [message for message in body["messages"] if message["role"] == role]


def replayed_calls(body):
    return [call for turn in turns(body, "assistant") for call in turn.get("tool_calls", ())]


def limit_of(body):
    return body.get("max_tokens") or body.get("max_completion_tokens") or 0


def answers_each_call(body):
    if [call["id"] for call in replayed_calls(body)] != [result["tool_call_id"] for result in turns(body, "tool")]:
        return http_error(400, "An assistant message with 'tool_calls' must be followed by tool messages.")
    return None


def llama_on_groq(body):
    if any(len(turn.get("tool_calls", ())) > 1 for turn in turns(body, "assistant")):
        return http_error(400, "This model only supports single tool-calls at once!")
    if any("reasoning_content" in turn for turn in body["messages"]):
        return http_error(400, "'messages.1': property 'reasoning_content' is unsupported")
    if "logprobs" in body:
        return http_error(400, "`logprobs` is not supported with this model")
    if body.get("response_format", {}).get("type") == "json_schema":
        return http_error(400, "This model does not support response format `json_schema`.")
    if (requested := 900 + limit_of(body)) > 6000:
        return http_error(413, f"Request too large on tokens per minute (TPM): Limit 6000, Requested {requested}.")
    return None


def mistral(body):
    unknown = [["body", name] for name in ("logprobs", "top_logprobs") if name in body]
    for turn in body["messages"]:
        unknown += [
            ["body", "messages", name] for name in turn.keys() - {"role", "content", "tool_calls", "tool_call_id"}
        ]
    if unknown:
        faults = [
            {"type": "extra_forbidden", "loc": place, "msg": "Extra inputs are not permitted"} for place in unknown
        ]
        return json_reply({"object": "error", "message": {"detail": faults}}, 422)
    if "tool user" in " ".join(message["role"] for message in body["messages"]):
        return http_error(400, "Unexpected role 'user' after role 'tool'")
    if any(bool(turn.get("content")) == bool(turn.get("tool_calls")) for turn in turns(body, "assistant")):
        return http_error(400, "Assistant message must have either content or tool_calls, but not both.")
    if not all(re.fullmatch(r"[a-zA-Z0-9]{9}", call["id"]) for call in replayed_calls(body)):
        return http_error(400, "Tool call IDs should be alphanumeric strings with length 9!")
    return None


def gemma_on_llama_cpp(body):
    roles = [message["role"] for message in body["messages"]]
    if roles[0] == "system":
        return http_error(500, "Jinja Exception: System role not supported")
    if roles != [("user", "assistant")[place % 2] for place in range(len(roles))]:
        return http_error(500, f"Jinja Exception: {ALTERNATE}")
    return None


def qwen_on_lm_studio(body):
    if any(message["role"] == "system" for message in body["messages"][1:]):
        return http_error(400, "System message must be at the beginning.")
    if not all(isinstance(json.loads(call["function"]["arguments"]), dict) for call in replayed_calls(body)):
        return http_error(400, "Can only get item pairs from a mapping.")
    if '"type": [' in json.dumps(body.get("response_format")):
        return http_error(400, "ValueError: 'type' must be a string")
    if body.get("response_format", {}).get("type") == "json_object":
        return http_error(400, "'response_format.type' must be 'json_schema' or 'text'")
    return None


def gpt_oss_on_vllm(body):
    for turn in turns(body, "assistant"):
        if "<|channel|>" in f"{turn.get('content')} {turn.get('reasoning_content')}":
            return http_error(400, "You have passed a message containing <|channel|> tags in the content field.")
        if turn.get("tool_calls") and turn.get("content") and turn.get("reasoning_content"):
            return http_error(400, "Cannot pass both content and thinking in an assistant message with tool calls!")
    if limit_of(body) > 4096 - 900:
        too_large = f"'max_tokens' or 'max_completion_tokens' is too large: {limit_of(body)}."
        figures = "This model's maximum context length is 4096 tokens and your request has 900 input tokens."
        return http_error(400, f"{too_large} {figures}")
    return None


def deepseek(body):
    if "tools" in body and any("reasoning_content" not in turn for turn in turns(body, "assistant")):
        return http_error(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
    kind = body.get("response_format", {}).get("type")
    if kind == "json_schema":
        return http_error(400, "This response_format type is unavailable now")
    if kind == "json_object" and "json" not in json.dumps(body["messages"]).lower():
        return http_error(400, "Prompt must contain the word 'json' to use 'response_format' of type 'json_object'.")
    return None


def openai_reasoning_model(body):
    if "max_tokens" in body:
        return http_error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    if "temperature" in body:
        return http_error(400, "Unsupported value: 'temperature' does not support 0 with this model.")
    if "logprobs" in body:
        return http_error(403, "You are not allowed to request logprobs from this model")
    if not all(re.fullmatch(r"[a-zA-Z0-9_-]+", call["function"]["name"]) for call in replayed_calls(body)):
        return http_error(400, "Invalid 'messages[1].tool_calls[0].function.name': string does not match pattern.")
    return None


SERVERS = (
    *(llama_on_groq, mistral, gemma_on_llama_cpp, qwen_on_lm_studio),
    *(gpt_oss_on_vllm, deepseek, openai_reasoning_model),
)


def serving(rule, **replies):
    """A script in which the first draft is given, and every request of soma's own must pass the rule."""

    def guarded(reply):
        return lambda seen: answers_each_call(seen.body) or rule(seen.body) or reply

    return {stage: reply if stage == "target" else guarded(reply) for stage, reply in replies.items()}
