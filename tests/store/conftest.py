import pytest
from homes import configure
from postgres import postgres  # noqa: F401


@pytest.fixture(params=["sqlite", "postgresql"])
def set_up(request, home):
    """Writes the home's settings, with its journal in each kind of database in turn."""
    on_server = request.param == "postgresql"
    address = request.getfixturevalue("postgres").new_database() if on_server else ""

    def write(settings=""):
        configure(home, f'journal = "{address}"\n{settings}')
        return home

    write()
    return write
