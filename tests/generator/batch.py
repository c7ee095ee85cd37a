"""Tries many kernels in one program, since starting the compilers costs more than a kernel does."""

from __future__ import annotations

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

import reference
from devices import Lighter, Outcome, first_error
from model import Kernel
from writer import Program

Results = dict[tuple[str, str], Outcome]  # by the names of the kernel and the device


@dataclass(frozen=True)
class Setting:
    """How kernels are built and run."""

    language: str
    level: str
    devices: tuple[str, ...]
    is_split: bool  # some callees are in a second file
    stress: int  # the CUDA simulator's seed, or 0


def kernels_named_in(messages: str, program: Program) -> dict[str, str]:
    """Returns the kernels that a compiler's messages name by line or symbol, each with its error.

    That avoids bisecting the batch until the kernel is alone. After a crash, the error is left empty.
    """
    causes: dict[str, str] = {}
    for line in messages.splitlines():
        if not re.search(r"error|ERROR|Running pass|Generating code|LLVM IR generation|<eof>", line):
            continue
        names = re.findall(r"_(k\d+)", line)
        for file, number in re.findall(r'\b(main|part)\.\w+"?:(\d+)', line)[:not names]:
            before = "\n".join(getattr(program, file).splitlines()[:int(number)])
            names += re.findall(r"Kernel (\w+)", before)[-1:]
        for name in names[:1]:
            causes.setdefault(name, line.strip()[:300] if "error" in line.lower() else "")
    # The linker names only the first few functions that want a symbol.
    for line, users in re.findall(r"(.*undefined symbol.*)((?:\n>>>.*)+)", messages):
        causes |= {name: line for name in re.findall(r"_(k\d+)", users)}
    return causes


@dataclass
class Batch:
    lighter: Lighter
    language: str
    folder: Path
    expected: dict[str, int]

    def attempt(self, kernels: Sequence[Kernel], setting: Setting, devices: Sequence[str]) -> Results:
        program = reference.write(self.language, kernels, [self.expected[each.name] for each in kernels],
                                  setting.is_split)
        messages = self.lighter.compile(self.language, program, setting.level, devices, self.folder)
        if messages is None:
            return {(kernel.name, device): outcome for device in devices for kernel, outcome in zip(
                kernels, self.lighter.run(self.folder, len(kernels), device, setting.stress))}
        results: Results = {}
        if len(devices) > 1:
            attempts = [(kernels, [device]) for device in devices]
        else:
            causes = (kernels_named_in(messages, program) if len(kernels) > 1
                      else {kernels[0].name: ""})
            results = {(kernel.name, devices[0]): Outcome("did not build", causes[kernel.name] or first_error(messages))
                       for kernel in kernels if kernel.name in causes}
            rest = [kernel for kernel in kernels if kernel.name not in causes]
            groups = [rest] if results else [rest[:len(rest) // 2], rest[len(rest) // 2:]]
            attempts = [(group, list(devices)) for group in groups if group]
        for group, some in attempts:
            results |= self.attempt(group, setting, some)
        return results


def try_kernels(lighter: Lighter, kernels: Sequence[Kernel], setting: Setting) -> Results:
    with tempfile.TemporaryDirectory(prefix="lighter-generator-") as name:
        hashes = reference.expected_hashes(setting.language, kernels, Path(name))
        batch = Batch(lighter, setting.language, Path(name),
                      {kernel.name: hash for kernel, hash in zip(kernels, hashes)})
        return batch.attempt(kernels, setting, setting.devices)
