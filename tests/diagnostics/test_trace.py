"""Tests `lighter run --trace` on the OpenMP cases in programs/workloads.c."""

from diagnosed import *


def trace_of(case, **variables):
    result = diagnose("--trace t.json", PROGRAM, case, **variables)
    return load("t.json"), result


def of_category(trace, category):
    return [event for event in trace["traceEvents"] if event.get("cat") == category]


class Trace(Case):
    def test_each_kernel_is_one_complete_event_inside_its_construct(self):
        trace, result = trace_of("wasteful")
        self.assertEqual((trace["format"], trace["version"]), ("lighter-trace", 1))
        file, line = marked_lines(result)["kernel"]
        kernels = of_category(trace, "kernel")
        self.assertEqual(columns(kernels, "ph", "name"), [("X", f"wasteful workloads.c:{line}")] * 10)
        regions = [event for event in of_category(trace, "construct") if event["name"] == "target"]
        for kernel, region in zip(kernels, regions, strict=True):
            self.assertEqual(columns([kernel["args"]], "where", "device"),
                             [(f"{file}:{line}", DEVICE)])
            self.assertTrue(region["ts"] <= kernel["ts"] <= region["ts"] + region["dur"])
        self.assertEqual(sum(event["args"]["bytes"] for event in of_category(trace, "transfer")),
                         224000)

    def test_all_threads_and_queues_have_named_rows(self):
        trace, _ = trace_of("threads")
        rows = {event["tid"]: event["args"]["name"] for event in trace["traceEvents"]
                if event["name"] == "thread_name"}
        kernels, regions = of_category(trace, "kernel"), of_category(trace, "construct")
        self.assertEqual((len(kernels), len(regions)), (180, 180))
        self.assertGreaterEqual(len({event["tid"] for event in regions} & set(rows)), 4)
        busy_until = {}
        for kernel in sorted(kernels, key=lambda event: event["ts"]):
            self.assertRegex(rows[kernel["tid"]], f"^{DEVICE} queue ")
            self.assertGreaterEqual(kernel["ts"] + 0.01, busy_until.get(kernel["tid"], 0))
            busy_until[kernel["tid"]] = kernel["ts"] + kernel["dur"]

    def test_it_is_written_when_the_runtime_stops_the_program(self):
        trace, result = trace_of("stopped", status=1)
        self.assertIn("'present' modifier", result.stderr)
        self.assertEqual(len(of_category(trace, "kernel")), 3)

    def test_a_killed_program_leaves_valid_json(self):
        trace, _ = trace_of("killed", status=-9)
        self.assertGreater(len(of_category(trace, "kernel")), 2000)

    def test_a_long_run_keeps_every_kernel_and_does_not_grow(self):
        no_quarantine = os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"
        trace, result = trace_of("long_run", ASAN_OPTIONS=no_quarantine)
        self.assertEqual(len(of_category(trace, "kernel")), 33000)
        self.assertGreater(os.path.getsize("t.json"), 8 << 20)
        self.assertLess(int(result.stdout.split()[-1]), 2048)

    def test_names_are_escaped(self):
        kernel, = of_category(trace_of("oddly_named")[0], "kernel")
        self.assertEqual(kernel["name"], 'oddly_named odd na\\me\t\ufffd.c:8')


if ON_GPU:
    class Fault(Case):
        def test_the_kernel_that_faults_is_marked(self):
            kernels = of_category(trace_of("faulting", status=1)[0], "kernel")
            self.assertEqual([kernel["args"].get("unfinished") for kernel in kernels],
                             [None, None, None, True])

main()
