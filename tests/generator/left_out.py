"""Valid OpenMP that the generator does not write, because a compiler refuses it with a proper error.

Wrong results and crashes never belong here. The grammar asks with Context.has().
"""

CLANG = {
    "reduction on a loop directive inside teams": "'reduction' clause not allowed with 'loop bind(teams)'",
    "reduction of a local reference": "must reference the same object in all threads",
    "member of a temporary": "expected addressable lvalue in 'map' clause",
    "reduction of a section of rows": "cannot generate code for reduction on array section",
    "mapped global in a task": "lighter: error: clang 22 does not give this task the region's ...",
    "mapped global in a generic lambda": "reference to local variable declared in enclosing context",
}

FLANG = {
    "reduction of a section n:n": "in REDUCTION clause is a zero size array section",
    "declare reduction from a module": "Invalid reduction identifier in REDUCTION clause",
    "declare reduction of an array": "lighter: error: flang 22 cannot apply `declare reduction` to an array",
    "declare reduction with array members": "not yet implemented: declare reduction currently only supports...",
    "collapse on taskloop": "not yet implemented: Unhandled clause collapse in omp.loop_nest operation",
    "privatising what another region maps": "may not appear on both MAP and FIRSTPRIVATE clauses",
    "combined parallel loop": "expected OpenMP construct",
    "lastprivate on distribute": "not yet implemented: lastprivate clause in constructs other than simd...",
    "lastprivate on target simd": "may not appear on both MAP and LASTPRIVATE clauses",
    "non-rectangular collapse": "Trip count must be computable and invariant",
}

FEATURES = {"c": CLANG, "cpp": CLANG, "f90": FLANG}
