"""The command line's grammar. Each command's module adds its own arguments."""

from __future__ import annotations

import argparse
from importlib import import_module
from typing import TYPE_CHECKING, Any, NoReturn

from hamwise import __version__
from hamwise.config import Settings, default_home
from hamwise.errors import UsageError
from hamwise.options import unknown

if TYPE_CHECKING:
    from hamwise.filter import Filter

#: Each command's module in this package, and what it does. A module has `configure(parser)` and
#: `run(arguments) -> int`; its docstring, with examples, is the command's help.
COMMANDS = {
    "setup": ("setup", "connect a mailbox, and keep it sorted from now on"),
    "learn": ("learn", "teach it ham and spam"),
    "forget": ("forget", "take lessons back"),
    "classify": ("classify", "give a verdict on each message"),
    "filter": ("filter", "add the verdict headers to one message"),
    "explain": ("explain", "show why a message gets its verdict"),
    "status": ("status", "say whether it is working, and what to do next"),
    "history": ("history", "list what it decided"),
    "lessons": ("lessons", "list what it was taught, and by whom"),
    "undo": ("undo", "take lessons back, and restore those they overrode"),
    "senders": ("senders", "list, allow and block senders"),
    "web": ("web", "open the console, to see and correct in a browser"),
    "eval": ("evaluate", "measure a filter on labelled mail"),
    "serve": ("serve", "answer mail servers over spamd, milter and HTTP"),
    "watch": ("watch", "keep a Maildir or an IMAP account sorted"),
    "users": ("users", "list the users, or remove one"),
    "export": ("export", "write the journal to one file"),
    "import": ("import_", "read lessons from an exported file"),
    "check": ("check", "verify a home"),
}

_PURPOSE = "A spam filter that learns from your mail."
_EXAMPLES = """\
examples:
  hamwise learn --ham ~/Maildir --spam ~/Maildir/.Junk
  hamwise classify new-mail.mbox
  hamwise explain message.eml
  hamwise COMMAND --help"""


def _formatter(prog: str) -> argparse.HelpFormatter:
    # With no width it would import shutil to ask the terminal, even when no help is shown.
    return argparse.RawDescriptionHelpFormatter(prog, width=100)


class Parser(argparse.ArgumentParser):
    """A wrong call is one sentence, like any other failure."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"allow_abbrev": False, "formatter_class": _formatter, **options})

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}; see {self.prog} --help.")


def parse(words: list[str]) -> argparse.Namespace:
    listing = "\n".join(f"  {name:10}{purpose}" for name, (_, purpose) in COMMANDS.items())
    outer = _outer_parser(f"{_PURPOSE}\n\ncommands:\n{listing}")
    outer.usage = "hamwise [--home DIR] [--user NAME] COMMAND ..."
    outer.add_argument("rest", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    arguments = outer.parse_args(words)
    if not arguments.rest:
        outer.error("a command is needed")
    name, *rest = arguments.rest
    if name not in COMMANDS:
        raise unknown("command", name, COMMANDS)
    inner = Parser(prog=f"hamwise {name}")
    _configure(inner, name)
    return inner.parse_args(rest, arguments)


def whole_parser() -> Parser:
    """With every command, for the man page and completion. `parse` imports only the one called."""
    outer = _outer_parser(_PURPOSE)
    commands = outer.add_subparsers(title="commands", metavar="COMMAND")
    for name, (_, purpose) in COMMANDS.items():
        _configure(commands.add_parser(name, help=purpose, prog=f"hamwise {name}"), name)
    return outer


def add_model_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", metavar="SPEC", help="such as ppm:order=4; instead of the one in the settings"
    )


def settings_of(arguments: argparse.Namespace) -> Settings:
    settings = Settings.load(arguments.home or default_home())
    model = getattr(arguments, "model", None)
    return settings.but(model=model) if isinstance(model, str) else settings


def open_filter(arguments: argparse.Namespace) -> Filter:
    from hamwise.filter import Filter

    return Filter(arguments.home, settings_of(arguments))


def _outer_parser(description: str) -> Parser:
    parser = Parser(prog="hamwise", description=description, epilog=_EXAMPLES)
    _add_common(parser)
    parser.add_argument("--version", action="version", version=f"hamwise {__version__}")
    return parser


def _configure(parser: argparse.ArgumentParser, name: str) -> None:
    command = import_module(f"hamwise.cli.{COMMANDS[name][0]}")
    parser.description = command.__doc__
    parser.set_defaults(run=command.run)
    command.configure(parser)
    _add_common(parser)


def _add_common(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--home", metavar="DIR", help="where lessons and settings are (default: $HAMWISE_HOME)"
    )
    parser.add_argument("--user", metavar="NAME", help="whose personal filter to use")
