"""Writes a suite's findings into the performance page, and leaves its prose alone."""

from __future__ import annotations

from pathlib import Path


def split_page(page: Path, suite: str) -> tuple[str, str]:
    """Return the text up to the suite's generated part, and the text after it."""
    text = page.read_text(encoding="utf-8")
    begin, end = f"<!-- begin {suite} -->", f"<!-- end {suite} -->"
    if text.count(begin) != 1 or text.count(end) != 1 or text.index(end) < text.index(begin):
        raise ValueError(f"{page} needs one {begin} and, after it, one {end}")
    return text[: text.index(begin) + len(begin)], text[text.index(end) :]


def publish(page: Path, suite: str, markdown: str, chart: str) -> None:
    before, after = split_page(page, suite)
    if chart:
        picture = page.with_name(f"{page.stem}-{suite}.svg")
        picture.write_text(chart, encoding="utf-8")
        markdown = f"![Speed-up over the fastest peer, by case]({picture.name})\n\n{markdown}"
    page.write_text(f"{before}\n\n{markdown}\n\n{after}", encoding="utf-8")


def add_section(page: Path, suite: str, title: str) -> None:
    """Give a new suite its place at the end of the page."""
    text = page.read_text(encoding="utf-8")
    if f"<!-- begin {suite} -->" not in text:
        section = f"## {title}\n\n<!-- begin {suite} -->\n<!-- end {suite} -->"
        page.write_text(f"{text}\n{section}\n", encoding="utf-8")
