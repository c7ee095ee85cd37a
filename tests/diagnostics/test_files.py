"""Tests which files the profile and the trace go to, and how their library is found."""

from diagnosed import *

BOTH = "--profile=p.json --trace t.json"
DIRECTLY = {**MACHINE, "LD_LIBRARY_PATH": BUILD / "lib/lighter"}


def launches():
    """Returns the number of kernel launches in each JSON file of the working directory."""
    counts = {}
    for file in Path().glob("*.json"):
        kernels = load(file).get("kernels")
        counts[file.name] = (len(traced_kernels(file)) if kernels is None
                             else sum(row["count"] for row in kernels))
    return counts


def without_pids(counts):
    return sorted((re.sub(r"pid\d+", "pid", name), count) for name, count in counts.items())


def script(options, text):
    """Runs the shell script, in which the command `program` runs the test program."""
    return diagnose(options, "sh", "-c", f'program() {{ "$0" "$@"; }}; {text}', PROGRAM)


class Names(Case):
    def test_the_rank_and_the_process_expand(self):
        for rank, variable in enumerate(("OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"), 4):
            diagnose("--trace t-%r-%p-%%.json", PROGRAM, "one", **{"SLURM_PROCID": 0, variable: rank})
            file, = Path().glob(f"t-{rank}-*")
            self.assertEqual(file.name, f"t-{load(file)['rank']}-{load(file)['pid']}-%.json")

    def test_ranks_keep_apart_without_a_placeholder(self):
        for rank in (1, 0, 2):
            diagnose(BOTH, PROGRAM, "one", PMI_RANK=rank)
        self.assertEqual(launches(), {f"{kind}{rank}.json": 1 for kind in "pt"
                                      for rank in ("", ".rank1", ".rank2")})

    def test_a_forked_child_reports_its_own_work_if_it_has_any(self):
        diagnose(BOTH, PROGRAM, "forking")
        self.assertEqual(without_pids(launches()),
                         [("p.json", 5), ("p.pid.json", 2), ("t.json", 5), ("t.pid.json", 2)])

    def test_the_programs_of_one_run_keep_apart(self):
        script(BOTH, "program one; program wasteful & program threads; wait")
        self.assertEqual(without_pids(launches()),
                         [(f"{kind}{suffix}.json", count) for kind in "pt"
                          for suffix, count in (("", 1), (".pid", 10), (".pid", 180))])

    def test_text_profiles_keep_apart_too(self):
        script("--profile=p.txt", "program one; program wasteful")
        other, = Path().glob("p.pid*.txt")
        self.assertRegex(other.read_text(), r"^# lighter-profile version 1, (?s:.*)\nWaste\n")
        self.assertNotIn("Waste", Path("p.txt").read_text())

    def test_the_next_run_replaces_the_files(self):
        diagnose(BOTH, PROGRAM, "wasteful")
        result = diagnose(BOTH, PROGRAM, "one")
        self.assertEqual(launches(), {"p.json": 1, "t.json": 1})
        self.assertIn(f"the trace is in {Path.cwd()}/t.json\n", result.stderr)

    def test_a_program_may_change_its_folder_and_close_its_files(self):
        result = run(PROGRAM, "changes_folder_and_closes_files", LIGHTER_PROFILE="p.json",
                     LIGHTER_TRACE="t.json", **DIRECTLY)
        self.assertEqual((launches(), result.stdout), ({"p.json": 2, "t.json": 2}, ""))

    def test_no_file_takes_the_place_of_a_closed_stream(self):
        script(BOTH, "program prints_much >&- 2>&-")
        self.assertEqual(launches(), {"p.json": 2, "t.json": 2})

    def test_a_trace_can_go_down_a_pipe(self):
        Path("piped.json").write_text(diagnose("--trace -", PROGRAM, "one").stdout)
        self.assertEqual(launches(), {"piped.json": 1})

    def test_a_killed_program_leaves_a_profile_that_says_so(self):
        diagnose("--profile=p.json", PROGRAM, "killed", status=-9)
        self.assertFalse(load("p.json")["complete"])


class Unwritable(Case):
    def test_the_message_comes_early_and_nothing_is_lost(self):
        text = run("sh", "-c", '"$0" wasteful 2>&1', PROGRAM, TMPDIR=Path.cwd(),
                   LIGHTER_PROFILE="absent/p.json", LIGHTER_TRACE="absent/t.json", **DIRECTLY).stdout
        (spare, count), = launches().items()
        self.assertEqual(count, 10)
        self.assertRegex(text, r"^lighter: error: cannot write the profile to '.*/absent/p.json': "
                               r"No such file or directory; it goes to standard error\n"
                               r"lighter: error: cannot write the trace to '.*/absent/t.json': "
                               rf"No such file or directory; it goes to .*/{spare}\nline ")
        self.assertIn("mapped anew in a loop", text)

    def test_a_full_disk_sends_the_profile_to_standard_error(self):
        text = diagnose("--profile=/dev/full", PROGRAM, "wasteful").stderr
        self.assertIn("No space left on device; it goes to standard error", text)
        self.assertIn("mapped anew in a loop", text)

    def test_a_trace_that_runs_out_of_room_stays_valid(self):
        result = script("--trace t.json", "trap '' XFSZ; ulimit -f 2000; program long_run")
        self.assertIn("the trace ends early: cannot write", result.stderr)
        self.assertGreater(launches()["t.json"], 1000)


class Library(Case):
    def test_it_is_opened_only_on_demand(self):
        self.assertNotIn("liblighter-diagnostics", diagnose("", PROGRAM, "libraries").stdout)
        self.assertIn(f"{BUILD}/lib/lighter/liblighter-diagnostics.so",
                      diagnose("--check", PROGRAM, "libraries").stdout)

    def test_it_never_comes_from_the_working_directory(self):
        folder = copy_prefix(new_folder()) / "lib/lighter"
        shutil.move(folder / "liblighter-diagnostics.so", ".")
        result = run(PROGRAM, "libraries", LIGHTER_CHECK=1,
                     **{**DIRECTLY, "LD_LIBRARY_PATH": f"{folder}:."})
        self.assertNotIn("liblighter-diagnostics", result.stdout)
        self.assertIn("nothing is profiled, traced or checked", result.stderr)


main()
