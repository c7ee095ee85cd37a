"""The helpers and the runner for tests that are written in Python.

A test file imports these names, derives its classes from Case, and ends by calling main()."""

import functools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
SAMPLES = SOURCE / "tests/cli/samples"
BUILD = Path(os.environ["TEST_BUILD"]).resolve()
LIGHTER = BUILD / "bin/lighter"
LLVM_22 = Path("/usr/lib/llvm-22/lib")
HOST = os.uname().machine

# The settings of whoever runs the tests, or of the job that they run in, must not reach them.
CLEAN = {name: value for name, value in os.environ.items()
         if not re.match("LIGHTER_(?!DEPS)|LD_|OMP|CUDA_VISIBLE|MPI_|PMI|SLURM_|NO_COLOR|MAKE", name)}
CLEAN["LC_ALL"] = "C"
NVCC = Path(os.environ["TEST_NVCC"])
if NVCC.exists():
    CLEAN["PATH"] += f":{NVCC.parent}"


def double(devices, **more):
    """Returns the variables that simulate these NVIDIA GPUs, and hide any AMD GPU."""
    return {"LD_LIBRARY_PATH": BUILD / "tests/cuda-double", "CUDA_DOUBLE_DEVICES": devices,
            "LIGHTER_DEVICES": "!hsa", **more}


def amd_double(devices, **more):
    """Returns the variables that simulate these AMD GPUs, and hide any NVIDIA GPU. Needs ROCr."""
    folder = BUILD / "tests/kfd-double"
    need(folder / "libkfd_double.so")
    return {"LD_PRELOAD": "libkfd_double.so", "LD_LIBRARY_PATH": f"{folder}:{folder}/rocr",
            "KFD_DOUBLE_DEVICES": devices, "LIGHTER_DEVICES": "!cuda", **more}


def need(*things):
    """Skips the case unless each command or path exists."""
    path = CLEAN["PATH"]
    for thing in things:
        if not (thing.exists() if isinstance(thing, Path) else shutil.which(thing, path=path)):
            raise unittest.SkipTest(f"{thing} was not found")


def without_sanitizers(reason):
    """Decorates a case that must be skipped in a build with a sanitizer."""
    return unittest.skipIf(os.environ.get("TEST_SANITIZED") == "1", reason)


def run(*command, status=0, cwd=None, input=None, seconds=280, **variables):
    """Runs the command, and fails if it exits with another status. None accepts any."""
    environment = {**CLEAN, **{name: str(value) for name, value in variables.items()}}
    result = subprocess.run(command, cwd=cwd, env=environment, input=input or "", timeout=seconds,
                            capture_output=True, text=True, errors="surrogateescape")
    if status is not None and result.returncode != status:
        raise AssertionError(f"{command} ended with {result.returncode}, not {status}:\n"
                             f"{result.stdout}{result.stderr}")
    return result


def lighter(*arguments, **options):
    return run(LIGHTER, *arguments, **options)


@functools.cache
def scratch():
    return tempfile.TemporaryDirectory(prefix="lighter-test-")


def new_folder():
    return Path(tempfile.mkdtemp(dir=scratch().name)).resolve()


@functools.cache
def stock(version, targets, source, *flags):
    """Builds with LLVM's own compiler and runtime, once, and returns the output's path."""
    need(f"clang-{version}", LLVM_22 / "libomptarget.so")
    if version == "19":
        need(Path(os.environ["TEST_LLVM_19"]))
    if "sm_" in targets:
        need(NVCC)
        flags += ("-Xcuda-ptxas", "-lineinfo")
    product = new_folder() / "product"
    language = ["--c++"] if source.suffix == ".cpp" else []
    run(SOURCE / "scripts/omp-cc", *language, version, targets, "-O2", source, *flags,
        "-o", product)
    return product


def copy_prefix(prefix):
    for part in ("bin", "include", "lib"):
        shutil.copytree(BUILD / part, prefix / part, symlinks=True)
    return prefix


def traced_kernels(file):
    events = json.loads(Path(file).read_text())["traceEvents"]
    return [event for event in events if event.get("cat") == "kernel"]


def opened_gpus(log):
    """Returns the GPU of each context that was created, from the CUDA simulator's log."""
    return re.findall(r"context created device=(\d+)", Path(log).read_text())


class Case(unittest.TestCase):
    """Runs each case in a new, empty folder."""

    def setUp(self):
        os.chdir(new_folder())

    def refused(self, *arguments, saying, status=2, **options):
        result = lighter(*arguments, status=status, **options)
        self.assertIn(saying, result.stderr)
        self.assertRegex(result.stderr, "^lighter: ")
        self.assertEqual(result.stdout, "")


class CountingResult(unittest.TextTestResult):
    """Counts the cases and subtests that passed."""

    passes = 0

    def addSuccess(self, test):
        super().addSuccess(test)
        self.passes += 1

    def addSubTest(self, test, subtest, err):
        super().addSubTest(test, subtest, err)
        self.passes += err is None


def main():
    """Runs the file's cases, and prints each skip in the form that run_test.sh records."""
    runner = unittest.TextTestRunner(verbosity=2, resultclass=CountingResult)
    result = unittest.main(exit=False, testRunner=runner).result
    os.chdir("/")
    scratch().cleanup()
    for case, reason in result.skipped:
        print(f"skipped case {case.id().removeprefix('__main__.')}: {reason}")
    if not result.wasSuccessful():
        sys.exit(1)
    if not result.passes:
        sys.exit(77 if result.skipped else "FAILED: no case ran")
