"""The grammar of a kernel's host code: its variables, its target regions and how data moves."""

from __future__ import annotations

import random
from dataclasses import replace

import constructs
import expressions as ex
import statements
from context import Choices, Context
from model import (INT, Array, Body, Clause, Construct, Expression, Kernel, Line, Place, Scalar,
                   Section, Variable)
from prune import prune

TARGETS = {
    "target": 3, "target parallel": 2, "target teams": 3, "target simd": 0.3,
    "target parallel for": 1.5, "target parallel for simd": 0.3, "target parallel loop": 0.3,
    "target teams loop": 2, "target teams distribute": 7, "target teams distribute simd": 0.5,
    "target teams distribute parallel for": 7, "target teams distribute parallel for simd": 1.5}


def host_variables(context: Context) -> tuple[list[Variable], list[Variable]]:
    """Returns the variables that hold sizes, and those that hold data."""
    extents = [context.pick((2, 3, 4, 5, 7, 12)), context.pick((2, 3, 6, 9, 35)), context.between(2, 4)]
    shapes = [extents[:1], extents[:2], extents[:2], extents[1:2], extents]
    if context.chance(0.25):
        shapes = [[context.pick((33, 70, 129, 300))]] * 3 + shapes[:1]
    data = []
    for _ in range(context.between(1, 3)):
        type = context.array_of(context.element_type(), *context.pick(shapes))
        storages = {"local": 4, "heap": 4, "global": 1, "device": 0.7}
        if context.is_fortran:
            storages |= {"pointer": 1.5, "assumed": 2.5, "reference": 1}
        data.append(context.variable(type, context.weighted(storages), wide=0.25))
    for _ in range(context.between(1, 3)):
        storages = {"local": 10, "global": 1, "device": 0.5, "reference": 2 * (context.language != "c")}
        data.append(context.variable(context.element_type(), context.weighted(storages), wide=0.45))
    sizes = sorted({extent for shape in shapes for extent in shape})
    return [Variable(context.name("n"), INT, low=size, high=size) for size in sizes], data


def is_scalar(place: Place) -> bool:
    """Whether the place is a scalar in OpenMP's sense, and so firstprivate without a clause."""
    return isinstance(place.type, Scalar)


def map_clause(context: Context, place: Place, is_written: bool) -> list[Clause]:
    needs_section = not context.is_fortran and place.variable.storage == "heap"
    is_implied = not place.path and not needs_section and not (is_written and is_scalar(place))
    if place.variable.storage == "device" or (is_implied and context.chance(0.75 if is_scalar(place) else 0.3)):
        return []
    kind = "tofrom" if is_written or context.chance(0.2) else "to"
    return [Clause(f"map({kind}: $0)", (place,))]


def target(context: Context, data: list[Variable], present: list[Variable], more: list[Clause],
           has_sibling: bool) -> Body:
    """Returns a target region. The host's copies of the `present` variables may be stale."""
    context.choices.fuel = context.pick((1, 2, 2, 3, 3, 4, 6))
    read_only = list(context.read_only)
    writable: list[Place] = []
    for variable in data:
        place, type = Place(variable), variable.type
        if isinstance(type, Array) and type.extent > 3 and variable not in present and context.chance(0.15):
            start = context.between(0, 2)
            place = place.at(Section(start, type.extent - start - context.between(0, 1)))
        is_written = variable is data[0] or context.chance(0.65 if isinstance(type, Array) else 0.5)
        (writable if is_written else read_only).append(place)

    def target_clauses(private: set[Place]) -> list[Clause]:
        return [clause for place in writable + read_only if place not in private
                for clause in map_clause(context, place, place in writable)] + more

    unlisted = data if more else present
    if has_sibling and not context.has("privatising what another region maps"):
        unlisted = [place.variable for place in writable + read_only]
    inner = context.but(read_only=tuple(read_only), writable=tuple(writable), unlisted=frozenset(unlisted))
    return constructs.construct(inner, constructs.chain(context, TARGETS), target_clauses)


