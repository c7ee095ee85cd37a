"""Tracks what the code at each point of a kernel may do, which keeps kernels free of races.

A place is a variable or a part of one. A context lists the places that code may use, and they never
overlap. A construct that runs code concurrently gives that code a narrower context,
in which no two threads can write one place, or read what another writes.
"""

from __future__ import annotations

import random
from dataclasses import dataclass, field, replace
from typing import Any, Mapping, Sequence, TypeVar

import left_out
from model import (BOOL, DOUBLE, FLOAT, INT, LONG, WIDE, Array, Expression, Place, Scalar, Struct,
                   Type, Variable)

T = TypeVar("T")
MAX_RUNS = 700  # of one statement, which bounds both the time and the sums


@dataclass
class Choices:
    """The state that the whole of one kernel shares."""

    language: str
    random: random.Random
    fuel: int = 0  # how many more statements may have a body
    names: int = 0
    structs: list[Struct] = field(default_factory=list)


@dataclass(frozen=True)
class Accumulator:
    """A place that may only be updated, with one operator."""

    place: Place
    operator: str
    guard: str  # atomic, critical, or none for a reduction's private copy


@dataclass(frozen=True)
class Context:
    choices: Choices
    read_only: tuple[Place, ...] = ()
    writable: tuple[Place, ...] = ()
    accumulators: tuple[Accumulator, ...] = ()
    indices: tuple[Expression, ...] = ()  # of the loops around
    constructs: frozenset[str] = frozenset()  # what may begin here: parallel, simd, task, loop
    unlisted: frozenset[Variable] = frozenset()  # must not be made private here
    runs: int = 1  # how often this point is reached, at most
    is_threaded: bool = False  # inside a parallel region
    is_concurrent: bool = False  # inside a `loop` construct, which forbids much
    is_pure: bool = False  # in Fortran's sense

    def but(self, **changes: Any) -> Context:
        return replace(self, **changes)

    @property
    def language(self) -> str:
        return self.choices.language

    @property
    def is_fortran(self) -> bool:
        return self.language == "f90"

    @property
    def readable(self) -> tuple[Place, ...]:
        return self.read_only + self.writable

    def spell(self, c: T, fortran: T) -> T:
        return fortran if self.is_fortran else c

    def has(self, feature: str) -> bool:
        return feature not in left_out.FEATURES[self.language]

    def chance(self, probability: float) -> bool:
        return self.choices.random.random() < probability

    def between(self, low: int, high: int) -> int:
        return self.choices.random.randint(low, high)

    def pick(self, options: Sequence[T]) -> T:
        return self.choices.random.choice(options)

    def weighted(self, options: Mapping[T, float]) -> T:
        return self.choices.random.choices(list(options), list(options.values()))[0]

    def shuffled(self, options: Sequence[T]) -> list[T]:
        return self.choices.random.sample(options, len(options))

    def name(self, stem: str) -> str:
        self.choices.names += 1
        return f"{stem}{self.choices.names}"

    def spend(self) -> bool:
        self.choices.fuel -= 1
        return self.choices.fuel >= 0

    def scalar_type(self, numbers_only: bool = False) -> Scalar:
        types = {INT: 8.0, LONG: 3, FLOAT: 4, DOUBLE: 6, Scalar("int", 1): 1, Scalar("int", 2): 1}
        if not self.is_fortran:
            types |= {Scalar("unsigned", size): 0.6 for size in (1, 2, 4, 8)}
        if not numbers_only:
            types |= {BOOL: 1, Scalar("complex", 4): 0.6, Scalar("complex", 8): 0.6}
        return self.weighted(types)

    def array_of(self, element: Type, *extents: int) -> Type:
        for extent in reversed(extents):
            element = Array(element, extent, self.pick((1, 1, 1, 0, -2, 3)) if self.is_fortran else 1)
        return element

    def element_type(self) -> Scalar | Struct:
        if self.chance(0.85):
            return self.scalar_type()
        structs = self.choices.structs
        if not structs or self.chance(0.2):
            members = [self.scalar_type(numbers_only=True) for _ in range(self.between(1, 4))]
            structs.append(Struct(self.name("record") + "_@", tuple(
                (f"m{number}", self.array_of(type, self.between(2, 5)) if self.chance(0.3) else type)
                for number, type in enumerate(members))))
        return self.pick(structs)

    def variable(self, type: Type, storage: str = "local", wide: float = 0.35) -> Variable:
        name = self.name("a" if isinstance(type, Array) else "v")
        name += "_@" if storage in ("global", "device") else ""
        if self.chance(wide):
            return Variable(name, type, storage, -WIDE, WIDE)
        return Variable(name, type, storage)

    def without(self, *places: Place) -> Context:
        return self.but(read_only=tuple(p for p in self.read_only if p not in places),
                        writable=tuple(p for p in self.writable if p not in places))

    def writing(self, *places: Place) -> Context:
        return self.but(writable=self.writable + places)

    def reading(self, *places: Place) -> Context:
        return self.but(read_only=self.read_only + places)

    def without_writes(self) -> Context:
        """Returns a context with the same places, all of them read-only."""
        return self.but(read_only=self.readable, writable=(), accumulators=())
