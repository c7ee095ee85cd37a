"""The grammar of OpenMP constructs in device code.

A construct is a chain of leaves, such as teams, distribute, parallel, for. The chain is cut into
directives at random, so one rule gives the combined form and the nested ones.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Callable

import clauses
import expressions as ex
import functions
import loops
import statements
from context import MAX_RUNS, Accumulator, Context
from model import (INT, LOOP_LEAVES, Array, Body, Clause, Construct, Expression, Line, Loop, Place, Scope,
                   Statement, constant, loops_in, shifted)
from sharing import Sharing

ANY = frozenset(("parallel", "simd", "task"))
BARRIER = Construct(("barrier",), is_essential=True)


def chain(context: Context, weights: dict[str, float]) -> tuple[str, ...]:
    return tuple(context.weighted({name: weight * context.has(name) for name, weight in weights.items()}).split())


def guarded(context: Context, accumulator: Accumulator, update: Line) -> Statement:
    if accumulator.guard == "critical":
        return Construct(("critical",), (), (update,))
    words = ["compare"] if update.template.startswith("if") else context.pick(([], ["update"]))
    order = [Clause(context.pick(("seq_cst", "relaxed")), is_optional=True)] * context.chance(0.15)
    return Construct(("atomic",), (*map(Clause, words), *order), (update,))


def loop_nest(context: Context, leaves: tuple[str, ...]) -> tuple[list[Loop], list[Expression], bool]:
    """Returns a construct's loops, their indices, and whether the nest is rectangular."""
    nest: list[Loop] = []
    indices: list[Expression] = []
    is_rectangular = True
    places = [*context.writable[-1:], *context.writable]
    for depth in range(context.weighted({1: 7, 2: 2, 3: 0.6})):
        if depth and "taskloop" in leaves and not context.has("collapse on taskloop"):
            break
        count = loops.extent(loops.inside(context, indices), places, depth)
        if leaves[-1] == "distribute" or leaves[-2:] == ("teams", "loop"):  # a team for each is slow to simulate
            count = min(count, 3 if depth else 12)
        loop, index = loops.header(context, count)
        if nest and context.chance(0.2) and context.has("non-rectangular collapse"):
            outer = nest[-1]
            if outer.step.low == 1 and is_rectangular:
                counter, index = loops.counter(context, outer.counter.type, outer.counter.low, count)  # type: ignore[arg-type]
                loop = Loop(counter, ex.read(Place(outer.counter)), constant(counter.high), constant(1))
                is_rectangular = False
        nest.append(loop)
        indices.append(index)
    return nest, indices, is_rectangular


def body_context(sharing: Sharing) -> Context:
    context = sharing.context()
    if sharing.has("simd"):
        allowed: frozenset[str] = frozenset()
    elif sharing.has("loop") or context.is_concurrent:
        allowed = frozenset(("parallel", "simd", "loop"))
    else:
        allowed = ANY
    return context.but(constructs=allowed, is_concurrent=context.is_concurrent or sharing.has("loop"),
                       is_threaded=context.is_threaded or sharing.has("parallel"))


def construct(context: Context, leaves: tuple[str, ...],
              target_clauses: Callable[[set[Place]], list[Clause]] | None = None) -> Body:
    """Returns a construct. `target_clauses` receives the places that `target` makes private."""
    nest, indices, is_rectangular = loop_nest(context, leaves) if leaves[-1] in LOOP_LEAVES else ([], [], True)
    sharing = Sharing(context, leaves, indices, is_rectangular)
    inner = body_context(sharing)
    is_region = not nest and leaves != ("target",)  # where other threads may be writing already
    body = sharing.first_values(inner.but(writable=()) if is_region else inner)
    if nest:
        body += statements.block(inner.writing(*sharing.private))
        for place in sharing.private:
            body += statements.publish_place(inner, place)
    elif leaves == ("target",):
        body += statements.block(inner.writing(*sharing.private))
    else:
        body += region(inner, leaves[-1], tuple(sharing.private), sharing)
    hoisted: tuple[Place, ...] = ()
    if context.chance(context.spell(0.15, 0.75)):
        hoisted, body = hoist(body)
    private = [Clause("private($0)", (place,)) for place in hoisted]
    if context.is_fortran and sharing.has("simd", "loop"):  # the others do this by themselves
        private += [Clause("private($0)", (Place(loop.counter),)) for loop in loops_in(body)
                    if loop.style != "concurrent"]
    for loop in reversed(nest):
        body = (replace(loop, body=body, is_essential=True),)
    body = clauses.directives(sharing, len(nest), private, body, target_clauses)
    if hoisted:
        body = (Scope(tuple(place.variable for place in hoisted), body),)
    return sharing.keeping_originals(body)


def hoist(body: Body) -> tuple[tuple[Place, ...], Body]:
    """Takes the declarations out of a construct's body, for a `private` clause."""
    places: tuple[Place, ...] = ()
    rest: Body = ()
    for statement in body:
        if isinstance(statement, Scope) and all(each.storage == "local" for each in statement.variables):
            more, inside = hoist(statement.body)
            places += (*map(Place, statement.variables), *more)
            rest += inside
        else:
            rest += (statement,)
    return places, rest


