"""Generates loop headers, and the part of an array that one iteration may have to itself."""

from __future__ import annotations

import math
from typing import Sequence

import expressions as ex
from context import MAX_RUNS, Context
from model import (INT, LONG, Array, Expression, Loop, Place, Scalar, Struct, Variable, constant,
                   dimensions, shifted)


def size(context: Context, value: int) -> Expression:
    """Returns `value`, if possible from a variable whose value the compiler does not know."""
    known = [place for place in context.read_only if place.variable.low == place.variable.high == value]
    return ex.read(known[0]) if known and context.chance(0.8) else constant(value)


def extent(context: Context, places: Sequence[Place], depth: int = 0) -> int:
    """Returns a trip count that suits one of the arrays, and keeps within MAX_RUNS."""
    extents = [found[depth].extent for place in places if len(found := dimensions(place.type)) > depth]
    wanted = context.pick(extents) if extents and context.chance(0.9) else context.pick((2, 5, 9, 37))
    return max(1, min(wanted, MAX_RUNS // context.runs))


def counter(context: Context, type: Scalar, base: int, count: int) -> tuple[Variable, Expression]:
    variable = Variable(context.name("i"), type, "counter", base, base + count - 1)
    return variable, shifted(ex.convert(context, ex.read(Place(variable)), INT), -base)


def whole(context: Context, count: int) -> tuple[Loop, Expression]:
    """Returns a loop without a body, and its index, which takes each value below the count."""
    base = context.spell(0, 1)
    variable, index = counter(context, INT, base, count)
    return Loop(variable, constant(base), constant(base + count - 1), constant(1)), index


def header(context: Context, count: int) -> tuple[Loop, Expression]:
    """Like `whole`, but the loop has any form, and may leave out some values, never all."""
    types = {INT: 10, LONG: 2}
    if not context.is_fortran:
        types |= {Scalar("unsigned", 4): 1, Scalar("unsigned", 8): 2, Scalar("int", 2): 1}
    type = context.weighted(types)
    base = context.spell(0, 1) if context.chance(0.85) else context.between(-3 if type.kind == "int" else 0, 3)
    variable, index = counter(context, type, base, count)
    first = constant(base + (count > 2 and context.chance(0.15)))
    last = shifted(size(context, count), base - 1)
    step = context.weighted({1: 10, 2: 1, 3: 1})
    if type.kind == "int" and context.chance(0.15):
        return Loop(variable, last, first, constant(-step), style=">="), index
    style = context.weighted({"<": 8, "<=": 2, "!=": step == 1})
    return Loop(variable, first, last, constant(step), style=style), index


def inside(context: Context, indices: Sequence[Expression]) -> Context:
    return context.but(indices=(*context.indices, *indices),
                       runs=context.runs * math.prod(index.high + 1 for index in indices))


def permuted(context: Context, index: Expression, count: int) -> Expression:
    """Returns a subscript below the count, which differs for each value of the index."""
    if context.chance(0.75):
        return index
    if context.chance(0.5):
        return Expression(f"({count - 1} - $0)", (index,), INT, 0, count - 1)
    return ex.remainder(context, shifted(index, context.between(1, 5)), count)


def owned(context: Context, place: Place, indices: Sequence[Expression]) -> Place | None:
    """Returns a part of the place that no other values of the indices select, or None."""
    if not indices:
        return place
    type = place.type
    if isinstance(type, Struct):
        return owned(context, ex.part(context, place), indices)
    if not isinstance(type, Array):
        return None
    index, *rest = indices
    while rest and (index.high + 1) * (rest[0].high + 1) <= type.extent:
        width = rest[0].high + 1
        index = Expression(f"($0 * {width} + $1)", (index, rest.pop(0)), INT, 0, (index.high + 1) * width - 1)
    if index.high >= type.extent:
        return None
    return owned(context, place.at(permuted(context, index, type.extent)), rest)
