import pytest


@pytest.fixture(autouse=True)
def data_folder(tmp_path, monkeypatch):
    """Keeps the default store out of the user's own data folder."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def checking(start_proxy):
    """soma without a judge, so that only the target needs a script."""
    return start_proxy(SOMA_MODE="checks")