def region(context: Context, leaf: str, private: tuple[Place, ...], sharing: Sharing) -> Body:
    """The body of a `teams` or `parallel` construct, which every team or thread runs.

    All compute the same values in their own places. Only worksharing writes the shared ones.
    """
    shared = context.writable
    alone = context.but(writable=private, accumulators=(),
                        constructs=frozenset(("parallel",)) if leaf == "teams" else frozenset(("simd",)))
    declared = [Place(context.variable(statements.local_type(context))) for _ in range(context.between(0, 2))]
    body = tuple(part for place in declared for part in statements.initialise(alone, place))
    alone = alone.writing(*declared)
    together = context.reading(*alone.writable)
    together = together.but(unlisted=frozenset(place.variable for place in (*alone.writable, *sharing.copied)))
    together = together.but(unlisted=together.unlisted | {
        place.variable for place in together.read_only if leaf == "teams"})
    steps = context.between(1, 2 if leaf == "teams" else 3)
    for step in range(steps):
        if context.chance(0.6):
            if leaf == "parallel" and context.chance(0.4):
                body += (*statements.block(alone.reading(*shared), 1), BARRIER)
            else:
                body += statements.block(alone, 1)
        if leaf == "parallel":
            body += worksharing(together)
        else:  # nothing makes teams wait for each other, so each loop has places of its own
            body += distribution(together.but(writable=shared[step::steps]))
        if context.choices.fuel <= 0:
            break
    return (Scope(tuple(place.variable for place in declared), body),)


def manually_divided_loop(context: Context, leaf: str) -> Body:
    """Returns a loop whose iterations are divided by team or thread number."""
    count = loops.extent(context, context.writable)
    loop, index = loops.whole(context, count)
    noun = "team" if leaf == "distribute" else "thread"
    number = Expression(f"omp_get_{noun}_num()", (), INT, 0, 1 << 20)
    step = Expression(f"omp_get_num_{noun}s()", (), INT, 1, 1 << 20)
    unlisted = frozenset(place.variable for place in context.readable)
    sharing = Sharing(context.but(unlisted=unlisted), (leaf,), [index])
    inner = body_context(sharing)
    if leaf == "distribute":  # this is still strictly inside `teams`
        inner = inner.but(constructs=frozenset(("parallel",)), accumulators=tuple(
            each for each in inner.accumulators if each.guard == "none"))
    return (replace(loop, first=shifted(number, loop.first.low), step=step, body=statements.block(inner)),)


def distribution(context: Context) -> Body:
    context.spend()
    if context.chance(0.12):
        return manually_divided_loop(context, "distribute")
    return construct(context, chain(context, {"distribute": 4, "distribute parallel for": 4,
                                              "distribute parallel for simd": 1, "distribute simd": 1}))


def divide(context: Context, count: int) -> list[Context]:
    """Returns contexts for `count` pieces of code that may run concurrently."""
    places = context.shuffled(context.writable)
    guarded_only = tuple(each for each in context.accumulators if each.guard != "none")
    return [context.but(writable=tuple(places[number::count]), accumulators=guarded_only)
            for number in range(count)]


def worksharing(context: Context) -> Body:
    """Returns a construct that all threads of a team encounter, with the barrier after it."""
    has_fuel = context.spend()
    kind = context.weighted({"for": 10, "single": 3, "master": 2, "sections": 1.5, "by hand": 1.5,
                             "repeat": 1.5 * has_fuel, "branch": 1 * has_fuel, "call": 1.5 * has_fuel})
    one_thread = context.but(constructs=ANY, unlisted=frozenset())
    if kind == "for":
        body = construct(context, chain(context, {"for": 6, "for simd": 1}))
        last = body[-1]
        if isinstance(last, Construct) and context.chance(0.25):
            return (replace(last, clauses=(*last.clauses, Clause("nowait", is_optional=True))), BARRIER)
        return body
    if kind == "single":
        return (Construct(("single",), (), statements.block(one_thread)),)
    if kind == "master":
        return (Construct(chain(context, {"master": 1, "masked": 1}), (), statements.block(one_thread)), BARRIER)
    if kind == "sections":
        return (Construct(("sections",), (), tuple(
            Construct(("section",), (), statements.block(part, 1), is_essential=True)
            for part in divide(one_thread, context.between(2, 3)))),)
    if kind == "by hand":
        return (*manually_divided_loop(context, "for"), BARRIER)
    if kind == "repeat":
        loop, index = loops.whole(context, max(1, min(3, MAX_RUNS // context.runs)))
        return (replace(loop, body=worksharing(loops.inside(context, [index]))),)
    if kind == "branch":
        return (statements.when(context, ex.condition(context.but(writable=())), worksharing(context)),)
    return functions.orphaned_worksharing(context)


def tasks(context: Context) -> Body:
    shared = Clause("default(shared)")
    simple = [place for place in context.writable if not place.path and not isinstance(place.type, Array)
              and place.variable.storage == "local"]
    if simple and context.chance(0.4):  # one after the other
        order = Clause("depend(inout: $0)", (context.pick(simple),))
        body = tuple(Construct(("task",), (shared, order), statements.block(part, 1))
                     for part in divide(context, 1) * 2)
    else:
        body = tuple(Construct(("task",), (shared,), statements.block(part, 1)) for part in divide(context, 2))
    if context.chance(0.3):
        return (Construct(("taskgroup",), (), body),)
    return (*body, Construct(("taskwait",), is_essential=True))


def nested(context: Context) -> Body:
    """Returns a construct that a single thread encounters."""
    threads = 0.4 if context.is_threaded else 4
    weights = {"parallel for": 3 * threads, "parallel for simd": 0.4 * threads, "parallel loop": 0.3 * threads,
               "parallel": 1.5 * threads * (not context.is_concurrent), "simd": 2, "loop": 6,
               "task": 1, "taskloop": 0.4}
    weights = {name: weight for name, weight in weights.items()
               if name.split()[0].replace("taskloop", "task") in context.constructs}
    if not context.has("mapped global in a task") and any(
            place.variable.storage == "global" for place in (*context.readable, *(each.place for each in context.accumulators))):
        weights = {name: weight for name, weight in weights.items() if "task" not in name} or weights
    leaves = chain(context, weights)
    return tasks(context) if leaves == ("task",) else construct(context.but(unlisted=frozenset()), leaves)
