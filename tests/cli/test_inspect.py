"""Tests `lighter inspect` on programs, libraries, bare images and damaged files."""

import json
import random
import struct

from harness import *

REGIONS = SAMPLES / "regions.c"
LINES = [number for number, line in enumerate(REGIONS.read_text().splitlines(), 1)
         if line.startswith("#pragma omp target")]
KERNELS = {("sum_l2", LINES[0]), ("main", LINES[1])}
IMAGES = BUILD / "tests/image"
WRAPPER = b"\x10\xff\x10\xad\x01"
STARTS = WRAPPER + b"|\x7fELF|BC\xc0\xde"


def inspect(file, status=0, **variables):
    report = json.loads(lighter("inspect", file, "--json", status=status, **variables).stdout)
    assert report["version"] == 1
    return report


def names(symbols):
    return [symbol["name"] for symbol in symbols]


def chosen(report):
    """Returns, for each device, the targets of the images that it would run."""
    return {device["device"]: [report["images"][i]["target"] for i in device["images"]]
            for device in report["devices"]}


def three_target_program():
    return stock("19", "sm_80,sm_90,cpu", REGIONS)


class Programs(Case):
    def holds_regions(self, file, kind, *targets):
        report = inspect(file)
        self.assertEqual(report["kind"], kind)
        self.assertCountEqual([image["target"] for image in report["images"]], targets)
        for image in report["images"]:
            self.assertEqual({(k["name"], k["line"]) for k in image["kernels"]}, KERNELS)
            self.assertEqual(len(image["kernels"]), 2)
            self.assertEqual(names(image["globals"]), ["counter", "table"])
            self.assertEqual(image["linked"], kind in ("executable", "library"))
        return report

    def test_each_kind_of_file_from_each_compiler(self):
        for version in ("19", "22"):
            for kind, flags in [("executable", []), ("library", ["-shared", "-fPIC"]),
                                ("object", ["-c"])]:
                with self.subTest(version=version, kind=kind):
                    report = self.holds_regions(stock(version, "cpu", REGIONS, *flags), kind, HOST)
                    self.assertEqual(chosen(report)["cpu:0"], [HOST])
                    self.assertEqual(report["runtime"],
                                     None if kind == "object" else f"libomptarget.so.{version}.1")

    def test_what_lighter_cc_builds(self):
        need("clang-22", "ptxas")
        for kind, flags in [("executable", []), ("object", ["-c"]),
                            ("executable", ["-fopenmp-target-jit"])]:
            lighter("cc", "--offload-arch=sm_90,gfx90a", "-O1", *flags, REGIONS, "-o", "product")
            self.holds_regions("product", kind, "sm_90", "gfx90a")
        lighter("cc", "--kernels", "--offload-arch=sm_90,gfx90a,cpu",
                SOURCE / "examples/saxpy/kernel.c", "-o", "saxpy")
        images = inspect("saxpy")["images"]
        self.assertLessEqual({"sm_90", "gfx90a", HOST}, {image["target"] for image in images})
        for image in images:
            self.assertEqual((names(image["kernels"]), image["globals"]), (["saxpy"], []))

    def test_stripped_programs(self):
        run("strip", three_target_program(), "-o", "stripped")
        self.holds_regions("stripped", "executable", "sm_80", "sm_90", HOST)
        content = bytearray(Path("stripped").read_bytes())
        content[40:48], content[60:64] = bytes(8), bytes(4)  # the section table
        Path("bare").write_bytes(content)
        report = self.holds_regions("bare", "executable", "sm_80", "sm_90", HOST)
        self.assertEqual(chosen(report)["cpu:0"], [HOST])

    def test_archives(self):
        long = "a name longer than a header holds.o"
        shutil.copy(stock("22", "cpu", REGIONS, "-c"), long)
        shutil.copy(stock("19", "cpu", REGIONS, "-c"), "b.o")
        Path("notes").write_text("odd")
        run("ar", "rcs", "all.a", "notes", long, "b.o")
        report = self.holds_regions("all.a", "archive", HOST, HOST)
        self.assertEqual([image["member"] for image in report["images"]], [long, "b.o"])
        self.assertEqual(chosen(report)["cpu:0"], [HOST, HOST])
        Path("short.a").write_bytes(Path("all.a").read_bytes()[:-100])
        self.refused("inspect", "short.a", saying="the archive is cut short", status=1)

    def test_an_archive_of_bitcode_for_a_gpu(self):
        need(IMAGES / "gfx90a.bc", IMAGES / "x86_64.bc")
        run("ar", "rcS", "all.a", IMAGES / "gfx90a.bc", IMAGES / "x86_64.bc")
        [image] = inspect("all.a")["images"]
        self.assertEqual((image["member"], names(image["kernels"])), ("gfx90a.bc", ["kernel"]))

    def test_each_device_gets_its_image_or_a_reason(self):
        machine = double("sm_86,sm_90,sm_75", CUDA_DOUBLE_LOG="log")
        report = inspect(three_target_program(), **machine)
        self.assertEqual(chosen(report),
                         {"cuda:0": ["sm_80"], "cuda:1": ["sm_90"], "cuda:2": [], "cpu:0": [HOST]})
        self.assertIn("runs only on sm_8x", report["devices"][2]["reason"])
        self.assertEqual([g["size"] for g in report["images"][0]["globals"]], [4, 80])
        text = lighter("inspect", three_target_program(), **machine).stdout
        self.assertRegex(text, rf"\nsum_l2 +{LINES[0]} +0-2\n")
        self.assertRegex(text, r"\ncuda:2 +sm_75 +nothing \(.*runs only on sm_8x")
        self.assertNotRegex(Path("log").read_text(), "context|image")

    def test_a_platform_that_the_file_needs_is_explained(self):
        [platform] = inspect(three_target_program(), **double(""))["empty_platforms"]
        self.assertIn("NO_DEVICE", platform["reason"])
        self.assertEqual(inspect(stock("22", "cpu", REGIONS), **double(""))["empty_platforms"], [])

    def test_an_unmet_requirement_rules_a_device_out(self):
        need("clang-22", "ptxas")
        lighter("cc", "--offload-arch=sm_90", "-DSHARED_MEMORY", REGIONS, "-o", "new")
        for program in (stock("19", "sm_90", REGIONS, "-DSHARED_MEMORY"), "new"):
            first, second, _ = inspect(program, **double("sm_90,sm_90:pageable"))["devices"]
            self.assertIn("unified_shared_memory", first["reason"])
            self.assertEqual((first["images"], second["images"]), ([], [0]))

    def test_names_are_readable(self):
        [image] = inspect(stock("22", "cpu", SAMPLES / "templates.cpp"))["images"]
        self.assertEqual(names(image["kernels"]), ["float grid::twice<float>(float)"])
        self.assertRegex(image["kernels"][0]["symbol"], "^__omp_offloading_.*_ZN4grid.*_l4$")

    def test_fortran_shows_only_the_programmers_names(self):
        need("flang-22")
        lighter("fortran", "--offload-arch=cpu", SAMPLES / "grid.f90", "-o", "program")
        [image] = inspect("program")["images"]
        self.assertEqual(names(image["kernels"]), ["grid::relax"])
        self.assertEqual(names(image["globals"]), ["grid::weights"])

    def test_cuda_programs_have_a_part_for_each_source(self):
        need(NVCC)
        run(NVCC, "-c", "-arch=sm_80", SOURCE / "tests/image/samples/sample.cu", "-o", "one.o")
        run("objcopy", "--prefix-symbols=other", "one.o", "two.o")
        run("ld", "-r", "one.o", "two.o", "-o", "both.o")
        report = inspect("both.o", **double("sm_90"))
        self.assertEqual([names(image["kernels"]) for image in report["images"]], [["kernel"]] * 4)
        self.assertEqual([report["images"][i]["format"] for i in report["devices"][0]["images"]],
                         ["ptx", "ptx"])

    def test_a_damaged_image_hides_no_other(self):
        content = bytearray(three_target_program().read_bytes())
        cubin = re.search(rb"\x7fELF.{14}\xbe\x00", content, re.S).start()
        struct.pack_into("<Q", content, cubin + 40, 1 << 40)
        Path("damaged").write_bytes(content)
        report = inspect("damaged", status=1)
        errors = [image["error"] for image in report["images"] if image["error"]]
        self.assertEqual((len(report["images"]), len(errors)), (3, 1))
        self.assertIn("cut short", errors[0])
        self.assertEqual(chosen(report)["cpu:0"], [HOST])

    def test_random_damage_gets_a_report_or_an_error(self):
        dice = random.Random(1)
        shutil.copy(stock("22", "cpu", REGIONS, "-c"), "member.o")
        run("ar", "rcs", "all.a", "member.o")
        samples = ["all.a", "member.o", three_target_program(), *(IMAGES / name for name in (
            "sm_90.cubin", "debug.ptx", "zstd.fatbin", "gfx90a.co", "gfx90a.bc"))]
        for sample in samples:
            need(Path(sample))
            content = Path(sample).read_bytes()
            starts = [0, *(found.start() for found in re.finditer(STARTS, content))]
            for number in range(100):
                damaged = bytearray(content)
                for _ in range(dice.choice((1, 4, 32))):
                    at = dice.choice((dice.choice(starts) + dice.randrange(200),
                                      -dice.randrange(2000), dice.randrange(len(content))))
                    damaged[at % len(content)] = dice.choice((0, 255, dice.randrange(256)))
                end = dice.randrange(len(content)) if number % 10 == 0 else None
                Path(f"{number}.bad").write_bytes(damaged[:end])
            files = [f"{number}.bad" for number in range(100)]
            lighter("inspect", *files, status=1, **double("sm_90"))
            result = lighter("inspect", "--json", *files, status=1, **double("sm_90"))
            reports = result.stdout.encode().splitlines()
            answered = {json.loads(line)["file"] for line in reports}
            answered |= set(re.findall(r"^lighter: .*?(\d+\.bad)", result.stderr, re.M))
            self.assertEqual(answered, set(files))


