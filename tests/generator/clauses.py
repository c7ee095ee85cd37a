"""Cuts a chain of leaf constructs into directives, and gives each its clauses."""

from __future__ import annotations

from typing import Callable

import expressions as ex
from context import Context
from model import Body, Clause, Construct, Expression, Place, constant, shifted
from sharing import Sharing, reduction_clause


def cut(sharing: Sharing) -> list[tuple[str, ...]]:
    context, leaves = sharing.outer, sharing.leaves
    parts = [leaves[:1]]
    for before, leaf in zip(leaves, leaves[1:]):
        is_composite = before in ("distribute", "for") or (leaf == "for" and "distribute" in leaves)
        if (before, leaf) == ("teams", "loop") and sharing.reductions:
            is_composite = not context.has("reduction on a loop directive inside teams")
        must_cut = (*parts[-1], leaf) == ("parallel", "loop") and not context.has("combined parallel loop")
        if must_cut or (not is_composite and context.chance(0.18)):
            parts.append(())
        parts[-1] += (leaf,)
    return parts


def amount(context: Context, *values: int) -> Expression:
    """Returns roughly one of the values, sometimes in a form that the compiler cannot fold."""
    value = context.pick(values)
    sizes = [place for place in context.read_only if place.variable.low == place.variable.high]
    if sizes and context.chance(0.25):
        return shifted(ex.remainder(context, ex.read(context.pick(sizes)), 2), value)
    return constant(value)


def tuning(context: Context, part: tuple[str, ...]) -> list[Clause]:
    """Returns tuning clauses, which must not change the result."""
    found: list[Clause] = []

    def maybe(leaf: str, probability: float, template: str, *arguments: Expression) -> None:
        feature = template.split("(")[0]
        if leaf in part and context.has(feature) and context.chance(probability):
            found.append(Clause(template, arguments, is_optional=True))

    # Left to itself, `teams` fills the GPU, and `parallel` the team: both are slow to simulate.
    maybe("teams", 0.5 if "for" in part else 0.95, "num_teams($0)", amount(context, 1, 2, 2, 3, 4))
    maybe("teams", 0.5 if "for" in part else 0.8, "thread_limit($0)", amount(context, 1, 4, 32, 33, 64, 64, 96))
    maybe("parallel", 0.3, "num_threads($0)", amount(context, 1, 2, 3, 7, 32, 40, 64))
    if context.chance(0.5):
        maybe("distribute", 0.3, "dist_schedule(static, $0)", amount(context, 1, 2, 5, 32))
        maybe("for", 0.5, f"schedule({context.pick(('static', 'static', 'dynamic', 'guided'))}, $0)",
              amount(context, 1, 1, 2, 3, 16))
    else:
        maybe("distribute", 0.1, "dist_schedule(static)")
        maybe("for", 0.2, f"schedule({context.pick(('static', 'dynamic', 'guided', 'auto', 'runtime'))})")
    maybe("simd", 0.2, context.pick(("simdlen(4)", "safelen(8)")))
    maybe("taskloop", 0.5, context.pick(("grainsize(2)", "num_tasks(3)")))
    sizes = context.but(writable=(), read_only=tuple(
        place for place in context.read_only if place.variable.low == place.variable.high))
    maybe("parallel", 0.1, "if(parallel: $0)", ex.condition(sizes, 0))
    maybe("target", 0.08, "if(target: $0 > 0)", amount(context, 1))
    return found


def reduces(parts: list[tuple[str, ...]], number: int, prefers_loop: bool) -> bool:
    """Whether directive `number` lists the reductions. Worksharing needs a shared variable."""
    part = parts[number]
    following = parts[number + 1] if number + 1 < len(parts) else ("",)
    if following[0] == "loop" or (following[0] == "for" and (prefers_loop or "simd" in following)):
        return False
    if part == ("for",) and number > 0:
        return prefers_loop
    return part not in (("target",), ("distribute",))


def directives(sharing: Sharing, depth: int, private: list[Clause], body: Body,
               target_clauses: Callable[[set[Place]], list[Clause]] | None) -> Body:
    context = sharing.outer
    parts = cut(sharing)
    prefers_loop = context.chance(0.6)
    for number, part in reversed(list(enumerate(parts))):
        found = tuning(context, part)
        is_last = number == len(parts) - 1
        if is_last:
            found += [Clause(f"collapse({depth})")] * (depth > 1) + sharing.private_clauses() + private
        if reduces(parts, number, prefers_loop):
            found += map(reduction_clause, sharing.reductions)
        if "taskloop" in part:
            found.append(Clause("default(shared)"))
        if sharing.leaves == ("loop",):
            found.append(Clause("bind(thread)"))
        if "target" in part and target_clauses:
            own = {place for place, clause in sharing.private.items() if clause != "lastprivate"}
            found += target_clauses({*own, *sharing.copied} if is_last else set())
        body = (Construct(part, tuple(found), body, is_essential=number > 0),)
    return body
