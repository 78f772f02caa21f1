"""The chart of speed-ups."""

from __future__ import annotations

import io
from collections.abc import Mapping

_WIN, _LOSS, _INK = "#2b6cb0", "#c53030", "#333333"


def speedup_chart(speedups: Mapping[str, float], title: str) -> str:
    """Return an SVG of bars that start at 1 on a log scale, so a loss is as long as a like win."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    values = list(speedups.values())
    figure = Figure(figsize=(8, 1.3 + 0.27 * len(values)), layout="constrained")
    axes = figure.subplots()
    colours = [_WIN if value >= 1 else _LOSS for value in values]
    bars = axes.barh(list(speedups), [value - 1 for value in values], 0.7, 1, color=colours)
    axes.bar_label(bars, [f"{value:.2f}" for value in values], padding=3, fontsize=9)
    axes.axvline(1, color=_INK, linewidth=1)
    axes.set_xscale("log")
    ticks = [step * 10.0**power for power in range(-3, 4) for step in (1, 2, 5)]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set_xlim(min(1, *values) / 1.4, max(1, *values) * 1.4)
    axes.set_ylim(len(values) - 0.4, -0.6)
    axes.minorticks_off()
    axes.tick_params(length=0)
    axes.grid(axis="x", color="#e2e2e2")
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)
    axes.set_xlabel("Fastest peer's time / pypto's time (log scale; above 1, pypto is faster)")
    axes.set_title(title, loc="left", fontsize=11)

    svg = io.StringIO()
    # A fixed salt and no date make equal figures give equal files.
    with rc_context({"svg.hashsalt": "pypto", "svg.fonttype": "none"}):
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()
