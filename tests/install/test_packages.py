"""Tests `cmake --install`, the tarball and the .deb, by using each outside the checkout."""

from harness import *
from jobs import Jobs

PROMISED = """bin/lighter bin/lighter-cc bin/lighter-llvm-ar lib/lighter/lighter-passes.so
    lib/lighter/cuda/bin/nvlink
    include/lighter/kernel.h include/lighter/offload/OffloadAPI.h
    lib/lighter/liblighter.so.1 lib/lighter/libLLVMOffload.so lib/lighter/libomptarget.so.19.1
    lib/lighter/libomptarget.so.23.1 lib/lighter/device/nvptx64-nvidia-cuda/libompdevice.a
    lib/lighter/device/amdgcn-amd-amdhsa/libompdevice.a lib/pkgconfig/lighter.pc
    lib/cmake/Lighter/LighterConfig.cmake share/man/man1/lighter.1 share/doc/lighter/docs/tool.md
    share/doc/lighter/examples/halo.c""".split()


def under_umask(mask, *command, **options):
    return run("sh", "-c", f'umask {mask} && exec "$@"', "sh", *command, **options)


@functools.cache
def packages():
    need("dpkg-shlibdeps", "file")
    folder = new_folder()
    under_umask("022", "cpack", "-B", folder, cwd=BUILD)  # as `make package` does
    return folder


class Packages(Jobs):
    def is_complete(self, prefix):
        need("clang-22", "ptxas")
        for file in PROMISED:
            self.assertTrue((prefix / file).is_file(), file)
        self.assertEqual(list(prefix.glob("lib/*.so*")), [])  # nothing shadows LLVM's libraries
        for file in prefix.rglob("*"):
            self.assertIn(file.stat().st_mode & 0o7777, (0o644, 0o755), file)
            if file.is_symlink():
                self.assertNotIn("/", os.readlink(file))
            elif file.suffix in (".pc", ".cmake", ".cfg"):
                self.assertNotIn(str(SOURCE), file.read_text())
                self.assertNotIn(str(BUILD), file.read_text())
        for file in (prefix / "bin/lighter", *prefix.glob("lib/lighter/lib*")):
            dynamic = run("readelf", "-d", file).stdout
            self.assertRegex(dynamic, r"runpath: \[\$ORIGIN[^:]*\]")

    def does_the_main_job(self, prefix):
        """Runs a program that was built for LLVM on Lighter, and builds one for a GPU."""
        tool, heat = prefix / "bin/lighter", prefix / "share/doc/lighter/examples/heat.c"
        tied = stock("22", "cpu", SOURCE / "examples/heat.c", "-lm",
                     f"-Wl,--disable-new-dtags,-rpath,{LLVM_22}")
        self.solves(tool, "run", tied, on="the CPU device", prefix=prefix)
        run(prefix / "bin/lighter-cc", "--offload-arch=sm_90,gfx90a", "-O2", "-g", heat, "-lm",
            "-o", "heat")
        self.solves("./heat", on="a GPU", prefix=prefix)

    def test_a_prefix_can_be_moved(self):
        under_umask("077", "cmake", "--install", BUILD, "--prefix", "/first", DESTDIR=Path.cwd())
        prefix = Path("first").rename(Path.cwd() / "moved here")
        self.is_complete(prefix)
        self.builds_the_consumer(prefix, f"-DCMAKE_PREFIX_PATH={prefix}")

    def test_the_tarball(self):
        [tarball] = packages().glob("lighter-*.tar.gz")
        run("tar", "-xpf", tarball)
        [prefix] = Path.cwd().iterdir()
        self.is_complete(prefix)
        self.does_the_main_job(prefix)

    def test_the_deb(self):
        [deb] = packages().glob("lighter_*.deb")
        needed = re.findall(r"lib\S+", run("dpkg-deb", "--field", deb, "Depends").stdout)
        self.assertEqual(set(needed) - {"libgcc-s1", "libstdc++6"}, {"libc6"})  # those for plugins
        for entry in run("dpkg-deb", "--contents", deb).stdout.splitlines():
            self.assertRegex(entry, r"^(.rwxr-xr-x|-rw-r--r--|lrwxrwxrwx) root/root .* \./usr/")
        run("dpkg-deb", "--extract", deb, "root")
        self.is_complete(Path.cwd() / "root/usr")
        self.does_the_main_job(Path.cwd() / "root/usr")

    def test_the_passes_are_left_out_without_a_cxx_compiler(self):
        need("clang-22")
        run("cmake", "-S", SOURCE, "-B", "out", CXX="/bin/false")
        self.assertNotIn("plugin.cpp", Path("out/compile_commands.json").read_text())
        run("cmake", "out")
        self.assertIn("plugin.cpp", Path("out/compile_commands.json").read_text())

    def test_installing_before_building_is_refused(self):
        run("cmake", "-S", SOURCE, "-B", "out")
        result = run("cmake", "--install", "out", "--prefix", Path.cwd() / "prefix", status=1)
        self.assertIn("Build Lighter before installing", result.stderr)
        self.assertFalse(Path("prefix").exists())


main()
