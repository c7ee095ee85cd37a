"""The grammar of the statements that one thread runs in order."""

from __future__ import annotations

from dataclasses import replace
from typing import Callable

import constructs
import expressions as ex
import functions
import loops
from context import MAX_RUNS, Accumulator, Context
from model import (ARITHMETIC, INT, Array, Block, Body, Expression, Line, Place, Scalar, Scope, Statement,
                   Struct, Type, Variable, dimensions, innermost, scalars)


def assign(context: Context, place: Place, value: Expression) -> Line:
    return Line(context.spell("$0 = $1;", "$0 = $1"),
                (place, ex.storable(context, value, ex.read(place).type)))


def serving(variable: Variable, body: Body) -> Body:
    return tuple(replace(statement, serves=variable) for statement in body)


def for_each_scalar(context: Context, place: Place, make: Callable[[Context, Place], Body]) -> Body:
    type = place.type
    if isinstance(type, Struct):
        return tuple(statement for name, _ in type.members
                     for statement in for_each_scalar(context, place.at(name), make))
    if isinstance(type, Array):
        loop, index = loops.whole(context, type.extent)
        inner = context.but(indices=(*context.indices, index), runs=context.runs * type.extent)
        return (replace(loop, body=for_each_scalar(inner, place.at(index), make)),)
    return make(context, place)


def initialise(context: Context, place: Place) -> Body:
    """Gives all of a place its first value. The context must not have the place yet."""
    def first_value(inner: Context, scalar: Place) -> Body:
        type = ex.arithmetic_for(ex.read(scalar).type)
        return (replace(assign(inner, scalar, ex.expression(inner, type, 1)), is_essential=True),)
    return serving(place.variable, for_each_scalar(context, place, first_value))


def accumulate(context: Context, accumulator: Accumulator, value: Expression) -> Statement:
    place, operator = ex.scalar_in(context, accumulator.place), accumulator.operator
    type = ex.read(place).type
    if operator == "*":
        sign = context.spell("($0 % 3 ? 1 : -1)", "merge(1, -1, mod($0, 3) /= 0)")
        value = ex.convert(context, ex.form(sign, INT, 1, ex.convert(context, value, INT)), type)
    else:
        if type.is_integer and value.type.kind == "real":
            value = ex.convert(context, value, INT)
        value = ex.storable(context, value, type)
    is_atomic = accumulator.guard == "atomic"
    if context.is_fortran:
        template = (f"$0 = {operator}($0, $1)" if operator.isalpha() else f"$0 = $0 {operator} $1")
    elif operator in ("min", "max"):
        value = ex.convert(context, value, type)
        template = f"if ($0 {'<' if operator == 'max' else '>'} $1) {{ $0 = $1; }}"
        if is_atomic:  # it must name the value twice, and in the same words
            own = Place(Variable(context.name("v"), type))
            update = Line(template, (place, own), is_essential=True)
            return Scope((own.variable,), (Line("$0 = $1;", (own, value), serves=own.variable),
                                           constructs.guarded(context, accumulator, update)))
        if context.language == "cpp" and context.chance(0.6):
            template = f"$0 = std::{operator}($0, $1);"
    else:
        template = f"$0 = $0 {operator} $1;" if operator in ("&&", "||") else f"$0 {operator}= $1;"
    update = Line(template, (place, value), is_essential=accumulator.guard != "none")
    if accumulator.guard == "none":
        return update
    return constructs.guarded(context, accumulator, update)


def publish(context: Context, value: Expression) -> Body:
    """Mixes a value into something that outlives it, so that an error in it shows."""
    accumulators = context.accumulators if context.runs <= 4 * MAX_RUNS else ()
    if accumulators and (not context.writable or context.chance(0.45)):
        return (accumulate(context, context.pick(accumulators), value),)
    if not context.writable:
        return ()
    place = ex.scalar_in(context, context.pick(context.writable))
    type = ex.arithmetic_for(ex.read(place).type)
    old, new = ex.load(context, place, type), ex.convert(context, value, type)
    template = context.pick(("($0 + $1)", "($1 - $0)", "(2 * $0 + $1)"))
    return (assign(context, place, ex.form(template, type, 2 * old.magnitude + new.magnitude, old, new)),)


