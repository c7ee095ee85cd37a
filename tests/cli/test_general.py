"""Tests what all of the tool's commands share: help, option parsing, errors and colour."""

import os
import pty
import re
import subprocess

from harness import *

COMMANDS = ["info", "inspect", "run", "cc", "c++", "fortran", "selftest"]
MAN_PAGE = BUILD / "share/man/man1/lighter.1"


def on_terminal(*arguments, **variables):
    screen, terminal = pty.openpty()
    subprocess.run([LIGHTER, *arguments], stdout=terminal, check=True, timeout=60,
                   env={**CLEAN, "TERM": "xterm", "LIGHTER_DEVICES": "cpu", **variables})
    shown = os.read(screen, 4096).decode()
    os.close(terminal), os.close(screen)
    return shown


class General(Case):
    def test_each_command_has_help_with_an_example(self):
        overview = lighter("--help").stdout
        self.assertEqual(lighter(status=2).stderr, overview)
        for command in COMMANDS:
            self.assertIn(f"\n  {command} ", overview)
            text = lighter(command, "--help").stdout
            self.assertRegex(text, rf"\nExample:\n.*lighter {re.escape(command)}")
            self.assertEqual(lighter("help", command).stdout, text)

    def test_the_man_page_has_every_option(self):
        page = MAN_PAGE.read_text().replace("\\-", "-")
        for command in COMMANDS:
            for option in re.findall(r"^  (-[-a-z]{2,})", lighter(command, "--help").stdout, re.M):
                self.assertIn(option, page)

    def test_the_man_page_is_well_formed(self):
        need("groff")
        result = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", MAN_PAGE)
        self.assertEqual(result.stderr, "")
        self.assertIn("lighter inspect [--json] FILE...", result.stdout)

    def test_version(self):
        self.assertRegex(lighter("--version").stdout, r"^lighter \d+\.\d+\.\d+\n$")

    def test_a_link_names_the_command(self):
        os.symlink(LIGHTER, "lighter-info")
        self.assertIn("Usage: lighter info", run("./lighter-info", "-h").stdout)

    def test_mistyped_names_get_a_suggestion(self):
        for typed, meant in [("inpsect", "inspect"), ("INFO", "info"), ("--info", "info"),
                             ("rn", "run"), ("fort", "fortran")]:
            self.refused(typed, saying=f"did you mean '{meant}'?")
        for typed, meant in [("--device=cpu", "--devices"), ("-check", "--check"),
                             ("--Profile", "--profile"), ("\u2013trace", "--trace"),
                             ("\u2014check", "--check"), ("--prof", "--profile")]:
            self.refused("run", typed, "true", saying=f"did you mean '{meant}'?")
        self.refused("frobnicate", saying="see `lighter --help`")
        self.refused("info", "--" + "x" * 100, saying="see `lighter info --help`")
        self.refused("--json", "info", saying="options go after the command")
        self.refused("/bin/sh", saying="lighter run -- /bin/sh")

    def test_missing_and_extra_arguments(self):
        self.refused("inspect", saying="needs a file")
        self.refused("run", "--check", "--", saying="needs a program")
        self.refused("info", "solver", saying="lighter inspect solver")
        self.refused("info", "--json=yes", saying="--json takes no value")
        for words in (["--trace"], ["--trace=", "true"], ["--trace", "--", "true"],
                      ["--trace", "--check", "true"]):
            self.refused("run", *words, saying="--trace lacks its FILE")

    def test_only_whole_option_names_are_taken(self):
        for typed in ("--js", "--js=1", "-json", "-help", "--hel", "-hx", "--=x"):
            self.refused("info", typed, saying="info has no option")
        self.refused("run", "--tra", saying="did you mean '--trace'?")

    def test_options_may_follow_operands(self):
        for variables in ({}, {"POSIXLY_CORRECT": 1}):
            self.assertIn("Usage:", lighter("inspect", "file", "--help", **variables).stdout)

    def test_any_row_of_dashes_ends_the_options(self):
        for dashes in ("--", "---", "\u2013", "\u2014"):
            self.refused("inspect", dashes, "--json", saying="cannot read '--json'", status=1)
            self.assertEqual(lighter("run", dashes, "echo", dashes).stdout, f"{dashes}\n")

    def test_a_failed_write_is_an_error(self):
        for words in (["--help"], ["info"], ["info", "--json"], ["run", "--help"]):
            for redirection in (">/dev/full", ">&-"):
                result = run("sh", "-c", f'"$@" {redirection}', "sh", LIGHTER, *words, status=1,
                             LIGHTER_DEVICES="cpu")
                self.assertIn("cannot write to standard output", result.stderr)

    def test_colour_is_only_for_terminals(self):
        self.assertIn("\033[", on_terminal("info"))
        self.assertIn("\033[", on_terminal("info", NO_COLOR=""))
        self.assertNotIn("\033", on_terminal("info", NO_COLOR="1"))
        self.assertNotIn("\033", on_terminal("info", TERM="dumb"))
        self.assertNotIn("\033", on_terminal("info", "--json"))
        self.assertNotIn("\033", lighter("info", TERM="xterm").stdout)


main()
