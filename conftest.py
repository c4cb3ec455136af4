"""Fixtures for all the tests: scripted model servers, and soma in front of them."""

import pytest

from tests.support.proxy import Proxy
from tests.support.upstream import NO, Upstream


@pytest.fixture
def start_upstream(request):
    def start(tls=None):
        upstream = Upstream(tls)
        request.addfinalizer(upstream.close)
        return upstream

    return start


@pytest.fixture
def upstream(start_upstream):
    return start_upstream()


@pytest.fixture
def start_proxy(request, upstream):
    """Starts soma in front of `upstream`, with the settings given as keywords."""

    def start(port=0, **settings):
        proxy = Proxy({"TARGET_URL": upstream.url, **settings}, port)
        request.addfinalizer(proxy.close)
        return proxy

    return start


@pytest.fixture
def proxy(start_proxy):
    return start_proxy()


@pytest.fixture
def judging(start_proxy):
    """soma with every draft judged."""
    return start_proxy(SOMA_MODE="repair")


@pytest.fixture
def live(start_proxy, start_upstream):
    """Starts soma with live text, and a transform of its own that finds no decline."""
    transform = {"TRANSFORM_URL": start_upstream().script(decline=NO).url, "TRANSFORM_PROTOCOL": "openai"}
    return lambda **settings: start_proxy(SOMA_STREAM="live", **transform, **settings)


@pytest.fixture(params=[False, True], ids=["json", "sse"])
def stream(request):
    return request.param
