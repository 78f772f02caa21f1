"""Times entries against each other, in turns, each in its contender's process."""

from __future__ import annotations

import json
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path
from statistics import median
from typing import NamedTuple, Protocol, TypeVar

from . import timing
from .cases import Case
from .contender import Contender
from .process import Process
from .timing import Entry, Setup

# Entries take this many turns each, so that a slow spell of the machine falls on all alike.
ROUNDS = 5
# Quick calls, of which a part holds several, take their turns in parts, to mix more finely.
QUICK_CALLS, PARTS = 4, 5
# A call of this many seconds averages the noise out by itself, and takes fewer turns.
SLOW_CALL, SLOW_ROUNDS = 0.25, 3
# A way that is this many times slower than its contender's best gets no further turn.
HOPELESS = 2

Samples = dict[str, list[float]]  # by way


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
    reused: bool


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


class Harness:
    """What a suite measures with. Close it to end its processes."""

    def __init__(self, filters: Sequence[str], peer_times: PeerTimes) -> None:
        self.records: list[Record] = []
        self._filters, self._peer_times = filters or ["*"], peer_times
        self._processes: dict[str, Process] = {}

    def each(self, cases: Collection[C]) -> Iterator[C]:
        """Yield the cases that pass the filter, and show progress."""
        chosen = [c for c in cases if any(fnmatchcase(_name(c), glob) for glob in self._filters)]
        if not chosen:
            raise NoCaseMatches("the cases are: " + ", ".join(map(_name, cases)))
        for number, case in enumerate(chosen, 1):
            print(f"[{number}/{len(chosen)}] {_name(case)}", file=sys.stderr, flush=True)
            yield case

    def race(self, case: Case, contenders: Sequence[Contender], seconds: float) -> dict[str, float]:
        """Return the seconds per call of each contender that can do the case, by name."""
        times = self.measure([Entry(contender, case) for contender in contenders], seconds)
        return {entry.contender.name: time for entry, time in times.items()}

    def race_calls(
        self, case: str, setups: Mapping[str, Setup], seconds: float
    ) -> dict[str, float]:
        """Return the seconds per call of what each setup returns, by label.

        A label has one process for the whole suite, to which its setup goes by pickle.
        """
        processes = [self._process(f"calls of {label}") for label in setups]
        ways = [
            processes[slot].run(timing.load_calls, slot, setup)
            for slot, setup in enumerate(setups.values())
        ]
        samples = _take_turns(processes, ways, seconds)
        times = {label: median(s["call"]) for label, s in zip(setups, samples, strict=True)}
        self.records += [Record(case, label, "call", time, False) for label, time in times.items()]
        return times

    def measure(self, entries: Sequence[Entry], seconds: float) -> dict[Entry, float]:
        """Time each entry for about so many seconds, and return its median seconds per call."""
        records = {entry: self._peer_times.recall(entry) for entry in entries}
        fresh = [entry for entry in entries if records[entry] is None]
        processes = [self.process_of(entry.contender) for entry in fresh]
        ways = [processes[slot].run(timing.load, slot, entry) for slot, entry in enumerate(fresh)]
        for entry, samples in zip(fresh, _take_turns(processes, ways, seconds), strict=True):
            if samples:
                time, way = min((median(times), way) for way, times in samples.items())
                record = Record(entry.case.description, entry.contender.name, way, time, False)
                records[entry] = record
                self._peer_times.keep(entry, record)
        self.records += filter(None, records.values())
        return {entry: record.seconds for entry, record in records.items() if record}

    def process_of(self, contender: Contender) -> Process:
        return self._process(contender.process)

    def close(self) -> None:
        for process in self._processes.values():
            process.close()

    def _process(self, name: str) -> Process:
        if name not in self._processes:
            self._processes[name] = Process()
        return self._processes[name]


def _name(case: Named | str) -> str:
    return case if isinstance(case, str) else case.name


def _take_turns(
    processes: Sequence[Process], ways: Sequence[list[str]], seconds: float
) -> list[Samples]:
    """Time the ways that are loaded in each slot's process, and unload them."""
    samples: list[Samples] = [{way: [] for way in names} for names in ways]
    for turn, part in product(range(ROUNDS), range(PARTS)):
        for slot, process in enumerate(processes):
            for way, times in samples[slot].items():
                length = _burst_seconds(times, turn, part, seconds / ROUNDS)
                if length is not None:
                    times += process.run(timing.burst, slot, way, length)
            samples[slot] = _without_hopeless(samples[slot])
    for process in set(processes):
        process.run(timing.unload)
    return samples


def _burst_seconds(times: list[float], turn: int, part: int, turn_seconds: float) -> float | None:
    """Return how long a way with these samples runs in a part of a turn, or None to sit out."""
    if not times:
        return turn_seconds
    if min(times) * QUICK_CALLS * PARTS < turn_seconds:
        return turn_seconds / PARTS if turn else None
    takes_turn = part == 0 and (turn < SLOW_ROUNDS or min(times) < SLOW_CALL)
    return turn_seconds if takes_turn else None


def _without_hopeless(samples: Samples) -> Samples:
    # By each way's best sample, which noise cannot spoil as it can the median of one turn.
    best = min(map(min, samples.values()), default=0)
    return {way: times for way, times in samples.items() if min(times) <= HOPELESS * best}
