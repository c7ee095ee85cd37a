"""The grammar of calls. Each call gets a new function, whose body the other rules write."""

from __future__ import annotations

from dataclasses import replace

import constructs
import expressions as ex
import statements
from context import MAX_RUNS, Context
from model import (INT, Argument, Array, Body, Expression, Function, Line, Place, Scalar, Scope, Struct,
                   Variable, constant, innermost)


def parameter(context: Context, place: Place, is_const: bool) -> Variable:
    if isinstance(place.type, Array):
        storage = context.spell("pointer", context.pick(("assumed", "reference")))
    elif is_const and context.chance(0.6):
        storage = "value"
    else:
        storage = {"c": "pointer", "cpp": context.pick(("pointer", "reference")),
                   "f90": "reference"}[context.language]
    return replace(place.variable, name=context.name("x"), type=place.type, storage=storage,
                   is_const=is_const)


class Call:
    """The arguments of one call, and the context that they give to the function."""

    def __init__(self, context: Context, writable: list[Place]) -> None:
        self.context = context
        self.name = context.name("f") + "_@"
        self.parameters: list[Variable] = []
        self.arguments: list[Argument] = []
        read_only = context.shuffled(context.without(*writable).readable)[:context.between(1, 3)]
        self.inner = context.but(
            writable=tuple(self.pass_place(place, False) for place in writable),
            read_only=tuple(self.pass_place(ex.part(context, place) if context.chance(0.3) else place, True)
                            for place in read_only),
            indices=tuple(map(self.pass_number, context.indices[-1:])), accumulators=())
        if context.is_concurrent:
            self.inner = self.inner.but(constructs=frozenset())

    def pass_place(self, place: Place, is_const: bool) -> Place:
        self.parameters.append(parameter(self.context, place, is_const))
        self.arguments.append(place)
        return Place(self.parameters[-1])

    def pass_number(self, value: Expression) -> Expression:
        self.parameters.append(Variable(self.context.name("k"), INT, "value", value.low, value.high, True))
        self.arguments.append(value)
        return ex.read(Place(self.parameters[-1]))

    def template(self, callee: str, first: int) -> str:
        def spelling(number: int, variable: Variable) -> str:
            is_address = variable.storage == "pointer" and not isinstance(variable.type, Array)
            return f"{'&' * is_address}${number}"
        return f"{callee}({', '.join(spelling(*pair) for pair in enumerate(self.parameters, first))})"

    def function(self, result: Variable | None, body: Body, is_recursive: bool = False) -> Function:
        styles = {"plain": 3, "separate": 3, "noinline": self.context.spell(1, 0)}
        if self.context.language == "cpp" and not is_recursive:
            styles |= {"template": 2, "functor": 2}
        return Function(self.name, tuple(self.parameters), result, body, self.context.weighted(styles),
                        self.inner.is_pure)

    def statement(self, function: Function) -> Line:
        template = self.template("$0", 1)
        return Line(self.context.spell(f"{template};", f"call {template}"), (function, *self.arguments))

    def returning(self, type: Scalar | Struct) -> Function:
        result = Place(Variable(self.context.name("result"), type))
        body = statements.initialise(self.inner, result) + statements.block(self.inner.writing(result), 1)
        return self.function(result.variable, body)


def pure_call(context: Context, type: Scalar, depth: int) -> Expression | None:
    if not context.spend():
        return None
    call = Call(context.but(constructs=frozenset(), is_pure=True), [])
    return ex.form(call.template("$0", 1), type, 128, call.returning(type), *call.arguments)


def recursive(context: Context, call: Call) -> Body:
    """Writes a recursive call. Each level has a variable that must outlast the levels below."""
    levels = context.between(1, 2)
    depth = call.pass_number(Expression("$0", (constant(levels),), INT, 0, levels))
    inner = call.inner.but(runs=context.runs * (levels + 1), indices=(*call.inner.indices, depth))
    own = Place(context.variable(statements.local_type(inner)))
    template = call.template(call.name, 0)
    again = Line(context.spell(f"if ($D > 0) {template};", f"if ($D > 0) call {template}")
                 .replace("$D", f"${len(call.parameters)}"),
                 (*map(Place, call.parameters[:-1]), Expression("($0 - 1)", (Place(call.parameters[-1]),), INT, -1, 1),
                  Place(call.parameters[-1])))
    body = (*statements.initialise(inner, own), *statements.block(inner.writing(own), 1), again,
            *statements.publish_place(inner, own))
    return (call.statement(call.function(None, (Scope((own.variable,), body),), True)),)


def call(context: Context) -> Body:
    writable = context.shuffled(context.writable)[:context.between(1, 3)]
    if writable and context.chance(0.35):
        target = writable.pop()
        call = Call(context.without(target), writable)
        while isinstance(target.type, Array):
            target = ex.part(context.without(*writable), target)
        if context.is_pure and writable:
            return ()
        function = call.returning(innermost(target.type))
        return (Line(f"$0 = {call.template('$1', 2)}{context.spell(';', '')}",
                     (target, function, *call.arguments)),)
    call = Call(context, writable)
    accumulators = [each for each in context.accumulators
                    if each.guard == "none" or not context.is_concurrent][:2]
    call.inner = call.inner.but(accumulators=tuple(
        replace(each, place=call.pass_place(each.place, False)) for each in accumulators))
    if context.runs * 3 <= MAX_RUNS and context.chance(0.25):
        return recursive(context, call)
    return (call.statement(call.function(None, statements.block(call.inner))),)


def orphaned_worksharing(context: Context) -> Body:
    """Every thread of a region calls a function that shares out work on the writable places."""
    call = Call(context, list(context.writable[:3]))
    inner = call.inner.but(unlisted=frozenset(call.parameters))
    return (call.statement(call.function(None, constructs.worksharing(inner))),)
