"""Runs batch after batch of kernels, counts the outcomes, and saves the failures."""

from __future__ import annotations

import collections
import itertools
import re
import resource
import tempfile
import time
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterator, Sequence

import kernels
import reference
from batch import Setting, try_kernels
from devices import VERDICTS, Lighter, Outcome, flags
from model import Kernel
from shrink import shrink


@dataclass(frozen=True)
class Plan:
    lighter: Lighter
    seed: int
    languages: Sequence[str]
    levels: Sequence[str]
    devices: tuple[str, ...]
    batch: int  # kernels in a program
    findings: Path


@dataclass(frozen=True)
class Run:
    number: int  # of the kernel
    setting: Setting  # with one device
    outcome: Outcome

    def __str__(self) -> str:
        setting = self.setting
        return (f"{setting.language} kernel {self.number}, {setting.level} on {setting.devices[0]}: "
                f"{self.outcome.verdict}" + f": {self.outcome.detail}" * bool(self.outcome.detail))


def batches(plan: Plan) -> Iterator[tuple[range, Setting]]:
    """Yields batches that rotate languages and levels. Most are split and run under stress."""
    for number in itertools.count():
        turn, language = divmod(number, len(plan.languages))
        level = plan.levels[(turn + language) % len(plan.levels)]
        yield (range(number * plan.batch, (number + 1) * plan.batch),
               Setting(plan.languages[language], level, plan.devices, is_split=turn % 7 not in (2, 5),
                       stress=0 if turn % 5 == 1 else number + 1))


def run_batch(plan: Plan, numbers: range, setting: Setting) -> list[Run]:
    batch = [kernels.kernel(setting.language, plan.seed, number) for number in numbers]
    results = try_kernels(plan.lighter, batch, setting)
    return [Run(number, replace(setting, devices=(device,)), results[kernel.name, device])
            for number, kernel in zip(numbers, batch) for device in setting.devices]


def symptom(outcome: Outcome) -> tuple[str, str]:
    """Returns the features of a failure that must stay the same while its kernel shrinks."""
    words = re.sub(r"\S*[\d/]\S*", "", outcome.detail) if outcome.verdict == "did not build" else ""
    return outcome.verdict, words


def save(plan: Plan, name: str, batch: Sequence[Kernel], setting: Setting, heading: str) -> Path:
    """Saves the kernels as a program in the form that tests/repairs uses."""
    language = setting.language
    with tempfile.TemporaryDirectory(prefix="lighter-generator-") as folder:
        hashes = reference.expected_hashes(language, batch, Path(folder))
    program = reference.write(language, batch, hashes, setting.is_split)
    level, *options = setting.level.split()
    lines = [heading, f"on: {setting.devices[0]}", f"levels: {level}", f"flags: {' '.join(options + flags(language))}"]
    path = plan.findings / f"{name}.{language}"
    plan.findings.mkdir(parents=True, exist_ok=True)
    if program.part:
        (plan.findings / "parts").mkdir(exist_ok=True)
        (plan.findings / "parts" / path.name).write_text(program.part)
        lines.append(f"with: {path.name}")
    path.write_text(reference.comment(language, *lines) + program.main)
    return path


def shrink_and_save(plan: Plan, run: Run, rounds: int) -> Path:
    """Saves the kernel of a failed run, shrunk; or its whole batch, if it does not fail alone."""
    setting = run.setting
    name = f"seed_{plan.seed}_kernel_{run.number}"

    def fail(candidates: list[Kernel]) -> list[bool]:
        try:
            results = try_kernels(plan.lighter, candidates, setting)
        except reference.GeneratorError:  # an edit has made one of them invalid
            half = len(candidates) // 2
            return fail(candidates[:half]) + fail(candidates[half:]) if half else [False]
        return [symptom(results[each.name, setting.devices[0]]) == symptom(run.outcome) for each in candidates]

    kernel = kernels.kernel(setting.language, plan.seed, run.number)
    setting = replace(setting, is_split=False)
    if not fail([kernel])[0]:
        setting = run.setting
        if not setting.is_split or not fail([kernel])[0]:
            first = run.number - run.number % plan.batch
            batch = [kernels.kernel(setting.language, plan.seed, first + each) for each in range(plan.batch)]
            return save(plan, name, batch, setting, f"{run}. It did not fail alone.")
    smaller = shrink(kernel, fail, rounds)
    return save(plan, name, [smaller if fail([smaller])[0] else kernel], setting, str(run))


def report(runs: Sequence[Run]) -> str:
    counts = collections.Counter((run.setting.language, run.setting.devices[0], run.outcome.verdict)
                                 for run in runs)
    rows = [["", *VERDICTS]]
    for language, device in sorted({key[:2] for key in counts}):
        rows.append([f"{language} on {device}", *(str(counts[language, device, each]) for each in VERDICTS)])
    rows.append([f"all {len(runs)} runs", *(str(sum(run.outcome.verdict == each for run in runs)) for each in VERDICTS)])
    used = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return "\n".join([*(f"{row[0]:16}" + "".join(f"{cell:>15}" for cell in row[1:]) for row in rows),
                      f"{sum(each.ru_utime + each.ru_stime for each in used):.0f} s of CPU time"])


def search(plan: Plan, max_runs: float, seconds: float, jobs: int) -> list[Run]:
    """Starts batches until either limit is reached or the user interrupts, and prints each failure."""
    runs: list[Run] = []
    end, started, upcoming = time.monotonic() + seconds, 0, batches(plan)
    pending: set[Future[list[Run]]] = set()
    with ProcessPoolExecutor(jobs) as pool:
        try:
            while True:
                while len(pending) < jobs and started < max_runs and time.monotonic() < end:
                    pending.add(pool.submit(run_batch, plan, *next(upcoming)))
                    started += plan.batch * len(plan.devices)
                if not pending:
                    break
                done, pending = wait(pending, return_when=FIRST_COMPLETED)
                for future in done:
                    runs += future.result()
                    for run in future.result():
                        if run.outcome.verdict != "right":
                            print(run, flush=True)
                    print(f"{len(runs)} runs, {len(failures(runs))} failed", flush=True)
        except KeyboardInterrupt:
            print("interrupted")
    return runs


def failures(runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if run.outcome.verdict != "right"]


def most_varied(failed: Sequence[Run]) -> list[Run]:
    """Returns one run per kernel. The first few differ in language, device or symptom."""
    kinds: dict[object, list[Run]] = collections.defaultdict(list)
    for run in {run.number: run for run in reversed(failed)}.values():
        kinds[run.setting.language, run.setting.devices, symptom(run.outcome)].insert(0, run)
    return [run for turn in itertools.zip_longest(*kinds.values()) for run in turn if run]
