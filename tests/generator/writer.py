"""The code that the writers of C, C++ and Fortran share."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Iterable, Sequence

from model import (Argument, Block, Body, Clause, Construct, Expression, Function, Kernel, Line, Loop,
                   Place, Scalar, Scope, Statement, Struct, Variable, innermost, rewrite, walk)


@dataclass
class Program:
    """`part` has the callees that are in another file, if there are any."""

    main: str
    part: str


def indent(lines: Iterable[str]) -> list[str]:
    return ["  " + line for line in lines]


def bare(text: str) -> str:
    """Removes the parentheses around the whole text."""
    depth = 0
    for letter in text[:-1]:
        depth += (letter == "(") - (letter == ")")
        if depth == 0:
            return text
    return text[1:-1] if text.startswith("(") else text


def functions_of(node: Any) -> list[Function]:
    """Returns the functions that the node calls, with callees before their callers."""
    found = {part.name: part for part in walk(node) if isinstance(part, Function)}
    return list(reversed(found.values()))


def separate_functions(kernel: Kernel) -> set[str]:
    """Returns the names of the functions that go in the second file, with their callees."""
    return {callee.name for function in functions_of(kernel) if function.style == "separate"
            for callee in functions_of(function)}


def structs_of(kernel: Kernel) -> list[Struct]:
    types = [innermost(node.variable.type) for node in walk(kernel) if isinstance(node, Place)]
    return list(dict.fromkeys(type for type in types if isinstance(type, Struct)))


def reduced_structs(*nodes: Any) -> list[Struct]:
    types = [innermost(item.type) for node in nodes for part in walk(node) if isinstance(part, Clause)
             and part.template.startswith("reduction") and isinstance(item := part.arguments[0], Place)]
    return list(dict.fromkeys(type for type in types if isinstance(type, Struct)))


def with_host_check(kernel: Kernel, host_check: Line) -> Kernel:
    """Puts a statement into each target region, as deep as one is sure to be run.

At the top it would be a side effect of the team's own code, which changes how that is compiled.
    """
    def placed(body: Body) -> Body:
        for number, node in enumerate(body):
            if isinstance(node, (Scope, Loop, Construct)) and node.body is not None and (
                    isinstance(node, Scope) or node.is_essential if not isinstance(node, Construct)
                    else node.leaves[-1] in ("teams", "distribute", "parallel", "for", "simd", "loop")):
                return (*body[:number], replace(node, body=placed(node.body)), *body[number + 1:])
        return (*body, host_check)

    def change(_: Any, node: Any) -> Any:
        is_target = isinstance(node, Construct) and node.leaves[0] == "target"
        return replace(node, body=placed(node.body)) if is_target else node

    result: Kernel = rewrite(kernel, change)
    return result


class Writer(ABC):
    @abstractmethod
    def type_name(self, type: Scalar | Struct) -> str: ...

    @abstractmethod
    def literal(self, value: int, type: Scalar) -> str: ...

    @abstractmethod
    def place(self, place: Place, mode: str = "") -> str:
        """With mode S, an array has all its subscripts. With L, it is an item of a clause."""

    @abstractmethod
    def name(self, named: Variable | Function) -> str: ...

    @abstractmethod
    def loop(self, loop: Loop) -> list[str]: ...

    @abstractmethod
    def scope(self, scope: Scope) -> list[str]: ...

    @abstractmethod
    def construct(self, construct: Construct) -> list[str]: ...

    @abstractmethod
    def program(self, kernels: Sequence[Kernel], expected: Sequence[int], is_split: bool) -> Program:
        """A program that runs the kernels, from the one that its argument counts to if it has one.

        It prints "NAME: right", "NAME: wrong, HASH" or "NAME: wrong, on the host" for each. With
        a second argument, it runs that kernel alone and prints every value that it hashes.
        """

    OTHERWISE = ""

    def fill(self, template: str, arguments: Sequence[Argument], mode: str = "") -> str:
        def text(match: re.Match[str]) -> str:
            argument = arguments[int(match[3])]
            if isinstance(argument, Place):
                return match[1] + self.place(argument, match[2] or mode)
            if isinstance(argument, Expression):
                after = template[match.end():match.end() + 1]
                is_alone = match[1] and after in ("", ";", ",", ")")
                value = self.expression(argument)
                return match[1] + (bare(value) if is_alone else value)
            return match[1] + (self.type_name(argument) if isinstance(argument, Scalar) else self.name(argument))
        return re.sub(r"(\(|, | = |)\$(S?)(\d+)", text, template)

    def expression(self, value: Expression) -> str:
        if not value.template:
            return self.literal(value.low, value.type)
        template = value.template.replace("$T", self.type_name(value.type))
        template = template.replace("$K", str(value.type.size)).replace("$F", "f" * (value.type.size == 4))
        text = self.fill(template, value.arguments)
        return f"({text} {'+-'[value.offset < 0]} {abs(value.offset)})" if value.offset else text

    def clauses(self, clauses: Iterable[Clause]) -> str:
        return "".join(" " + self.fill(clause.template, clause.arguments, "L") for clause in clauses)

    def statement(self, node: Statement) -> list[str]:
        if isinstance(node, Line):
            return [self.fill(node.template, node.arguments)]
        if isinstance(node, Block):
            otherwise = [self.OTHERWISE, *indent(self.body(node.otherwise))] if node.otherwise else []
            return [*self.fill(node.head, node.arguments).split("\n"), *indent(self.body(node.body)),
                    *otherwise, *node.tail.split("\n")]
        if isinstance(node, Loop):
            return self.loop(node)
        if isinstance(node, Scope):
            return self.scope(node)
        assert isinstance(node, Construct)
        return self.construct(node)

    def body(self, body: Body) -> list[str]:
        return [line for node in body for line in self.statement(node)]
