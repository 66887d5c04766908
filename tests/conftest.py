import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def never_the_real_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HAMWISE_HOME", str(tmp_path / "default-home"))


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"
