"""Makes a failing kernel smaller, by edits that keep it valid and free of races."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Callable, Sequence

from model import (ARITHMETIC, Block, Clause, Construct, Expression, Function, Kernel, Line, Loop, Place,
                   Statement, children, constant, rewrite, walk)
from prune import prune

Edit = tuple[Any, Callable[[Any], Any]]  # a node, and what becomes of it
AT_ONCE = 16  # candidates that share a build


def size(node: Any) -> int:
    return sum(1 for _ in walk(node))


def operands(value: Expression) -> list[Expression]:
    return [each for argument in value.arguments if isinstance(argument, Expression)
            for each in (argument, *operands(argument))]


def simpler_values(value: Expression) -> list[Edit]:
    """Returns edits that replace the value by a constant or an operand, within the same range."""
    if not value.template or value.type not in ARITHMETIC:
        return []
    edits: list[Edit] = [(value, lambda _: constant(max(value.low, min(value.high, 3)), value.type))]
    for inner in operands(value):
        if (inner.template and inner.type == value.type and len(edits) < 3
                and value.low <= inner.low and inner.high <= value.high):
            edits.append((value, lambda _, inner=inner: inner))  # type: ignore[misc]
    return edits


def edits_of(node: Any) -> list[Edit]:
    """Returns a node's edits. Subscripts and loop bounds stay, since they keep threads apart."""
    if isinstance(node, Place) or (isinstance(node, Line) and "record(" in node.template):
        return []
    edits: list[Edit] = []
    is_needed = isinstance(node, Statement) and (node.is_essential or node.serves)
    if isinstance(node, Statement) and not is_needed or isinstance(node, Clause) and node.is_optional:
        edits.append((node, lambda _: ()))
    if isinstance(node, Block) and node.head.startswith(("if", "switch", "select", "{\nauto")):
        edits.append((node, lambda block: block.body))
    if isinstance(node, Function) and node.style != "plain":
        edits.append((node, lambda function: replace(function, style="plain")))
    if isinstance(node, Expression) and node.template != "noise()":
        edits += simpler_values(node)
    below = node.body if isinstance(node, Loop) else () if isinstance(node, Clause) else children(node)
    return edits + [edit for child in below if not is_host_code(node, child) for edit in edits_of(child)]


def is_host_code(parent: Any, node: Any) -> bool:
    return isinstance(parent, Kernel) and bool(node.serves)


def edited(kernel: Kernel, edits: Sequence[Edit]) -> Kernel:
    changes = {id(node): change for node, change in reversed(edits)}
    return prune(rewrite(kernel, lambda old, new: changes.get(id(old), lambda same: same)(new)))


def has_region(kernel: Kernel) -> bool:
    return any(isinstance(node, Construct) and node.leaves[0] == "target" for node in walk(kernel))


def shrink(kernel: Kernel, fail: Callable[[list[Kernel]], list[bool]], rounds: int) -> Kernel:
    """Shrinks a kernel. `fail`, called twice a round, says which candidates still fail."""
    def failing(candidates: list[Kernel]) -> list[bool]:
        return fail([replace(each, name=f"k{number}") for number, each in enumerate(candidates)])

    skipped = 0  # the largest edits, which have been tried in vain
    for _ in range(rounds):
        whole = size(kernel)
        trials = [(edit, smaller) for edit in edits_of(kernel) if has_region(smaller := edited(kernel, [edit]))
                  and (size(smaller) < whole or isinstance(edit[0], Function))]
        trials = sorted(trials, key=lambda trial: size(trial[1]))[skipped:skipped + AT_ONCE]
        if not trials:
            break
        good = [edit for (edit, _), fails in zip(trials, failing([smaller for _, smaller in trials])) if fails]
        skipped = skipped + len(trials) if not good else skipped // 2
        if good:
            combined = [edited(kernel, good[:count]) for count in range(1, len(good) + 1)]
            results = [True, *(failing(combined[1:]) if combined[1:] else [])]
            kernel = min((each for each, fails in zip(combined, results) if fails), key=size)
    return kernel
