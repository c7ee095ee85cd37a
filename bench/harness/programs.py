"""Builds the benchmark's programs, except those that are newer than their inputs."""

import os
import platform
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .model import BenchError

BENCH = Path(__file__).resolve().parent.parent
ROOT = BENCH.parent
DEPS = Path(os.environ.get("LIGHTER_DEPS", ROOT / ".deps"))
OPENMP_PROGRAMS = ["start", "costs", "crowd", "copies", "threads", "mapper", "solver"]


def llvm_folder(version: int, library: str) -> Path | None:
    installed = f"usr/lib/llvm-{version}/lib"
    folders = [DEPS / f"llvm-{version}" / installed, Path("/") / installed]
    return next((folder for folder in folders if (folder / library).exists()), None)


@dataclass(frozen=True)
class Builder:
    prefix: Path  # of Lighter
    folder: Path
    kernels: int  # in the program that has many

    @property
    def lighter_libraries(self) -> Path:
        return self.prefix / "lib" / "lighter"

    def make(self, name: str, inputs: list[Path], command: list[str]) -> None:
        output = self.folder / name
        newest = max(path.stat().st_mtime for path in [*inputs, *BENCH.glob("**/*.h")])
        if output.exists() and output.stat().st_mtime >= newest:
            return
        print(f"building {name}", file=sys.stderr)
        output.parent.mkdir(parents=True, exist_ok=True)
        try:
            status = subprocess.call([*command, "-o", str(output)])
        except OSError as error:
            raise BenchError(f"cannot build {name}: {error}") from error
        if status:
            raise BenchError(f"cannot build {name}: the compiler ended with status {status}")

    def plain(self, name: str, source: str, *flags: str) -> None:
        path = BENCH / source
        command = ["cc", "-O2", "-D_GNU_SOURCE", f"-I{ROOT / 'src'}", str(path), *flags, "-ldl"]
        self.make(name, [path], command)

    def many_kernels_source(self) -> Path:
        path = self.folder / f"kernels_{self.kernels}.c"
        kernel = (
            "int kernel_{0}(void) {{\n"
            "  int value = 0;\n"
            "#pragma omp target map(from : value)\n"
            "  value = omp_is_initial_device() ? -1 : {0};\n"
            "  return value;\n"
            "}}\n"
        )
        used = self.kernels // 2
        if not path.exists():
            path.write_text(
                "#include <omp.h>\n"
                + "".join(kernel.format(number) for number in range(self.kernels))
                + f"int main(void) {{ return kernel_{used}() != {used}; }}\n"
            )
        return path

    def openmp(self, flavour: str, compiler: list[str], inputs: list[Path]) -> None:
        sources = {name: BENCH / "openmp" / f"{name}.c" for name in OPENMP_PROGRAMS}
        sources["many_kernels"] = self.many_kernels_source()
        for name, source in sources.items():
            command = [*compiler, "-O3", "-D_GNU_SOURCE", str(source)]
            self.make(f"{flavour}/{name}", [source, *inputs], command)

    def for_cpu(self) -> None:
        """One binary serves both runtimes, so it has no run path."""
        self.plain("process", "process.c")
        triple = f"{platform.machine()}-pc-linux-gnu"
        flags = ["-fopenmp", f"-fopenmp-targets={triple}", f"-L{self.lighter_libraries}"]
        self.openmp("cpu", ["clang-22", *flags], [])

    def for_gpu(self, architecture: str) -> None:
        self.plain("process", "process.c")
        is_nvidia = architecture.startswith("sm_")
        # Line information changes no machine code, and lets the simulated GPU run it.
        flags = ["-Xcuda-ptxas", "-lineinfo"] if is_nvidia else []
        compiler = [str(self.prefix / "bin" / "lighter"), "cc", f"--offload-arch={architecture}"]
        runtimes = list(self.lighter_libraries.glob("device/*/*.a"))
        self.openmp(architecture, [*compiler, *flags], runtimes)
        if is_nvidia:
            self.for_nvidia(architecture)
            self.for_llvm_19(architecture, flags)

    def for_nvidia(self, architecture: str) -> None:
        places = [os.environ["PATH"], "/usr/local/cuda/bin", str(DEPS / "cuda" / "bin")]
        nvcc = shutil.which("nvcc", path=os.pathsep.join(places)) or "nvcc"
        source = BENCH / "cuda" / "kernels.cu"
        command = [nvcc, "-cubin", "-lineinfo", f"-arch={architecture}", str(source)]
        self.make(f"{architecture}/kernels.cubin", [source], command)
        self.plain("baseline", "cuda/baseline.c")
        self.plain("spinning.so", "cuda/spinning.c", "-shared", "-fPIC")
        headers = f"-I{self.prefix / 'include' / 'lighter'}"
        libraries = [f"-L{self.lighter_libraries}", f"-Wl,-rpath-link,{self.lighter_libraries}"]
        self.plain("ol_costs", "ol/costs.c", headers, *libraries, "-lLLVMOffload")

    def for_llvm_19(self, architecture: str, flags: list[str]) -> None:
        """19 is Debian's newest LLVM with a GPU device runtime. It cannot read CUDA 13's cubins."""
        tools = DEPS / "cuda-12-linker" / "bin"
        if not (shutil.which("clang-19") and llvm_folder(19, "libomptarget.so") and tools.exists()):
            print("no LLVM 19 to compare with; see scripts/setup bench gpu", file=sys.stderr)
            return
        path = f"PATH={tools}{os.pathsep}{os.environ['PATH']}"
        compiler = ["env", path, str(ROOT / "scripts" / "omp-cc"), "19", architecture]
        self.openmp(f"{architecture}-llvm", [*compiler, *flags], [])
