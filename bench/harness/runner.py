"""Runs the contenders of each contest in turns, and collects the measures that they print."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from .model import BenchError, Contest, Failure, Measure, Results, Run

TIMEOUT_SECONDS = 300


def environment_of(run: Run) -> dict[str, str]:
    folders = [str(run.libraries or ""), os.environ.get("LD_LIBRARY_PATH", "")]
    return {
        **os.environ,
        "LD_LIBRARY_PATH": os.pathsep.join(filter(None, folders)),
        "OMP_TARGET_OFFLOAD": "mandatory",
        **run.environment,
    }


def check_runtime(run: Run) -> None:
    """Asks the loader which runtime the program gets, so that no figure goes to the wrong one."""
    is_timer = Path(run.command[0]).name == "process"
    program = run.command[3 if is_timer else 0]
    listing = execute([program], {**environment_of(run), "LD_TRACE_LOADED_OBJECTS": "1"})
    if not any(
        f"=> {run.libraries}/{name}" in listing for name in ("libomptarget", "libLLVMOffload")
    ):
        raise BenchError(f"its runtime does not come from {run.libraries}")


def execute(command: list[str], environment: dict[str, str]) -> str:
    try:
        done = subprocess.run(
            command,
            env=environment,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise BenchError(f"it had not finished after {TIMEOUT_SECONDS} s") from error
    except OSError as error:
        raise BenchError(str(error)) from error
    if done.returncode:
        status = done.returncode
        cause = signal.Signals(-status).name if status < 0 else f"status {status}"
        raise BenchError(": ".join([cause, *done.stderr.strip().splitlines()[:1]]))
    return done.stdout


def record(results: Results, device: str, contender: str, output: str) -> None:
    for line in output.splitlines():
        name, value, unit = line.split()
        measure = results.measures.setdefault((device, name), Measure(device, name, unit))
        measure.samples.setdefault(contender, []).append(float(value))


def run_contest(contest: Contest, rounds: int, results: Results) -> None:
    """Drops a contender that fails once, since the times of a wrong answer mean nothing."""
    outputs: dict[str, list[str]] = {run.contender: [] for run in contest.runs}
    for number in range(rounds):
        first = number % len(contest.runs)
        for run in contest.runs[first:] + contest.runs[:first]:
            if run.contender not in outputs:
                continue
            try:
                if run.libraries and not number:
                    check_runtime(run)
                outputs[run.contender].append(execute(run.command, environment_of(run)))
            except BenchError as error:
                del outputs[run.contender]
                results.failures.append(
                    Failure(contest.device, contest.name, run.contender, str(error))
                )
    for contender, printed in outputs.items():
        record(results, contest.device, contender, "".join(printed))


def run_contests(contests: list[Contest], rounds: int) -> Results:
    results = Results()
    for contest in contests:
        print(f"running {contest.name} on the {contest.device.upper()}", file=sys.stderr)
        run_contest(contest, rounds, results)
    return results
