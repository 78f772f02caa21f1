"""A plan's outline as SVG and as Graphviz's DOT."""

from __future__ import annotations

import textwrap
from collections import defaultdict

from .outline import Box, Outline

_FILLS = {
    "input": "#e8eaed",
    "OP_BITSORT": "#d6e6f7",
    "OP_TILEDMRGSORT": "#d7eedc",
    "OP_EXTRACT": "#fce9c9",
    "OP_RADIX_SELECT": "#e7dcf4",
}
_USE_FILLS = {"input": "#4a86c5", "output": "#e9a23b", "temp": "#56a56f"}
_INK, _LINE, _ALARM = "#202124", "#6b7280", "#c5221f"

# In pixels. The font is monospaced, so that a text's width is known without measuring it.
_FONT, _LETTER, _LEADING = 11, 6.7, 15
_MARGIN, _GAP, _RISE, _BAR = 16, 12, 24, 18
_NARROWEST = 700


def dot(outline: Outline) -> str:
    """Return the graph in the DOT language."""
    caption = [*outline.heading, outline.budget(), *textwrap.wrap(outline.host, 100)]
    lines = [
        f"graph [label={_dot_label(caption)}, labelloc=t, fontname=monospace, fontsize={_FONT}]",
        f'node [shape=box, style="rounded,filled", fontname=monospace, fontsize={_FONT}]',
    ]
    for place, box in enumerate(outline.boxes):
        label = _dot_label([box.title, *box.details])
        lines.append(f'n{place} [label={label}, fillcolor="{_FILLS[box.opcode]}"]')
        lines += [f"n{source} -> n{place}" for source in box.inputs]
    return "digraph topk {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _dot_label(lines: list[str]) -> str:
    # Graphviz expands backslash escapes and HTML entities even within quotes.
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'


class _Page:
    """SVG elements, written from the top down."""

    def __init__(self, width: float) -> None:
        self.width = width
        self.top: float = _MARGIN
        self.elements: list[str] = []

    def add(self, tag: str, text: str = "", /, **attributes: object) -> None:
        from html import escape  # Its table of entities would slow every `import pypto`.

        pairs = (
            f'{name.replace("_", "-")}="{round(value, 1) if isinstance(value, float) else value}"'
            for name, value in attributes.items()
        )
        self.elements.append(f"<{tag} {' '.join(pairs)}>{escape(text, quote=False)}</{tag}>")

    def paragraph(self, text: str, **style: object) -> None:
        for line in textwrap.wrap(text, int((self.width - 2 * _MARGIN) / _LETTER)):
            self.add("text", line, x=_MARGIN, y=self.top + _FONT, **style)
            self.top += _LEADING

    def finished(self) -> str:
        width, height = round(self.width), round(self.top + _MARGIN)
        opening = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" style="max-width:100%;height:auto" '
            f'font-family="monospace" font-size="{_FONT}" fill="{_INK}">'
        )
        paper = f'<rect width="{width}" height="{height}" fill="white"></rect>'  # For dark themes.
        return "\n".join([opening, paper, *self.elements, "</svg>\n"])


def svg(outline: Outline) -> str:
    """Return the graph above a bar of the unified buffer."""
    boxes = outline.boxes
    cells = _cells(boxes)
    letters = max(len(line) for box in boxes for line in (box.title, *box.details))
    box_width = letters * _LETTER + _GAP
    reach = max(abs(column) for column, _ in cells)
    page = _Page(max(_NARROWEST, 2 * reach * (box_width + _GAP) + box_width + 2 * _MARGIN))
    page.paragraph(outline.heading[0], font_weight="bold")
    for line in outline.heading[1:]:
        page.paragraph(line)
    _draw_graph(page, boxes, cells, box_width)
    _draw_budget(page, outline)
    page.paragraph(outline.host)
    return page.finished()


def _cells(boxes: list[Box]) -> list[tuple[float, int]]:
    """Return each box's column and layer: below its inputs, beside boxes with the same ones."""
    siblings = defaultdict(list)
    for place, box in enumerate(boxes):
        siblings[tuple(box.inputs)].append(place)
    cells = [(0.0, 0)]
    for place, box in enumerate(boxes[1:], 1):
        columns, layers = zip(*(cells[source] for source in box.inputs), strict=True)
        group = siblings[tuple(box.inputs)]
        shift = group.index(place) - (len(group) - 1) / 2
        cells.append((sum(columns) / len(columns) + shift, max(layers) + 1))
    return cells


def _draw_graph(
    page: _Page, boxes: list[Box], cells: list[tuple[float, int]], width: float
) -> None:
    height = (1 + max(len(box.details) for box in boxes)) * _LEADING + 8
    tops = [
        (page.width / 2 + column * (width + _GAP), page.top + _GAP + layer * (height + _RISE))
        for column, layer in cells
    ]
    for box, (x, y) in zip(boxes, tops, strict=True):
        for source in box.inputs:
            _draw_arrow(page, tops[source][0], tops[source][1] + height, x, y)
        frame = {"width": width, "height": height, "rx": 5, "stroke": _LINE}
        page.add("rect", x=x - width / 2, y=y, fill=_FILLS[box.opcode], **frame)
        lines = [box.title, *box.details]
        first = y + (height - len(lines) * _LEADING) / 2 + _FONT
        for number, line in enumerate(lines):
            style = {"text_anchor": "middle", "font_weight": "normal" if number else "bold"}
            page.add("text", line, x=x, y=first + number * _LEADING, **style)
    page.top = tops[-1][1] + height + _RISE


def _draw_arrow(page: _Page, from_x: float, from_y: float, x: float, y: float) -> None:
    """Turn only just above the target, where no box is. Markers would need ids unique to a page."""
    route = f"M{from_x:.1f} {from_y:.1f}V{y - _RISE * 0.6:.1f}H{x:.1f}V{y - 5:.1f}"
    page.add("path", d=route, fill="none", stroke=_LINE)
    page.add("path", d=f"M{x:.1f} {y:.1f}l-4 -7h8z", fill=_LINE)


def _draw_budget(page: _Page, outline: Outline) -> None:
    total, room = sum(outline.use.values()), page.width - 2 * _MARGIN
    scale = room / max(total, outline.ub_bytes)
    ink = _INK if outline.fits else _ALARM
    page.paragraph(outline.budget(), fill=ink)
    bar, left = {"y": page.top + 4, "height": _BAR}, float(_MARGIN)
    for name, size in outline.use.items():
        page.add("rect", x=left, width=max(size * scale, 1), fill=_USE_FILLS[name], **bar)
        left += max(size * scale, 1)
    capacity = max(outline.ub_bytes * scale, 1)
    page.add("rect", x=_MARGIN, width=capacity, fill="none", stroke=ink, stroke_width=2, **bar)
    page.top += _BAR + _GAP
    keys = [(name, fill, "none") for name, fill in _USE_FILLS.items()] + [("UB", "none", ink)]
    for number, (name, fill, stroke) in enumerate(keys):
        left = _MARGIN + 80 * number
        page.add("rect", x=left, y=page.top, width=10, height=10, fill=fill, stroke=stroke)
        page.add("text", name, x=left + 15, y=page.top + 9)
    page.top += _LEADING + _GAP
