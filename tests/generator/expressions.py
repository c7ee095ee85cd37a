"""The grammar of expressions. None has a side effect."""

from __future__ import annotations

import functools
import math
from typing import Any, Callable

import functions
from context import Context
from model import (ARITHMETIC, BOOL, DOUBLE, FLOAT, INT, SMALL, Argument, Array, Expression, Place,
                   Scalar, Struct, constant, shifted)

OPERAND = 1000  # the product of two is exact in a float

# A row has the kinds of type that it is for, a bound on its result from those on its operands, and
# its spellings in C, in C++ besides, and in Fortran. $T is the type, and $F C's suffix for it.
Row = tuple[str, Callable[..., Any], list[str], list[str], list[str]]
OPERATIONS: list[Row] = [
    ("int real", lambda a, b: a + b, ["($0 + $1)", "($0 - $1)"], ["std::plus<$T>()($0, $1)"],
     ["($0 + $1)", "($0 - $1)"]),
    ("int real", lambda a, b: a * b, ["($0 * $1)"], [], ["($0 * $1)"]),
    ("int real", lambda a, b, c: a * b + c, ["($0 * $1 + $2)"], [], ["($0 * $1 + $2)"]),
    ("int real", lambda a, b: max(a, b), ["MIN(($0), ($1))", "MAX(($0), ($1))"],
     ["std::min<$T>($0, $1)", "std::max<$T>($0, $1)", "std::min<$T>($0, $1)", "std::max<$T>({$0, $1})",
      "std::get<1>(std::make_pair($0, $1))"], ["min($0, $1)", "max($0, $1)"]),
    ("int real", lambda a: a, ["(-$0)"], ["std::abs($0)", "std::clamp<$T>($0, -1, 40)"],
     ["(-$0)", "abs($0)"]),
    # The lambda has no default capture: by copy, it would read all of a partly mapped array.
    ("int real", lambda a, b: a + b, [], ["[y = ($T)$1]($T x) { return x - y; }($0)",
                                          "[y = $1](const auto &x) { return y + x; }($0)"],
     ["dim($0, $1)", "sum([$0, $1])"]),
    ("int", lambda a, b: a, ["($0 / (labs($1) > 9 ? 7 : 2))"], [], ["($0 / (abs($1) + 1))", "sign($0, $1)"]),
    ("int", lambda a, b: 2 * max(a, b), ["($0 & $1)", "($0 | $1)", "($0 ^ $1)"], [],
     ["iand($0, $1)", "ior($0, $1)", "ieor($0, $1)"]),
    ("int", lambda a: max(a + 1, 64), ["($0 >> 2)", "($0 % 7)", "(~$0)", "($T)__builtin_popcountl($0)"], [],
     ["shifta($0, 2)", "not($0)", "modulo($0, 7_$K)", "int(popcnt($0), $K)", "ibits($0, 1, 4)"]),
    ("int", lambda a: a * a, [], [], ["($0**2)"]),
    ("real", lambda a, b: a + b, ["fmin$F($0, $1)", "fmax$F($0, $1)", "fdim$F($0, $1)"], [], []),
    ("real", lambda a, b, c: a * b + c, ["fma$F($0, $1, $2)"], [], []),
    ("real", lambda a: a, ["fabs$F($0)", "floor$F($0 / 4)", "ceil$F($0 / 2)", "round$F($0 / 4)",
                           "rint$F($0 / 2)", "trunc$F($0 / 8)", "fmod$F($0, 5)"], ["std::floor($0 / 2)"],
     ["aint($0 / 4)", "anint($0 / 4)", "real(floor($0 / 2), $K)", "real(ceiling($0 / 8), $K)",
      "mod($0, 5.0_$K)"]),
    ("real", lambda a: 8 * a, ["ldexp$F($0, 3)"], [], ["scale($0, 3)"]),
]

