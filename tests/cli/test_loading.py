"""Tests which drivers and compilers the tool and a program take, and what they say of the rest."""

import json

from harness import *

DRIVER = BUILD / "tests/cuda-double/libcuda.so.1"
REGION = """
#include <omp.h>
int main(void) {
  int on_host = 1;
#pragma omp target map(from : on_host)
  on_host = omp_is_initial_device();
  return on_host;
}
"""


def install(folder, mode, original=DRIVER, name=None):
    """Puts a copy of the file in a new folder, which root gives to a project's account and group."""
    folder = Path(folder).resolve()
    folder.mkdir(parents=True)
    copy = Path(shutil.copy(original, folder / (name or original.name)))
    for path in (folder, copy):
        if os.geteuid() == 0:
            os.chown(path, 5001, 6000)
        path.chmod(mode if path == folder else 0o775)
    return copy


def warning(file, reason):
    return f"lighter: warning: {file} is passed over because {reason}; "


def devices(result):
    return [device["device"] for device in json.loads(result.stdout)["devices"]]


class Loading(Case):
    def test_a_driver_in_a_projects_folder_is_loaded(self):
        driver = install("project", 0o2775)
        result = lighter("info", "--json", **double("sm_90", LD_LIBRARY_PATH=driver.parent))
        self.assertEqual((devices(result), result.stderr), (["cuda:0", "cpu:0"], ""))

    def test_a_compiler_in_a_projects_folder_is_run(self):
        need("clang-22", NVCC)
        ptxas = install("cuda/bin", 0o2775, Path("/bin/true"), "ptxas")
        os.symlink(NVCC.parents[1] / "nvvm", "cuda/nvvm")
        for variables in ({"PATH": f"{ptxas.parent}:{CLEAN['PATH']}"},
                          {"PATH": "/usr/bin:/bin", "CUDA_HOME": ptxas.parents[1]}):
            if "CUDA_HOME" in variables and shutil.which("ptxas", path=variables["PATH"]):
                continue
            result = lighter("cc", "--show", "--offload-arch=sm_90", "-c", "x.c", **variables)
            self.assertIn(f"--cuda-path={ptxas.parents[1]}", result.stdout)
            self.assertEqual(result.stderr, "")

    def test_info_names_each_refusal_though_another_copy_is_found(self):
        anyone = "any user can replace it"
        driver = install("open", 0o777)
        refused = {str(driver): anyone, "./libcuda.so.1": "it is in the working directory",
                   str(shutil.copy(DRIVER, driver.with_name("libzstd.so.1"))): anyone,
                   str(shutil.copy(DRIVER, driver.with_name("ptxas"))): anyone,
                   "bin/clang-22": "its path is relative"}
        shutil.copy(DRIVER, ".")
        install("bin", 0o755, name="clang-22").chmod(0o755)
        machine = double("sm_90", LD_LIBRARY_PATH=f"{driver.parent}::{DRIVER.parent}",
                         PATH=f"{driver.parent}:bin:{CLEAN['PATH']}")
        result, text = lighter("info", "--json", **machine), lighter("info", **machine).stdout
        self.assertEqual(devices(result), ["cuda:0", "cpu:0"])
        listed = {entry["file"]: entry["reason"]
                  for entry in json.loads(result.stdout)["passed_over"]}
        for file, reason in refused.items():
            self.assertEqual(listed[file], reason)
            self.assertEqual(result.stderr.count(warning(file, reason)), 1)
            self.assertIn(f"\n{file}: passed over\n  reason: {reason}\n", text)

    def test_a_copy_that_the_loader_would_never_reach_gets_no_warning(self):
        path = f"{DRIVER.parent}:{install('open', 0o777).parent}"
        self.assertEqual(lighter("info", **double("sm_90", LD_LIBRARY_PATH=path)).stderr, "")

    def test_a_program_that_is_left_with_the_cpu_device_says_why(self):
        need("clang-22", NVCC, BUILD / "lib/lighter/lighter-passes.so")
        Path("region.c").write_text(REGION)
        lighter("cc", "--offload-arch=sm_90,cpu", "-O2", "region.c", "-o", "program")
        driver = install("open", 0o777)
        said = run("./program", **double("sm_90", LD_LIBRARY_PATH=driver.parent)).stderr
        self.assertEqual(said.count(warning(driver, "any user can replace it")), 1)

    def test_the_search_goes_on_to_the_folders_of_ld_so_conf(self):
        need("unshare", Path("/sbin/ldconfig"))
        if run("unshare", "-rm", "true", status=None).returncode:
            raise unittest.SkipTest("this user cannot make a mount namespace")
        Path("conf").write_text(f"{DRIVER.parent}\n")
        driver = install("open", 0o777)
        script = ("mount -t tmpfs none /var/cache; /sbin/ldconfig -X -f conf -C ./cache; "
                  'mount --bind cache /etc/ld.so.cache; exec "$0" info --json')
        result = run("unshare", "-rm", "sh", "-ec", script, LIGHTER,
                     **double("sm_90", LD_LIBRARY_PATH=driver.parent))
        self.assertEqual(devices(result), ["cuda:0", "cpu:0"])
        self.assertIn(warning(driver, "any user can replace it"), result.stderr)


main()
