"""Lists the contests: which programs run, with which arguments, and on which runtimes."""

from dataclasses import dataclass, replace
from pathlib import Path

from .model import DRIVER, DROP_IN, LIGHTER, LLVM, SPINNING, Contest, Run
from .programs import Builder, llvm_folder

LARGE_ARRAY_MIB = {"cpu": "64", "gpu": "512"}
SOLVER_STEPS = "60"


@dataclass(frozen=True)
class Runtime:
    """A runtime, and the OpenMP programs that were built for it."""

    run: Run
    programs: Path


def openmp_contests(
    builder: Builder, device: str, runtimes: list[Runtime], trial: bool
) -> list[Contest]:
    def contest(name: str, program: str, *arguments: str, processes: int = 0) -> Contest:
        timer = [str(builder.folder / "process"), name, str(processes)] if processes else []
        runs = [
            replace(runtime.run, command=[*timer, str(runtime.programs / program), *arguments])
            for runtime in runtimes
            # Preloading would start the driver in the timer as well.
            if not (processes and runtime.run.contender == SPINNING)
        ]
        return Contest(device, name, runs)

    short = 21 if device == "cpu" else 3
    small, large = ("2", "3") if trial else ("16", "160")
    return [
        contest("no_region", "start", processes=short),
        contest("one_region", "start", "one", processes=short),
        contest("one_of_10k_kernels", "many_kernels", processes=3),
        contest("solver_small", "solver", small, SOLVER_STEPS, processes=short),
        contest("solver_large", "solver", large, SOLVER_STEPS, processes=1),
        contest("costs", "costs", LARGE_ARRAY_MIB[device]),
        contest("threads", "threads"),
        contest("crowd_10k", "crowd", "10000", "10k"),
        contest("crowd_100k", "crowd", "100000", "100k"),
        contest("crowd_1M", "crowd", "1000000", "1M"),
        contest("mapper_10k", "mapper", "10000", "10k"),
        contest("mapper_100k", "mapper", "100000", "100k"),
        contest("copies", "copies"),
    ]


def cpu_contests(builder: Builder, trial: bool) -> list[Contest]:
    programs = builder.folder / "cpu"
    runtimes = [Runtime(Run(LIGHTER, [], builder.lighter_libraries), programs)]
    if llvm := llvm_folder(22, "libomptarget.so.22.1"):
        runtimes.append(Runtime(Run(LLVM, [], llvm), programs))
    return openmp_contests(builder, "cpu", runtimes, trial)


def llvm_runs(builder: Builder, libraries: Path) -> list[Run]:
    spinning = {"LD_PRELOAD": str(builder.folder / "spinning.so")}
    return [Run(LLVM, [], libraries), Run(SPINNING, [], libraries, spinning)]


def gpu_contests(builder: Builder, architecture: str, trial: bool) -> list[Contest]:
    lighter = Run(LIGHTER, [], builder.lighter_libraries)
    runtimes = [Runtime(lighter, builder.folder / architecture)]
    llvm_programs = builder.folder / f"{architecture}-llvm"
    if llvm_programs.exists():
        runtimes.append(Runtime(replace(lighter, contender=DROP_IN), llvm_programs))
        if llvm := llvm_folder(19, "libomptarget.so.19.1"):
            runtimes += [Runtime(run, llvm_programs) for run in llvm_runs(builder, llvm)]
    contests = openmp_contests(builder, "gpu", runtimes, trial)
    if not architecture.startswith("sm_"):
        return contests

    cubin = str(builder.folder / architecture / "kernels.cubin")
    clients = [lighter]
    if llvm := llvm_folder(22, "libLLVMOffload.so.22.1"):
        clients += llvm_runs(builder, llvm)
    runs = [replace(run, command=[str(builder.folder / "ol_costs"), cubin]) for run in clients]
    runs.append(Run(DRIVER, [str(builder.folder / "baseline"), cubin, LARGE_ARRAY_MIB["gpu"]]))
    return [*contests, Contest("gpu", "offload_api", runs)]
