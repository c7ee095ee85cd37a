"""Tests that AddressSanitizer and valgrind see accesses outside the memory that Lighter provides."""

from harness import *

SIZES = [1, 100, 4096, 200_001, 5_000_003]

# Each kind of memory in bad_accesses.c, its sizes, and where the access runs.
ON_CPU = [("map", SIZES, "device"), ("map24", [100], "device"), ("map3", [100], "device"),
          ("private", [100], "device"), ("alloc", SIZES, "device"), ("device", SIZES, "cpu:0"),
          ("aligned", [100], "cpu:0"), ("pinned", [100], "cpu:0"), ("section", [100], "device")]
ON_GPU = [("pinned", SIZES, "cuda:0"), ("managed", [100], "cuda:0")]


@functools.cache
def program(*flags):
    need("clang-22")
    product = new_folder() / "bad_accesses"
    lighter("cc", "--offload-arch=cpu", "-O1", *flags, Path(__file__).parent / "bad_accesses.c",
            f"-I{BUILD}/include/lighter", f"-L{BUILD}/lib/lighter", "-lLLVMOffload", "-o", product)
    return product


def good(kinds):
    return {f"{kind}:{size}:{index}": place
            for kind, sizes, place in kinds for size in sizes for index in (0, size - 1)}


def bad(kinds):
    outside = {f"{kind}:{size}:{index}": place
               for kind, sizes, place in kinds for size in sizes for index in (-1, size)}
    return outside | {f"old-{kind}:{size}:0": place
                      for kind, sizes, place in kinds for size in sizes
                      if kind not in ("private", "section")}


class Checkers(Case):
    def check_address_sanitizer(self, kinds, **machine):
        sanitized = program("-fsanitize=address")
        machine["ASAN_OPTIONS"] = "symbolize=0:detect_leaks=0"
        result = run(sanitized, *good(kinds), **machine)
        self.assertEqual(result.stdout.split()[::2], list(good(kinds).values()))
        for access in bad(kinds):
            with self.subTest(access):
                report = run(sanitized, access, status=1, **machine).stderr
                self.assertRegex(report, "(?s)ERROR: AddressSanitizer.*WRITE of size 1")

    def check_valgrind(self, kinds, **machine):
        need("valgrind")
        # A kernel copies a firstprivate array to its stack, where valgrind knows no bounds.
        kinds = [kind for kind in kinds if kind[0] != "private"]
        # The first access is not counted, since valgrind may find fault with the dynamic loader.
        accesses = [next(iter(good(kinds))), *good(kinds), *bad(kinds)]
        result = run("valgrind", "-q", program(), *accesses, **machine)
        expected = {access: f"{place} 0" for access, place in good(kinds).items()}
        expected |= {access: f"{place} 1" for access, place in bad(kinds).items()}
        self.assertEqual(dict(zip(expected, result.stdout.splitlines()[1:])), expected)

    def test_address_sanitizer_on_the_cpu_device(self):
        self.check_address_sanitizer(ON_CPU, LIGHTER_DEVICES="cpu")

    def test_address_sanitizer_on_a_gpus_host_memory(self):
        self.check_address_sanitizer(ON_GPU, **double("sm_90"))

    def test_valgrind_on_the_cpu_device(self):
        self.check_valgrind(ON_CPU, LIGHTER_DEVICES="cpu")

    def test_valgrind_on_a_gpus_host_memory(self):
        self.check_valgrind(ON_GPU, **double("sm_90"))

    def test_lighters_own_check_may_use_its_guards(self):
        accesses = good([("map3", [100], "device"), ("alloc", [100], "device")])
        result = run(program("-fsanitize=address"), *accesses, LIGHTER_CHECK="on")
        self.assertEqual(result.stdout, "device 0\n" * len(accesses))


main()
