"""The tree of a generated kernel, for all three languages.

Every value is a whole number, in real types too, and every expression carries the range of its
values. So arithmetic is exact and never overflows, and a sum does not depend on its order.

Subscripts count from 0, and the outermost comes first; the Fortran writer reverses them. In a
template, $0, $1... stand for the arguments. In a global name, @ stands for the kernel's name.
"""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any, Callable, Iterator, Union

SMALL = 128  # the magnitude of what an assignment may store
WIDE = 1 << 23  # and of what sums may reach, which a float still holds exactly


@dataclass(frozen=True)
class Scalar:
    kind: str  # int, unsigned, real, complex or bool
    size: int  # in bytes; of one part, if complex

    @property
    def is_integer(self) -> bool:
        return self.kind in ("int", "unsigned")


@dataclass(frozen=True)
class Array:
    element: Type
    extent: int
    lower: int = 1  # in Fortran


@dataclass(frozen=True)
class Struct:
    name: str
    members: tuple[tuple[str, Type], ...]


Type = Union[Scalar, Array, Struct]
INT, LONG = Scalar("int", 4), Scalar("int", 8)
FLOAT, DOUBLE = Scalar("real", 4), Scalar("real", 8)
BOOL = Scalar("bool", 4)
ARITHMETIC = (INT, LONG, FLOAT, DOUBLE)  # what expressions are computed in


def innermost(type: Type) -> Scalar | Struct:
    return innermost(type.element) if isinstance(type, Array) else type


def dimensions(type: Type) -> list[Array]:
    return [type, *dimensions(type.element)] if isinstance(type, Array) else []


def scalars(type: Type) -> list[Scalar]:
    """Returns the type of each number in an object of this type."""
    if isinstance(type, Array):
        return scalars(type.element) * type.extent
    if isinstance(type, Struct):
        return [scalar for _, member in type.members for scalar in scalars(member)]
    return [type]


@dataclass(frozen=True, eq=False)
class Variable:
    """`storage` is one of:

    local, global, device (global and `declare target`), constant, static (a static constant),
    heap (from malloc, or allocatable), pointer, reference, value (a parameter passed so),
    assumed (a dummy of assumed shape), associate, counter (of a loop).
    """

    name: str
    type: Type
    storage: str = "local"
    low: int = -SMALL
    high: int = SMALL - 1
    is_const: bool = False
    values: tuple[int, ...] = ()  # of a constant

    @property
    def is_wide(self) -> bool:
        return self.high == WIDE


@dataclass(frozen=True, eq=False)
class Expression:
    template: str
    arguments: tuple[Argument, ...]
    type: Scalar
    low: int
    high: int
    offset: int = 0  # is added to what the template gives

    @property
    def magnitude(self) -> int:
        return max(-self.low, self.high)


def constant(value: int, type: Scalar = INT) -> Expression:
    return Expression("", (), type, value, value)


def shifted(value: Expression, by: int) -> Expression:
    return replace(value, low=value.low + by, high=value.high + by, offset=value.offset + by)


@dataclass(frozen=True)
class Section:
    start: int
    extent: int


@dataclass(frozen=True, eq=False)
class Place:
    """A variable or a part of one. Only the last step of the path can be a section."""

    variable: Variable
    path: tuple[Expression | str | Section, ...] = ()

    @property
    def type(self) -> Type:
        type = self.variable.type
        for step in self.path:
            if isinstance(type, Struct):
                type = dict(type.members)[str(step)]
            elif isinstance(type, Array):
                type = replace(type, extent=step.extent) if isinstance(step, Section) else type.element
        return type

    def at(self, step: Expression | str | Section) -> Place:
        last = self.path[-1] if self.path else None
        if isinstance(last, Section) and isinstance(step, Expression):
            return Place(self.variable, (*self.path[:-1], shifted(step, last.start)))
        if isinstance(last, Section) and isinstance(step, Section):
            return Place(self.variable, (*self.path[:-1], replace(step, start=last.start + step.start)))
        return Place(self.variable, (*self.path, step))


@dataclass(frozen=True, eq=False, kw_only=True)
class Statement:
    """Without an essential statement the kernel would be invalid. One that serves a variable, as
    by giving it its first value, is essential for as long as anything else uses the variable."""

    is_essential: bool = False
    serves: Variable | None = None


Body = tuple[Statement, ...]


@dataclass(frozen=True, eq=False)
class Line(Statement):
    template: str
    arguments: tuple[Argument, ...] = ()


@dataclass(frozen=True, eq=False)
class Block(Statement):
    """Statements between two templates. With `otherwise`, it is an `if` with an `else`."""

    head: str
    arguments: tuple[Argument, ...]
    body: Body
    tail: str
    otherwise: Body = ()


@dataclass(frozen=True, eq=False)
class Scope(Statement):
    variables: tuple[Variable, ...]
    body: Body


@dataclass(frozen=True, eq=False)
class Loop(Statement):
    counter: Variable
    first: Expression
    last: Expression
    step: Expression
    body: Body = ()
    style: str = "<"  # C's comparison, or "concurrent"


@dataclass(frozen=True, eq=False)
class Clause:
    template: str
    arguments: tuple[Argument, ...] = ()  # a Place is written as a list item
    is_optional: bool = False


LOOP_LEAVES = ("distribute", "for", "simd", "loop", "taskloop")


@dataclass(frozen=True, eq=False)
class Construct(Statement):
    leaves: tuple[str, ...]  # as C spells them
    clauses: tuple[Clause, ...] = ()
    body: Body | None = None  # None for a directive that stands alone


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    parameters: tuple[Variable, ...]
    result: Variable | None
    body: Body
    style: str = "plain"  # or noinline, separate (in another file), template, functor
    is_pure: bool = False


@dataclass(frozen=True, eq=False)
class Kernel:
    """One test: host code that fills variables, runs target regions and hashes the variables."""

    name: str
    variables: tuple[Variable, ...]
    body: Body


Argument = Union[Expression, Place, Variable, Function, Scalar]  # a Variable is declared there
NODES = (Expression, Place, Statement, Clause, Function, Kernel)


def children(node: Any) -> Iterator[Any]:
    for value in vars(node).values():
        for child in value if isinstance(value, tuple) else (value,):
            if isinstance(child, NODES):
                yield child


def walk(node: Any) -> Iterator[Any]:
    """Yields the node and all nodes below it, callees included, parents first."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(list(children(node)))


def variables_in(*nodes: Any) -> set[Variable]:
    return {part.variable for node in nodes for part in walk(node) if isinstance(part, Place)}


def loops_in(body: Body) -> Iterator[Loop]:
    """Yields the body's loops, but not those of its callees."""
    for statement in body:
        if isinstance(statement, Loop):
            yield statement
        yield from loops_in(tuple(child for child in children(statement) if isinstance(child, Statement)))


def rewrite(node: Any, change: Callable[[Any, Any], Any]) -> Any:
    """Copies a tree from the leaves up, leaving places as they are.

    change(original, copy) returns the replacement for each node: in a tuple, that may be a tuple.
    """
    if isinstance(node, tuple):
        parts = (rewrite(part, change) if isinstance(part, NODES) else part for part in node)
        return tuple(new for old, part in zip(node, parts)
                     for new in (part if isinstance(part, tuple) and isinstance(old, NODES) else (part,)))
    if not isinstance(node, NODES) or isinstance(node, Place):
        return node
    copy = replace(node, **{field.name: rewrite(getattr(node, field.name), change)
                            for field in fields(node)})
    return change(node, copy)
