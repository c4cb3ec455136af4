"""Estimates the cost of a call whose provider reported none: from SOMA_PRICES, or else from genai-prices.

genai-prices is an optional extra. Only the list that ships in it is read, so nothing is fetched.
"""

import re
import time
from contextlib import suppress
from dataclasses import astuple
from decimal import Decimal
from functools import lru_cache
from typing import Any

from _soma.completion import Json
from _soma.doors.outcome import Tokens
from _soma.report import Call, amount
from _soma.targets.usage import count

Rates = dict[str, Any]
"""Prices for a million tokens, under genai-prices' names. Each is a number, or has tiers by the prompt's size."""

_LONGEST_NAME = 200
_RATES_SECONDS = 1800
"""How long a listed rate is cached. Some follow the clock, and change on the hour or the half-hour."""
# Nobody but their makers runs these, so behind a gateway they still cost what their makers ask.
_NEVER_SELF_HOSTED = re.compile(r"(gpt-(?!oss)|chatgpt|o\d|claude|gemini|grok)[^:]*", re.IGNORECASE)


class Prices:
    def __init__(self, own: Json | None) -> None:
        self._own = {model: _own_rates(price) for model, price in (own or {}).items()}

    def add_estimate(self, call: Call, url: str) -> None:
        """Gives a call its estimate, if it has token counts, a known price and no cost. `url` names the provider."""
        if not call.usage or amount(call.cost) is not None:
            return
        own = self._own.get(call.model) or self._own.get(call.requested)
        rates = own or _listed(call.model[:_LONGEST_NAME], url, int(time.time() // _RATES_SECONDS))
        if rates is None:
            return
        tokens = Tokens.of(call.usage)
        if not (tokens.prompt or tokens.output) or not all(0 <= number < 2**63 for number in astuple(tokens)):
            return
        for_an_hour = min(count(call.usage, "cache_creation", "ephemeral_1h_input_tokens"), tokens.cache_write)
        call.estimate, call.is_estimate_usd = _cost(tokens, for_an_hour, rates), own is None


def prepare() -> None:
    """Loads the list now, so that no request has to."""
    _listed("gpt-4o", "http://localhost/v1", 0)


def _cost(tokens: Tokens, for_an_hour: int, rates: Rates) -> Decimal:
    """Prices a call's tokens. The library's own sum would take a third of a millisecond for each call."""

    def rate(*names: str) -> Decimal:
        given = (rates[name] for name in names if rates.get(name) is not None)
        return _at_tier(next(given, Decimal(0)), tokens.prompt)

    total = max(tokens.prompt - tokens.cache_read - tokens.cache_write, 0) * rate("input_mtok")
    total += tokens.cache_read * rate("cache_read_mtok", "input_mtok")
    total += (tokens.cache_write - for_an_hour) * rate("cache_write_mtok", "input_mtok")
    total += for_an_hour * rate("cache_write_1h_mtok", "cache_write_mtok", "input_mtok")
    return (total + tokens.output * rate("output_mtok")) / 1_000_000


def _own_rates(price: Json) -> Rates:
    names = {"input": "input_mtok", "cached_input": "cache_read_mtok", "output": "output_mtok"}
    return {listed: amount(price.get(name)) for name, listed in names.items()}


@lru_cache(maxsize=1024)
def _listed(model: str, url: str, period: int) -> Rates | None:
    """The present rates of the provider at this URL, or else of the model's maker."""
    try:
        from genai_prices import Usage, calc_price
    except ImportError:
        return None
    with suppress(LookupError):
        return vars(calc_price(Usage(), model, provider_api_url=url).model_price)
    with suppress(LookupError):
        return vars(calc_price(Usage(), model).model_price) if _NEVER_SELF_HOSTED.fullmatch(model) else None
    return None


def _at_tier(rate: Any, prompt: int) -> Decimal:
    """The rate for a prompt of this size. Past a tier's start, all its tokens pay that tier's rate."""
    if isinstance(rate, Decimal):
        return rate
    return Decimal(next((tier.price for tier in reversed(rate.tiers) if prompt > tier.start), rate.base))
