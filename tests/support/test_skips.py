"""Checks that skipped cases are counted, by running the suites in samples/ in a small CMake project."""

from harness import *

HERE = Path(__file__).resolve().parent
CMAKE = Path(os.environ["TEST_CMAKE"])
SKIPS = SOURCE / "scripts/skips"


def cmocka(name, cases):
    return f'lighter_test({name} COMMAND "{os.environ["TEST_SUITE"]}" "{cases}")'


def python(name, cases):
    return f"lighter_script_test({name} suite.py ENV TEST_FILTER={cases})"


def ctest(*lines):
    """Runs the tests that those lines register, and returns ctest's verdict on each by name."""
    shutil.copy(HERE / "samples/suite.py", ".")
    Path("CMakeLists.txt").write_text("\n".join([
        "cmake_minimum_required(VERSION 3.18)", "project(Sample NONE)", "enable_testing()",
        f'set(PYTHON "{sys.executable}")', f'include("{HERE}/Register.cmake")', *lines, ""]))
    run(CMAKE, "-S", ".", "-B", "build")
    printed = run(CMAKE.with_name("ctest"), cwd="build", status=None).stdout
    return dict(re.findall(r"Test +#\d+: (\S+) \.+[ *]*(\w+)", printed))


class Skips(Case):
    def test_each_skip_is_printed_with_its_test_case_and_reason(self):
        verdicts = ctest(cmocka("a", "good_*"), cmocka("b", "good_*"), python("c", "good"),
                         python("d", "devices"), 'lighter_skip(e "there is no sun")')
        self.assertEqual(verdicts, {**dict.fromkeys("abcd", "Passed"), "e": "Skipped"})
        self.assertEqual(run(SKIPS, "build").stdout.splitlines(), [
            "5 cases were skipped:",
            "  moon was not found",
            "    Sample.test_devices (device='moon'), in d",
            "    Sample.test_good_skips, in c",
            "  there is no moon",
            "    good_skips, in a b",
            "  there is no sun",
            "    whole test, in e"])

    def test_a_suite_in_which_no_case_ran_does_not_pass(self):
        verdicts = ctest(cmocka("a", "good_skips"), python("b", "good_skips"),
                         cmocka("c", "absent"), python("d", "absent"))
        self.assertEqual(verdicts, {"a": "Skipped", "b": "Skipped", "c": "Failed", "d": "Failed"})

    def test_a_skip_without_a_reason_is_counted(self):
        ctest(cmocka("a", "*without*"), 'lighter_test(b COMMAND sh -c "exit 77")')
        self.assertEqual(run(SKIPS, "build").stdout.splitlines(), [
            "2 cases were skipped:", "  no reason was given", "    skips_without_a_reason, in a",
            "    whole test, in b"])

    def test_a_failure_stays_one(self):
        verdicts = ctest(cmocka("a", "*"), "lighter_test(b COMMAND absent)",
                         'lighter_test(c COMMAND sh -c "echo right; kill $$")',
                         "set_tests_properties(c PROPERTIES PASS_REGULAR_EXPRESSION right)")
        self.assertEqual(set(verdicts), set("abc"))
        self.assertFalse({"Passed", "Skipped"} & set(verdicts.values()), verdicts)

    def test_a_new_run_replaces_the_record(self):
        ctest(cmocka("a", "good_*"))
        self.assertEqual(ctest(cmocka("a", "good_passes")), {"a": "Passed"})
        self.assertEqual(run(SKIPS, "build").stdout, "No case was skipped.\n")

    def test_an_unexpected_skip_fails_and_shows_the_line_to_add(self):
        ctest(cmocka("a", "good_*"), cmocka("b", "good_*"), 'lighter_skip(c "no [sun]")')
        expected = Path("expected.txt")
        expected.write_text("# A comment\n\na | good_* | there is no moon\nb | * | another reason\n")
        missing = run(SKIPS, "build", expected, status=1).stderr.split("\n", 1)[1]
        self.assertEqual(missing, "b | good_skips | there is no moon\nc | whole test | no [sun]\n")
        expected.write_text(expected.read_text() + missing)
        run(SKIPS, "build", expected)


main()
