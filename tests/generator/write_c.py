"""Writes kernels as a program in C or C++."""

from __future__ import annotations

from typing import Sequence

from model import (Array, Construct, Expression, Function, Kernel, Line, Loop, Place, Scalar, Scope,
                   Section, Struct, Type, Variable, dimensions, innermost, shifted)
from writer import (Program, Writer, bare, functions_of, indent, reduced_structs, separate_functions,
                    structs_of, with_host_check)

# Each C++ header is included only where something of it is used, as they are slow to compile.
CPP_HEADERS = {
    "algorithm": "min max clamp reverse fill_n for_each count_if", "array": "array",
    "complex": "complex", "functional": "plus", "numeric": "accumulate inner_product",
    "utility": "swap make_pair"}

PRELUDE = """\
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _OPENMP
#include <omp.h>
#define SERIAL 0
#else
#define SERIAL 1
#define omp_get_thread_num() 0
#define omp_get_num_threads() 1
#define omp_get_team_num() 0
#define omp_get_num_teams() 1
#endif
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
"""

SUPPORT = """
static volatile int zero;
static long state, hash;
static bool is_verbose, ran_on_host;

static inline void note_host(void) { ran_on_host = !SERIAL; }
#if defined _OPENMP && defined __clang__
#pragma omp begin declare variant match(device = {kind(nohost)})
static inline void note_host(void) {}
#pragma omp end declare variant
#endif

__attribute__((noinline)) static int noise(void) {
  state = state * 48271 % 2147483647;
  return (int)(state % 199) - 99;
}

__attribute__((noinline)) static void record(long value) {
  if (is_verbose)
    printf("%ld\\n", value);
  hash = (hash * 48271 + (value & 0xffffffff)) % 2147483647;
}
"""

MAIN = """
int main(int argc, char **argv) {
  int first = argc > 1 ? atoi(argv[1]) : 0, status = 0;
  is_verbose = argc > 2;
  for (int k = first; k < (is_verbose ? first + 1 : (int)(sizeof kernels / sizeof *kernels)); k++) {
    state = hash = 1;
    ran_on_host = false;
    kernels[k].run();
    if (ran_on_host)
      printf("%s: wrong, on the host\\n", kernels[k].name);
    else if (hash != kernels[k].hash)
      printf("%s: wrong, %ld\\n", kernels[k].name, hash);
    else
      printf("%s: right\\n", kernels[k].name);
    fflush(stdout);
    status |= ran_on_host || hash != kernels[k].hash;
  }
  return status;
}
"""


