"""Tests `lighter selftest` on small kits whose tests are shell commands. See also tests/kit."""

import signal
import time

from harness import *

HANG = "echo $$ >pid; exec sleep 600"


def test(name, script, *lines, role="test", on="cpu"):
    return "\n".join([f"{role} {name}", f"on {on}", "word /bin/sh", "word -c", f"word {script}", *lines, ""])


def cmocka(name, *lines):
    return "; ".join(f"echo '{line}'" for line in [f"[ RUN      ] {name}", *lines])


def load(file="lighter-selftest.json"):
    return json.loads(Path(file).read_text())


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("it did not happen")


def has_ended(pid_file):
    try:
        return Path(f"/proc/{Path(pid_file).read_text().strip()}/stat").read_text().split()[2] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


class Kit(Case):
    def kit(self, *entries):
        """Makes a kit with these plan entries, and returns the path of its `lighter`."""
        self.top = new_folder() / "a kit"
        for part in ("bin", "lib/lighter", "libexec/lighter"):
            (self.top / part).mkdir(parents=True)
        shutil.copy(LIGHTER, self.top / "bin")
        shutil.copy(BUILD / "lib/lighter/liblighter.so.1", self.top / "lib/lighter")
        self.plan = self.top / "libexec/lighter/plan.txt"
        self.plan.write_text("\n".join(["version 1", "architectures some", *entries, "end\n"]))
        return self.top / "bin/lighter"

    def selftest(self, entries, *options, status=0, **variables):
        self.result = run(self.kit(*entries), "selftest", *options, status=status,
                          **{"LIGHTER_DEVICES": "cpu", **variables})
        if Path("lighter-selftest.json").exists() and status < 2:
            self.saved = load()
            self.assertEqual((self.saved["complete"], self.saved["passed"]), (True, status == 0))
            return [(row["test"], row["outcome"], row["reason"]) for row in self.saved["tests"]]

    def start(self, entries, *launcher):
        process = subprocess.Popen([*launcher, self.kit(*entries), "selftest", "--devices=cpu"],
                                   env=CLEAN, stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        wait_for(lambda: Path("pid").exists() and Path("pid").read_text())
        return process


class Outcomes(Kit):
    def test_a_pass_is_shown_and_saved(self):
        cases = cmocka("one", "[       OK ] one") + "; " + cmocka(
            "two", "skipped: no moon", "[  SKIPPED ] two", "[  SKIPPED ] 1 test(s)", "[  SKIPPED ] two")
        rows = self.selftest([test("a", cases, "may-skip no moon"),
                              test("b", "echo 'skipped: no sun'; exit 77", "may-skip no sun"),
                              test("elsewhere", "false", on="cuda"), test("c", "false", role="bench")])
        self.assertEqual(rows, [("a", "passed", None), ("b", "skipped", "no sun")])
        self.assertEqual((self.saved["format"], self.saved["version"]), ("lighter-selftest", 1))
        self.assertEqual(self.saved["tests"][0]["skips"], [{"case": "two", "cause": "no moon"}])
        self.assertRegex(self.result.stdout, r"1/2 +cpu:0 +a .* passed 1 case, and skipped 1\n")
        self.assertIn("PASSED on cpu:0: 1 passed, 1 skipped, 0 failed", self.result.stdout)
        self.assertEqual(os.listdir(), ["lighter-selftest.json"])

    def test_each_way_to_fail_has_its_reason_and_stops_no_other_test(self):
        ways = [
            ("exit 3", "it ended with status 3"),
            (cmocka("x") + "; kill -SEGV $$", "it died of signal 11 (Segmentation fault), in x"),
            (cmocka("x", "[  FAILED  ] x"), "x failed"),
            (cmocka("x") + "; " + cmocka("y", "[       OK ] y"), "x failed"),
            (cmocka("x"), "it ended with status 0, in x"),
            ("exit 77", "it skipped, and gave no cause"),
            (cmocka("x", "[  SKIPPED ] x"), "x skipped, and gave no cause"),
            (r"printf '\0\n'; " + cmocka("x", "skipped: tired"),
             "x skipped, for a cause that is not accepted: tired", "may-skip tire"),
            ("echo 41", 'it did not print "42"', "prints 42"),
            ("sleep 600 & echo $! >pid; wait", "it had not ended after 1 s", "seconds 1"),
            ("head -c 20000000 /dev/zero; sleep 600", "it printed more than 16 MiB")]
        entries = [test(f"t{i}", script, *more) for i, (script, _, *more) in enumerate(ways)]
        rows = self.selftest([*entries, "test lost\non cpu\nword {tests}/lost", test("last", "true")], status=1)
        self.assertEqual([row[1:] for row in rows], [
            *(("failed", way[1]) for way in ways), ("failed", "it ended with status 126"), ("passed", None)])
        self.assertIn(f"    | lighter: cannot run '{self.top}/libexec/lighter/lost'", self.result.stdout)
        wait_for(lambda: has_ended("pid"))

    def test_the_case_that_failed_is_shown_and_not_the_end(self):
        self.selftest([test("a", cmocka("x", "1 != 2", "[  FAILED  ] x") + "; seq 50")], status=1)
        self.assertIn("    | 1 != 2\n\n", self.result.stdout)
        self.assertTrue(self.saved["tests"][0]["output"].endswith("49\n50\n"))

    def test_a_failures_output_stays_text(self):
        self.selftest([test("a", r"""printf '"\\\033\377\n'; false""")], status=1)
        self.assertEqual(self.saved["tests"][0]["output"], '"\\\033\ufffd\n')
        self.assertNotIn("\033", self.result.stdout)

    def test_a_run_with_only_skips_fails(self):
        self.selftest([test("a", cmocka("x", "skipped: why"), "may-skip why")], status=1)

    def test_a_failed_probe_gives_its_last_line_and_cancels_the_device(self):
        rows = self.selftest([test("p", "echo a; echo no code; false", role="probe"), test("a", "true")], status=1)
        self.assertEqual(rows, [("p", "failed", "no code"), ("a", "not run", "the device failed its probe")])

    def test_a_pattern_chooses_tests_but_keeps_the_probe(self):
        entries = [test("p", "true", role="probe"), test("a.x", "true"), test("b.x", "false")]
        self.assertEqual([row[0] for row in self.selftest(entries, "--only", "a.*")], ["p", "a.x"])
        self.selftest(entries, "--only", "c", status=2)
        self.assertIn("matches no test", self.result.stderr)


class Termination(Kit):
    def test_the_time_limit_ends_everything(self):
        rows = self.selftest([test("a", HANG), test("b", "true")], "--time-limit", "8", status=1)
        late = "the self-test ran out of time"
        self.assertEqual(rows, [("a", "failed", late), ("b", "not run", late)])

    def test_the_time_limit_holds_when_nobody_takes_the_output(self):
        tool = self.kit(*(test(f"t{i}", "head -c 9000 /dev/zero; false") for i in range(30)))
        with subprocess.Popen([tool, "selftest", "--devices=cpu", "--time-limit=3"], env=CLEAN,
                              stdout=subprocess.PIPE) as process:
            self.assertEqual(process.wait(60), 1)
        self.assertFalse(load()["passed"])

    def test_a_kill_leaves_the_results_so_far_and_no_test_running(self):
        self.start([test("a", "true"), test("b", HANG), test("c", "true")]).kill()
        wait_for(lambda: has_ended("pid"))
        self.assertEqual([row["outcome"] for row in load()["tests"]], ["passed", "running", "not run"])
        self.assertEqual((load()["complete"], load()["passed"]), (False, False))

    def test_an_interruption_is_recorded(self):
        process = self.start([test("a", HANG), test("b", "true")])
        process.terminate()
        self.assertEqual(process.wait(60), 1)
        self.assertEqual([row["reason"] for row in load()["tests"]], ["the self-test was interrupted"] * 2)

    def test_nohup_is_respected(self):
        process = self.start([test("a", "echo $$ >pid; until [ -e go ]; do sleep 0.3; done")], "nohup")
        process.send_signal(signal.SIGHUP)
        Path("go").touch()
        self.assertEqual(process.wait(60), 0)


class Devices(Kit):
    def absent(self, spec, gpus):
        self.selftest([test("a", "true")], *["--devices", spec] * bool(spec), status=1, **double(gpus))
        self.assertRegex(self.result.stdout, ": absent\n  reason: .*\n  remedy: ")
        return [row["device"] for row in self.saved["absent"]]

    def test_a_requested_device_must_be_there(self):
        self.assertEqual(self.absent("cuda,cpu", ""), ["cuda"])
        self.assertEqual(self.saved["tests"][0]["outcome"], "passed")
        self.assertEqual(self.absent("cuda:0,2,2,cpu:1,cpu:0", "sm_90"), ["cuda:2", "cpu:1"])
        self.assertEqual(self.absent("!cpu,!hsa,!cuda", ""), ["devices"])

    def test_a_broken_device_fails_unless_it_is_left_out(self):
        self.assertEqual(self.absent(None, "sm_90,broken"), ["cuda:1"])
        self.selftest([test("a", "true")], "--devices", "!cuda:1,!hsa", **double("sm_90,broken"))

    def test_a_loaded_kernel_driver_makes_its_platform_required(self):
        self.selftest([test("a", "true")], status=1, **amd_double(""))
        self.assertEqual([row["device"] for row in self.saved["absent"]], ["hsa"])

    def test_a_driver_that_crashes_does_not_take_the_tool_with_it(self):
        self.assertEqual(self.absent("cuda", "nonsense"), ["devices"])
        self.assertIn("it died of signal 6", self.saved["absent"][0]["reason"])

    def test_each_gpu_is_device_0_to_its_tests(self):
        note = 'echo "$CUDA_VISIBLE_DEVICES {processor} $LIGHTER_DEVICES" >>'
        self.selftest([test("a", f"{note}alone", role="alone", on="cuda"), test("b", f"{note}each", on="cuda")],
                      "--devices=cuda", **double("sm_80,sm_90,sm_86,sm_90", CUDA_VISIBLE_DEVICES="3,0,1"))
        self.assertCountEqual(Path("each").read_text().splitlines(),
                              ["3 sm_90 cuda", "0 sm_80 cuda", "1 sm_90 cuda"])
        self.assertEqual(Path("alone").read_text(), "3,1 sm_90 cuda\n0 sm_80 cuda\n1,3 sm_90 cuda\n")

    def test_devices_are_tested_in_parallel_unless_a_test_runs_alone(self):
        meet = "touch {uid}; until [ -e CPU-0 ] && [ -e CPU-1 ]; do sleep 0.1; done; echo met >>log"
        alone = "echo in >>log; sleep 0.2; echo out >>log"
        self.selftest([test("a", alone, role="alone"), test("b", meet)], LIGHTER_CPU_DEVICES=2)
        self.assertEqual(Path("log").read_text().split(), "met met in out in out".split())


class Environment(Kit):
    def test_the_library_path_is_kept_and_settings_are_not(self):
        note = 'echo "$LD_LIBRARY_PATH|$OMP_NUM_TEAMS$LIGHTER_POOL_LIMIT|$OMP_TARGET_OFFLOAD|$OWN|$SET" >seen'
        for spare, ending in (("libm.so.6", ""), ("libnowhere.so.1", ":{kit}/lib/spare")):
            self.selftest([f"spare {spare}", test("a", note, "set SET={kit}")], LD_LIBRARY_PATH="site",
                          OMP_NUM_TEAMS=3, LIGHTER_POOL_LIMIT="off", OMP_TARGET_OFFLOAD="disabled", OWN="kept")
            expected = "{kit}/lib/lighter:{kit}/lib/support:site" + ending + "||mandatory|kept|{kit}\n"
            self.assertEqual(Path("seen").read_text(), expected.format(kit=self.top))

    def test_results_that_cannot_be_written_are_refused_before_any_test(self):
        os.mkfifo("unread")
        for name in ("absent/r.json", ".", "/proc/r.json", "unread"):
            self.selftest([test("a", "touch ran")], "--json", name, status=2)
            self.assertIn(f"cannot write '{name}'", self.result.stderr)
        self.assertEqual(os.listdir(), ["unread"])

    def test_results_that_are_lost_later_fail_the_run(self):
        os.mkdir("gone")
        for name in ("gone/r.json", "/dev/full"):
            self.selftest([test("a", "rm -rf gone"), test("b", "true")], "--json", name, status=1)
            self.assertEqual(self.result.stderr.count("cannot save the results"), 1)

    def test_a_folder_that_cannot_be_written_is_only_a_warning(self):
        self.selftest([test("a", "true")], cwd="/proc")
        self.assertIn("warning: cannot write lighter-selftest.json", self.result.stderr)

    def test_results_go_through_a_link_to_the_home_folder_or_to_standard_output(self):
        Path("real.json").touch()
        os.symlink("real.json", "link.json")
        self.selftest([test("a", "true")], "--json=~/link.json", HOME=os.getcwd())
        self.assertTrue(Path("link.json").is_symlink() and load("real.json")["passed"])
        for name in ("-", "/dev/stdout"):
            self.selftest([test("a", "true")], "--json", name)
            self.assertTrue(json.loads(self.result.stdout)["passed"])
            self.assertIn("PASSED", self.result.stderr)

    def test_outside_a_kit_it_says_how_to_get_one(self):
        self.refused("selftest", saying="`make kit` makes build/lighter-kit-", status=1)

    def test_mistakes_on_the_command_line(self):
        self.refused("selftest", "cuda", saying="takes only options")
        self.refused("selftest", "--devices", "gpu", saying="expected cuda, hsa or cpu")
        self.refused("selftest", saying="LIGHTER_DEVICES 'gpu'", LIGHTER_DEVICES="gpu")
        for seconds in ("0", "8m", "nan"):
            self.refused("selftest", "--time-limit", seconds, saying="a number of seconds")

    def test_a_damaged_plan_is_refused(self):
        tool = self.kit()
        for text, cause in [("version 2\nend\n", "version 1"), ("version 1\ntest a\n", "cut short"),
                            ("version 1\non cpu\nend\n", "line 2"), ("version 1\ntarget a\nend\n", "line 2"),
                            ("version 1\ntest a\nend\n", "a lacks a command")]:
            self.plan.write_text(text)
            self.assertRegex(run(tool, "selftest", status=1).stderr, f"the kit is damaged.*{cause}")


class Benchmarks(Kit):
    ENTRIES = [test("floor", "echo launch 4 us; echo copy 50 GB/s", role="baseline"),
               test("ours", "echo region 5 us; echo copy 25 GB/s; echo own 2e-5 ms; echo a b c", role="bench"),
               "target cpu region launch 1.5", "target cpu copy copy 1.25"]

    def figures(self):
        return [tuple(row[key] for key in ("measure", "lighter", "baseline", "ratio", "target"))
                for row in self.saved["figures"]]

    def test_each_measurement_is_compared_with_its_baseline_and_target(self):
        self.selftest(self.ENTRIES, "--bench")
        self.assertEqual(self.figures(), [("region", 5, 4, 1.25, 1.5), ("copy", 25, 50, 2, 1.25),
                                          ("own", 2e-5, None, None, None)])
        self.assertRegex(self.result.stdout, r"region +5 us +4 us +1.25 +1.5, met\n.*copy .* 1.25, missed\n")

    def test_a_simulated_device_is_named_and_meets_no_target(self):
        self.selftest([test("p", "echo simulated", role="probe"), test("a", '[ "$BENCH_TRIAL" ]'),
                       *self.ENTRIES], "--bench")
        self.assertEqual({row[-1] for row in self.figures()}, {None})
        self.assertIn("PASSED on cpu:0 (simulated)", self.result.stdout)

    def test_a_wrong_answer_or_no_figure_fails(self):
        rows = self.selftest([test("a", "echo x 1 us; false", role="bench"), test("b", "true", role="bench")],
                             "--bench", status=1)
        self.assertEqual((rows[1][2], self.figures()), ("it printed no figure", []))


main()
