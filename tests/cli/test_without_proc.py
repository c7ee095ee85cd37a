"""Tests the tool and the CPU device where /proc is not mounted, as in a chroot."""

from harness import *

# Without /proc, libomp aborts if /dev/shm has the file of an earlier process with the same number.
HIDE_PROC = "mount -t tmpfs none /proc && mount -t tmpfs none /dev/shm"

REGION = """
#include <omp.h>
#include <stdio.h>
int main(void) {
  for (int device = 0; device < omp_get_num_devices(); device++) {
    int on_host = 1;
#pragma omp target map(from : on_host) device(device)
    on_host = omp_is_initial_device();
    puts(on_host ? "host" : "device");
  }
}
"""

# The pass that gives a device its virtual tables finds them through clang's command line.
VIRTUAL = """
struct shape { virtual int corners(); };
int shape::corners() { return 4; }
int main() {
  int corners = 0;
#pragma omp target map(corners)
  { shape square, *volatile any = &square; corners = any->corners(); }
  return corners != 4;
}
"""

FORTRAN = """
use omp_lib
logical :: on_host = .true.
!$omp target map(on_host)
on_host = omp_is_initial_device()
!$omp end target
if (on_host) stop 1
end
"""


def without_proc(*command, mounts=":", **options):
    need("unshare")
    if run("unshare", "-rm", "sh", "-c", HIDE_PROC, status=None).returncode:
        raise unittest.SkipTest("this user cannot make a mount namespace")
    return run("unshare", "-rm", "sh", "-ec", f'{HIDE_PROC}; {mounts}; exec "$@"', "sh", *command,
               OMP_TARGET_OFFLOAD="mandatory", **options)


def build(language, name, text, *flags, tool=LIGHTER):
    need("flang-22" if language == "fortran" else "clang-22")
    need(BUILD / "lib/lighter/lighter-passes.so")
    Path(name).write_text(text)
    without_proc(tool, language, "--offload-arch=cpu", name, *flags, "-o", "program")


class WithoutProc(Case):
    def test_the_tool_starts_by_name_and_lists_the_cpu_device(self):
        path = f"{LIGHTER.parent}:{CLEAN['PATH']}"
        self.assertIn("cpu:0", without_proc("lighter", "info", PATH=path).stdout)
        variables = without_proc("lighter", "run", "env", PATH=path).stdout
        self.assertIn(f"{BUILD}/lib/lighter", variables)

    def test_regions_run_and_leave_no_file(self):
        build("cc", "region.c", REGION, "-DNEEDS_A_RESPONSE_FILE=" + "1" * 70000)
        folder = new_folder()
        result = without_proc("./program", LIGHTER_CPU_DEVICES=3, TMPDIR=folder)
        self.assertEqual((result.stdout, result.stderr), ("device\n" * 3, ""))
        self.assertEqual(list(folder.iterdir()), [])
        self.assertIn("main", without_proc(LIGHTER, "run", "--profile", "./program").stderr)

        for options in ("ro", "noexec"):
            mounts = f"mount -t tmpfs -o {options} none {folder}"
            self.assertEqual(without_proc("./program", mounts=mounts, TMPDIR=folder).stdout,
                             "device\n")

    def test_the_compiler_passes_find_the_hosts_code(self):
        build("c++", "virtual.cpp", VIRTUAL)
        without_proc("./program")

    def test_fortran_builds_with_a_space_in_the_prefix(self):
        tool = copy_prefix(Path("a prefix").resolve()) / "bin/lighter"
        build("fortran", "region.f90", FORTRAN, tool=tool)
        without_proc("./program")


main()
