"""Runs examples/halo.c under Open MPI."""

from harness import *
from open_mpi import mpi_machine

RANKS, STEPS = 4, 6


@functools.cache
def halo():
    """Built without Lighter, so that only `lighter run` brings it in."""
    flags = run("mpicc", "--showme:compile").stdout + run("mpicc", "--showme:link").stdout
    return stock("19", "sm_90,cpu", SOURCE / "examples/halo.c", "-g", "-lm", *flags.split())


class Halo(Case):
    def setUp(self):
        super().setUp()
        self.machine = mpi_machine("sm_90,sm_90,sm_90,sm_90")
        shutil.copy(halo(), "halo")
        os.chmod("halo", 0o755)

    def solve(self, *options, ranks=RANKS):
        """The plate does not divide evenly. Each rank has its own log of the driver."""
        script = 'CUDA_DOUBLE_LOG=$OMPI_COMM_WORLD_RANK.log exec "$@"'
        result = run("mpirun", "-n", str(ranks), "sh", "-c", script, "sh",
                     "lighter", "run", *options, "./halo", "30", str(STEPS), **self.machine)
        self.assertIn(f"{ranks} of {ranks} ranks offloaded", result.stdout)
        self.assertIn("the answer is right", result.stdout)
        return result

    def test_four_ranks_open_four_gpus_with_one_context_each(self):
        self.solve("--devices", "cuda:rank")
        for rank in range(RANKS):
            self.assertEqual(opened_gpus(f"{rank}.log"), [str(rank)])
            launches = re.findall(r"^launch device=(\d)", Path(f"{rank}.log").read_text(), re.M)
            self.assertEqual(launches, [str(rank)] * (STEPS + 1))

    def has_a_report_for_each_rank(self, traces, profiles):
        self.assertEqual((len(traces), len(profiles)), (RANKS, RANKS))
        for rank, (trace, profile) in enumerate(zip(traces, profiles)):
            self.assertEqual(json.loads(Path(trace).read_text())["rank"], rank)
            self.assertEqual(len(traced_kernels(trace)), STEPS + 1)
            self.assertIn(f"(rank {rank})", Path(profile).read_text())

    def test_ranks_never_overwrite_each_other(self):
        for _ in range(2):  # a later job replaces an earlier one's files
            self.solve("--devices=cuda:rank", "--trace=t.json", "--profile=p.txt")
        ranks = ["", ".rank1", ".rank2", ".rank3"]
        self.has_a_report_for_each_rank([f"t{rank}.json" for rank in ranks],
                                        [f"p{rank}.txt" for rank in ranks])
        self.assertEqual(len([*Path().glob("*.json"), *Path().glob("*.txt")]), 2 * RANKS)

    def test_rank_and_process_in_file_names(self):
        self.solve("--devices=cuda:rank", "--check", "--trace=%r-%p.json", "--profile=%r.txt")
        traces = sorted(Path().glob("*.json"))
        self.has_a_report_for_each_rank(traces, sorted(Path().glob("*.txt")))
        for rank, trace in enumerate(traces):
            self.assertEqual(trace.stem, f"{rank}-{json.loads(trace.read_text())['pid']}")

    def test_one_rank_is_its_own_neighbour_on_the_cpu_device(self):
        self.solve("--devices", "cpu", ranks=1)
        self.assertFalse(Path("0.log").exists())


main()
