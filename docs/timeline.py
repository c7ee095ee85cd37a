"""Draws the tutorial's picture: the copies and kernels of two traces, on one time scale.

    python3 docs/timeline.py before.json after.json >docs/timeline.svg

The traces come from `lighter run --trace`, as docs/tutorial.md shows.
"""

import json
import sys
from html import escape
from pathlib import Path
from typing import NamedTuple

TITLES = ("Before: maps on the kernel", "After: target data around the loop")
ROWS = {"to device": "#d9730d", "kernel": "#2a6fb0", "from device": "#a23b72"}
WIDTH, LEFT, RIGHT = 760, 100, 28
ROW_HEIGHT, PANEL_HEIGHT = 22, 108


class Span(NamedTuple):
    row: str
    device: str
    start_ms: float
    length_ms: float
    size: int


def read_spans(trace: Path) -> list[Span]:
    """Returns the trace's copies and kernels, timed from the first of them."""
    events = [event for event in json.loads(trace.read_text())["traceEvents"]
              if event.get("cat") in ("kernel", "transfer")]
    origin = min(event["ts"] for event in events)
    return [Span("kernel" if event["cat"] == "kernel" else event["name"].partition(":")[0],
                 event["args"]["device"], (event["ts"] - origin) / 1000, event["dur"] / 1000,
                 event["args"].get("bytes", 0))
            for event in events]


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(words)}</text>'


def draw_panel(title: str, spans: list[Span], top: int, pixels_per_ms: float) -> list[str]:
    kernels = sum(span.row == "kernel" for span in spans)
    megabytes = sum(span.size for span in spans) / 1e6
    summary = f"{kernels} kernels on {spans[0].device}, {megabytes:.0f} MB copied"
    parts = [text(12, top + 22, title, 'font-weight="bold"'),
             text(WIDTH - RIGHT, top + 22, summary, 'text-anchor="end"')]
    for index, (row, colour) in enumerate(ROWS.items()):
        y = top + 32 + index * ROW_HEIGHT
        parts.append(text(LEFT - 8, y + 14, row, 'text-anchor="end"'))
        parts.append(f'<rect x="{LEFT}" y="{y}" width="{WIDTH - LEFT - RIGHT}" height="18" '
                     'fill="#f1f1f1"/>')
        for span in spans:
            # Each bar gives up a little width, so that neighbours stay apart.
            width = span.length_ms * pixels_per_ms - 0.6
            if span.row == row and width > 0:
                parts.append(f'<rect x="{LEFT + span.start_ms * pixels_per_ms:.1f}" y="{y}" '
                             f'width="{width:.2f}" height="18" fill="{colour}"/>')
    return parts


def draw_axis(top: int, end_ms: float, pixels_per_ms: float) -> list[str]:
    step = next(digit * 10**power for power in range(9) for digit in (1, 2, 5)
                if end_ms / (digit * 10**power) <= 8)
    parts = [f'<path d="M{LEFT} {top}H{WIDTH - RIGHT}" stroke="#555"/>']
    for ms in range(0, int(end_ms) + 1, step):
        x = LEFT + ms * pixels_per_ms
        parts.append(f'<path d="M{x:.1f} {top}v5" stroke="#555"/>')
        parts.append(text(x, top + 19, f"{ms} ms", 'text-anchor="middle" fill="#555"'))
    return parts


def draw(traces: list[list[Span]]) -> str:
    end_ms = max(span.start_ms + span.length_ms for spans in traces for span in spans)
    pixels_per_ms = (WIDTH - LEFT - RIGHT) / end_ms
    bottom = len(traces) * PANEL_HEIGHT
    size = f'width="{WIDTH}" height="{bottom + 30}"'
    # The picture brings its own background, so it reads the same on a dark page.
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" '
             'font-size="13">', f'<rect {size} fill="white"/>']
    for index, (title, spans) in enumerate(zip(TITLES, traces)):
        parts += draw_panel(title, spans, index * PANEL_HEIGHT, pixels_per_ms)
    return "\n".join([*parts, *draw_axis(bottom, end_ms, pixels_per_ms), "</svg>"])


if __name__ == "__main__":
    if len(sys.argv) != 1 + len(TITLES):
        sys.exit("usage: timeline.py BEFORE.json AFTER.json")
    print(draw([read_spans(Path(name)) for name in sys.argv[1:]]))
