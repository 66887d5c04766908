"""Fuzz the parsers. A finding stops its target, and its input is kept under build/fuzz/findings.

examples:
  python -m fuzz --minutes 60
  python -m fuzz --minutes 5 reader html
  python -m fuzz --replay build/fuzz/findings/html-crash-0123 html
"""

import argparse
import re
import subprocess
import sys
import time

from fuzz.build import REPOSITORY, WORK, prepare
from fuzz.seeds import WORDS, seeds

#: Each target's share of the time.
SHARES = {
    "reader": 5, "html": 3, "letter": 2, "models": 3, "mbox": 2,
    "spamd": 1, "milter": 1, "http": 1, "index": 1, "export": 1,
}  # fmt: skip
_SECONDS_OF_A_HANG = 30
_LONGEST_INPUT = 6000


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m fuzz", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(SHARES))
    parser.add_argument("--minutes", type=float, default=60, help="for all targets together")
    parser.add_argument("--replay", metavar="FILE", help="run one input through a target")
    arguments = parser.parse_args()
    targets = arguments.targets or list(SHARES)
    if unknown := set(targets) - set(SHARES):
        parser.error(f"there is no target {unknown.pop()}")
    environment = prepare()
    if arguments.replay:
        return subprocess.run([*_command(targets[0]), arguments.replay], env=environment).returncode
    seconds_a_share = 60 * arguments.minutes / sum(SHARES[target] for target in targets)
    clean = [_fuzz(target, SHARES[target] * seconds_a_share, environment) for target in targets]
    return 0 if all(clean) else 1


def _command(target: str) -> list[str]:
    return [sys.executable, "-m", "fuzz.driver", target]


def _fuzz(target: str, seconds: float, environment: dict[str, str]) -> bool:
    """The inputs that reached new code are kept, so each run goes on from the last."""
    inputs, findings, log = WORK / "inputs" / target, WORK / "findings", WORK / f"{target}.log"
    for folder in (inputs, findings):
        folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(target)):
        (inputs / f"seed-{number}").write_bytes(seed)
    words = WORK / f"{target}.words"
    escaped = ("".join(f"\\x{byte:02x}" for byte in word) for word in WORDS[target])
    words.write_text("".join(f'"{word}"\n' for word in escaped))
    options = [
        f"-max_total_time={max(round(seconds), 1)}",
        f"-timeout={_SECONDS_OF_A_HANG}",
        f"-max_len={_LONGEST_INPUT}",
        f"-dict={words}",
        f"-artifact_prefix={findings}/{target}-",
        "-print_final_stats=1",
    ]
    start = time.monotonic()
    with log.open("wb") as output:
        command = [*_command(target), *options, str(inputs)]
        done = subprocess.run(
            command, env=environment, cwd=REPOSITORY, stdout=output, stderr=output
        )
    runs = re.findall(rb"number_of_executed_units: (\d+)", log.read_bytes()) or [b"0"]
    outcome = f"FAILED, see {log}" if done.returncode else "nothing found"
    minutes = (time.monotonic() - start) / 60
    print(f"{target:7} {minutes:5.1f} min {int(runs[-1]):12,} inputs  {outcome}", flush=True)
    return not done.returncode


if __name__ == "__main__":
    sys.exit(main())