# Functions of x / 32 for a small x, in C and in Fortran.
MATHS: list[tuple[Callable[[float], Any], str, str]] = [
    *((getattr(math, name), f"{name}$F($X)", f"{name}($X)")
      for name in "sin cos atan tanh sinh cosh asinh exp erf erfc".split()),
    (lambda x: math.sqrt(x + 5), "sqrt$F($X + 5)", "sqrt($X + 5)"),
    (lambda x: math.log(x + 5), "log$F($X + 5)", "log($X + 5)"),
    (lambda x: math.log10(x + 5), "log10$F($X + 5)", "log10($X + 5)"),
    (lambda x: math.tan(x / 4), "tan$F($X / 4)", "tan($X / 4)"),
    (lambda x: math.acos(x / 8), "acos$F($X / 8)", "acos($X / 8)"),
    (lambda x: (x + 5) ** 1.5, "pow$F($X + 5, 1.5)", "($X + 5)**1.5"),
    (lambda x: math.atan2(x, 3), "atan2$F($X, 3)", "atan2($X, 3.0_$K)"),
    (lambda x: math.hypot(x, 3), "hypot$F($X, 3)", "hypot($X, 3.0_$K)"),
    (lambda x: math.gamma(x / 4 + 2), "tgamma$F($X / 4 + 2)", "gamma($X / 4 + 2)"),
    (lambda x: math.log2(x + 5), "log2$F($X + 5)", ""),
    (math.expm1, "expm1$F($X)", ""),
    (lambda x: (x + 5) ** (1 / 3), "cbrt$F($X + 5)", ""),
]


def form(template: str, type: Scalar, bound: int, *arguments: Argument) -> Expression:
    return Expression(template, arguments, type, -bound, bound)


def convert(context: Context, value: Expression, type: Scalar) -> Expression:
    if value.type == type:
        return value
    if not value.template and type in ARITHMETIC:
        return constant(value.low, type)
    template = context.spell("(($T)$0)", "real($0, $K)" if type.kind == "real" else "int($0, $K)")
    return Expression(template, (value,), type, value.low, value.high)


def remainder(context: Context, value: Expression, divisor: int) -> Expression:
    """Returns the remainder of `value`, which must be an integer."""
    return Expression(context.spell("($0 % $1)", "mod($0, $1)"), (value, constant(divisor, value.type)),
                      value.type, 0 if value.low >= 0 else 1 - divisor, divisor - 1)


def fit(context: Context, value: Expression, limit: int = SMALL - 1) -> Expression:
    if -limit - 1 <= value.low and value.high <= limit:
        return value
    whole = value if value.type.kind == "int" else convert(context, value, INT)
    return convert(context, remainder(context, whole, 101), value.type)


def absolute(context: Context, value: Expression) -> Expression:
    if value.low >= 0:
        return value
    return Expression("abs($0)", (convert(context, value, INT),), INT, 0, value.magnitude)


def read(place: Place) -> Expression:
    """Reads a scalar in its own type."""
    type, variable = place.type, place.variable
    assert isinstance(type, Scalar)
    return Expression("$0", (place,), type, variable.low, variable.high)


def load(context: Context, place: Place, type: Scalar) -> Expression:
    """Reads a scalar of any type, and converts it to the arithmetic type `type`."""
    value = read(place)
    if value.type.kind == "bool":
        value = Expression(context.spell("($0 ? 5 : 2)", "merge(5, 2, $0)"), (place,), INT, 2, 5)
    elif value.type.kind == "complex":
        template = {"c": "(creal$F($0) - cimag$F($0))", "cpp": "($0.real() - $0.imag())",
                    "f90": "(real($0) - aimag($0))"}[context.language]
        value = form(template, Scalar("real", value.type.size), 2 * value.magnitude, place)
    if place.variable.is_wide:
        value = fit(context, convert(context, value, INT))
    return convert(context, value, type)


def storable(context: Context, value: Expression, type: Scalar) -> Expression:
    """Converts a number so that a variable of the scalar type `type` can hold it."""
    if type.kind == "bool":
        odd = remainder(context, convert(context, value, INT), 2)
        return Expression(context.spell("($0 != 0)", "($0 /= 0)"), (odd,), BOOL, 0, 1)
    value = fit(context, value)
    if type.kind == "complex":
        template = {"c": "($0 + 3 * I)", "cpp": "$T($0, 3)", "f90": "cmplx($0, 3, $K)"}[context.language]
        return form(template, type, SMALL, convert(context, value, Scalar("real", type.size)))
    if type.kind == "unsigned":
        value = fit(context, absolute(context, value))
    return convert(context, value, type) if context.is_fortran else value


