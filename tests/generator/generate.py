#!/usr/bin/env python3
"""Generates OpenMP kernels, and compares what each device computes with gcc's answer without OpenMP.

README.md describes it. The status is 1 if a run failed, and 2 if the generator did.
"""

from __future__ import annotations

import argparse
import math
import random
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True

import campaign
import kernels
import reference
from batch import Setting
from devices import DEVICES, Lighter

LEVELS = ("2", "0", "3", "1", "2g", "0g")


def emit(options: argparse.Namespace) -> int:
    language = options.language
    numbers = range(options.first, options.first + options.kernels)
    batch = [kernels.kernel(language, options.seed, number) for number in numbers]
    with tempfile.TemporaryDirectory(prefix="lighter-generator-") as folder:
        hashes = reference.expected_hashes(language, batch, Path(folder))
    heading = f"Generated kernels {numbers[0]} to {numbers[-1]} of seed {options.seed}. Status 0 means right."
    options.output.write_text(reference.comment(language, heading)
                              + reference.write(language, batch, hashes, is_split=False).main)
    return 0


def make_plan(options: argparse.Namespace) -> campaign.Plan:
    build = options.build.resolve()
    needs = {"bin/lighter": True,
             "tests/cuda-double": any(device.startswith("sm_") for device in options.devices),
             "tests/kfd-double/libkfd_double.so": any(device.startswith("gfx") for device in options.devices)}
    for part, is_needed in needs.items():
        if is_needed and not (build / part).exists():
            raise reference.GeneratorError(f"{build / part} does not exist; `make generate` builds it")
    return campaign.Plan(Lighter(build, options.patience), options.seed, options.languages,
                         ["-O" + level.replace("g", " -g") for level in options.levels], tuple(options.devices),
                         options.batch, options.findings or build / "tests/generator/findings")


def run(options: argparse.Namespace) -> int:
    plan = make_plan(options)
    print(f"seed {plan.seed}", flush=True)
    max_runs = options.runs or (math.inf if options.minutes else 5000)
    runs = campaign.search(plan, max_runs, 60 * (options.minutes or math.inf), options.jobs)
    print(campaign.report(runs), flush=True)
    for failure in campaign.most_varied(campaign.failures(runs))[:options.save]:
        print(f"{campaign.shrink_and_save(plan, failure, options.rounds)}: {failure}", flush=True)
    return 1 if campaign.failures(runs) or not runs else 0


def shrink(options: argparse.Namespace) -> int:
    plan = make_plan(options)
    setting = Setting(plan.languages[0], plan.levels[0], plan.devices, is_split=True, stress=options.stress)
    failed = campaign.failures(campaign.run_batch(plan, range(options.kernel, options.kernel + 1), setting))
    print(f"{campaign.shrink_and_save(plan, failed[0], options.rounds)}: {failed[0]}"
          if failed else "right")
    return 1 if failed else 0


def positive(text: str) -> int:
    if not text.isdigit() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not '{text}'")
    return int(text)


def parser() -> argparse.ArgumentParser:
    main = argparse.ArgumentParser(description=__doc__)
    commands = main.add_subparsers(required=True, metavar="emit|run|shrink")

    one = commands.add_parser("emit", help="write one self-checking source")
    one.set_defaults(command=emit)
    one.add_argument("--language", choices=reference.LANGUAGES, required=True)
    one.add_argument("--seed", type=int, required=True)
    one.add_argument("--kernels", type=positive, default=1, help="how many")
    one.add_argument("--first", type=int, default=0, help="the number of the first")
    one.add_argument("-o", dest="output", type=Path, required=True)

    many = commands.add_parser("run", help="look for failures, and save some")
    many.set_defaults(command=run)
    many.add_argument("--seed", type=int, default=random.randrange(10**9), help="default: a fresh one")
    many.add_argument("--runs", type=positive, help="stop after so many; default 5000, without --minutes")
    many.add_argument("--minutes", type=float, help="stop after so long")
    many.add_argument("--jobs", type=positive, default=1)
    many.add_argument("--save", type=int, default=5, help="how many failures to shrink and save; default 5")

    again = commands.add_parser("shrink", help="shrink and save one kernel, in the first language and level")
    again.set_defaults(command=shrink)
    again.add_argument("--seed", type=int, required=True)
    again.add_argument("--kernel", type=int, required=True, help="its number")
    again.add_argument("--stress", type=int, default=1, help="the CUDA simulator's seed, or 0 for no stress")

    for command in (many, again):
        command.add_argument("--build", type=Path, default=Path("build"))
        command.add_argument("--languages", nargs="+", choices=reference.LANGUAGES, default=reference.LANGUAGES)
        command.add_argument("--levels", nargs="+", choices=LEVELS, default=LEVELS, help="as in -O2; g adds -g")
        command.add_argument("--devices", nargs="+", default=DEVICES, help=f"default: {' '.join(DEVICES)}")
        command.add_argument("--batch", type=positive, default=30, help="kernels in a program; default 30")
        command.add_argument("--patience", type=float, default=30, help="seconds until a kernel has hung; default 30")
        command.add_argument("--rounds", type=int, default=12, help="of shrinking; default 12")
        command.add_argument("--findings", type=Path, help="default: BUILD/tests/generator/findings")
    return main


if __name__ == "__main__":
    arguments = parser().parse_args()
    try:
        sys.exit(arguments.command(arguments))
    except (reference.GeneratorError, OSError) as error:
        print(f"generate.py: {error}", file=sys.stderr)
        sys.exit(2)
