"""Writes kernels as a program in Fortran."""

from __future__ import annotations

import textwrap
from typing import Sequence

from model import (LOOP_LEAVES, Array, Body, Construct, Expression, Function, Kernel, Line, Loop, Place, Scalar,
                   Scope, Section, Struct, Type, Variable, dimensions, innermost, loops_in, shifted)
from writer import (Program, Writer, bare, functions_of, indent, reduced_structs, separate_functions,
                    structs_of, with_host_check)

SUPPORT = """\
module support
  implicit none
  integer, volatile :: zero = 0
  integer(8) :: state, hash
  logical :: is_verbose
  integer :: on_host = 0 ! Only the host's copy is ever set.
  !$omp declare target(on_host)
contains
  integer function noise()
    state = mod(state * 48271, 2147483647_8)
    noise = int(mod(state, 199_8)) - 99
  end function

  subroutine record(value)
    integer(8), value :: value
    if (is_verbose) print '(i0)', value
    hash = mod(hash * 48271 + iand(value, 4294967295_8), 2147483647_8)
  end subroutine
end module
"""

MAIN = """\
  implicit none
  integer :: first = 0, number = 0, status = 0
  character(12) :: argument
  call get_command_argument(1, argument)
  if (argument /= '') read (argument, *) first
  is_verbose = command_argument_count() > 1
{calls}
  if (status /= 0) stop 1
contains
  subroutine check(name, run, expected)
    character(*) :: name
    external :: run
    integer :: expected
    number = number + 1
    if (number <= first .or. (is_verbose .and. number > first + 1)) return
    state = 1
    hash = 1
    !$ on_host = 1
    call run()
    if (on_host == 2) then
      print '(2a)', name, ': wrong, on the host'
    else if (hash /= expected) then
      print '(2a, i0)', name, ': wrong, ', hash
    else
      print '(2a)', name, ': right'
    end if
    flush (6)
    if (on_host == 2 .or. hash /= expected) status = 1
  end subroutine
end program
"""


def continued(line: str) -> list[str]:
    margin = line[:len(line) - len(line.lstrip())][:40]
    sentinel = next((word for word in ("!$omp ", "!$ ") if line.lstrip().startswith(word)), "")
    parts = textwrap.wrap(margin + line.lstrip(), 110, subsequent_indent=margin + (sentinel or "  "),
                          break_long_words=False, break_on_hyphens=False) if len(line) > 110 else [line]
    return [part + " &" for part in parts[:-1]] + parts[-1:]


