"""Lighter's performance targets. Each limits a time or a size, or its ratio to a rival's."""

from dataclasses import dataclass

from .model import DRIVER, LIGHTER, LLVM, SPINNING, Results


@dataclass(frozen=True)
class Target:
    device: str
    measure: str
    limit: float
    rival: str | None = LLVM  # with None, the limit is in the measure's unit
    rival_measure: str | None = None  # if it differs from `measure`

    def figure(self, results: Results) -> float | None:
        """Returns the number to compare with the limit, or None if it was not measured."""
        ours = results.find(self.device, self.measure, LIGHTER)
        if not ours or not self.rival:
            return ours.cost(LIGHTER) if ours else None
        theirs = results.find(self.device, self.rival_measure or self.measure, self.rival)
        return ours.cost(LIGHTER) / theirs.cost(self.rival) if theirs else None


NO_SLOWER = 1.1  # allows for noise where memory bandwidth limits both runtimes
SIZES = ["4KiB", "16KiB", "64KiB", "256KiB", "1MiB", "4MiB", "16MiB", "64MiB", "256MiB", "1GiB"]
COPIES = [f"{direction}_{size}" for size in SIZES for direction in ("upload", "download")]

CPU = [
    Target("cpu", "no_region", 0.1),
    Target("cpu", "one_region", 0.2),
    Target("cpu", "one_region_memory", 8, None),
    Target("cpu", "empty_region", 0.2),
    Target("cpu", "scalar_region", 0.2),
    Target("cpu", "eight_maps_region", 0.15),
    Target("cpu", "eight_present_region", 0.15),
    Target("cpu", "map_among_100k", 0.2),
    Target("cpu", "lookup_among_100k", 0.3),
    Target("cpu", "large_map_alloc", 0.1),
    Target("cpu", "nowait_chain_link", 1),
    *(Target("cpu", name, NO_SLOWER) for name in ["upload", "download", "triad", "dot", *COPIES]),
]

GPU = [
    Target("gpu", "init", 0.001),
    Target("gpu", "no_region", 0.01),
    Target("gpu", "first_kernel", 1.05, DRIVER),
    Target("gpu", "launch_and_sync", 1.05, DRIVER),
    Target("gpu", "launch_in_burst", 1.05, DRIVER),
    Target("gpu", "alloc_free_64MiB", 0.01, DRIVER),
    Target("gpu", "empty_region", 1.05, DRIVER, "launch_and_sync"),
    Target("gpu", "scalar_region", 1.1, DRIVER),
    Target("gpu", "eight_maps_region", 2.5, DRIVER, "launch_and_sync"),
    Target("gpu", "eight_present_region", 1.4, DRIVER, "launch_and_sync"),
    Target("gpu", "nowait_chain_link", 0.75),
    Target("gpu", "large_map_alloc", 0.01),
    Target("gpu", "upload", 1 / 0.7, DRIVER),
    Target("gpu", "download", 1 / 0.7, DRIVER),
    Target("gpu", "triad", 1 / 0.95, DRIVER),
    Target("gpu", "dot", 1 / 0.9, DRIVER),
    Target("gpu", "dot_100k", 1.5, DRIVER),
]

# spinning.c starts the driver before `main`, so measures of start-up cannot be compared with it.
AFTER_START_UP = [
    target.measure for target in GPU if target.measure not in ("init", "no_region", "first_kernel")
]
TARGETS = [
    *CPU,
    *GPU,
    *(Target("gpu", name, 1, SPINNING) for name in AFTER_START_UP),
    *(Target("gpu", name, 1) for name in COPIES),
]
