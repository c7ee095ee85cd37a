#!/bin/sh
# Runs the command of one ctest test, and records the cases that it skipped. lighter_test starts
# every test through this script, and scripts/skips reports on the records.
#
#   run_test.sh RECORD COMMAND...
#
# RECORD is a file that is named after the test. It gets a line "TEST | CASE | REASON" for each skip.
# These lines of the command's output count; `lighter selftest` reads the first two kinds as well:
#
#   [ RUN      ] CASE            cmocka starts a case, and ends it with OK, FAILED or SKIPPED
#   skipped: REASON              the running case skips, or the whole test if no case is running
#   skipped case CASE: REASON    a case that cmocka does not run skips
#
# The output and the exit status pass through, except that a cmocka program in which no case passed
# does not pass: it gets status 77 if its cases were skipped, and fails if it had none.
record=$1
scratch=${record%/*}/.${record##*/} # hidden, so that what a killed test leaves is not a record
shift
mkdir -p "${record%/*}" && rm -f "$record" || exit
unset CMOCKA_MESSAGE_OUTPUT # which would change the lines above

{ "$@" 2>&1; echo $? >"$scratch.status"; } | LD_PRELOAD='' tee "$scratch.output"
read -r status <"$scratch.status" || status=1

LD_PRELOAD='' LC_ALL=C RECORD=$record awk -v status="$status" -v test="${record##*/}" '
  function skip(name, reason) {
    print test " | " (name == "" ? "whole test" : name) " | " reason >ENVIRON["RECORD"]
    skipped++
    running = ""
  }
  /^\[==========\] / { is_cmocka = 1 }
  /^\[ RUN      \] / { running = substr($0, 14) }
  /^skipped: / { skip(running, substr($0, 10)) }
  /^skipped case .*: / { end = index($0, ": "); skip(substr($0, 14, end - 14), substr($0, end + 2)) }
  running != "" && /\[  SKIPPED \] / { skip(running, "no reason was given") }
  running != "" && /\[       OK \] / { passed++; running = "" }
  running != "" && /\[  FAILED  \] / { running = "" }
  END {
    if (status == 77 && !skipped) skip("", "no reason was given")
    if (status != 0 || passed || !is_cmocka) exit status
    if (skipped) exit 77
    print "FAILED: no case ran"
    exit 1
  }' "$scratch.output"
status=$?
rm -f "$scratch.status" "$scratch.output"

# If a signal killed the command, it kills this script too. ctest then names the signal, and fails even
# a test that has a PASS_REGULAR_EXPRESSION, whose exit status it ignores.
if [ $status -gt 128 ] && [ $status -le 143 ]; then
  # shellcheck disable=SC3045 # every sh of Linux has -c
  ulimit -c 0
  kill -$((status - 128)) $$
fi
exit $status
