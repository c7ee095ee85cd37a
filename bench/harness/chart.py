"""Draws how many times faster than LLVM Lighter was, as SVG."""

import math
from html import escape

from .model import LLVM
from .report import Json, digits

SHOWN = {
    "no_region": "A program that runs no region",
    "one_region": "A program that runs one region",
    "one_of_10k_kernels": "One kernel used of 10,000",
    "solver_small": "Conjugate gradients, small",
    "solver_large": "Conjugate gradients, large",
    "empty_region": "An empty region",
    "scalar_region": "A region with one scalar",
    "eight_maps_region": "A region with eight small maps",
    "eight_present_region": "The same, already present",
    "region_8_threads": "Eight threads offloading",
    "nowait_chain_link": "A chain of nowait regions",
    "map_among_100k": "A map among 100,000",
    "lookup_among_100k": "A lookup among 100,000",
    "mapper_10k": "A mapper over 10,000 structs",
    "large_map_alloc": "Mapping a large array, no copy",
    "upload": "Upload",
    "download": "Download",
    "triad": "Triad",
    "dot": "Dot product",
}
WIDTH, LEFT, RIGHT, ROW, HEADING = 720, 230, 660, 22, 56


def text(x: float, y: float, words: str, anchor: str = "start", more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{more}>{escape(words)}</text>'


def panel(title: str, gains: dict[str, float], top: int) -> list[str]:
    """Bars grow from 1 on a logarithmic axis, so being slower points to the left."""
    low = min(math.log10(min(gains.values())) - 0.05, 0)
    high = max(math.log10(max(gains.values())), 1)

    def x_of(gain: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log10(gain) - low) / (high - low)

    first, bottom = top + HEADING, top + HEADING + ROW * len(gains)
    shapes = [text(12, top + 22, title, more=' font-weight="bold"')]
    for power in range(math.ceil(low), math.floor(high) + 1):
        x = x_of(10**power)
        shapes.append(f'<path d="M{x:.0f} {first - 6}V{bottom}" stroke="#ccc"/>')
        shapes.append(text(x, first - 10, f"{10**power:g}×", "middle", ' fill="#555"'))
    for row, (label, gain) in enumerate(gains.items()):
        y = first + ROW * row
        start, end = sorted([x_of(1), x_of(gain)])
        colour = "#2a6fb0" if gain >= 1 else "#c0392b"
        shapes.append(text(LEFT - 8, y + 13, label, "end"))
        shapes.append(
            f'<rect x="{start:.0f}" y="{y}" width="{max(end - start, 1):.0f}" height="16" fill="{colour}"/>'
        )
        shapes.append(text(end + 5, y + 13, f"{digits(gain, 2)}×"))
    return shapes


def to_svg(report: Json) -> str | None:
    """Returns None if nothing was measured on LLVM."""
    shapes: list[str] = []
    height = 0
    for device, name in report["devices"].items():
        ratios = {
            measure["name"]: measure["cost_ratios"].get(LLVM)
            for measure in report["measures"]
            if measure["device"] == device
        }
        gains = {label: 1 / ratio for key, label in SHOWN.items() if (ratio := ratios.get(key))}
        if gains:
            shapes += panel(
                f"Times faster than LLVM on the {device.upper()} device ({name})", gains, height
            )
            height += HEADING + ROW * len(gains) + 8
    if not shapes:
        return None
    size = f'width="{WIDTH}" height="{height}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, f'<rect {size} fill="white"/>', *shapes, "</svg>", ""])
