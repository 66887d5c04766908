"""Runs one target under Atheris: `python -m fuzz.driver TARGET [libFuzzer's options]`."""

import sys

import atheris

# The compiled modules report their coverage themselves.
_PARSERS_IN_PYTHON = [
    "hamwise.lab.corpus", "hamwise.lab.lines", "hamwise.lab.results",
    "hamwise.mail.attachments", "hamwise.mail.invitation", "hamwise.mail.marking",
    "hamwise.mail.report_safe", "hamwise.mail.mailboxes.formats",
    "hamwise.mail.mailboxes.selection", "hamwise.mail.mailboxes.unpacking",
    "hamwise.protocols.http", "hamwise.protocols.milter", "hamwise.protocols.spamd",
    "hamwise.protocols.rspamc", "hamwise.protocols.unpacking", "hamwise.store.export",
]  # fmt: skip

if __name__ == "__main__":
    with atheris.instrument_imports(include=_PARSERS_IN_PYTHON):
        from fuzz.targets import TARGETS

    atheris.Setup([sys.argv[0], *sys.argv[2:]], TARGETS[sys.argv[1]])
    atheris.Fuzz()
