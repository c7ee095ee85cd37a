"""Tests `lighter run`: its redirection of libraries, the process that it becomes, its options."""

import signal

from harness import *

REGIONS = SAMPLES / "regions.c"
OURS = BUILD / "lib/lighter"

# Under an audit library thread-local storage is allocated late. gcc 12's leak check then guesses
# wrong bounds for it and crashes, unless it is left to find the storage as it does other memory.
if "ASAN_OPTIONS" in CLEAN:
    CLEAN["ASAN_OPTIONS"] += ":intercept_tls_get_addr=0"


def run_path(kind, folder):
    return f"-Wl,--{'disable' if kind == 'rpath' else 'enable'}-new-dtags,-rpath,{folder}"


def with_run_path(version="22", kind="rpath", source=REGIONS):
    """Builds a program with a run path to LLVM's own runtime."""
    folder = LLVM_22 if version == "22" else os.environ["TEST_LLVM_19"]
    return stock(version, "cpu", source, run_path(kind, folder))


def environment(*options, **variables):
    listing = lighter("run", *options, "env", "-0", **variables).stdout
    return dict(entry.split("=", 1) for entry in listing.split("\0") if entry)


class Redirection(Case):
    def ran_on(self, result, folder, version="22"):
        """Checks that the process had one libomp, one libc, and only the offload runtime needed."""
        files = set(re.findall(r" (/.*/lib(?:omp|c\.so|LLVM).*)$", result.stdout, re.M))
        self.assertIn(f"{folder}/libomptarget.so.{version}.1", files)
        self.assertCountEqual([Path(file).name.split(".")[0] for file in files],
                              ["libomp", "libc", "libomptarget"])

    def test_the_library_path_alone_does_not_switch_an_old_run_path(self):
        self.assertIn(f"{LLVM_22}/libomptarget", run(with_run_path(), LD_LIBRARY_PATH=OURS).stdout)

    def test_either_kind_of_run_path(self):
        for version in ("19", "22"):
            for kind in ("rpath", "runpath"):
                with self.subTest(version=version, kind=kind):
                    result = lighter("run", "--", with_run_path(version, kind))
                    self.ran_on(result, OURS, version)
                    self.assertEqual("lighter-redirect" in result.stdout, kind == "rpath")

    def test_interop_routines_are_found(self):
        lighter("run", with_run_path(source=SAMPLES / "interop.c"))

    def test_scripts_and_their_children(self):
        Path("job").write_text(f'#!/bin/sh\nexport LD_LIBRARY_PATH={LLVM_22}\nenv "$1"\ntrue\n')
        Path("job").chmod(0o755)
        for kind in ("rpath", "runpath"):
            self.ran_on(lighter("run", "./job", with_run_path(kind=kind)), OURS)

    def test_a_program_found_through_path(self):
        self.ran_on(lighter("run", with_run_path().name, PATH=f"/nowhere:{with_run_path().parent}"), OURS)

    def test_a_process_that_does_not_offload_gets_no_runtime(self):
        self.assertNotRegex(lighter("run", "cat", "/proc/self/maps").stdout,
                            "libomp|liblighter|LLVM")

    def test_clients_of_the_offload_api(self):
        library = LLVM_22 / "libLLVMOffload.so.22.1"
        need(library)
        for kind in ("rpath", "runpath"):
            run("cc", "-D_GNU_SOURCE", "-fPIC", SAMPLES / "client.c", library, "-ldl",
                run_path(kind, LLVM_22), "-o", "client")
            self.assertEqual(run("./client").stdout, f"{library}\n")
            self.assertEqual(lighter("run", "./client").stdout, f"{OURS / library.name}\n")

    @without_sanitizers("a sanitizer cannot start in a library that is opened with dlopen")
    def test_clients_that_open_the_library(self):
        result = lighter("run", sys.executable, SOURCE / "examples/client.py",
                         BUILD / "tests/contract.cpu.so")
        self.assertIn("gave the right numbers", result.stdout)
        for name in ("libLLVMOffload.so", "libLLVMOffload.so.22.1"):
            code = f"import ctypes; ctypes.CDLL('{LLVM_22}/{name}').olxIterateCompatibleDevices"
            lighter("run", sys.executable, "-c", code)

    @without_sanitizers("a sanitizer cannot start in a library that is opened with dlopen")
    def test_every_library_is_redirected(self):
        for library in [*OURS.glob("libomptarget*"), *OURS.glob("libLLVM*")]:
            lighter("run", sys.executable, "-Sc",
                    f"import ctypes; ctypes.CDLL('/no/{library.name}')")

    def test_a_library_with_much_thread_local_storage(self):
        larger = {"GLIBC_TUNABLES": "glibc.rtld.optional_static_tls=1000000"}
        for size, variables in [(3000, {}), (900000, larger)]:
            run("cc", "-shared", "-fPIC", "-ftls-model=initial-exec", "-xc", "-", "-o", "libbig.so",
                input=f"_Thread_local char cache[{size}]; int first(void) {{ return *cache; }}")
            run("cc", "-xc", "-", "-L.", "-lbig", "-Wl,-rpath,$ORIGIN", "-o", "program",
                input="int first(void); int main(void) { return first(); }")
            lighter("run", "./program", **variables)

    def test_unusual_prefixes(self):
        def copy_to(prefix):
            return copy_prefix(prefix) / "bin/lighter"

        spaced = Path.cwd() / "my tools, v2"
        os.symlink(copy_to(spaced), "link")
        for kind in ("rpath", "runpath"):
            self.ran_on(run("./link", "run", with_run_path(kind=kind)), spaced / "lib/lighter")
        self.ran_on(lighter("run", "./link", "run", with_run_path()), spaced / "lib/lighter")
        self.assertIn("':' or ';'", run(copy_to(Path("a;b")), "run", with_run_path(), status=1).stderr)
        self.assertIn("too long", run(copy_to(Path("x" * 250)), "run", with_run_path(), status=1).stderr)

    def test_a_runtime_that_lighter_lacks_is_refused(self):
        Path("old").write_bytes(with_run_path().read_bytes().replace(b"get.so.22.1", b"get.so.18.1"))
        Path("old").chmod(0o755)
        self.refused("run", "./old", saying="needs libomptarget.so.18.1", status=126)

    def test_files_are_written_where_the_tool_started(self):
        os.makedirs("100%pure/inner")
        lighter("run", "--trace", "trace.json", "--profile=profile.txt", "--check", "env", "-C",
                "inner", with_run_path(), cwd="100%pure")
        self.assertEqual(len(traced_kernels("100%pure/trace.json")), 2)
        self.assertIn("sum_l2", Path("100%pure/profile.txt").read_text())

    def test_a_failed_check_fails_the_run(self):
        program = stock("22", "cpu", SAMPLES / "overrun.c", "-g")
        lighter("run", program)
        result = lighter("run", "--check", program, status=None)
        self.assertGreater(result.returncode, 0)
        self.assertIn("overrun.c:", result.stderr)

    def test_a_program_without_offloading_is_not_left_to_look_clean(self):
        need("clang-22", "gcc")
        source = "int main(void) {\n#pragma omp parallel\n;}"
        for compiler in ("clang-22", "gcc"):
            run(compiler, "-fopenmp", "-xc", "-", "-o", "host", input=source)
            self.assertIn("there is no report", lighter("run", "--check", "./host").stderr)
            self.assertEqual(lighter("run", "./host").stderr, "")
        self.assertNotIn("no report", lighter("run", "--check", with_run_path()).stderr)
        self.assertEqual(lighter("run", "--check", "true").stderr, "")

    def test_devices_are_chosen(self):
        program = stock("19", "sm_90,cpu", REGIONS)
        for devices, contexts in [("cuda:1", ["1"]), ("cpu,cuda", [])]:
            log = Path(devices)
            lighter("run", "--devices", devices, program,
                    **double("sm_90,sm_90", CUDA_DOUBLE_LOG=log))
            self.assertEqual(opened_gpus(log), contexts)


