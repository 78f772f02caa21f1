"""Times entries against each other, in turns, each in its contender's process."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from . import data, timing
from .baseline import RELEASES, Baseline, prepare
from .cases import Case
from .contender import Contender
from .process import OWN_BUILD, Process, Processes
from .timing import Entry, Setup
from .turns import Runner, take_turns


class Named(Protocol):
    @property
    def name(self) -> str: ...


C = TypeVar("C", bound=Named | str)


class NoCaseMatches(Exception):
    """The filter leaves a suite nothing to measure."""


class Record(NamedTuple):
    """A time, as it goes into the JSON results."""

    case: str
    contender: str
    way: str
    seconds: float
    reused: bool = False


class PeerTimes:
    """The last time of each peer on each case, kept from run to run."""

    def __init__(self, path: Path, reuse: bool) -> None:
        self._path, self._reuse = path, reuse
        self._saved = json.loads(path.read_text()) if path.exists() else {}

    def recall(self, entry: Entry) -> Record | None:
        saved = self._saved.get(f"{entry.contender.name}: {entry.case.description}")
        return Record(*saved)._replace(reused=True) if saved and self._reuse else None

    def keep(self, entry: Entry, record: Record) -> None:
        if not entry.contender.is_ours:
            self._saved[f"{record.contender}: {record.case}"] = record
            self._path.write_text(json.dumps(self._saved))


def _last_release() -> Baseline:
    return prepare(RELEASES[-1])


class Harness:
    """What a suite measures with."""

    def __init__(
        self,
        filters: Sequence[str],
        peer_times: PeerTimes,
        baseline: Callable[[], Baseline] = _last_release,
        seed: int = 1,
    ) -> None:
        self.records: list[Record] = []
        self.baseline, self.seed = baseline, seed  # A baseline is built when it is first asked for.
        self._filters, self._peer_times = filters or ["*"], peer_times
        self._of_contenders, self._of_calls = Processes(), Processes()

    def each(self, cases: Collection[C]) -> Iterator[C]:
        """Yield the cases that pass the filter, and show progress."""
        chosen = [c for c in cases if any(fnmatchcase(_name(c), glob) for glob in self._filters)]
        if not chosen:
            raise NoCaseMatches("no case matches; the cases are: " + ", ".join(map(_name, cases)))
        for number, case in enumerate(chosen, 1):
            print(f"[{number}/{len(chosen)}] {_name(case)}", file=sys.stderr, flush=True)
            yield case

    def race(self, case: Case, contenders: Sequence[Contender], seconds: float) -> dict[str, float]:
        """Return the seconds per call of each contender that can do the case, by name."""
        times = self.measure([Entry(contender, case) for contender in contenders], seconds)
        return {entry.contender.name: time for entry, time in times.items()}

    def race_baseline(
        self, case: Case, contender: Contender, seconds: float
    ) -> tuple[float, dict[str, float]]:
        """Return our seconds per call, and our speed-up over the baseline by instruction set."""
        pairings = self.baseline().pairings
        builds = [OWN_BUILD, *(build for pair in pairings for build in (pair.ours, pair.theirs))]
        entries = {
            build: Entry(replace(contender, name=contender.name + build.label, build=build), case)
            for build in builds
        }
        times = dict(zip(entries, self.measure([*entries.values()], seconds).values(), strict=True))
        return times[OWN_BUILD], {p.isa: times[p.theirs] / times[p.ours] for p in pairings}

    def race_calls(
        self, case: str, setups: Mapping[str, Setup], seconds: float
    ) -> dict[str, float]:
        """Return the seconds per call of what each setup returns, by label.

        A label has one process for the whole suite, to which its setup goes by pickle.
        """
        runners = {}
        for slot, (label, setup) in enumerate(setups.items()):
            process = self._of_calls.get(label)
            (way,) = process.run(timing.load_calls, slot, setup)
            runners[label] = Runner(process, slot, way, team=slot)
        take_turns([*runners.values()], seconds)
        self.records += [Record(case, label, r.way, r.seconds) for label, r in runners.items()]
        return {label: runner.seconds for label, runner in runners.items()}

    def measure(self, entries: Sequence[Entry], seconds: float) -> dict[Entry, float]:
        """Time each entry for about so many seconds, and return its median seconds per call."""
        records = {entry: self._peer_times.recall(entry) for entry in entries}
        fresh = {e: self._load(slot, e) for slot, e in enumerate(records) if records[e] is None}
        take_turns([runner for runners in fresh.values() for runner in runners], seconds)
        for entry, runners in fresh.items():
            if runners:
                time, way = min((runner.seconds, runner.way) for runner in runners)
                record = Record(entry.case.description, entry.contender.name, way, time)
                records[entry] = record
                self._peer_times.keep(entry, record)
        self.records += filter(None, records.values())
        return {entry: record.seconds for entry, record in records.items() if record}

    def process_of(self, contender: Contender) -> Process:
        return self._of_contenders.get(contender.process, contender.build)

    def start_suite(self) -> None:
        """Forget the last suite, but keep the contenders' processes: their imports take seconds."""
        self.records = []
        self._of_calls.close()

    def close(self) -> None:
        """End the processes. A later measurement starts new ones."""
        self._of_contenders.close()
        self._of_calls.close()

    def _load(self, slot: int, entry: Entry) -> list[Runner]:
        process = self.process_of(entry.contender)
        ways = process.run(timing.load, slot, entry, data.stored(entry.case))
        return [Runner(process, slot, way, entry.contender.team or slot) for way in ways]


def _name(case: Named | str) -> str:
    return case if isinstance(case, str) else case.name