def arithmetic_for(type: Scalar) -> Scalar:
    return type if type in ARITHMETIC else Scalar("real", type.size) if type.kind == "complex" else INT


def index(context: Context, extent: int) -> Expression:
    """Returns a random subscript below the extent."""
    fitting = [known for known in context.indices if known.high < extent]
    if fitting and context.chance(0.7):
        return context.pick(fitting[-2:])
    if context.indices and context.chance(0.7):
        return remainder(context, shifted(context.pick(context.indices), context.between(0, 3)), extent)
    simple = [place for place in context.readable if isinstance(place.type, Scalar)]
    if simple and context.chance(0.4):
        return remainder(context, absolute(context, load(context, context.pick(simple), INT)), extent)
    return constant(context.between(0, extent - 1))


def part(context: Context, place: Place) -> Place:
    """Returns an element or a member of the place."""
    type = place.type
    if isinstance(type, Array):
        return place.at(index(context, type.extent))
    return place.at(context.pick(type.members)[0]) if isinstance(type, Struct) else place


def scalar_in(context: Context, place: Place) -> Place:
    while not isinstance(place.type, Scalar):
        place = part(context, place)
    return place


def operand(context: Context, type: Scalar) -> Expression:
    if context.indices and context.chance(0.2):
        return convert(context, context.pick(context.indices), type)
    if not context.readable or context.chance(0.1):
        return constant(context.between(-9, 20), type)
    alike = [place for place in context.readable if place.type == type]
    places = alike if alike and context.chance(0.4) else context.readable
    return load(context, scalar_in(context, context.pick(places)), type)


def operation(context: Context, type: Scalar, depth: int) -> Expression | None:
    kinds, bound, c, cpp, fortran = context.pick(OPERATIONS)
    spellings = {"c": c, "cpp": c + cpp * 2, "f90": fortran}[context.language]
    if type.kind not in kinds or not spellings:
        return None
    operands = [fit(context, expression(context, type, depth - 1), OPERAND)
                for _ in range(bound.__code__.co_argcount)]
    return form(context.pick(spellings), type, bound(*(max(x.magnitude, 1) for x in operands)), *operands)


def condition(context: Context, depth: int = 1) -> Expression:
    if depth > 0 and context.chance(0.2):
        template = context.pick(context.spell(("($0 && $1)", "($0 || !$1)"),
                                              ("($0 .and. $1)", "($0 .or. .not. $1)")))
        return Expression(template, (condition(context, 0), condition(context, 0)), BOOL, 0, 1)
    type = context.pick(ARITHMETIC)
    relation = context.pick(("<", ">", "<=", ">=", context.spell("!=", "/=")))
    return Expression(f"($0 {relation} $1)", (expression(context, type, depth), operand(context, type)),
                      BOOL, 0, 1)


def selection(context: Context, type: Scalar, depth: int) -> Expression:
    one, other = expression(context, type, depth - 1), operand(context, type)
    return form(context.spell("($0 ? $1 : $2)", "merge($1, $2, $0)"), type,
                max(one.magnitude, other.magnitude), condition(context, 0), one, other)


def through_pointer(context: Context, type: Scalar, depth: int) -> Expression | None:
    """Reads one of two variables, through a pointer that is chosen at run time."""
    places = [place for place in context.readable
              if place.type in ARITHMETIC and not place.variable.is_wide]
    if context.is_fortran or not places:
        return None
    one = context.pick(places)
    other = context.pick([place for place in places if place.type == one.type])
    template = "(*($0 ? &$1 : &$2))" if context.chance(0.5) else {
        "c": "(*(const $T *[]){&$1, &$2}[$0])",
        "cpp": "(*std::array<const $T *, 2>{&$1, &$2}[$0])"}[context.language]
    bound = max(read(one).magnitude, read(other).magnitude)
    return form(template, read(one).type, bound, condition(context, 0), one, other)


