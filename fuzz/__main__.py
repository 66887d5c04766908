"""Fuzz the parsers. A finding stops its target, and its input is kept under build/fuzz/findings.

examples:
  python -m fuzz --minutes 60
  python -m fuzz --minutes 5 reader html
  python -m fuzz --quick
  python -m fuzz --replay build/fuzz/findings/html-crash-0123 html
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fuzz.build import REPOSITORY, WORK, prepare
from fuzz.seeds import WORDS, seeds

#: Each target's share of the time.
SHARES = {
    "reader": 5, "html": 3, "css": 3, "attachment": 1, "text": 1, "letter": 2, "models": 3,
    "mbox": 2, "packed": 2,
    "spamd": 1, "milter": 1, "http": 1, "index": 1, "export": 1,
}  # fmt: skip
#: The targets that reach code with raw pointers, and how many inputs `--quick` gives each.
QUICK = {
    "reader": 1500, "html": 3000, "css": 4000, "attachment": 1000, "text": 1000,
    "letter": 500, "models": 100, "mbox": 500,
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
    parser.add_argument(
        "--quick", action="store_true", help="a short run from a fixed seed, for CI"
    )
    arguments = parser.parse_args()
    targets = arguments.targets or list(QUICK if arguments.quick else SHARES)
    if unknown := set(targets) - set(SHARES):
        parser.error(f"there is no target {unknown.pop()}")
    environment = prepare(arguments.quick)
    if arguments.replay:
        return subprocess.run([*_command(targets[0]), arguments.replay], env=environment).returncode
    if arguments.quick:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            clean = list(pool.map(lambda target: _fuzz_briefly(target, environment), targets))
    else:
        a_share = 60 * arguments.minutes / sum(SHARES[target] for target in targets)
        clean = [_fuzz_for(target, SHARES[target] * a_share, environment) for target in targets]
    return 0 if all(clean) else 1


def _command(target: str) -> list[str]:
    return [sys.executable, "-m", "fuzz.driver", target]


def _fuzz_for(target: str, seconds: float, environment: dict[str, str]) -> bool:
    """The inputs that reached new code are kept, so each run goes on from the last."""
    limits = [f"-max_total_time={max(round(seconds), 1)}"]
    return _fuzz(target, WORK / "inputs" / target, limits, environment)


def _fuzz_briefly(target: str, environment: dict[str, str]) -> bool:
    with tempfile.TemporaryDirectory() as inputs:
        limits = ["-seed=1", f"-runs={QUICK.get(target, 1000)}"]
        return _fuzz(target, Path(inputs), limits, environment | {"PYTHONHASHSEED": "0"})


def _fuzz(target: str, inputs: Path, limits: list[str], environment: dict[str, str]) -> bool:
    findings, log = WORK / "findings", WORK / f"{target}.log"
    for folder in (inputs, findings):
        folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(target)):
        (inputs / f"seed-{number}").write_bytes(seed)
    words = WORK / f"{target}.words"
    escaped = ("".join(f"\\x{byte:02x}" for byte in word) for word in WORDS[target])
    words.write_text("".join(f'"{word}"\n' for word in escaped))
    options = [
        *limits,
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
    print(f"{target:10} {minutes:5.1f} min {int(runs[-1]):12,} inputs  {outcome}", flush=True)
    return not done.returncode


if __name__ == "__main__":
    sys.exit(main())
