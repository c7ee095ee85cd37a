"""Tests `lighter run --check` on OpenMP programs, mostly the cases in programs/check."""

from diagnosed import *


def defined_kinds():
    """Returns the names in LT_FINDINGS."""
    header = (SOURCE / "src/diagnostics/check/findings.h").read_text()
    return set(re.findall(r'X\(\w+, "([^"]+)"', header))


def cases(prefix):
    return [name for name in diagnose("", PROGRAM).stdout.split() if name.startswith(prefix)]


def expected(result):
    """Returns the findings that the case announced with NEXT_LINE, in the form of `findings`."""
    found = set()
    for file, line, words in re.findall(r"^line (.*?):(\d+) (.*)$", result.stdout, re.M):
        severity, kind, name = words.split(" ", 2)
        found.add((severity, kind, name.replace(" ", ""), file, int(line)))
    return sorted(found)


class Mistakes(Case):
    def test_each_is_reported_once_with_its_variable_and_line(self):
        kinds = set()
        for name in cases("bad_"):
            with self.subTest(name):
                result = diagnose("--check", PROGRAM, name, status=None)
                wanted = expected(result)
                self.assertEqual(findings(result), wanted, result.stderr)
                fails = any(severity == "error" for severity, *_ in wanted)
                self.assertEqual(result.returncode, int(fails), result.stderr)
                kinds |= {kind for _, kind, *_ in wanted}
        # test_client.py has the case for never-freed.
        self.assertEqual(kinds | {"never-freed"}, defined_kinds(), "each kind needs a bad_ case")

    def test_the_manual_has_each_kind(self):
        manual = (SOURCE / "docs/diagnostics.md").read_text()
        self.assertEqual({kind for kind in defined_kinds() if f"`{kind}`" not in manual}, set())

    def test_the_message_gives_the_extent_and_advice(self):
        text = diagnose("--check", PROGRAM, "bad_overruns_at_each_end", status=1).stderr
        self.assertIn("has 8000 bytes, but was written up to 8 bytes past its end [overrun]\n  ",
                      text)
        self.assertIn("has 80 bytes, but was written up to 8 bytes before its start", text)
        self.assertTrue(text.endswith(f"6 kernel launches of {PROGRAM.name}: 2 errors\n"), text)

    def test_an_overrun_may_reach_both_ends_and_beyond_the_guard(self):
        text = diagnose("--check", PROGRAM, "bad_overrun_of_both_ends_at_once", status=1).stderr
        self.assertIn("8 bytes before its start and 256 or more bytes past its end", text)

    def test_a_host_pointer_that_is_passed_as_it_is(self):
        result = diagnose("--check", PROGRAM, "host_pointer_as_a_device_pointer", status=int(ON_GPU))
        self.assertEqual(findings(result), [("error" if ON_GPU else "warning", "forgotten-map", "data",
                                             *marked_lines(result)["forgotten-map data"])])

    if ON_GPU:  # on the CPU device, a trap is a signal
        def test_a_trap_is_not_blamed_on_an_unmapped_pointer(self):
            result = diagnose("--check", PROGRAM, "trap_in_a_memory_kernel", status=1)
            self.assertIn("trap_in_a_memory_kernel", result.stderr)
            self.assertEqual(findings(result), [], result.stderr)

    def test_a_program_that_was_stopped_is_not_called_clean(self):
        self.assertRegex(diagnose("--check", PROGRAM, "stopped", status=1).stderr,
                         "checked 3 kernel launches of .*: it was stopped by the error above\n$")

    def test_a_fortran_array_is_named_once(self):
        need("flang-22", *[NVCC] * ON_GPU)
        lighter("fortran", f"--offload-arch={GPU if ON_GPU else 'cpu'}", "-Xcuda-ptxas", "-lineinfo",
                "-g", "-O1", SOURCE / "tests/diagnostics/programs/check/mistakes.f90", "-o", "mistakes")
        found = findings(diagnose("--check", "./mistakes", status=1))
        self.assertEqual([(kind, name, line) for _, kind, name, _, line in found],
                         [("overrun", "field(1:10)", 7), ("update-unmapped", "absent", 6)])

    def test_the_programs_own_failure_is_kept(self):
        diagnose("--check", PROGRAM, "bad_lost_result", "7", status=7)

    def test_nothing_is_said_without_the_option(self):
        self.assertEqual(diagnose("", PROGRAM, "bad_lost_result").stderr, "")

    def test_a_destructor_is_checked_too(self):
        result = diagnose("--check", PROGRAM, "late_mistake", status=1)
        self.assertEqual(findings(result), expected(result))

    def test_a_gpu_that_reaches_host_memory_hides_no_pointer(self):
        for case, severity in (("write", "error"), ("read", "warning" if ON_GPU else "error")):
            result = diagnose("--check", PROGRAM, f"bad_{case}_through_an_unmapped_pointer",
                              status=int(severity == "error"), CUDA_DOUBLE_DEVICES=f"{GPU}:pageable")
            self.assertEqual(findings(result), [(severity, *expected(result)[0][1:])])


