"""Removes the variables that a kernel does not use, with their statements and clauses."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from model import (Block, Clause, Construct, Function, Kernel, Loop, Place, Scope, Statement, Variable,
                   children, rewrite, variables_in)


def is_about_data(clause: Clause) -> bool:
    """Whether the clause matters only to code that uses the variable that it names."""
    return clause.template.startswith(("map", "private", "firstprivate", "lastprivate", "reduction"))


def used_variables(node: Any, served: Variable | None = None) -> set[Variable]:
    if isinstance(node, Clause) and is_about_data(node):
        return set()
    served = getattr(node, "serves", None) or served
    found = {node.variable} - {served} if isinstance(node, Place) else set()
    if isinstance(node, Function) and node.result:
        found.add(node.result)
    if isinstance(node, Loop):
        found.add(node.counter)
    return found.union(*(used_variables(child, served) for child in children(node)))


def prune(kernel: Kernel) -> Kernel:
    used = used_variables(kernel)

    def change(_: Any, node: Any) -> Any:
        if isinstance(node, Statement) and node.serves and node.serves not in used:
            return ()
        if isinstance(node, (Scope, Kernel)):
            node = replace(node, variables=tuple(each for each in node.variables if each in used))
            return node.body if isinstance(node, Scope) and not node.variables else node
        if isinstance(node, Construct) and node.body is not None:
            is_data = node.leaves == ("target data",)
            needed = used if is_data else variables_in(*node.body)
            node = replace(node, clauses=tuple(
                clause for clause in node.clauses if not is_about_data(clause)
                or isinstance(item := clause.arguments[0], Place) and item.variable in needed))
            return node.body if is_data and not node.clauses else node
        if isinstance(node, (Block, Loop)) and not node.is_essential:
            return node if node.body or getattr(node, "otherwise", ()) else ()
        return node

    pruned: Kernel = rewrite(kernel, change)
    return pruned if used_variables(pruned) == used else prune(pruned)
