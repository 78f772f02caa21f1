"""Measure pypto. Results go to build/bench, and with --publish to benchmarks/results.md too."""

from __future__ import annotations

import argparse
import json
import os
import signal
import sys
import time
import traceback
from contextlib import closing
from functools import partial
from pathlib import Path

from . import baseline, machine
from .contender import BUILD
from .harness import Harness, NoCaseMatches, PeerTimes
from .publish import publish
from .report import Report, table
from .suites import HEADLINE, Suite, find_suites

PAGE = Path(__file__).with_name("results.md")
SUITES = find_suites()

# These would hold a peer to an older CPU's kernels or to fewer threads.
PEER_HANDICAPS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OMP_NUM_THREADS", "MKL_NUM_THREADS")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog="suites:\n" + "\n".join(f"  {name:11} {s.title}" for name, s in SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("suites", nargs="*", default=[HEADLINE], metavar="SUITE", help="see below, or 'all'")
    add("-c", "--case", action="append", metavar="GLOB", help="only such cases; may be repeated")
    add("--baseline", default=baseline.RELEASES[-1], metavar="REV", help="for 'baseline' to race")
    add("--seed", type=int, default=1, help="for 'sweep' to draw its calls from")
    add("--reuse-peers", action="store_true", help="take peers' times from earlier runs, to tune")
    add("--publish", action="store_true", help="rewrite each suite's part of the page")
    add("--out", type=Path, default=BUILD / "bench", metavar="DIR", help="for results")
    arguments = parser.parse_args()
    if arguments.suites == ["all"]:
        arguments.suites = list(SUITES)
    if unknown := [name for name in arguments.suites if name not in SUITES]:
        parser.error(f"there is no suite {unknown[0]}; choose from {', '.join(SUITES)}")
    if arguments.publish and (arguments.case or arguments.reuse_peers):
        parser.error("--publish takes only whole, fresh runs: drop --case and --reuse-peers")
    return arguments


def run_suite(suite: Suite, arguments: argparse.Namespace, harness: Harness) -> None:
    harness.start_suite()
    start, was_busy = time.monotonic(), machine.is_busy()
    report = suite.run(harness)
    reused = any(record.reused for record in harness.records)
    doubts = {
        "The machine had other work, which slows OpenMP peers most.": was_busy or machine.is_busy(),
        "Only some cases ran, so the summary is partial.": arguments.case,
        "Peers' times are from earlier runs: for tuning only.": reused,
    }
    warnings = [*report.warnings, *(doubt for doubt, holds in doubts.items() if holds)]
    setup = machine.describe()
    source = f"`make bench ARGS={suite.name}` took {time.monotonic() - start:.0f} s on {setup}."
    parts = [report.measurements(), source, *(f"**{text}**" for text in warnings)]
    markdown = "\n\n".join(filter(None, parts))
    judged = f"{markdown}\n\n{report.judgement()}"
    print(f"\n## {suite.title}\n\n{judged}\n", flush=True)
    save(arguments.out / suite.name, report, judged, setup, harness)
    if arguments.publish:
        publish(PAGE, SUITES, suite, markdown if report.rows else "", report.chart)


def succeeds(name: str, arguments: argparse.Namespace, harness: Harness) -> bool:
    """Run a suite, and report its failure without giving up the suites after it."""
    try:
        run_suite(SUITES[name], arguments, harness)
    except NoCaseMatches as error:
        print(f"{name}: {error}", file=sys.stderr)
    except Exception:
        traceback.print_exc()
        harness.close()  # A process may have died.
    else:
        return True
    return False


def save(stem: Path, report: Report, markdown: str, setup: str, harness: Harness) -> None:
    results = {
        "machine": setup,
        "times": [record._asdict() for record in harness.records],
        "rows": report.all_rows or report.rows or report.private_rows,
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
    other = partial(baseline.prepare, arguments.baseline)
    peer_times = PeerTimes(arguments.out / "peer-times.json", arguments.reuse_peers)
    with closing(Harness(arguments.case, peer_times, other, arguments.seed)) as harness:
        failed = [name for name in arguments.suites if not succeeds(name, arguments, harness)]
    if failed:
        sys.exit(f"these suites did not finish: {', '.join(failed)}")


if __name__ == "__main__":
    main()
