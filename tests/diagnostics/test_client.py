"""Tests the profile, the trace and the check on programs that use the Offload API."""

from diagnosed import *

IMAGE = "ptx" if ON_GPU else "cpu.so"


def client(options, case, **variables):
    need(FOLDER / f"client.{IMAGE}")
    return diagnose(options, FOLDER / "diagnostics_client", FOLDER / f"client.{IMAGE}", case,
                    **variables)


class Client(Case):
    def test_threads_that_share_queues_lose_no_kernel(self):
        client("--profile=p.json --trace t.json --check", "queues")
        self.assertEqual(columns(load("p.json")["kernels"], "name", "device", "count", "unfinished"),
                         [("put", DEVICE, 200, 0)])
        events = load("t.json")["traceEvents"]
        for category in ("kernel", "submit"):
            rows = [event["tid"] for event in events if event.get("cat") == category]
            self.assertEqual([rows.count(row) for row in set(rows)], [100, 100], category)
        self.assertEqual([event.get("cat") for event in events].count("host"), 1)

    def test_copies_and_their_waste_have_the_callers_lines(self):
        lines = {what: line for what, (_, line)
                 in marked_lines(client("--profile=p.json", "copies")).items()}
        profile = load("p.json")
        self.assertEqual(columns(profile["kernels"], "line"), [(lines["kernel"],)])
        self.assertEqual(columns(profile["transfers"], "variable", "direction", "line", "bytes"),
                         [("olMemcpy", "to device", lines["up"], 3072),
                          ("olMemFill", "fill", None, 1024),
                          ("olMemcpy", "from device", lines["same"], 1024),
                          ("olMemcpy", "from device", lines["changed"], 1024)])
        self.assertEqual(columns(profile["waste"], "kind", "line", "count"),
                         [("sent-again", lines["up"], 2), ("came-back-unchanged", lines["same"], 1)])

    def test_an_overrun_names_its_launch_though_the_memory_is_freed_at_once(self):
        result = client("--check", "overrun", status=1)
        self.assertEqual(findings(result),
                         [("error", "overrun", "olMemAlloc", *marked_lines(result)["out of bounds"])])
        self.assertIn("4 bytes past its end, by the kernel put", result.stderr)

    def test_work_that_is_never_waited_for_is_counted_and_a_leak_is_a_note(self):
        result = client("--profile=p.json --check", "abandoned")
        self.assertEqual(columns(load("p.json")["kernels"], "count", "unfinished"), [(10, 0)])
        self.assertEqual(findings(result),
                         [("note", "never-freed", "olMemAlloc", *marked_lines(result)["allocation"])])

    def test_the_examples_are_correct(self):
        for example in ("saxpy", "matmul"):
            program = BUILD / "examples" / example
            result = diagnose("--check", program, f"{program}.{IMAGE}")
            self.assertIn(f"on {DEVICE}: 0 of", result.stdout)
            self.assertIn("no mistakes found", result.stderr)


main()
