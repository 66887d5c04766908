"""Show why a message gets its verdict: what pushed toward spam, and what toward ham.

examples:
  hamwise explain message.eml
  hamwise explain --json < message.eml
"""

import argparse
import json
from itertools import islice

from hamwise.cli.main import printable
from hamwise.cli.parser import add_model_option, open_filter
from hamwise.errors import UsageError
from hamwise.filter.explanation import Explanation
from hamwise.mail.mailbox import messages


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", default="-", metavar="PATH", help="one message")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_model_option(parser)


def run(arguments: argparse.Namespace) -> int:
    found = list(islice(messages([arguments.path]), 2))
    if len(found) != 1:
        raise UsageError(f"{arguments.path} must hold exactly one message to explain.")
    with open_filter(arguments) as filter:
        explanation = filter.explain(found[0].letter, arguments.user)
    if arguments.json:
        print(json.dumps(explanation.as_json()))
    else:
        _print(explanation)
    return 0


def _print(explanation: Explanation) -> None:
    verdict = explanation.verdict
    print(f"{verdict.label}: probability {verdict.probability:.3f}, score {verdict.score:.2f}")
    print(f"Subject: {printable(explanation.subject)}")
    print(f"The close reading {'ran' if explanation.close_reading else 'was not needed'}.")
    for name, spam in (("spam", True), ("ham", False)):
        print(f"\nToward {name}:")
        for passage in explanation.strongest(spam):
            print(f"  {passage.weight:+6.2f}  {passage.part:8}{printable(passage.text)[:100]}")
    for note in explanation.notes:
        print(printable(note))
