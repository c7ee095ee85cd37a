"""Tests `lighter run --profile` on the OpenMP cases in programs/workloads.c."""

from diagnosed import *


def profile_of(case, program=PROGRAM, **variables):
    result = diagnose("--profile=p.json", program, case, **variables)
    return load("p.json"), marked_lines(result)


class Profile(Case):
    def test_kernels_are_counted_and_timed_by_line(self):
        profile, lines = profile_of("wasteful")
        self.assertEqual(columns([profile], "format", "version", "complete"),
                         [("lighter-profile", 1, True)])
        self.assertEqual(columns(profile["kernels"], "name", "file", "line", "count", "device"),
                         [("wasteful", *lines["kernel"], 10, DEVICE)])
        kernel, = profile["kernels"]
        self.assertEqual(kernel["unfinished"], 0)
        self.assertTrue(0 < 10 * kernel["shortest_ns"] <= kernel["time_ns"]
                        <= 10 * kernel["longest_ns"], kernel)

    def test_bytes_are_given_for_each_variable_and_direction_worst_first(self):
        profile, lines = profile_of("wasteful")
        kernel, update = lines["kernel"][1], lines["update"][1]
        self.assertEqual(
            columns(profile["transfers"], "variable", "direction", "line", "count", "bytes"),
            [("data[0:N]", "to device", kernel, 10, 80000),
             ("data[0:N]", "from device", kernel, 10, 80000),
             ("input[0:N / 2]", "to device", update, 10, 40000),
             ("result[0:N / 4]", "from device", kernel, 10, 20000),
             ("input[0:N / 2]", "to device", update - 3, 1, 4000)])

    def test_waste_has_its_line_and_cost(self):
        profile, lines = profile_of("wasteful")
        kernel, update = lines["kernel"][1], lines["update"][1]
        self.assertEqual(columns(profile["waste"], "kind", "variable", "line", "count", "bytes"),
                         [("came-back-unchanged", "data[0:N]", kernel, 10, 80000),
                          ("sent-again", "data[0:N]", kernel, 9, 72000),
                          ("mapped-anew", "data[0:N]", kernel, 9, 72000),
                          ("sent-again", "input[0:N / 2]", update, 10, 40000),
                          ("mapped-anew", "result[0:N / 4]", kernel, 9, 18000)])
        self.assertTrue(all(row["time_ns"] > 0 for row in profile["waste"]))

    def test_two_lines_that_map_one_buffer_in_turn_both_map_it_anew(self):
        self.assertEqual(columns(profile_of("taking_turns")[0]["waste"], "kind", "count", "bytes"),
                         [("mapped-anew", 4, 32000), ("mapped-anew", 4, 16000)])

    def test_needed_transfers_are_no_waste(self):
        for case in ("efficient", "chunks"):
            profile, _ = profile_of(case)
            self.assertTrue(profile["transfers"])
            self.assertEqual(profile["waste"], [], case)

    def test_no_launch_of_any_thread_is_dropped(self):
        kernels = profile_of("threads")[0]["kernels"]
        self.assertEqual(sorted(columns(kernels, "count", "unfinished")), [(30, 0), (150, 0)])
        self.assertGreaterEqual(kernels[0]["time_ns"], kernels[1]["time_ns"])

    def test_routines_are_told_apart_by_their_callers(self):
        profile, _ = profile_of("routines")
        moved = {}
        for row in profile["transfers"]:
            self.assertEqual(row["variable"], "omp_target_memcpy")
            self.assertRegex(row["code"], rf"^{PROGRAM.name}\+0x")
            moved[row["direction"]] = moved.get(row["direction"], 0) + row["bytes"]
        self.assertEqual(moved, {"to device": 4000, "between devices": 400})
        self.assertEqual(sum(row["count"] for row in profile["waste"]), 3)

    def test_the_text_goes_to_standard_error(self):
        result = diagnose("--profile", PROGRAM, "wasteful")
        where = f"{DEVICE} +workloads.c:{marked_lines(result)['kernel'][1]}"
        time = r"[\d.]+ [num]?s"
        self.assertRegex(result.stderr, rf"^lighter: profile of {PROGRAM.name}: {time} in kernels")
        self.assertRegex(result.stderr, rf"{time} +10 +100% +{time} +{where} +wasteful\n")
        self.assertRegex(result.stderr, rf"80.0 kB +10 +{time} +from device +{where} +data\[0:N]")
        self.assertRegex(result.stderr, rf"72.0 kB +9 +{time} +mapped anew in a loop +{where}")
        self.assertIn("put `target data` round the loop", result.stderr)
        self.assertNotIn("-g", result.stderr.replace(PROGRAM.name, ""))

    def test_standard_error_gets_the_first_rows_and_a_file_all(self):
        text = diagnose("--profile", PROGRAM, "many_variables").stderr
        self.assertEqual(text.count(" 4 B "), 12)
        self.assertIn(" 16 B in 4 more rows, which --profile=FILE lists\n", text)
        diagnose("--profile=p.txt", PROGRAM, "many_variables")
        self.assertEqual(Path("p.txt").read_text().count(" 4 B "), 16)

    def test_it_is_written_when_the_runtime_stops_the_program(self):
        profile, _ = profile_of("stopped", status=1)
        self.assertEqual(columns(profile["kernels"], "count"), [(3,)])

    def test_names_are_escaped(self):
        profile, _ = profile_of("oddly_named")
        self.assertEqual(columns(profile["transfers"][:1], "variable", "file", "line"),
                         [("data[0:'\"']", 'odd na\\me\t\ufffd.c', 8)])

    def test_a_program_that_offloads_nothing_is_told_so(self):
        self.assertIn("nothing ran on a device", diagnose("--profile", PROGRAM, "nothing").stderr)


if ON_GPU:
    class Timing(Case):
        def test_times_come_from_the_drivers_events(self):
            profile, _ = profile_of("wasteful", CUDA_DOUBLE_FAIL="cuEventElapsedTime:1+:999")
            self.assertEqual(columns(profile["kernels"], "count", "unfinished", "time_ns"),
                             [(10, 10, 0)])

        def test_the_text_counts_a_kernel_that_faults(self):
            self.assertIn("Launches that failed or never finished have no time: 1.",
                          diagnose("--profile", PROGRAM, "faulting", status=1).stderr)
else:
    class WithoutDebugInformation(Case):
        def test_kernels_keep_their_lines_and_a_hint_asks_for_the_rest(self):
            result = diagnose("--profile", FOLDER / "diagnosed.plain", "wasteful")
            where = f"wasteful:{marked_lines(result)['kernel'][1]}"
            self.assertRegex(result.stderr, rf"{where} +wasteful\n")
            self.assertRegex(result.stderr, rf"20.0 kB .* {where} +the construct's item \d")
            self.assertRegex(result.stderr, r"40.0 kB .* diagnosed.plain\+0x\w+ +the construct's")
            self.assertIn("Build with -g", result.stderr)

main()