class Process(Case):
    def test_status_arguments_and_input_pass_on(self):
        script = 'cat; printf "[%s]" "$@"; exit 42'
        result = lighter("run", "sh", "-c", script, "sh", "--help", "a b", "", "--",
                         input="in", status=42)
        self.assertEqual(result.stdout, "in[--help][a b][][--]")

    def test_signals_pass_on(self):
        lighter("run", "sh", "-c", "kill -KILL $$", status=-signal.SIGKILL)
        script = "trap 'exit 7' TERM; echo $$; while sleep 0.05; do :; done"
        command = [LIGHTER, "run", "sh", "-c", script]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            reported = int(process.stdout.readline())
            process.terminate()
            self.assertEqual((process.wait(60), reported), (7, process.pid))

    def test_programs_that_cannot_run(self):
        Path("data").touch()
        Path("windows").write_bytes(b"#!/bin/sh\r\n")
        Path("windows").chmod(0o755)
        for words, status, saying in [
            (["absent"], 127, "cannot run 'absent': No such file"),
            (["./absent"], 127, "No such file"),
            (["./data"], 126, "Permission denied"), (["./"], 126, "Permission denied"),
            (["windows"], 127, "put ./ before"), (["./windows"], 127, "ends in a CR"),
            (["A=1", "true"], 127, "variables go before"), (["sh -c true"], 127, "separate words"),
            (["--profile", "out.txt", "true"], 127, "--profile=FILE"),
        ]:
            self.refused("run", *words, saying=saying, status=status)


