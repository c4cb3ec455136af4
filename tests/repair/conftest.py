import pytest


@pytest.fixture
def retrying(start_proxy):
    return start_proxy(TARGET_RETRY_ON_UNREPAIRABLE=True, SOMA_MODE="checks")
