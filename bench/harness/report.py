"""Converts the results to JSON, and that JSON to tables of text."""

import math
from dataclasses import asdict
from typing import Any

from .model import LIGHTER, Measure, Results
from .targets import TARGETS

FORMAT_VERSION = 1
Json = dict[str, Any]


def describe(measure: Measure, results: Results) -> Json:
    rivals = [name for name in measure.samples if name != LIGHTER and LIGHTER in measure.samples]
    targets = [
        {
            "rival": target.rival,
            "rival_measure": target.rival_measure,
            "limit": target.limit,
            "figure": figure,
            "holds": figure <= target.limit,
        }
        for target in TARGETS
        if (target.device, target.measure) == (measure.device, measure.name)
        and (figure := target.figure(results)) is not None
    ]
    return {
        "device": measure.device,
        "name": measure.name,
        "unit": measure.unit,
        "figures": {
            name: {"median": measure.median(name), "low": min(values), "high": max(values)}
            for name, values in measure.samples.items()
        },
        "cost_ratios": {name: measure.cost(LIGHTER) / measure.cost(name) for name in rivals},
        "targets": targets,
    }


def to_json(results: Results, conditions: Json) -> Json:
    return {
        "version": FORMAT_VERSION,
        **conditions,
        "measures": [describe(measure, results) for measure in results.measures.values()],
        "failures": [asdict(failure) for failure in results.failures],
    }


def digits(value: float, count: int = 3) -> str:
    """Formats the value with `count` significant digits, and no exponent."""
    places = count - 1 - math.floor(math.log10(value)) if value > 0 else 0
    return f"{value:.{max(places, 0)}f}"


def figure_cell(figure: Json | None) -> str:
    if not figure:
        return ""
    spread = (figure["high"] - figure["low"]) / 2 / figure["median"]
    return f"{digits(figure['median'])} ±{spread:.0%}"


def target_cell(target: Json, unit: str) -> str:
    rival = " ".join(filter(None, [target["rival"], target["rival_measure"]]))
    verdict = "holds" if target["holds"] else "MISSED"
    figure = (
        f" at {digits(target['figure'])}" if target["rival_measure"] or not target["holds"] else ""
    )
    return f"≤ {target['limit']:.3g} {f'× {rival}' if rival else unit} {verdict}{figure}"


def table(measures: list[Json]) -> list[str]:
    contenders = list(dict.fromkeys(name for measure in measures for name in measure["figures"]))
    rivals = [name for name in contenders if name != LIGHTER]
    rows = [["measure", "unit", *contenders, *(f"× {name}" for name in rivals), "target"]]
    for measure in measures:
        ratios = measure["cost_ratios"]
        rows.append(
            [
                measure["name"],
                measure["unit"],
                *(figure_cell(measure["figures"].get(name)) for name in contenders),
                *(digits(ratios[name], 2) if name in ratios else "" for name in rivals),
                "; ".join(target_cell(target, measure["unit"]) for target in measure["targets"]),
            ]
        )
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def to_text(report: Json) -> str:
    lines = [
        f"Medians of {report['rounds']} rounds, ± half their range. "
        "A ratio is Lighter's time or memory over the rival's."
    ]
    for device, name in report["devices"].items():
        measures = [measure for measure in report["measures"] if measure["device"] == device]
        lines += ["", f"{device.upper()}: {name}", *table(measures)]
    lines.append("")
    lines += [
        "{contender} failed {contest} on the {device}: {reason}".format(**failure)
        for failure in report["failures"]
    ]
    verdicts = [target["holds"] for measure in report["measures"] for target in measure["targets"]]
    lines.append(f"{sum(verdicts)} of the {len(verdicts)} targets that could be judged hold.")
    if report["trial"]:
        lines.append("This was a trial run: its figures mean nothing.")
    return "\n".join(lines)
