"""The harness's data types.

A contest is one benchmark, and its contenders are the runtimes that run it. A rival is any
contender other than Lighter. The JSON report uses the same words."""

import statistics
from dataclasses import dataclass, field
from pathlib import Path

LIGHTER = "lighter"
DROP_IN = "drop-in"  # LLVM's GPU binary, run on Lighter
LLVM = "llvm"
SPINNING = "llvm-spinning"  # LLVM with cuda/spinning.c preloaded
DRIVER = "driver"  # cuda/baseline.c


class BenchError(Exception):
    """A failure whose text is enough for the user."""


@dataclass(frozen=True)
class Run:
    """One command that prints measures."""

    contender: str
    command: list[str]
    libraries: Path | None = None  # where its offload runtime has to come from
    environment: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Contest:
    """The runs that do the same work, one for each contender."""

    device: str  # "cpu" or "gpu"
    name: str
    runs: list[Run]


@dataclass
class Measure:
    device: str
    name: str
    unit: str
    samples: dict[str, list[float]] = field(default_factory=dict)

    def median(self, contender: str) -> float:
        return statistics.median(self.samples[contender])

    def cost(self, contender: str) -> float:
        """Returns a number that is proportional to the time or memory that the contender took."""
        median = self.median(contender)
        return 1 / median if self.unit == "GB/s" else median


@dataclass(frozen=True)
class Failure:
    device: str
    contest: str
    contender: str
    reason: str


@dataclass
class Results:
    measures: dict[tuple[str, str], Measure] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)

    def find(self, device: str, name: str, contender: str) -> Measure | None:
        measure = self.measures.get((device, name))
        return measure if measure and contender in measure.samples else None