class CWriter(Writer):
    OTHERWISE = "} else {"

    def __init__(self, is_cpp: bool) -> None:
        self.is_cpp = is_cpp
        self.separate: set[str] = set()

    def type_name(self, type: Scalar | Struct) -> str:
        if isinstance(type, Struct):
            return type.name
        if type.is_integer:
            name = {1: "char", 2: "short", 4: "int", 8: "long"}[type.size]
            return f"unsigned {name}" if type.kind == "unsigned" else f"signed {name}" if type.size == 1 else name
        real = "float" if type.size == 4 else "double"
        if type.kind == "complex":
            return f"std::complex<{real}>" if self.is_cpp else f"{real} complex"
        return "bool" if type.kind == "bool" else real

    def literal(self, value: int, type: Scalar) -> str:
        text = f"{value}" + {("int", 8): "L", ("real", 4): ".0f", ("real", 8): ".0"}.get((type.kind, type.size), "")
        return f"({text})" if value < 0 else text

    def declarator(self, name: str, type: Type) -> str:
        return f"{self.type_name(innermost(type))} {name}" + "".join(f"[{d.extent}]" for d in dimensions(type))

    def declaration(self, variable: Variable) -> str:
        name, type = variable.name, variable.type
        if variable.storage in ("pointer", "heap"):
            type = type.element if isinstance(type, Array) else type
            name = f"(*{name})" if isinstance(type, Array) else f"*{name}"
        elif variable.storage == "reference":
            name = f"&{name}"
        text = "const " * (variable.is_const and variable.storage != "value") + self.declarator(name, type)
        if variable.storage in ("constant", "static"):
            text += f" = {{{', '.join(map(str, variable.values))}}}"
        return "static " * (variable.storage == "static") + text

    def name(self, named: Variable | Function) -> str:
        if isinstance(named, Variable):
            return self.declaration(named)
        return named.name + {"functor": "()", "template": "<1>"}.get(self.style(named), "")

    def place(self, place: Place, mode: str = "") -> str:
        variable = place.variable
        is_pointer = variable.storage in ("pointer", "heap")
        text = f"(*{variable.name})" if is_pointer and not isinstance(variable.type, Array) else variable.name
        path = place.path
        if mode == "L" and is_pointer and not path and isinstance(variable.type, Array):
            path = (Section(0, variable.type.extent),)
        for step in path:
            if isinstance(step, Expression):
                text += f"[{bare(self.expression(step))}]"
            elif isinstance(step, str):
                text += f".{step}"
            elif mode == "L":
                text += f"[{step.start}:{step.extent}]"
            else:
                text = f"({text} + {step.start})"
        return text

    def loop(self, loop: Loop) -> list[str]:
        name = loop.counter.name
        last = shifted(loop.last, 1) if loop.style in ("<", "!=") else loop.last
        first, end, step = (bare(self.expression(each)) for each in (loop.first, last, loop.step))
        advance = {"1": f"{name}++", "-1": f"{name}--"}.get(step, f"{name} += {step}")
        return [f"for ({self.declaration(loop.counter)} = {first}; {name} {loop.style} {end}; {advance}) {{",
                *indent(self.body(loop.body)), "}"]

    def scope(self, scope: Scope) -> list[str]:
        return ["{", *indent(self.declaration(each) + ";" for each in scope.variables),
                *indent(self.body(scope.body)), "}"]

    def construct(self, construct: Construct) -> list[str]:
        directive = f"#pragma omp {' '.join(construct.leaves)}{self.clauses(construct.clauses)}"
        body = construct.body
        if body is None:
            return [directive]
        if len(body) == 1 and construct.leaves != ("sections",) and getattr(body[0], "body", ()) is not None:
            return [directive, *self.body(body)]
        return [directive, "{", *indent(self.body(body)), "}"]

    def style(self, function: Function) -> str:
        return "separate" if function.name in self.separate else function.style

    def signature(self, function: Function, name: str) -> str:
        result = self.type_name(innermost(function.result.type)) if function.result else "void"
        return f"{result} {name}({', '.join(map(self.declaration, function.parameters)) or 'void'})"

    def function(self, function: Function) -> list[str]:
        body, result = self.body(function.body), function.result
        if result:
            body = [self.declaration(result) + ";", *body, f"return {result.name};"]
        style = self.style(function)
        if style == "functor":
            return [f"struct {function.name} {{", f"  {self.signature(function, 'operator()')} const {{",
                    *indent(indent(body)), "  }", "};"]
        prefix = {"plain": "static ", "noinline": "__attribute__((noinline)) static ",
                  "template": "template <int> ", "separate": ""}[style]
        lines = [f"{prefix}{self.signature(function, function.name)} {{", *indent(body), "}"]
        return ["#pragma omp declare target", *lines, "#pragma omp end declare target"] if not prefix else lines

    def types(self, kernel: Kernel) -> list[str]:
        lines = []
        for struct in structs_of(kernel):
            members = " ".join(self.declarator(*member) + ";" for member in struct.members)
            lines.append(f"typedef struct {struct.name} {{ {members} }} {struct.name};")
            if struct in reduced_structs(kernel):
                sums = [f"for (int i = 0; i < {type.extent}; i++) a.{name}[i] += b.{name}[i];"
                        if isinstance(type, Array) else f"a.{name} += b.{name};" for name, type in struct.members]
                lines += [f"static {struct.name} add_{struct.name}({struct.name} a, {struct.name} b) {{",
                          *indent(sums), "  return a;", "}",
                          f"#pragma omp declare reduction(add_{struct.name} : {struct.name} : omp_out = add_{struct.name}"
                          "(omp_out, omp_in)) initializer(omp_priv = {0})"]
        return lines

    def host_code(self, kernel: Kernel) -> list[str]:
        lines, before, after = [], [], []
        for variable in kernel.variables:
            name, declaration = variable.name, self.declaration(variable)
            if variable.storage in ("global", "device"):
                lines += [declaration + ";"] + [f"#pragma omp declare target({name})"] * (variable.storage == "device")
            elif variable.storage == "heap":
                cast = f"(decltype({name}))" * self.is_cpp
                before.append(f"{declaration} = {cast}malloc({dimensions(variable.type)[0].extent} * sizeof *{name});")
                after.append(f"free({name});")
            elif variable.storage == "reference":
                before += [self.declarator(f"{name}_itself", variable.type) + ";", f"{declaration} = {name}_itself;"]
            else:
                before.append(declaration + ";")
        body = self.body(with_host_check(kernel, Line("note_host();")).body)
        return [*lines, "static void run_@(void) {", *indent(before + body + after), "}"]

    def with_headers(self, text: str) -> str:
        if not self.is_cpp:
            return "#include <complex.h>\n" + PRELUDE + text
        includes = [f"#include <{header}>\n" for header, names in CPP_HEADERS.items()
                    if any(f"std::{name}" in text for name in names.split())]
        sums = [f"#pragma omp declare reduction(+ : std::complex<{real}> : omp_out += omp_in)\n"
                for real in ("float", "double") if "std::complex" in text]
        return "".join(includes) + PRELUDE + "".join(sums) + text

    def program(self, kernels: Sequence[Kernel], expected: Sequence[int], is_split: bool) -> Program:
        main, part = SUPPORT, ""
        for kernel in kernels:
            self.separate = separate_functions(kernel) if is_split else set()
            here, there = [], []
            for function in functions_of(kernel):
                if function.name in self.separate:
                    there += self.function(function)
                    here.append(self.signature(function, function.name) + ";")
                else:
                    here += self.function(function)
            start = ["", "// Kernel @", *self.types(kernel)]
            main += "\n".join([*start, *here, *self.host_code(kernel), ""]).replace("@", kernel.name)
            part += "\n".join([*start, *there, ""]).replace("@", kernel.name) if there else ""
        rows = "".join(f'    {{"{kernel.name}", run_{kernel.name}, {hash}}},\n'
                       for kernel, hash in zip(kernels, expected))
        main += ("\nstatic const struct {\n  const char *name;\n  void (*run)(void);\n  long hash;\n"
                 f"}} kernels[] = {{\n{rows}}};\n{MAIN}")
        return Program(self.with_headers(main), part and self.with_headers(part))
