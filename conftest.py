"""Fixtures for all the tests: scripted model servers, and soma in front of them."""

import pytest

from tests.support.proxy import Proxy
from tests.support.upstream import Upstream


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


@pytest.fixture(params=[False, True], ids=["json", "sse"])
def stream(request):
    return request.param
