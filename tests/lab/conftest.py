import letters
import pytest


@pytest.fixture
def corpus(tmp_path):
    """Writes (message, label) pairs as a TREC corpus, and gives the path of its index."""

    def write(mail=None):
        (tmp_path / "data").mkdir(exist_ok=True)
        (tmp_path / "full").mkdir(exist_ok=True)
        lines = []
        for number, (raw, label) in enumerate(mail or letters.lessons(30)):
            (tmp_path / "data" / str(number)).write_bytes(raw)
            lines.append(f"{label} ../data/{number}\n")
        index = tmp_path / "full" / "index"
        index.write_text("".join(lines))
        return index

    return write
