"""Tests `lighter info`: the devices that it lists, and its reasons and remedies for the others."""

import json

from harness import *


def info(**variables):
    report = json.loads(lighter("info", "--json", **variables).stdout)
    assert report["version"] == 1
    return report["devices"], {platform["name"]: platform for platform in report["platforms"]}


class Info(Case):
    def test_lists_devices_and_opens_none(self):
        machine = double("sm_80:mem=64M,sm_90:sms=7", CUDA_DOUBLE_LOG="log")
        devices, platforms = info(**machine)
        self.assertEqual([(d["device"], d["architecture"]) for d in devices],
                         [("cuda:0", "sm_80"), ("cuda:1", "sm_90"), ("cpu:0", HOST)])
        self.assertEqual((devices[0]["memory"], devices[1]["compute_units"]), (64 << 20, 7))
        self.assertIsNone(platforms["cuda"]["reason"])
        self.assertRegex(lighter("info", **machine).stdout,
                         r"\ncuda:0 .* sm_80 +64.0 MiB .* CUDA \d")
        log = Path("log").read_text()
        self.assertEqual(log.count("init devices=2"), 2)
        self.assertNotIn("context", log)

    def test_follows_the_users_order(self):
        devices, _ = info(**double("sm_80,sm_90", LIGHTER_DEVICES="cpu,cuda:1"))
        self.assertEqual([device["device"] for device in devices], ["cpu:0", "cuda:1"])

    def explains(self, platform, reason, remedy, variables):
        entry = info(**variables)[1][platform]
        self.assertIn(reason, entry["reason"])
        self.assertIn(remedy, entry["remedy"])
        self.assertIn(f"\n  reason: {entry['reason']}\n  remedy: {entry['remedy']}\n",
                      lighter("info", **variables).stdout)

    def test_an_empty_platform_has_a_reason_and_a_remedy(self):
        Path("libcuda.so.1").touch()
        incomplete = BUILD / "tests/cuda-double-incomplete"
        for reason, remedy, variables in [
            ("cannot load", "install its driver", double("", LD_LIBRARY_PATH=Path.cwd())),
            ("NO_DEVICE", "CUDA_VISIBLE_DEVICES", double("")),
            ("lacks cuLaunchKernel", "update", double("sm_90", LD_LIBRARY_PATH=incomplete)),
            ("stub", "stubs folder", double("sm_90", CUDA_DOUBLE_FAIL="cuInit:1:34")),
            ("cuInit", "reboot", double("sm_90", CUDA_DOUBLE_FAIL="cuInit:1:803")),
            ("prohibited", "nvidia-smi -c", double("sm_90:prohibited")),
            ("leaves it out", "add the platform", double("sm_90", LIGHTER_DEVICES="cpu")),
            ("every device", "add the platform", double("sm_90", LIGHTER_DEVICES="!cuda:0")),
        ]:
            with self.subTest(reason):
                self.explains("cuda", reason, remedy, variables)
        self.explains("cpu", "is 0", "unset LIGHTER_CPU_DEVICES", {"LIGHTER_CPU_DEVICES": 0})

    def test_amd_gpus_are_listed_and_get_no_queue(self):
        devices, _ = info(**amd_double("gfx90a:mem=64M,gfx1100", KFD_DOUBLE_LOG="log"))
        self.assertEqual([(d["device"], d["architecture"].split(":")[0]) for d in devices],
                         [("hsa:0", "gfx90a"), ("hsa:1", "gfx1100"), ("cpu:0", HOST)])
        self.assertEqual(set(Path("log").read_text().splitlines()), {"opened devices=2"})

    def test_an_empty_amd_platform_has_a_reason_and_a_remedy(self):
        for reason, remedy, variables in [
            ("no /dev/kfd", "--device /dev/kfd", amd_double("gfx90a", KFD_DOUBLE_OPEN="ENOENT")),
            ("Permission denied", "usermod", amd_double("gfx90a", KFD_DOUBLE_OPEN="EACCES")),
            ("no device", "ROCR_VISIBLE_DEVICES", amd_double("")),
        ]:
            with self.subTest(reason):
                self.explains("hsa", reason, remedy, variables)

    def test_a_broken_gpu_is_shown_beside_good_ones(self):
        devices, platforms = info(**double("broken,sm_90"))
        self.assertEqual(devices[0]["device"], "cuda:1")
        self.assertEqual([entry["device"] for entry in platforms["cuda"]["unusable"]], ["cuda:0"])
        self.assertIn("cuda:0: unusable\n  reason: ",
                      lighter("info", **double("broken,sm_90")).stdout)

    def test_names_in_json_are_escaped(self):
        _, platforms = info(LIGHTER_DEVICES='"cpu"\n')
        self.assertIn('""cpu"\n"', platforms["cuda"]["reason"])

    def test_a_bad_setting_is_reported(self):
        self.assertIn("ignoring LIGHTER_DEVICES", lighter("info", LIGHTER_DEVICES="gpu").stderr)


main()
