"""Helpers that use an installed Lighter as a user would."""

import manual
from harness import *


class Jobs(Case):
    def solves(self, *command, on, prefix):
        """Checks that the heat example is right, on that device and with this prefix's Lighter."""
        result = run(*command, "16", "4", LD_DEBUG="files", **double("sm_90"))
        self.assertIn("the answer is right", result.stdout)
        self.assertIn(f"it ran on device 0, {on}", result.stdout)
        libraries = re.findall(r"calling init: (.*/lib(?:lighter|omptarget).*)", result.stderr)
        self.assertEqual({Path(library).resolve().parent for library in libraries},
                         {prefix / "lib/lighter"})

    def builds_the_consumer(self, prefix, *options):
        need("clang-22", "ptxas")
        manual.write_files(SOURCE / "docs/install.md", Path("consumer"))
        shutil.copy(SOURCE / "tests/install/consumer/CMakeLists.txt", "consumer")
        shutil.copytree(SOURCE / "examples", "consumer/examples")
        run("cmake", "-S", "consumer", "-B", "out", *options, CC="clang-22")
        run("cmake", "--build", "out", "--parallel", "2")
        self.assertIn("on cpu:0: 0 of", run("out/saxpy", "out/libkernel.so").stdout)
        self.solves("out/heat_cpu", on="the CPU device", prefix=prefix)
        self.solves("out/heat_gpu", on="a GPU", prefix=prefix)