class BareImages(Case):
    def test_every_format(self):
        for file, kind, formats in [
            ("sm_90.cubin", "kernels", ["cubin"]), ("cuda12-sm_90.cubin", "kernels", ["cubin"]),
            ("relocatable.cubin", "kernels", ["cubin"]), ("debug.ptx", "kernels", ["ptx"]),
            ("lz4.fatbin", "kernels", ["cubin", "ptx"]),
            ("fatbin.wrapper", "kernels", ["cubin", "ptx"]),
            ("zstd.fatbin", "kernels", ["cubin", "ptx", "ptx"]),
            ("gfx90a.co", "kernels", ["hsaco"]),
            ("gfx90a.bc", "kernels", ["bitcode"]), ("x86_64.bc", "functions", ["bitcode"]),
            ("stripped.so", "functions", ["elf"]), ("aarch64.so", "functions", ["elf"]),
        ]:
            with self.subTest(file):
                need(IMAGES / file)
                images = inspect(IMAGES / file)["images"]
                self.assertCountEqual([image["format"] for image in images], formats)
                for image in images:
                    self.assertEqual(names(image[kind]), ["kernel"])
                    sizes = [None, None] if image["format"] == "bitcode" else [4, 64]
                    self.assertEqual([(g["name"], g.get("size")) for g in image["globals"]],
                                     list(zip(["counter", "zeros"], sizes)))

    def test_ptx_declarations(self):
        text = """.version 8.0 .target sm_80 .address_size 64
            // .entry commented()
            .extern .global .u32 elsewhere;
            .visible .global .align 16 .v4 .f32 vectors[2][0x10];
            .const .u16 a = 1, b[3] = {1, 2, 3};
            .global .attribute(.managed) .f16x2 pair;
            .global .u8 open[] = {1, 2};
            .shared .u32 scratch;
            .func helper() { ret; }
            .visible .entry _Z4axpyPf(.param .u64 .ptr .global .align 4 x) { ret; }
            """
        for variant in (text, "\ufeff" + text.replace("\n", "\r\n")):
            [image] = inspect("-", input=variant)["images"]
            self.assertEqual(names(image["kernels"]), ["axpy(float*)"])
            self.assertEqual({g["name"]: g.get("size") for g in image["globals"]},
                             {"vectors": 512, "a": 2, "b": 6, "pair": 4, "open": None})


