"""The shared set of awkward messages, through the installed command."""

import json

import needs
from needs import hamwise


def test_every_case_reads_as_expected():
    folder = needs.cases()
    expected = json.loads((folder / "expected.json").read_text())
    assert {path.name for path in folder.iterdir()} == {*expected, "expected.json"}
    for name, wanted in expected.items():
        if "messages" in wanted:
            lines = hamwise("classify", folder / name).stdout.splitlines()
            assert len(lines) == wanted["messages"], name
            continue
        read = json.loads(hamwise("explain", "--json", folder / name).stdout)
        assert read["subject"] == wanted.get("subject", read["subject"]), name
        assert [text for text in wanted["text_has"] if text not in read["text"]] == [], name
        assert [text for text in wanted["text_lacks"] if text in read["text"]] == [], name