def publish_place(context: Context, place: Place) -> Body:
    if context.runs * len(scalars(place.type)) > MAX_RUNS:
        place = ex.scalar_in(context, place)
    return for_each_scalar(context, place, lambda inner, scalar: publish(inner, ex.load(inner, scalar, INT)))


def update(context: Context) -> Body:
    return publish(context, ex.expression(context, context.pick(ARITHMETIC)))


def local_type(context: Context) -> Type:
    element = context.element_type()
    room = MAX_RUNS // context.runs // len(scalars(element))
    if room < 2 or context.chance(0.5):
        return element
    if room >= 12 and context.chance(0.15):
        return context.array_of(element, context.between(2, 3), context.between(2, 4))
    return context.array_of(element, min(room, context.pick((2, 3, 4, 5, 8, 13, 40))))


def local(context: Context) -> Body:
    place = Place(context.variable(local_type(context)))
    body = initialise(context, place) + block(context.writing(place)) + publish_place(context, place)
    return (Scope((place.variable,), body),)


def table(context: Context) -> Body:
    type = context.array_of(context.scalar_type(numbers_only=True), context.between(2, 9))
    values = tuple(context.between(0, 99) for _ in scalars(type))
    storage = "static" if not context.is_fortran and context.chance(0.3) else "constant"
    place = Place(Variable(context.name("table"), type, storage, is_const=True, values=values))
    use = publish(context, ex.load(context, ex.scalar_in(context, place), INT))
    return (Scope((place.variable,), use + block(context.reading(place), 1)),)


def alias(context: Context) -> Body:
    """Returns code that uses a place through a pointer, a reference or an associate name."""
    if not context.readable:
        return ()
    whole = context.pick(context.writable or context.readable)
    if whole.variable.storage == "constant" and context.is_fortran:
        return ()
    place = ex.part(context, whole) if context.chance(0.3) else whole
    type, storage = place.type, "pointer"
    if context.is_fortran:
        storage, type = "associate", innermost(type)
        for dimension in reversed(dimensions(place.type)):
            type = Array(type, dimension.extent)
    elif context.language == "cpp" and not isinstance(type, Array) and context.chance(0.6):
        storage = "reference"
    name = replace(place.variable, name=context.name("p"), type=type, storage=storage,
                   is_const=whole not in context.writable)
    inner = context.without(whole)
    inner = inner.reading(Place(name)) if name.is_const else inner.writing(Place(name))
    if context.is_fortran:
        return (Block("associate ($0 => $S1)", (name, place), block(inner), "end associate"),)
    address = "&" if storage == "pointer" and not isinstance(type, Array) else ""
    return (Block(f"{{\n  $0 = {address}$1;", (name, place), block(inner), "}"),)


def when(context: Context, test: Expression, body: Body, otherwise: Body = ()) -> Block:
    return Block(context.spell("if ($0) {", "if ($0) then"), (test,), body, context.spell("}", "end if"),
                 otherwise)


def branch(context: Context) -> Body:
    if context.chance(0.2):
        head = context.spell("switch ($0 % 4) {\ncase 0:\n  break;\ndefault:;",
                             "select case (mod($0, 4))\ncase (0)\ncase default")
        return (Block(head, (ex.expression(context, INT, 1),), block(context), context.spell("}", "end select")),)
    return (when(context, ex.condition(context), block(context), block(context, 1) if context.chance(0.4) else ()),)


def sequential_loop(context: Context) -> Body:
    loop, index = loops.header(context, min(loops.extent(context, context.readable), 9))
    inner = loops.inside(context, [index])
    body = block(inner)
    if context.chance(0.2):
        leave = context.pick(context.spell(("if ($0) break;", "if ($0) continue;"),
                                           ("if ($0) exit", "if ($0) cycle")))
        body = (Line(leave, (ex.condition(inner),)), *body)
    return (replace(loop, body=body),)


