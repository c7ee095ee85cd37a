"""Tests the kit, after unpacking it outside the build folder. TEST_CASE names the class to run."""

from harness import *

ARCHIVE = Path(os.environ["TEST_KIT"])
GPUS = {platform: os.environ[f"TEST_{platform.upper()}"].split(",")[-1] for platform in ("cuda", "hsa")}
ON_ANY_DEVICE = {"probe", "ol.suite", "ol.kernels", "openmp.mapping", "openmp.routines", "fortran.loops",
                 "fortran.data", "generated.c", "generated.cpp", "generated.f90",
                 "diagnostics", "bench.baseline", "bench.openmp"}


class Unpacked(Case):
    def setUp(self):
        super().setUp()
        folder = new_folder() / "some other place"
        folder.mkdir()
        run("tar", "-xf", ARCHIVE, "-C", folder)
        self.kit, = folder.iterdir()

    def selftest(self, devices, *options, status=0, **variables):
        """Returns the tests' results by name. No tool is on the path."""
        result = run(self.kit / "bin/lighter", "selftest", "--devices", devices, "--json", "r.json", *options,
                     status=status, seconds=500, PATH="/nowhere", **variables)
        print(result.stdout)
        self.saved = json.loads(Path("r.json").read_text())
        return {row["test"]: row for row in self.saved["tests"]}

    def check_whole_run(self, platform, **variables):
        tests = self.selftest(platform, "--bench", **variables)
        self.assertLessEqual(ON_ANY_DEVICE, set(tests))
        for name in ("ol.suite", "openmp.mapping", "diagnostics"):
            self.assertGreater(tests[name]["cases_passed"], 30)
        compared = {row["measure"] for row in self.saved["figures"] if row["baseline"]}
        self.assertLessEqual({"triad", "dot", "upload", "download"}, compared)
        return tests

    def assert_devices(self, *expected):
        self.assertEqual([(row["device"], row["simulated"]) for row in self.saved["devices"]], list(expected))


class Contents(Unpacked):
    def test_it_needs_only_glibc_and_leads_nowhere_else(self):
        carried = {path.name for path in self.kit.glob("lib/*/*")}
        binaries = [path for path in self.kit.rglob("*") if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"]
        entries = run("readelf", "--dynamic", *binaries).stdout
        needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", entries))
        self.assertLessEqual({"libomp.so.5", "libcmocka.so.0", "libstdc++.so.6"}, needed)
        self.assertEqual({name for name in needed - carried if not name.startswith("ld-linux")},
                         {"libc.so.6", "libm.so.6"})
        self.assertEqual(set(re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", entries)),
                         {"$ORIGIN", "$ORIGIN/../lib/lighter"})
        self.assertEqual([path for path in self.kit.rglob("*") if path.is_symlink()], [])

    def test_it_is_small_and_has_its_licences(self):
        self.assertLess(ARCHIVE.stat().st_size, 20 << 20)
        licences = " ".join(os.listdir(self.kit / "share/licences"))
        for library in [*self.kit.glob("lib/support/*"), *self.kit.glob("lib/spare/*")]:
            self.assertIn(re.match("[a-z+]+", library.name)[0], licences)
        self.assertTrue((self.kit / "share/licences/common-licenses/GPL").is_file())

    def test_a_missing_image_is_a_failure_and_no_skip(self):
        (self.kit / "libexec/lighter/ol/ol.ptx").unlink()
        tests = self.selftest("cpu", "--only", "ol.suite", status=1)
        self.assertIn("skipped, for a cause that is not accepted", tests["ol.suite"]["reason"])

    def test_a_gpu_that_no_image_fits_is_a_clear_failure(self):
        tests = self.selftest("cuda", status=1, **double("sm_75"))
        self.assertIn("none fits sm_75", tests.pop("probe")["reason"])
        self.assertEqual({row["outcome"] for row in tests.values()}, {"not run"})

    def test_each_of_two_gpus_is_the_one_that_runs(self):
        machines = {"cuda": double, "hsa": amd_double}
        for platform, gpu in GPUS.items():
            self.selftest(f"{platform}:1,0", "--only", "openmp.routines", **machines[platform](f"{gpu},{gpu}"))
            self.assert_devices((f"{platform}:1", True), (f"{platform}:0", True))
            self.assertNotIn("there is one such GPU", json.dumps(self.saved))


class OnCpu(Unpacked):
    def test_it_passes(self):
        self.check_whole_run("cpu")
        self.assert_devices(("cpu:0", False))


class OnCudaSimulator(Unpacked):
    def test_it_passes(self):
        machine = double(f"{GPUS['cuda']}:sms=8")
        machine["LD_LIBRARY_PATH"] = "{0}:{0}-libraries".format(machine["LD_LIBRARY_PATH"])
        tests = self.check_whole_run("cuda", **machine)
        self.assert_devices(("cuda:0", True))
        self.assertGreater(tests["driver"]["cases_passed"], 30)
        for first in ("cudart", "lighter"):
            self.assertEqual(tests[f"cuda-libraries.{first}-first"]["cases_passed"], 5)


class OnAmdSimulator(Unpacked):
    def test_it_passes(self):
        if GPUS["hsa"] not in ("gfx906", "gfx908", "gfx90a", "gfx942"):
            self.skipTest(f"the simulator does not know {GPUS['hsa']}")
        self.check_whole_run("hsa", **amd_double(GPUS["hsa"]))
        self.assert_devices(("hsa:0", True))


class OnHardware(Unpacked):
    def check(self, platform, device_file):
        """Once the kernel's driver is there, a GPU that cannot be used is a failure."""
        need(Path(device_file))
        kept = {name: value for name, value in os.environ.items() if re.match("LD_|CUDA_VISIBLE", name)}
        self.selftest(platform, **kept)
        self.assertEqual({row["simulated"] for row in self.saved["devices"]}, {False})


class OnNvidiaHardware(OnHardware):
    def test_it_passes(self):
        self.check("cuda", "/dev/nvidiactl")


class OnAmdHardware(OnHardware):
    def test_it_passes(self):
        self.check("hsa", "/dev/kfd")


sys.argv[1:] = [os.environ["TEST_CASE"]]
main()
