"""Checks that the generated kernels of a fixed seed are right on each device."""

import sys
from pathlib import Path

import harness

GENERATE = Path(__file__).with_name("generate.py")


class Kernels(harness.Case):
    def check(self, language: str, *compilers: str) -> None:
        harness.need(*compilers, harness.NVCC, harness.BUILD / "tests/kfd-double/libkfd_double.so")
        result = harness.run(sys.executable, GENERATE, "run", "--build", harness.BUILD, "--seed", "1",
                             "--languages", language, "--batch", "12", "--runs", "72", "--save", "0",
                             "--patience", "120")
        self.assertRegex(result.stdout, r"all 72 runs +72 ")

    def test_c(self) -> None:
        self.check("c", "clang-22", "gcc")

    def test_cpp(self) -> None:
        self.check("cpp", "clang-22", "g++")

    def test_fortran(self) -> None:
        self.check("f90", "flang-22", "gfortran")


harness.main()
