"""Gives each place a role in a concurrent construct, and writes the clauses that say so."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Sequence

import loops
import statements
from context import Accumulator, Context
from model import (Array, Body, Clause, Expression, Line, Place, Scalar, Scope, Section, Struct,
                   dimensions, innermost, scalars)


def operators(context: Context, place: Place) -> list[str]:
    """Returns the operators that combine values in the place, with the same result in any order."""
    type, is_wide = innermost(place.type), place.variable.is_wide
    # C wraps a narrow sum around; Fortran does not say.
    can_add = is_wide and not (context.is_fortran and any(part.size < 4 for part in scalars(type)))
    if isinstance(type, Struct) or type.kind == "complex":
        return ["+"] * can_add
    if type.kind == "bool":
        return context.spell(["&&", "||"], [".and.", ".or.", ".eqv.", ".neqv."])
    bitwise = context.spell(["&", "|", "^"], ["iand", "ior", "ieor"]) * type.is_integer
    return ["min", "max", *bitwise, *["+", "+", "+", "+", "+", "+", "+", "*"] * can_add]


def can_be_atomic(place: Place) -> bool:
    """flang refuses an associate name, if that is for a part of an allocatable."""
    return place.variable.storage != "associate" and all(
        type.kind not in ("bool", "complex") for type in scalars(place.type))


def can_reduce_struct(context: Context, place: Place) -> bool:
    type = place.type
    if not isinstance(type, Struct) or place.variable.storage in ("heap", "pointer"):
        return context.has("declare reduction of an array")
    return context.has("declare reduction with array members") or all(
        isinstance(member, Scalar) for _, member in type.members)


def can_reduce(context: Context, place: Place) -> bool:
    """Whether a reduction clause can name the place."""
    variable, type = place.variable, place.type
    if variable.storage == "associate" or len(scalars(type)) > 48:
        return False
    is_alias = variable.storage == "reference" and variable.name.startswith("p")
    if is_alias and not context.has("reduction of a local reference"):
        return False
    if place.path and not (isinstance(place.path[0], Section) and context.has("reduction of a section")):
        return False
    if place.path and dimensions(type)[0].extent == 1 and not context.has("reduction of a section n:n"):
        return False
    is_section = bool(place.path) or variable.storage in ("heap", "pointer")
    if is_section and len(dimensions(type)) > 1 and not context.has("reduction of a section of rows"):
        return False
    if isinstance(innermost(type), Struct) and not can_reduce_struct(context, place):
        return False
    return context.is_fortran or isinstance(type, Array) or variable.storage != "pointer"


def can_privatise(context: Context, place: Place) -> bool:
    variable = place.variable
    storages = ("local", "value", "reference", *context.spell((), ("heap", "assumed")))
    return (not place.path and variable.storage in storages and variable not in context.unlisted
            and len(scalars(place.type)) <= 16)


def reduction_clause(accumulator: Accumulator) -> Clause:
    type = innermost(accumulator.place.type)
    name = f"add_{type.name}" if isinstance(type, Struct) else accumulator.operator
    return Clause(f"reduction({name}: $0)", (accumulator.place,))


@dataclass
class Sharing:
    """The roles in one construct, which is made of `leaves`; a loop also has `indices`."""

    outer: Context
    leaves: tuple[str, ...]
    indices: Sequence[Expression]
    has_last_iteration: bool = True
    read_only: list[Place] = field(default_factory=list)
    writable: list[Place] = field(default_factory=list)  # in a region, for worksharing only
    accumulators: list[Accumulator] = field(default_factory=list)
    reductions: list[Accumulator] = field(default_factory=list)
    private: dict[Place, str] = field(default_factory=dict)  # the clause of each that is written
    copied: list[Place] = field(default_factory=list)  # firstprivate, and only read

    def __post_init__(self) -> None:
        context = self.outer
        for accumulator in context.accumulators:
            self.inherit(accumulator)
        for place in context.shuffled(context.writable):
            self.share(place)
        self.read_only += context.read_only
        self.copied = [place for place in self.read_only
                       if self.takes("firstprivate") and can_privatise(context, place) and context.chance(0.2)]

    def has(self, *leaves: str) -> bool:
        return any(leaf in self.leaves for leaf in leaves)

    def takes(self, clause: str) -> bool:
        if clause == "firstprivate":
            return self.leaves[-1] != "loop" and self.leaves[-2:] not in (("simd",), ("target", "simd"))
        if clause == "lastprivate":
            return (bool(self.indices) and self.has_last_iteration and not self.has("loop")
                    and (self.leaves != ("target", "simd") or self.outer.has("lastprivate on target simd"))
                    and (not self.has("distribute") or self.outer.has("lastprivate on distribute")))
        if clause == "reduction":
            return self.leaves[0] not in ("distribute", "target", "taskloop") or self.leaves[0] == "target" != self.leaves[-1]
        return True

    def guards(self) -> list[str]:
        if self.has("loop") or self.outer.is_concurrent:
            return []
        return ["atomic"] + ["critical"] * (not self.has("teams", "distribute", "simd"))

    def reduce(self, accumulator: Accumulator) -> None:
        self.reductions.append(accumulator)
        self.accumulators.append(accumulator)

    def inherit(self, accumulator: Accumulator) -> None:
        if accumulator.guard != "none":
            if not self.has("loop") and not (accumulator.guard == "critical" and self.has("simd")):
                self.accumulators.append(accumulator)
        elif self.leaves in (("for",), ("distribute",)):  # the copy is the thread's or the team's own
            self.accumulators.append(accumulator)
        elif self.leaves[0] in ("for", "taskloop"):
            pass
        elif can_reduce(self.outer, accumulator.place) and self.outer.chance(0.9):
            self.reduce(accumulator)
        elif self.guards() and can_be_atomic(accumulator.place):
            self.accumulators.append(replace(accumulator, guard="atomic"))

    def share(self, place: Place) -> None:
        context = self.outer
        own = loops.owned(context, place, self.indices)
        combining = operators(context, place)
        is_listable = can_privatise(context, place)
        is_idle = not self.writable and not self.accumulators
        role = context.weighted({
            "own": 14 * bool(own) * (1 if self.indices or isinstance(place.type, Array) else 0.3),
            "read": 0.01 if is_idle else 2.5,
            "reduction": 7 * (bool(combining) and self.takes("reduction") and can_reduce(context, place)
                              and place.variable not in context.unlisted),
            "guard": 2 * bool(combining and self.guards() and can_be_atomic(place)),
            "private": 1 * (is_listable and not is_idle),
            "firstprivate": 2 * (is_listable and not is_idle and not self.indices),
            "lastprivate": 1.5 * (is_listable and self.takes("lastprivate"))})
        if role == "own" and own:
            self.writable.append(own)
        elif role == "read":
            self.read_only.append(place)
        elif role == "reduction":
            type = place.type
            if isinstance(type, Array) and type.extent > 2 and context.chance(0.25):
                start = context.between(0, type.extent - 2)
                section = place.at(Section(start, context.between(2, type.extent - start)))
                place = section if can_reduce(context, section) else place
            self.reduce(Accumulator(place, context.pick(combining), "none"))
        elif role == "guard":
            self.accumulators.append(Accumulator(place, context.pick(combining), context.pick(self.guards())))
        else:
            self.private[place] = role

    def context(self) -> Context:
        """Returns the body's context, without the private places."""
        context = self.outer.but(read_only=tuple(self.read_only), writable=tuple(self.writable),
                                 accumulators=tuple(self.accumulators), unlisted=frozenset())
        return loops.inside(context, self.indices)

    def first_values(self, context: Context) -> Body:
        return tuple(statement for place, clause in self.private.items() if clause != "firstprivate"
                     for statement in statements.initialise(context, place))

    def private_clauses(self) -> list[Clause]:
        return [*(Clause(f"{clause}($0)", (place,)) for place, clause in self.private.items()),
                *(Clause("firstprivate($0)", (place,), is_optional=True) for place in self.copied)]

    def keeping_originals(self, construct: Body) -> Body:
        """Saves and restores the originals of private places, which a serial build writes."""
        context = self.outer
        for place, clause in self.private.items():
            if clause == "lastprivate":
                continue
            saved = replace(place.variable, name=context.name("saved"), storage="local")
            copy = "memcpy(&$0, &$1, sizeof $0);" if isinstance(place.type, Array) else "$0 = $1;"
            copy = context.spell(f"if (SERIAL) {copy}", "if (serial) $0 = $1")
            construct = (Scope((saved,), (Line(copy, (Place(saved), place), serves=place.variable), *construct,
                                          Line(copy, (place, Place(saved)), serves=place.variable))),)
        return construct