def move(context: Context, variable: Variable, direction: str) -> Body:
    """Returns a `target update` of the whole variable, perhaps in two pieces."""
    places, type = [Place(variable)], variable.type
    if isinstance(type, Array) and context.chance(0.3):
        middle = context.between(1, type.extent - 1)
        places = [places[0].at(Section(0, middle)), places[0].at(Section(middle, type.extent - middle))]
    return tuple(Construct(("target update",), (Clause(f"{direction}($0)", (place,)),), serves=variable)
                 for place in places)


def keep_on_device(context: Context, variable: Variable, body: Body) -> Body:
    kind = "alloc" if variable.storage == "device" else context.pick(("tofrom", "tofrom", "to", "from", "alloc"))
    sends, fetches = kind.startswith("to"), kind.endswith("from")
    body = (() if sends else move(context, variable, "to")) + body
    body += () if fetches else move(context, variable, "from")
    if variable.storage == "device":
        return body

    def mapping(kind: str) -> tuple[Clause]:
        return (Clause(f"map({kind}: $0)", (Place(variable),)),)

    if context.chance(0.5):
        return (Construct(("target data",), mapping(kind), body, is_essential=True),)
    last = "from" if fetches else context.pick(("release", "delete"))
    return (Construct(("target enter data",), mapping("to" if sends else "alloc"), serves=variable), *body,
            Construct(("target exit data",), mapping(last), serves=variable))


def regions(context: Context, data: list[Variable]) -> Body:
    wants_data = context.chance(0.3)
    present = [variable for variable in data if variable.storage == "device"
               or (wants_data and not isinstance(variable.type, Scalar) and context.chance(0.6))]
    is_deferred = context.chance(0.07)
    order = Place(context.read_only[0].variable)
    more = [Clause("nowait"), Clause("depend(inout: $0)", (order,))] * is_deferred
    wait = (Construct(("taskwait",), is_essential=True),) * is_deferred
    is_pair = context.chance(0.3 if wants_data or is_deferred else 0.03)
    body = target(context, data, present, more, is_pair)
    if is_pair:
        if is_deferred:  # a scalar is copied when its task is made, so the second takes none
            data = [variable for variable in data if isinstance(variable.type, Array)]
        elif present:
            changed = context.pick(present)
            value = ex.operand(context, INT)
            body += (*move(context, changed, "from"), *statements.publish(context.writing(Place(changed)), value),
                     *move(context, changed, "to"))
        body += target(context, data, present, more, is_pair)
    body += wait
    for variable in present:
        body = keep_on_device(context, variable, body)
    return body


def kernel(language: str, seed: int, number: int) -> Kernel:
    """Returns a kernel. The same three arguments always produce the same kernel."""
    context = Context(Choices(language, random.Random(f"{language} {seed} {number}")))
    sizes, data = host_variables(context)
    end = context.spell(";", "")

    def fill(inner: Context, scalar: Place) -> Body:
        noise = Expression("noise()", (), INT, -99, 99)
        return (replace(statements.assign(inner, scalar, noise), is_essential=True),)

    def check(inner: Context, scalar: Place) -> Body:
        value = ex.read(scalar)
        if value.type.kind in ("bool", "complex"):
            value = ex.load(inner, scalar, INT)
        return (Line(context.spell("record($0);", "call record(int($0, 8))"), (value,), is_essential=True),)

    body: Body = tuple(Line(f"$0 = {size.low} + zero{end}", (Place(size),), serves=size) for size in sizes)
    for variable in data:
        body += statements.serving(variable, statements.for_each_scalar(context, Place(variable), fill))
    body += regions(context.reading(*map(Place, sizes)), data)
    for variable in data:
        body += statements.serving(variable, statements.for_each_scalar(context, Place(variable), check))
    return prune(Kernel(f"k{number}", (*sizes, *data), body))
