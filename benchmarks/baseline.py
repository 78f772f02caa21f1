"""Another revision of pypto, built from git, to race side by side with this one."""

from __future__ import annotations

import subprocess
import sys
from contextlib import closing
from functools import cache
from typing import NamedTuple

from . import machine
from .contender import BUILD, ROOT
from .process import OWN_BUILD, Build, Process

RELEASES = ("ace9553", "de2dca0")  # oldest first


class Pairing(NamedTuple):
    """The two builds, on one choice of instruction set."""

    isa: str  # the one that ours uses
    ours: Build
    theirs: Build


class Baseline(NamedTuple):
    commit: str
    pairings: list[Pairing]


@cache
def prepare(revision: str) -> Baseline:
    """Build the revision unless an earlier run has, and pair it with our build."""
    commit = _output("git", "rev-parse", "--short=7", f"{revision}^{{commit}}").decode().strip()
    return Baseline(commit, pair_with(built(commit)))


def pair_with(theirs: Build) -> list[Pairing]:
    our_isa, their_isa = _isa_of(OWN_BUILD), _isa_of(theirs)
    pairings = [Pairing(our_isa, OWN_BUILD, theirs)]
    if our_isa.startswith("avx512"):  # Many users' CPUs stop at AVX2.
        ours = Build(isa="avx2")
        held_back = theirs if their_isa == ours.isa else Build(theirs.folder, ours.isa)
        pairings.append(Pairing(_isa_of(ours), ours, held_back))
    return pairings


def built(commit: str) -> Build:
    tree = BUILD / "baselines" / commit
    if not any(tree.glob("python/pypto/**/*.so")):
        print(f"Building {commit} in {tree}", file=sys.stderr, flush=True)
        tree.mkdir(parents=True, exist_ok=True)
        subprocess.run(["tar", "-x"], input=_output("git", "archive", commit), cwd=tree, check=True)
        subprocess.run([sys.executable, "-m", "bindings.extension"], cwd=tree, check=True)
    return Build(str(tree / "python"))


def _output(*command: str) -> bytes:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout


def _isa_of(build: Build) -> str:
    with closing(Process(build)) as process:
        return process.run(machine.instruction_set)
