"""Tests that the generator writes valid programs, notices each kind of failure, and shrinks one."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import campaign
import harness
import kernels
import reference
from batch import Setting, try_kernels
from devices import Lighter
from model import Construct, Kernel, Line, rewrite

GENERATE = Path(__file__).with_name("generate.py")
ON_CPU = Setting("c", "-O0", ("cpu",), is_split=False, stress=0)


def emit(language: str, count: int, **variables: str) -> Path:
    source = Path(f"kernels.{language}")
    harness.run(sys.executable, GENERATE, "emit", "--language", language, "--seed", "1", "--kernels",
                str(count), "-o", source, **variables)
    return source


def broken_kernel(number: int, code: str) -> Kernel:
    """Returns a kernel whose host code also runs `code`, but only when built with OpenMP."""
    kernel = kernels.kernel("c", 1, number)
    return replace(kernel, body=(*kernel.body, Line(f"#ifdef _OPENMP\n{code}\n#endif")))


class Programs(harness.Case):
    def setUp(self) -> None:
        harness.need("gcc", "g++", "gfortran", "clang-22", "flang-22")
        super().setUp()

    def test_a_seed_always_gives_the_same_program(self) -> None:
        self.assertEqual(emit("c", 20, PYTHONHASHSEED="1").read_text(),
                         emit("c", 20, PYTHONHASHSEED="2").read_text())

    def test_no_answer_rests_on_undefined_behaviour(self) -> None:
        checks = ["-fsanitize=undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
        for language, more in (("c", ["-ftrivial-auto-var-init=pattern"]),
                               ("f90", ["-fcheck=bounds", "-finit-integer=77", "-finit-real=nan"])):
            batch = [kernels.kernel(language, 2, number) for number in range(20)]
            self.assertEqual(reference.expected_hashes(language, batch, Path.cwd(), checks + more),
                             reference.expected_hashes(language, batch, Path.cwd()))

    def test_a_program_fails_on_the_host(self) -> None:
        for language, command, flag in (("c", "cc", "-lm"), ("f90", "fortran", "-fopenmp-version=52")):
            harness.lighter(command, "--offload-arch=cpu", emit(language, 3), flag, "-o", "program")
            self.assertEqual(harness.run("./program").stdout.count(": right"), 3)
            on_host = harness.run("./program", status=1, OMP_TARGET_OFFLOAD="disabled")
            self.assertEqual(on_host.stdout.count("on the host"), 3)

    def test_no_failure_hides_another(self) -> None:
        codes = {"crashed": "abort();", "hung": "while (!zero);", "did not build": "undeclared++;",
                 "wrong": "record(1);", "right": ""}
        batch = [broken_kernel(number, code) for number, code in enumerate(codes.values())]
        results = try_kernels(Lighter(harness.BUILD, patience=10), batch, ON_CPU)
        self.assertEqual([results[kernel.name, "cpu"].verdict for kernel in batch], list(codes))

    def test_a_failure_is_shrunk_and_saved(self) -> None:
        def crashing(_: Any, node: Any) -> Any:
            is_target = isinstance(node, Construct) and node.leaves[0] == "target"
            return (Line("if (!SERIAL) abort();"), node) if is_target else node

        kernel = rewrite(kernels.kernel("c", 1, 0), crashing)
        plan = campaign.Plan(Lighter(harness.BUILD), 1, ["c"], ["-O0"], ("cpu",), 1, Path.cwd())
        with mock.patch("kernels.kernel", return_value=kernel):
            failure, = campaign.run_batch(plan, range(1), ON_CPU)
            saved = campaign.shrink_and_save(plan, failure, rounds=2)
        self.assertLess(len(saved.read_text()), len(reference.write("c", [kernel], [0], False).main))
        self.assertIn("// on: cpu\n// levels: -O0\n", saved.read_text())
        harness.lighter("cc", "--offload-arch=cpu", saved, "-lm", "-o", "program")
        harness.run("./program", status=-6)
        harness.run("gcc", saved, "-lm", "-o", "program")
        harness.run("./program")


harness.main()
