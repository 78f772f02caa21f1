"""Keeps the results page, which has a section for each suite and no other text."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from .suites import Suite

_HEAD = """# Results

The benchmark's `--publish` writes this page. [The method](README.md) says how to read it.
"""


def publish(page: Path, order: Iterable[str], suite: Suite, markdown: str, chart: str) -> None:
    """Replace the suite's section, by none if it is empty. Those not in `order` go too."""
    if chart:
        picture = page.with_name(f"{page.stem}-{suite.name}.svg")
        picture.write_text(chart, encoding="utf-8")
        markdown = f"![{suite.title}]({picture.name})\n\n{markdown}"
    sections = _read_sections(page)
    sections[suite.name] = "\n\n".join(
        filter(None, [f"## {suite.title}", suite.introduction, markdown])
    )
    if not markdown:
        del sections[suite.name]
    kept = [f"<!-- suite {name} -->\n\n{sections[name]}\n" for name in order if name in sections]
    page.write_text("\n".join([_HEAD, *kept]), encoding="utf-8")


def _read_sections(page: Path) -> dict[str, str]:
    text = page.read_text(encoding="utf-8") if page.exists() else ""
    _, *parts = re.split(r"^<!-- suite (\w+) -->$", text, flags=re.MULTILINE)
    return dict(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))
