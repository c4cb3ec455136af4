"""The client's terms of retention, region, identity and caching, which bind every call to the same provider."""

from _soma.completion import TERMS, Generation, Json, member
from _soma.endpoint import Endpoint

_OF_THE_CACHE = ("prompt_cache_key", "cache_salt")


def terms_for(transform: Endpoint, draft: Generation) -> Json:
    """The client's terms as members of a transform's request; none if the transform is at another provider."""
    if not transform.shares_origin(draft.author):
        return {}
    ask = draft.ask
    native = ask.native_in(transform.protocol)
    given = native.body | ask.chat if native else ask.chat
    terms = {name: given[name] for name in (*TERMS, *_OF_THE_CACHE) if given.get(name) is not None}
    if terms.get("store") is True:  # that asks to keep the client's own call, and is no limit on others
        del terms["store"]
    # A server may need these to render its model's template at all.
    if transform.protocol == draft.author.protocol and isinstance(given.get("chat_template_kwargs"), dict):
        terms["chat_template_kwargs"] = given["chat_template_kwargs"]
    if transform.protocol == "anthropic" and (user_id := member(given, "metadata", "user_id")):
        terms["metadata"] = {"user_id": user_id}
    return terms
