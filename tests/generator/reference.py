"""Writes programs, and gets their right answers from gcc without OpenMP."""

from __future__ import annotations

import re
import subprocess
from pathlib import Path
from typing import Sequence

from model import Kernel
from write_c import CWriter
from write_fortran import FortranWriter
from writer import Program

LANGUAGES = ("c", "cpp", "f90")
GCC = {"c": ["gcc"], "cpp": ["g++", "-std=c++17"], "f90": ["gfortran"]}


class GeneratorError(Exception):
    """A fault of the generator or of this machine, and not of Lighter."""


def write(language: str, kernels: Sequence[Kernel], expected: Sequence[int], is_split: bool) -> Program:
    writer = FortranWriter() if language == "f90" else CWriter(language == "cpp")
    return writer.program(kernels, expected, is_split)


def expected_hashes(language: str, kernels: Sequence[Kernel], folder: Path,
                    flags: Sequence[str] = ()) -> list[int]:
    source = folder / f"reference.{language}"
    source.write_text(write(language, kernels, [-1] * len(kernels), is_split=False).main)
    build = subprocess.run([*GCC[language], "-w", *flags, source.name, "-o", "reference", "-lm"],
                           cwd=folder, capture_output=True, text=True)
    if build.returncode != 0:
        raise GeneratorError(f"{GCC[language][0]} refuses a generated program:\n{build.stderr[:3000]}")
    run = subprocess.run([folder / "reference"], capture_output=True, text=True, timeout=120)
    hashes = [int(hash) for hash in re.findall(r": wrong, (\d+)$", run.stdout, re.M)]
    if len(hashes) != len(kernels):
        raise GeneratorError(f"{kernels[len(hashes)].name} fails without OpenMP:\n{run.stderr[:3000]}")
    return hashes


def comment(language: str, *lines: str) -> str:
    return "".join(f"{'!' if language == 'f90' else '//'} {line}\n" for line in lines) + "\n"
