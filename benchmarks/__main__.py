"""Measure pypto. Results go to build/bench, and with --publish to docs/performance.md too."""

from __future__ import annotations

import argparse
import json
import os
import signal
import sys
from contextlib import closing
from pathlib import Path

from . import machine
from .harness import Harness, NoCaseMatches, PeerTimes
from .publish import add_section, publish
from .report import Report, table
from .suites import SUITES

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "performance.md"

# These would hold a peer to an older CPU's kernels or to fewer threads.
PEER_HANDICAPS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OMP_NUM_THREADS", "MKL_NUM_THREADS")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog="suites:\n" + "\n".join(f"  {name:9} {s.title}" for name, s in SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("suites", nargs="*", default=["default"], metavar="SUITE", help="see below, or 'all'")
    add("-c", "--case", action="append", metavar="GLOB", help="only such cases; may be repeated")
    add("--reuse-peers", action="store_true", help="take peers' times from earlier runs, to tune")
    add("--publish", action="store_true", help="rewrite each suite's part of the page")
    add("--out", type=Path, default=ROOT / "build" / "bench", metavar="DIR", help="for results")
    arguments = parser.parse_args()
    if arguments.suites == ["all"]:
        arguments.suites = list(SUITES)
    if unknown := [name for name in arguments.suites if name not in SUITES]:
        parser.error(f"there is no suite {unknown[0]}; choose from {', '.join(SUITES)}")
    if arguments.publish and (arguments.case or arguments.reuse_peers):
        parser.error("--publish takes only whole, fresh runs: drop --case and --reuse-peers")
    return arguments


def run_suite(suite: str, arguments: argparse.Namespace) -> None:
    peer_times = PeerTimes(arguments.out / "peer-times.json", arguments.reuse_peers)
    busy = machine.is_busy()
    with closing(Harness(arguments.case, peer_times)) as harness:
        report = SUITES[suite].run(harness)
    setup = machine.describe()
    markdown = f"{report.markdown()}\n\n`make bench ARGS={suite}` on {setup}."
    if busy or machine.is_busy():
        markdown += "\n\n**The machine had other work, which slows OpenMP peers most.**"
    if arguments.case:
        markdown += "\n\n**Only some cases ran, so the verdicts are partial.**"
    if any(record.reused for record in harness.records):
        markdown += "\n\n**Peers' times are from earlier runs: for tuning only.**"
    print(f"\n{markdown}\n", flush=True)
    save(arguments.out / suite, report, markdown, setup, harness)
    if arguments.publish:
        add_section(PAGE, suite, SUITES[suite].title)
        publish(PAGE, suite, markdown, report.chart)


def save(stem: Path, report: Report, markdown: str, setup: str, harness: Harness) -> None:
    results = {
        "machine": setup,
        "times": [record._asdict() for record in harness.records],
        "rows": report.all_rows or report.rows,
        "verdicts": [verdict._asdict() for verdict in report.verdicts],
    }
    if report.all_rows:
        markdown += f"\n\n{table(report.all_rows)}"
    files = {".json": json.dumps(results, indent=1), ".md": markdown, ".svg": report.chart}
    for suffix, text in files.items():
        if text:
            stem.with_suffix(suffix).write_text(f"{text}\n", encoding="utf-8")


def main() -> None:
    arguments = parse_arguments()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in PEER_HANDICAPS:
        os.environ.pop(name, None)
    # Unwind, or the stopped processes would stay behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for suite in arguments.suites:
        try:
            run_suite(suite, arguments)
        except NoCaseMatches as error:
            sys.exit(f"no case of the suite {suite} matches; {error}")


if __name__ == "__main__":
    main()