class FortranWriter(Writer):
    OTHERWISE = "else"

    def type_name(self, type: Scalar | Struct) -> str:
        if isinstance(type, Struct):
            return f"type({type.name})"
        return "logical" if type.kind == "bool" else f"{type.kind.replace('int', 'integer')}({type.size})"

    def literal(self, value: int, type: Scalar) -> str:
        text = f"{value}" + {("int", 8): "_8", ("real", 4): ".0", ("real", 8): "d0"}.get((type.kind, type.size), "")
        return f"({text})" if value < 0 else text

    def shape(self, type: Type, form: str = "{0}:{1}") -> str:
        bounds = [form.format(d.lower, d.lower + d.extent - 1) for d in reversed(dimensions(type))]
        return f"({', '.join(bounds)})" if bounds else ""

    def declaration(self, variable: Variable, is_dummy: bool = False) -> str:
        storage = variable.storage
        attributes = {"heap": ", allocatable", "pointer": ", pointer", "constant": ", parameter",
                      "value": ", value"}.get(storage, "")
        if is_dummy and storage != "value":
            attributes += ", intent(in)" if variable.is_const else ", intent(inout)"
        form = {"heap": ":", "pointer": ":", "assumed": "{0}:"}.get(storage, "{0}:{1}")
        values = f" = [{', '.join(map(str, variable.values))}]" if storage == "constant" else ""
        return (f"{self.type_name(innermost(variable.type))}{attributes} :: "
                f"{variable.name}{self.shape(variable.type, form)}{values}")

    def name(self, named: Variable | Function) -> str:
        return named.name

    def place(self, place: Place, mode: str = "") -> str:
        text, type = place.variable.name, place.variable.type
        subscripts: list[str] = []
        for step in place.path:
            if isinstance(type, Struct):
                text += f"({', '.join(subscripts)})" * bool(subscripts) + f"%{step}"
                subscripts, type = [], dict(type.members)[str(step)]
            elif isinstance(type, Array):
                if isinstance(step, Section):
                    start = type.lower + step.start
                    subscripts.insert(0, f"{start}:{start + step.extent - 1}")
                elif isinstance(step, Expression):
                    subscripts.insert(0, bare(self.expression(shifted(step, type.lower))))
                type = type.element
        if subscripts or mode == "S":
            subscripts = [":"] * len(dimensions(type)) + subscripts
        return text + f"({', '.join(subscripts)})" * bool(subscripts)

    def loop(self, loop: Loop) -> list[str]:
        name = loop.counter.name
        bounds = [bare(self.expression(each)) for each in (loop.first, loop.last, loop.step)]
        if "omp_get" in bounds[0]:  # without OpenMP, it starts at 1 and steps by 1
            return [f"do {name} = &", f"  !$ {bounds[0]} - 1 + &",
                    f"  1, {bounds[1]}, &", f"  !$ {bounds[2]} * &", "  1",
                    *indent(self.body(loop.body)), "end do"]
        bounds = bounds[:2] if bounds[2] == "1" else bounds
        head = (f"do concurrent ({name} = {':'.join(bounds)})" if loop.style == "concurrent"
                else f"do {name} = {', '.join(bounds)}")
        return [head, *indent(self.body(loop.body)), "end do"]

    def scope(self, scope: Scope) -> list[str]:
        return ["block", *indent(map(self.declaration, scope.variables)), *indent(self.body(scope.body)),
                "end block"]

    def construct(self, construct: Construct) -> list[str]:
        words = " ".join("do" if leaf == "for" else leaf for leaf in construct.leaves)
        ending = [clause for clause in construct.clauses if clause.template == "nowait" and words.startswith("do")]
        directive = f"!$omp {words}{self.clauses(c for c in construct.clauses if c not in ending)}"
        body = self.body(construct.body or ())
        if construct.body is None or words in ("atomic", "section") or (
                construct.leaves[-1] in LOOP_LEAVES and not ending):
            return [directive, *body]
        # A construct whose first statement is a BLOCK ends with that.
        first = ["continue"] * (body[:1] == ["block"] and len(construct.body) > 1)
        return [directive, *indent(first + body), f"!$omp end {words}{self.clauses(ending)}"]

    def declarations(self, variables: Sequence[Variable], body: Body) -> list[str]:
        lines = [*map(self.declaration, [*variables, *(loop.counter for loop in loops_in(body))])]
        for struct in reduced_structs(*body):
            sums = ", ".join(f"omp_out%{name} + omp_in%{name}" for name, _ in struct.members)
            zeros = ", ".join("0" for _ in struct.members)
            lines.append(f"!$omp declare reduction(add_{struct.name} : {struct.name} : omp_out = {struct.name}({sums})) "
                         f"initializer(omp_priv = {struct.name}({zeros}))")
        return lines

    def function(self, function: Function) -> list[str]:
        result = function.result
        kind = "function" if result else "subroutine"
        head = f"{'pure ' * function.is_pure}recursive {kind} {function.name}"
        head += f"({', '.join(each.name for each in function.parameters)})"
        lines = [*(self.declaration(each, is_dummy=True) for each in function.parameters),
                 *self.declarations([result] if result else [], function.body), "!$omp declare target",
                 *self.body(function.body)]
        return [head + (f" result({result.name})" if result else ""), *indent(lines), f"end {kind}"]

    def types(self, kernel: Kernel) -> list[str]:
        lines = []
        for struct in structs_of(kernel):
            members = (self.declaration(Variable(*member)) for member in struct.members)
            lines += [f"type {struct.name}", *indent(members), "end type"]
        return lines

    def host_code(self, kernel: Kernel) -> tuple[list[str], list[str]]:
        """The module's variables, and its procedures. The one that has the regions may take arguments."""
        def stored(*storages: str) -> list[Variable]:
            return [variable for variable in kernel.variables if variable.storage in storages]

        body = with_host_check(kernel, Line("if (on_host == 1) on_host = 2")).body
        dummies, allocated = stored("assumed", "reference"), stored("heap", "pointer")
        names = ", ".join(variable.name for variable in dummies)
        shared = [*map(self.declaration, stored("global", "device")),
                  *(f"!$omp declare target({variable.name})" for variable in stored("device"))]
        work = [*(self.declaration(variable, is_dummy=True) for variable in dummies),
                *self.declarations(stored("local") + allocated, body),
                *(f"allocate({variable.name}{self.shape(variable.type)})" for variable in allocated),
                *self.body(body), *(f"deallocate({variable.name})" for variable in stored("pointer"))]
        if not dummies:
            return shared, ["subroutine run_@()", *indent(work), "end subroutine"]
        actuals = [self.declaration(Variable(variable.name, variable.type)) for variable in dummies]
        return shared, [f"subroutine work_@({names})", *indent(work), "end subroutine",
                        "subroutine run_@()", *indent(actuals), f"  call work_@({names})", "end subroutine"]

    def module(self, name: str, uses: list[str], declarations: list[str], procedures: list[str]) -> str:
        lines = [f"module {name}", *indent([*uses, "implicit none", *declarations]), "contains",
                 *indent(procedures), "end module", ""]
        return "\n".join(part for line in lines for part in continued(line))

    def program(self, kernels: Sequence[Kernel], expected: Sequence[int], is_split: bool) -> Program:
        # One module has all kernels, because flang takes a long time over each.
        types: list[str] = []
        variables: list[str] = []
        here: list[str] = []
        there: list[str] = []
        for kernel in kernels:
            def add(to: list[str], lines: list[str]) -> None:
                to += [line.replace("@", kernel.name) for line in ["! Kernel @"] * bool(lines) + lines]

            separate = separate_functions(kernel) if is_split else set()
            shared, procedures = self.host_code(kernel)
            add(types, self.types(kernel))
            add(variables, shared)
            for function in functions_of(kernel):
                add(there if function.name in separate else here, self.function(function))
            add(here, procedures)
        calls = "\n".join(f"  call check('{kernel.name}', run_{kernel.name}, {hash})"
                          for kernel, hash in zip(kernels, expected))
        serial = ["logical, parameter :: serial = .true. &", "!$ .and. .false. &", "  .and. .true."]
        needs_library = any("omp_get" in line for line in here + there)
        part = self.module("parts", ["!$ use omp_lib"] * needs_library, serial + types, there)
        main = (SUPPORT + "\n" + self.module("kernels", ["use parts", "use support"], variables, here)
                + "\nprogram main\n  use kernels\n" + MAIN.format(calls=calls))
        return Program(main, part) if there else Program(part + "\n" + main, "")
