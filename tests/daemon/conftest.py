import pytest
from daemon.running import Daemon, taught


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with Daemon(taught(tmp_path_factory.mktemp("daemon") / "home"), workers=2) as daemon:
        yield daemon
