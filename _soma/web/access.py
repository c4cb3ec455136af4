"""Who is calling, whether they may, and what of their headers travels upstream."""

import hmac
from collections.abc import Mapping

from _soma.endpoint import Credential
from _soma.errors import SomaError
from _soma.record.tracing import trace_headers
from _soma.settings.config import Config, is_loopback
from _soma.upstream.caller import Caller

_CREDENTIAL_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")
_PROVIDER_HEADERS = (
    *("anthropic-version", "anthropic-beta", "anthropic-workspace-id", "anthropic-user-profile-id"),
    *("openai-beta", "openai-organization", "openai-project", "http-referer", "x-title"),
)


def admit(headers: Mapping[str, str], config: Config, via: str, request_id: str) -> Caller:
    """The caller behind a request's headers (in lower case), or the error that turns it away."""
    if via in headers.get("via", ""):
        raise SomaError("proxy_loop", "This request has been through this soma already: TARGET_URL leads back to it.")
    credentials = [_credential(name, headers[name]) for name in _CREDENTIAL_HEADERS if headers.get(name, "").strip()]
    if config.api_key:
        credentials = _without_own_key(credentials, headers.get("x-soma-key", ""), config.api_key)
    else:
        _require_local(headers, config)
    return Caller(
        own_key=config.api_key,
        credential=next((credential for credential in credentials if credential.key), None),
        provider_headers={name: headers[name] for name in _PROVIDER_HEADERS if name in headers},
        forwarded_headers={name: headers[name] for name in config.forward_headers if name in headers},
        hop_headers={
            "via": f"{headers['via']}, {via}" if "via" in headers else via,
            "x-request-id": request_id,
            **trace_headers(headers),
        },
    )


def _credential(header: str, value: str) -> Credential:
    if header != "authorization":
        return Credential(value.strip(), header)
    scheme, _, key = value.strip().partition(" ")
    if scheme.lower() == "bearer":
        return Credential(key.strip(), header)
    return Credential(key.strip(), header, scheme) if key else Credential(scheme, header, "")


def _without_own_key(credentials: list[Credential], presented: str, own_key: str) -> list[Credential]:
    def is_own(key: str) -> bool:
        return hmac.compare_digest(key.encode(), own_key.encode())

    others = [credential for credential in credentials if not is_own(credential.key)]
    if len(others) == len(credentials) and not is_own(presented.strip()):
        raise SomaError("unauthorized", "Send SOMA_API_KEY as a bearer token, in `x-api-key` or in `X-Soma-Key`.")
    return others


def _require_local(headers: Mapping[str, str], config: Config) -> None:
    """Refuses a foreign `Host` or `Origin`. With no key, any web page could otherwise spend the user's credit."""
    host = headers.get("host", "localhost").lower()
    if not is_loopback(host if host.endswith("]") else host.rsplit(":", 1)[0]):
        raise SomaError("forbidden_origin", "Without SOMA_API_KEY, soma answers only to a loopback `Host`.")
    origin = headers.get("origin", "").lower()
    if origin and origin != f"http://{host}" and origin not in config.allowed_origins:
        raise SomaError("forbidden_origin", "This `Origin` is not in SOMA_ALLOWED_ORIGINS.")
