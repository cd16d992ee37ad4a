import pytest

from dtprob.engine import fallback


@pytest.fixture(autouse=True)
def no_fallback(monkeypatch):
    """With a broken kernel, these tests would only compare the plain path with itself."""
    monkeypatch.setattr(fallback, "_tell", pytest.fail)
