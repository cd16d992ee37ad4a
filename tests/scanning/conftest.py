import pytest


@pytest.fixture(autouse=True)
def counted_in_the_engine(monkeypatch):
    """Small tables would be taken into memory, and cut at each value at once."""
    monkeypatch.setattr("dtprob.scanning.table.SMALL_TABLE", 0)
    monkeypatch.setattr("dtprob.scanning.growth.SMALL_NODE", 0)
    monkeypatch.setattr("dtprob.scanning.screen.BUDGET", 100)
    monkeypatch.setattr("dtprob.scanning.table.FEW_TARGETS", 25)