class CorrectPrograms(Case):
    def test_near_misses_raise_nothing(self):
        names = cases("good_")
        self.assertGreater(len(names), 10)
        for name in names + ["wasteful", "efficient", "routines", "threads"]:
            with self.subTest(name):
                result = diagnose("--check --profile=p.json", PROGRAM, name)
                self.assertRegex(result.stderr, r"^.*p.json\n.*: no mistakes found\n$")
                profile = load("p.json")
                self.assertEqual({row["device"] for row in profile["kernels"] + profile["transfers"]},
                                 {DEVICE})

    def errors_of(self, program, *arguments, **variables):
        """Runs one of the project's cmocka programs. Returns its errors' kinds, and the result."""
        result = diagnose("--check", BUILD / f"tests/{program}.{TOOLCHAIN}", *arguments,
                          status=None, TEST_DEVICE="double" if ON_GPU else "cpu", **variables)
        self.assertRegex(result.stderr, "lighter: checked [1-9]")
        return [kind for severity, kind, *_ in findings(result) if severity == "error"], result

    def test_the_projects_own_tests_raise_no_error(self):
        for program, gpus in (("omp/api/routines", f"{GPU},{GPU}"), ("omp/api/interop", f"{GPU},{GPU}"),
                              ("mapping/shared-memory", f"{GPU}:pageable"),
                              ("mapping/destructors", GPU)):
            with self.subTest(program):
                errors, result = self.errors_of(program, CUDA_DOUBLE_DEVICES=gpus,
                                                LIGHTER_CPU_DEVICES=2)
                self.assertEqual((errors, result.returncode), ([], 0), result.stderr)

    @without_sanitizers("100,000 mappings take minutes under a sanitizer")
    def test_the_mapping_tests_raise_only_the_errors_that_they_make_on_purpose(self):
        errors, result = self.errors_of("mapping/mapping")
        self.assertEqual(errors, ["update-too-long", "update-too-long", "update-unmapped"], result.stderr)
        self.assertNotIn("FAILED", result.stderr)

    def test_the_example_and_the_fortran_tests_raise_nothing(self):
        target = "sm_90" if ON_GPU else "cpu"
        for program, *arguments in ((FOLDER / f"heat.{TOOLCHAIN}", "24", "10"),
                                    (BUILD / f"tests/fortran/data.{target}.dir/program",),
                                    (BUILD / f"tests/fortran/loops.{target}.dir/program",)):
            with self.subTest(program):
                need(program)
                result = diagnose("--check", program, *arguments, CUDA_DOUBLE_DEVICES="sm_90:sms=2",
                                  OMP_NUM_THREADS=4, KMP_TEAMS_THREAD_LIMIT=4, OMP_WAIT_POLICY="passive")
                self.assertRegex(result.stderr, "checked [1-9].*: no mistakes found")


main()
