"""Measures Lighter against LLVM and the bare driver, in turns within one run."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from . import chart, contests, report, runner
from .model import DRIVER, DROP_IN, LIGHTER, BenchError, Contest
from .programs import Builder


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench.harness", description=__doc__)
    add = parser.add_argument
    add("build", type=Path, help="Lighter's build folder; results go to its bench/results")
    add("--device", choices=["cpu", "gpu"], help="only that kind (default: both, if present)")
    add(
        "--only",
        metavar="NAME",
        nargs="+",
        help="contests whose names start so, such as costs or crowd",
    )
    add("--rounds", type=int, default=5)
    add("--trial", action="store_true", help="tiny sizes, to see that everything runs")
    add("--build-for", metavar="ARCH", help="only build the programs, for a GPU such as sm_90")
    add("--no-build", action="store_true", help="run programs that were built on another machine")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def find_devices(prefix: Path) -> dict[str, report.Json]:
    """Returns the first CPU device and the first GPU."""
    try:
        printed = subprocess.check_output([prefix / "bin" / "lighter", "info", "--json"])
    except (OSError, subprocess.CalledProcessError) as error:
        raise BenchError(f"{prefix} holds no working build of Lighter: {error}") from error
    devices: dict[str, report.Json] = {}
    for device in json.loads(printed)["devices"]:
        devices.setdefault("cpu" if device["platform"] == "cpu" else "gpu", device)
    return devices


def prepare(
    builder: Builder, devices: dict[str, report.Json], arguments: argparse.Namespace
) -> list[Contest]:
    chosen = []
    if "cpu" in devices:
        if not arguments.no_build:
            builder.for_cpu()
        chosen += contests.cpu_contests(builder, arguments.trial)
    if "gpu" in devices:
        architecture = devices["gpu"]["architecture"].split(":")[0]
        if not arguments.no_build:
            builder.for_gpu(architecture)
        chosen += contests.gpu_contests(builder, architecture, arguments.trial)
    names = ", ".join(dict.fromkeys(contest.name for contest in chosen))
    chosen = [
        contest for contest in chosen if contest.name.startswith(tuple(arguments.only or [""]))
    ]
    if not chosen:
        raise BenchError(f"--only matches none of {names}")
    return chosen


def publish(figures: report.Json, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    print(report.to_text(figures))
    files = {"bench.json": json.dumps(figures, indent=1) + "\n", "bench.svg": chart.to_svg(figures)}
    for name, content in files.items():
        (folder / name).unlink(missing_ok=True)
        if content:
            (folder / name).write_text(content, encoding="utf-8")
            print(f"wrote {folder / name}")


def main() -> int:
    arguments = parse_arguments()
    prefix = arguments.build.resolve()
    devices = find_devices(prefix)
    folder = prefix / "bench" / ("trial" if arguments.trial else "results")
    builder = Builder(prefix, folder / "programs", 10 if arguments.trial else 10_000)
    builder.folder.mkdir(parents=True, exist_ok=True)
    if arguments.build_for:
        builder.for_gpu(arguments.build_for)
        return 0
    if arguments.trial:
        os.environ["BENCH_TRIAL"] = "1"
    devices = {kind: device for kind, device in devices.items() if arguments.device in (None, kind)}
    if not devices:
        raise BenchError("there is no such device here; `lighter info` says why")

    results = runner.run_contests(prepare(builder, devices, arguments), arguments.rounds)
    conditions = {
        "devices": {kind: device["name"] for kind, device in devices.items()},
        "cores": len(os.sched_getaffinity(0)),
        "rounds": arguments.rounds,
        "trial": arguments.trial,
    }
    publish(report.to_json(results, conditions), folder)
    return any(failure.contender in (LIGHTER, DROP_IN, DRIVER) for failure in results.failures)


try:
    sys.exit(main())
except BenchError as error:
    sys.exit(f"bench: {error}")