@functools.cache
def safe_scale(function: Callable[[float], float]) -> tuple[int, int]:
    """A factor that keeps every result far from a tie when rounded, and the bound on the results.

    This is the tolerance for maths libraries: 2 parts in a million, and 0.0005 besides.
    """
    results = [function(x / 32) for x in range(-SMALL, SMALL)]
    scale = next(scale for scale in range(7, 200) if all(
        abs(y * scale % 1 - 0.5) > 5e-4 + 2e-6 * abs(y * scale) for y in results))
    return scale, math.ceil(scale * max(abs(y) for y in results))


def maths(context: Context, type: Scalar, depth: int) -> Expression | None:
    function, c, fortran = context.pick(MATHS)
    call = context.spell(c, fortran).replace("$X", "$0 / 32")
    if not call:
        return None
    if context.language == "cpp" and "," not in call and context.chance(0.5):
        call = "std::" + call.replace("$F", "")
    scale, bound = safe_scale(function)
    type = context.pick((FLOAT, DOUBLE))
    return form(context.spell(f"round$F({scale} * {call})", f"anint({scale} * {call})"), type, bound,
                fit(context, expression(context, type, depth - 1)))


def complex_product(context: Context, type: Scalar, depth: int) -> Expression:
    type = context.pick((FLOAT, DOUBLE))
    template = {"c": "cimag$F(($0 + 2 * I) * conj$F(3 + $1 * I))",
                "cpp": "(std::complex<$T>($0, 2) * std::conj(std::complex<$T>(3, $1))).imag()",
                "f90": "aimag(cmplx($0, 2, $K) * conjg(cmplx(3, $1, $K)))"}[context.language]
    return form(template, type, SMALL * SMALL + 6, *(fit(context, operand(context, type)) for _ in "ab"))


def vectors(context: Context, places: tuple[Place, ...]) -> list[Place]:
    """Returns the places, or rows of them, that are short arrays of small numbers."""
    found = []
    for place in places:
        while not isinstance(type := place.type, Scalar) and not place.variable.is_wide:
            if isinstance(type, Array) and type.element in ARITHMETIC:
                found += [place] if type.extent <= 16 else []
                break
            place = part(context, place)
    return found


def of_array(context: Context, type: Scalar, depth: int) -> Expression | None:
    places = vectors(context, context.readable)
    if not places or context.language == "c":
        return None
    place = context.pick(places)
    array = place.type
    assert isinstance(array, Array) and isinstance(array.element, Scalar)
    both = f"$0, $0 + {array.extent}"
    template = context.pick(context.spell(
        (f"std::accumulate({both}, $T(0))", f"(*std::max_element({both}))",
         f"std::inner_product({both}, $0, $T(0))", f"$T(std::count_if({both}, []($T x) {{ return x > 3; }}))"),
        ("sum($0)", "maxval($0)", "minval($0)", "dot_product($0, $0)", "sum(abs($0))", "sum($0, $0 > 3)",
         "count($0 > 3)", "merge(1, 2, any($0 > 50))", "size($0)", "maxloc($0, 1)")))
    is_count = template.startswith(("count", "merge", "size", "maxloc"))
    return form(template, INT if is_count else array.element, array.extent * SMALL * SMALL, place)


def expression(context: Context, type: Scalar, depth: int = 2) -> Expression:
    """Returns a random expression of the arithmetic type `type`."""
    while depth > 0 and context.chance(0.75):
        if context.chance(0.12):
            return convert(context, expression(context, context.pick(ARITHMETIC), depth), type)
        rules: dict[Callable[[Context, Scalar, int], Expression | None], float] = {
            operation: 16, selection: 1.5, through_pointer: 1, maths: 0.6, complex_product: 0.3,
            of_array: 1.5, functions.pure_call: 1}
        value = context.weighted(rules)(context, type, depth)
        if value:
            return convert(context, value, type)
    return operand(context, type)
