"""Write the man page and the shells' completions below a folder, from the argument parser."""

import argparse
import sys
from functools import partial
from pathlib import Path

import shtab
from argparse_manpage.manpage import Manpage

from hamwise import __version__
from hamwise.cli.parser import whole_parser

_COMPLETIONS = {
    "bash": "bash-completion/completions/hamwise",
    "zsh": "zsh/vendor-completions/_hamwise",
}
_PATHS = {
    "DIR": shtab.DIRECTORY,
    **dict.fromkeys(("PATH", "FILE", "INDEX", "RESULTS", "MAILBOX"), shtab.FILE),
}
_FILES = """\
.TP
.I /var/lib/hamwise
The server's home, with its lessons and its settings in config.toml. Root uses it by default.
.TP
.I ~/.local/share/hamwise
Any other user's home.
.TP
.I /usr/share/doc/hamwise
The manual."""


def prepare(parser: argparse.ArgumentParser) -> None:
    """Leave the wrapping of lines to man, and tell shtab which arguments are files or folders."""
    parser.formatter_class = partial(argparse.RawDescriptionHelpFormatter, width=1000)
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                prepare(command)
        elif action.metavar in _PATHS:
            action.complete = _PATHS[action.metavar]


def main(share: Path) -> None:
    parser = whole_parser()
    prepare(parser)
    parser.man_short_description = "a spam filter that learns from your mail"
    page = Manpage(parser)
    page.source, page.manual = f"hamwise {__version__}", "User Commands"
    page.add_section("files", "=", _FILES)
    page.add_section("see also", "=", ".BR hamwise-connect (8)")
    texts = {name: shtab.complete(parser, shell) for shell, name in _COMPLETIONS.items()}
    for name, text in {"man/man1/hamwise.1": str(page), **texts}.items():
        (share / name).parent.mkdir(parents=True, exist_ok=True)
        (share / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
