"""A suite's findings, and their Markdown."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

Row = Mapping[str, str]  # cells by column


class Verdict(NamedTuple):
    target: str
    measured: str
    met: bool


@dataclass(frozen=True)
class Report:
    rows: Sequence[Row]
    verdicts: Sequence[Verdict]
    # Every point, where `rows` has only the notable ones. It is saved but not published.
    all_rows: Sequence[Row] = ()
    chart: str = ""  # SVG
    warnings: Sequence[str] = ()
    summary: str = ""  # a sentence under the table
    # What is printed beside the verdicts, but not published: times of earlier revisions, say.
    private_rows: Sequence[Row] = ()

    def measurements(self) -> str:
        """Return the Markdown for users."""
        return "\n\n".join(filter(None, [table(self.rows), self.summary]))

    def judgement(self) -> str:
        """Return the Markdown for whoever tunes."""
        verdicts = [
            {"Target": target, "Measured": measured, "Verdict": "met" if met else "**missed**"}
            for target, measured, met in self.verdicts
        ]
        return "\n\n".join(filter(None, [table(self.private_rows), table(verdicts)]))


def at_least(target: str, bound: float, figures: Mapping[str, float]) -> list[Verdict]:
    """Judge figures, by case, against a lower bound. No figures give no verdict."""
    misses = [name for name, figure in figures.items() if figure < bound]
    return _verdict(f"{target}: at least {bound:g}", figures, misses, worst=0)


def at_most(target: str, bound: float, figures: Mapping[str, float]) -> list[Verdict]:
    """Judge figures, by case, against an upper bound. No figures give no verdict."""
    misses = [name for name, figure in figures.items() if figure > bound]
    return _verdict(f"{target}: at most {bound:g}", figures, misses, worst=-1)


def _verdict(
    target: str, figures: Mapping[str, float], misses: Sequence[str], worst: int
) -> list[Verdict]:
    if not figures:
        return []
    name = sorted(figures, key=figures.__getitem__)[worst]
    measured = f"{ratio(figures[name])} ({name})"
    if len(figures) > 1:
        measured = f"{len(figures) - len(misses)} of {len(figures)} pass; worst {measured}"
    return [Verdict(target, measured, not misses)]


def table(rows: Sequence[Row]) -> str:
    """Lay rows out in columns that line up in a terminal too, with figures to the right."""
    if not rows:
        return ""
    columns = [_column(title, [row[title] for row in rows]) for title in rows[0]]
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))


def _column(title: str, cells: Sequence[str]) -> list[str]:
    width = max(3, *map(len, (title, *cells)))
    if any(character.isalpha() for cell in cells for character in cell):
        return [text.ljust(width) for text in (title, "-" * width, *cells)]
    return [text.rjust(width) for text in (title, "-" * (width - 1) + ":", *cells)]


def micros(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return f"{seconds * 1e6:,.{1 if seconds < 100e-6 else 0}f}"


def ratio(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"
