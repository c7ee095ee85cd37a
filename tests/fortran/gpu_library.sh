#!/bin/sh
# Runs gpu_library.f90's program, and checks that it prints what it would on the host.
expected=' ab -1 1099511627776 T (1.,2.5) .1 1.E+20
 abc   3. 2. 1. 1.
 7. 3. 2. 6.25E-02 3.5
status 7
 a complaint 1
Fortran STOP: code 7'
errors=$(mktemp)
trap 'rm -f "$errors"' EXIT
got=$("$1" 2>"$errors"; echo "status $?"; cat "$errors")
echo "$got"
[ "$got" = "$expected" ]