class Options(Case):
    def test_each_sets_its_variable(self):
        here = Path.cwd()
        found = environment("--devices=cuda:1, CPU", "--check", "--profile",
                            "--trace", "a b-%r.json")
        found.pop("LIGHTER_DEPS")
        self.assertEqual({name: found[name] for name in found if name.startswith("LIGHTER_")},
                         {"LIGHTER_DEVICES": "cuda:1, CPU", "LIGHTER_CHECK": "on",
                          "LIGHTER_PROFILE": "on", "LIGHTER_TRACE": f"{here}/a b-%r.json"})
        for typed, value in [("off", "off"), ("1", "1"), ("True", "True"),
                             ("./on", f"{here}/./on"), ("~/p", f"{here}/p"),
                             ("/dev/null", "/dev/null"), ("-", "/dev/stdout")]:
            self.assertEqual(environment(f"--profile={typed}", HOME=here)["LIGHTER_PROFILE"], value)
        self.assertEqual(os.listdir(), [])

    def test_the_users_variables_are_kept(self):
        found = environment(LD_LIBRARY_PATH="/mine", LIGHTER_CHECK="1")
        self.assertEqual((found["LD_LIBRARY_PATH"], found["LIGHTER_CHECK"]), (f"{OURS}:/mine", "1"))
        self.assertEqual(environment(LD_LIBRARY_PATH="")["LD_LIBRARY_PATH"], str(OURS))

    def test_mistakes_are_refused_before_the_program_starts(self):
        shutil.copy(shutil.which("true"), "solver")
        for options, saying in [
            (["--devices", "gpu"], "expected cuda, hsa or cpu"),
            (["--devices=cuda:x"], "device number"),
            (["--trace", "no/such.json"], "the folder 'no/'"),
            (["--trace", "no/%r"], "the folder 'no/'"),
            (["--profile=."], "it is a folder"),
            (["--trace", "/proc/trace.json"], "the folder '/proc/'"),
            (["--trace", "solver/x"], "Not a directory"),
            (["--trace", "./solver"], "it is a program"),
            (["--trace=x", "--profile=x"], "cannot both go"),
        ]:
            self.refused("run", *options, "touch", "ran", saying=saying)
        self.assertEqual(os.listdir(), ["solver"])

    def test_an_earlier_report_survives_a_failed_start(self):
        Path("old.json").write_text("kept")
        lighter("run", "--trace", "old.json", "absent", status=127)
        self.assertEqual(Path("old.json").read_text(), "kept")


main()
