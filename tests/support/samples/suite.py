"""A Python suite with each kind of case, for test_skips.py. TEST_FILTER chooses cases by name."""

from harness import *


class Sample(Case):
    def test_good_passes(self):
        pass

    def test_good_skips(self):
        need("moon")

    def test_devices(self):
        for device in ("sh", "moon"):
            with self.subTest(device=device):
                need(device)


sys.argv[1:] = ["-k", os.environ["TEST_FILTER"]]
main()
