"""Tests the selectors cuda:rank and hsa:rank, under the variables that each launcher sets."""

from harness import *

OPEN_MPI, MPICH, SLURM = "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"

# The variables, and the GPU of four that they stand for.
LAUNCHES = [
    ({OPEN_MPI: 1, "OMPI_COMM_WORLD_RANK": 6}, 1),
    ({MPICH: 2, "PMI_RANK": 7}, 2),
    ({SLURM: 3, "SLURM_PROCID": 4}, 3),
    ({OPEN_MPI: 2, SLURM: 0}, 2),  # mpirun in a batch job
    ({MPICH: 1, SLURM: 0}, 1),
    ({SLURM: 6}, 2),  # more ranks than GPUs
    ({}, 0),
]


def saxpy(platform, **variables):
    image = BUILD / f"examples/saxpy.{'sm_90.cubin' if platform == 'cuda' else 'gfx90a.hsaco'}"
    need(image)
    return lighter("run", "--devices", f"{platform}:rank", BUILD / "examples/saxpy", image,
                   **variables)


def gpus_named_in(log):
    return {int(number) for number in re.findall(r"device=(\d+)", Path(log).read_text())}


class Rank(Case):
    def test_nvidia(self):
        for number, (launch, gpu) in enumerate(LAUNCHES):
            with self.subTest(launch):
                log = f"{number}.log"
                machine = double("sm_90,sm_90,sm_90,sm_90", CUDA_DOUBLE_LOG=log, **launch)
                self.assertIn(f"on cuda:{gpu}: 0 of", saxpy("cuda", **machine).stdout)
                self.assertEqual(opened_gpus(log), [str(gpu)])
                self.assertEqual(gpus_named_in(log), {gpu})

    def test_amd(self):
        for number, (launch, gpu) in enumerate(LAUNCHES):
            with self.subTest(launch):
                log = f"{number}.log"
                machine = amd_double("gfx90a,gfx90a,gfx90a,gfx90a", KFD_DOUBLE_LOG=log, **launch)
                self.assertIn(f"on hsa:{gpu}: 0 of", saxpy("hsa", **machine).stdout)
                self.assertEqual(gpus_named_in(log), {gpu})

    def test_the_other_gpus_may_be_broken(self):
        result = saxpy("cuda", **double("broken,sm_90,sm_90:noctx", **{SLURM: 1}))
        self.assertIn("on cuda:1: 0 of", result.stdout)
        self.assertEqual(result.stderr, "")

    def test_a_broken_gpu_is_not_swapped_for_another_ranks(self):
        machine = double("sm_90,broken", CUDA_DOUBLE_LOG="log", **{SLURM: 1})
        self.assertIn("no device", saxpy("cuda", status=1, **machine).stderr)
        self.assertEqual(opened_gpus("log"), [])

    def test_a_launcher_that_shows_each_rank_one_gpu(self):
        self.assertIn("on cuda:0", saxpy("cuda", **double("sm_90", **{SLURM: 3})).stdout)

    def test_files_are_named_by_the_rank_in_the_whole_job(self):
        for launch, _ in LAUNCHES[:3]:
            saxpy("cuda", **double("sm_90", LIGHTER_TRACE="%r.json", **launch))
        self.assertEqual(sorted(os.listdir()), ["4.json", "6.json", "7.json"])

    def test_a_bad_rank_is_reported(self):
        result = lighter("info", **double("sm_90", LIGHTER_DEVICES="cuda:rank", **{SLURM: "x"}))
        self.assertIn('ignoring SLURM_LOCALID="x"', result.stderr)


@functools.cache
def device_numbers(target):
    need("clang-22", *([NVCC] if target == "sm_90" else []))
    product = new_folder() / "device_numbers"
    lighter("cc", f"--offload-arch={target}", "-O2", "-Xcuda-ptxas", "-lineinfo",
            f"-I{SOURCE}/src", f"-I{SOURCE}/tests", SOURCE / "tests/mpi/device_numbers.c", "-o", product)
    return product


class DeviceNumbers(Case):
    """OpenMP's number for the rank's GPU must also be the driver's."""

    def setUp(self):
        super().setUp()
        self.four = double("sm_90,sm_90,sm_90,sm_90", LIGHTER_DEVICES="cuda:rank")

    def gives(self, gpus, *command, **variables):
        result = run(*command, **variables)
        self.assertEqual(result.stdout, "".join(f"OpenMP {n}, driver {n} {n}\n" for n in gpus))
        self.assertEqual(result.stderr, "")

    def test_nvidia(self):
        for launch, gpu in LAUNCHES[:-1]:
            with self.subTest(launch):
                self.gives([gpu], device_numbers("sm_90"), "cuda", **self.four, **launch)

    def test_amd(self):
        machine = amd_double("gfx90a,gfx90a,gfx90a", LIGHTER_DEVICES="hsa:rank", **{SLURM: 5})
        self.gives([2], device_numbers("gfx90a"), "hsa", 'test "$HIP_VISIBLE_DEVICES" = 0',
                   HIP_VISIBLE_DEVICES="2", **machine)

    def test_the_rank_counts_among_the_visible_gpus(self):
        self.gives([1], device_numbers("sm_90"), "cuda", CUDA_VISIBLE_DEVICES="3,1,9",
                   **self.four, **{SLURM: 3})

    def test_a_program_that_the_rank_starts_chooses_from_all_gpus(self):
        program = device_numbers("sm_90")
        self.gives([1, 1, 3], program, "cuda", f"{program} cuda; {SLURM}=3 {program} cuda",
                   **self.four, **{SLURM: 1})

    def test_a_driver_that_started_too_early_gets_a_warning(self):
        result = run(device_numbers("sm_90"), "cuda", TEST_LATE_RANK=2, **self.four)
        self.assertIn("OpenMP 2,", result.stdout)
        self.assertIn("this rank's GPU is CUDA's device 2", result.stderr)

    def test_lighter_run_hides_gpus_before_the_program_is_loaded(self):
        result = lighter("run", "--devices=cuda:rank", "sh", "-c", "echo $CUDA_VISIBLE_DEVICES",
                         **double("sm_90,sm_90,sm_90", **{SLURM: 5}))
        self.assertEqual(result.stdout, "2\n")


main()
