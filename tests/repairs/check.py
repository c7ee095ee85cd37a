"""Builds programs/$TEST_PROGRAM with Lighter, and runs it on each device. It checks its own answers.

Comment lines of these forms, at the start of a line, change that:

    on: cpu sm_90 gfx90a    the devices; the default is these three
    levels: -O0 -O2         the default is these two
    flags: ...              more options for the compiler
    env: NAME=VALUE...      variables for the run
    with: NAME...           more sources, from programs/parts, which are compiled first
    refused: TEXT           the build must fail with TEXT, naming just the lines that end in "refused"
    stops: TEXT             the program must fail with TEXT
"""

import os
import re
from pathlib import Path

import harness

PROGRAMS = Path(__file__).parent / "programs"
PROGRAM = PROGRAMS / os.environ["TEST_PROGRAM"]
TEXT = PROGRAM.read_text()
COMMAND = {".c": "cc", ".cpp": "c++", ".f90": "fortran", ".F90": "fortran"}[PROGRAM.suffix]


def field(name, default=""):
    found = re.search(rf"^(?://|!) {name}: (.*)", TEXT, re.M)
    return found[1] if found else default


DEVICES = field("on", "cpu sm_90 gfx90a").split()
VARIABLES = dict(word.split("=", 1) for word in field("env").split())


def build(level, status):
    harness.need("flang-22" if COMMAND == "fortran" else "clang-22", harness.NVCC)
    parts = [PROGRAMS / "parts" / name for name in field("with").split()]
    return harness.lighter(COMMAND, f"--offload-arch={','.join(DEVICES)}", level, "-Xcuda-ptxas",
                           "-lineinfo", *parts, PROGRAM, *field("flags").split(), "-o", "program",
                           status=status)


def machine(device):
    """The variables that leave the program that device alone."""
    if device == "cpu":
        return {"LIGHTER_DEVICES": "cpu"}
    if device.startswith("sm_"):
        return harness.double(f"{device}:sms=2", LIGHTER_DEVICES="cuda", CUDA_DOUBLE_STRESS=1)
    return harness.amd_double(f"{device}:pcie", LIGHTER_DEVICES="hsa")


class Program(harness.Case):
    def check_refusal(self, level):
        lines = {str(number) for number, text in enumerate(TEXT.splitlines(), 1)
                 if text.endswith("refused")}
        messages = build(level, status=1).stderr
        named = re.findall(rf"lighter: error: \S*{re.escape(PROGRAM.name)}:(\d+)\b.*"
                           + re.escape(field("refused")), messages)
        self.assertEqual(set(named), lines, messages)

    def check_runs(self, level):
        self.assertNotIn("ld.lld: warning", build(level, status=0).stderr)
        for device in DEVICES:
            with self.subTest(device=device):
                result = harness.run("./program", OMP_TARGET_OFFLOAD="mandatory",
                                     LIGHTER_LOG="info", status=None if field("stops") else 0,
                                     **machine(device), **VARIABLES)
                if field("stops"):
                    self.assertNotEqual(result.returncode, 0)
                    self.assertIn(field("stops"), result.stderr)
                    continue
                self.assertRegex(result.stderr, r"on (cpu|cuda|hsa):0")

    def test_each_level(self):
        for level in field("levels", "-O0 -O2").split():
            with self.subTest(level=level):
                (self.check_refusal if field("refused") else self.check_runs)(level)


harness.main()