def do_concurrent(context: Context) -> Body:
    if not context.is_fortran:
        return ()
    loop, index = loops.header(context, loops.extent(context, context.writable))
    owned = {place: loops.owned(context, place, [index]) for place in context.writable}
    inner = loops.inside(context, [index]).without_writes().without(
        *(place for place in owned if owned[place]))
    inner = inner.but(writable=tuple(filter(None, owned.values())), constructs=frozenset(), is_pure=True)
    return (replace(loop, body=update(inner), style="concurrent"),) if inner.writable else ()


def closure(context: Context) -> Body:
    if context.language != "cpp":
        return ()
    name = context.name("lambda")
    return (Block(f"{{\nauto {name} = [&] {{", (), block(context), f"}};\n{name}();\n}}"),)


def swap(context: Context) -> Body:
    if context.language != "cpp" or not context.writable:
        return ()
    one, other = (ex.scalar_in(context, context.pick(context.writable)) for _ in "ab")
    if one.type != other.type or one.variable.is_wide or other.variable.is_wide:
        return ()
    return (Line("std::swap($0, $1);", (one, other)),)


def copy_struct(context: Context) -> Body:
    def struct_in(place: Place) -> Place:
        return struct_in(ex.part(context, place)) if isinstance(place.type, Array) else place
    pairs = [(one, other) for one in context.writable for other in context.readable
             if isinstance(innermost(one.type), Struct) and not other.variable.is_wide
             and innermost(one.type) == innermost(other.type) and one is not other]
    if not pairs:
        return ()
    return (Line(context.spell("$0 = $1;", "$0 = $1"), tuple(map(struct_in, context.pick(pairs)))),)


def whole_array(context: Context) -> Body:
    """Returns a whole-array operation, in array syntax or as a library call."""
    places = ex.vectors(context, context.writable)
    if not places:
        return ()
    place = context.pick(places)
    array = place.type
    assert isinstance(array, Array) and isinstance(array.element, Scalar)
    count, element = array.extent, array.element
    others = [other for other in ex.vectors(context, context.without(
                  *(p for p in context.readable if p.variable is place.variable)).readable)
              if [(d.element, d.extent) for d in dimensions(other.type)] == [(element, count)]]
    templates = {
        "c": [f"memmove($0, $0 + 1, {count - 1} * sizeof *$0);"],
        "cpp": [f"std::reverse($0, $0 + {count});", f"std::fill_n($0, {(count + 1) // 2}, $1);",
                f"std::for_each($0, $0 + {count}, [limit = $1](auto &x) {{ x = std::min(x, limit); }});"],
        "f90": ["$0 = max($0, $1)", "$S0 = min($0, $1)", "where ($0 > $1) $0 = $1", "$0 = $1",
                "$S0 = merge($0, $1, $0 < 9)", "$S0 = cshift($0, 1)"]}[context.language]
    if others and context.chance(0.6):
        templates = context.spell([f"memcpy($0, $2, {count} * sizeof *$0);"],
                                  ["$0 = $2", "$S0 = max($0, $2)", "where ($2 > $1) $0 = $2"])
    template = context.pick(templates)
    value = ex.fit(context, ex.operand(context, element))
    return (Line(template, (place, value, *([context.pick(others)] if "$2" in template else []))),)


def statement(context: Context) -> Body:
    rules: dict[Callable[[Context], Body], float] = {
        update: 8, swap: 1, copy_struct: 2, whole_array: 1.5}
    if context.choices.fuel > 0:
        rules |= {local: 5, table: 1, alias: 1.2, branch: 2, sequential_loop: 2, do_concurrent: 0.7,
                  closure: 1, functions.call: 3}
        if context.constructs:
            is_awaited = "parallel" in context.constructs and not context.is_threaded
            rules[constructs.nested] = 22 if is_awaited else 3
    rule = context.weighted(rules)
    if rule not in (update, swap, copy_struct, whole_array):
        context.spend()
    return rule(context) or update(context)


def block(context: Context, most: int = 2) -> Body:
    if not context.writable and not context.accumulators:
        return ()
    count = context.between(1, most + context.chance(0.4)) if context.choices.fuel > 0 else 1
    return tuple(part for _ in range(count) for part in statement(context))