class Files(Case):
    def test_unusual_file_names(self):
        image = BUILD / "tests/contract.cpu.so"
        for name in ['a "b" \\ c', "tab\tand\nline", "caf\u00e9", "-dash", "\033[31m"]:
            shutil.copy(image, name)
            report = json.loads(lighter("inspect", "--json", "--", name).stdout)
            self.assertEqual((report["file"], report["kind"]), (name, "image"))
            self.assertNotRegex(lighter("inspect", "--", name).stdout, "[\033\t]")
        self.refused("inspect", "no\033[31m", saying="'no?[31m'", status=1)
        shutil.copy(image, b"caf\xe9")
        self.assertEqual(inspect(b"caf\xe9")["file"], "caf\ufffd")

    def test_one_bad_file_does_not_stop_the_rest(self):
        result = lighter("inspect", "--json", "absent", BUILD / "tests/contract.cpu.so", status=1)
        self.assertIn("cannot read 'absent': No such file", result.stderr)
        self.assertIn("iota", names(json.loads(result.stdout)["images"][0]["kernels"]))

    def test_foreign_and_damaged_files(self):
        for content, saying in [
            (b"", "it is empty"), (b"int main() {}\n", "text, but not PTX"),
            (b"#!/bin/sh\n", "a script"), (b"!<thin>\n", "thin archive"), (b"\x1f\x8b\x08", "gzip"),
            (".version 8.0".encode("utf-16"), "UTF-16"), (b"\0\1\2\3", "no known format"),
            (b"\x7fELF\1\1\1" + bytes(60), "32-bit"), (WRAPPER, "cut short"),
            (LIGHTER.read_bytes()[:5000], "cut short"), (b"!<arch>\n" + bytes(60), "corrupt"),
            (b"!<arch>\n", "no device code"),
        ]:
            Path("file").write_bytes(content)
            self.refused("inspect", "file", saying=saying, status=1)
        self.refused("inspect", ".", saying="it is a folder", status=1)
        self.refused("inspect", "/dev/zero", saying="it is a device", status=1)
        self.refused("inspect", LIGHTER, saying="has no device code", status=1)

    def test_an_object_for_link_time_optimisation_says_so(self):
        self.refused("inspect", stock("22", "cpu", REGIONS, "-c", "-flto"), status=1,
                     saying="link-time optimisation")


main()
