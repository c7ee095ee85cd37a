"""Builds programs with Lighter, and runs their kernels so that no failure hides another."""

from __future__ import annotations

import os
import re
import resource
import selectors
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from writer import Program

DEVICES = ("cpu", "sm_90", "gfx90a")
VERDICTS = ("right", "wrong", "crashed", "hung", "did not build")
COMMAND = {"c": "cc", "cpp": "c++", "f90": "fortran"}


@dataclass(frozen=True)
class Outcome:
    verdict: str
    detail: str = ""


@dataclass(frozen=True)
class Lighter:
    """A folder that `make generate` or `make test` has built, with its simulators."""

    build: Path
    patience: float = 20  # the seconds that one kernel may take

    def environment(self) -> dict[str, str]:
        return {name: value for name, value in os.environ.items()
                if not re.match("LIGHTER_(?!DEPS)|LD_|OMP_|CUDA_DOUBLE|KFD_DOUBLE", name)}

    def compile(self, language: str, program: Program, level: str, devices: Sequence[str],
                folder: Path) -> str | None:
        """Makes folder/program. Returns the compiler's messages if it fails."""
        sources = {f"part.{language}": program.part, f"main.{language}": program.main}
        for name, text in sources.items():
            (folder / name).write_text(text)
        seconds = 10 + (program.main + program.part).count("\n") // 100  # several times what is usual
        lines = ["-Xcuda-ptxas", "-lineinfo"] * any(device.startswith("sm_") for device in devices)
        process = subprocess.Popen(
            [self.build / "bin/lighter", COMMAND[language], f"--offload-arch={','.join(devices)}", *level.split(),
             *lines, *flags(language), *(name for name in sources if sources[name]), "-o", "program"],
            cwd=folder, env={**self.environment(), "TMPDIR": str(folder)}, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, text=True, errors="replace", start_new_session=True,
            preexec_fn=lambda: limit(seconds))
        try:
            messages = process.communicate()[0]
        finally:
            stop(process)
        return messages if process.returncode != 0 or re.search(r"\berror:", messages) else None

    def machine(self, device: str, stress: int) -> dict[str, str]:
        """Returns the variables under which a program sees only that device."""
        if device == "cpu":
            return {"LIGHTER_DEVICES": "cpu", "KMP_BLOCKTIME": "0"}
        if device.startswith("sm_"):
            return {"LIGHTER_DEVICES": "cuda", "LD_LIBRARY_PATH": f"{self.build}/tests/cuda-double",
                    "CUDA_DOUBLE_DEVICES": f"{device}:sms=2", "CUDA_DOUBLE_STRESS": str(stress),
                    "CUDA_DOUBLE_POISON_RACES": "1"}
        double = self.build / "tests/kfd-double"
        return {"LIGHTER_DEVICES": "hsa", "LD_PRELOAD": "libkfd_double.so",
                "LD_LIBRARY_PATH": f"{double}:{double}/rocr", "KFD_DOUBLE_DEVICES": device}

    def run(self, folder: Path, count: int, device: str, stress: int) -> list[Outcome]:
        """Runs the program's kernels, starting it again after each that ends it."""
        outcomes: list[Outcome] = []
        while len(outcomes) < count:
            outcomes += self.run_from(folder, len(outcomes), count, device, stress)
        return outcomes

    def run_from(self, folder: Path, first: int, count: int, device: str, stress: int) -> list[Outcome]:
        variables = {**self.environment(), **self.machine(device, stress), "OMP_TARGET_OFFLOAD": "mandatory"}
        with open(folder / "errors", "w") as errors:
            process = subprocess.Popen([folder / "program", str(first)], env=variables, stdout=subprocess.PIPE,
                                       stderr=errors, start_new_session=True, preexec_fn=limit)
        try:
            output, has_ended = read_while_alive(process, self.patience)
        finally:
            stop(process)
        outcomes = [Outcome(verdict, detail) for verdict, detail
                    in re.findall(r"^\w+: (right|wrong),? ?(.*)", output, re.M)]
        is_clean = has_ended and process.returncode == any(each.verdict == "wrong" for each in outcomes)
        if first + len(outcomes) == count:
            if is_clean:
                return outcomes
            outcomes.pop()  # a failure at exit goes to the last kernel
        messages = (folder / "errors").read_text(errors="replace")
        return [*outcomes, Outcome("crashed", first_error(messages) or f"status {process.returncode}")
                if has_ended else Outcome("hung")]


def flags(language: str) -> list[str]:
    return ["-fopenmp-version=52"] if language == "f90" else ["-w", "-lm"]


def limit(seconds: int | None = None) -> None:
    """Disables core dumps and limits CPU time. A compiler that runs out prints its current work."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if seconds:
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 5))


def stop(process: subprocess.Popen[str] | subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    if process.stdout:
        process.stdout.close()


def read_while_alive(process: subprocess.Popen[bytes], patience: float) -> tuple[str, bool]:
    """Reads until the process ends or is silent for `patience` seconds. Returns its output, and
    whether it ended.
    """
    assert process.stdout
    output = b""
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while selector.select(patience):
            more = os.read(process.stdout.fileno(), 1 << 16)
            if not more:
                process.wait()
                return output.decode(errors="replace"), True
            output += more
    return output.decode(errors="replace"), False


def first_error(messages: str) -> str:
    """Returns the line that says most about a failure."""
    lines = [line.strip() for line in messages.splitlines()
             if line.strip() and not re.search("(?i)warning|OMP: Hint", line)]
    frames = [line.split(None, 2)[-1] for line in lines
              if re.match(r"#\d+ .* (\S+ )?(llvm|clang|Fortran|mlir|fir)::", line) and "::sys::" not in line]
    errors = [line for line in lines if re.search("error|ERROR|[Aa]ssertion|simulator:", line)
              and not re.search("Semantic errors|Could not parse", line)]
    return ((frames if "Stack dump" in messages and "LLVM ERROR" not in messages else []) + errors + lines + [""])[0][:300]
