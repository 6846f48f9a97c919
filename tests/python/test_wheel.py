"""Tests the installed wheel. The sample has 8 ranks, of which rank 5 has more work."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import ranklane

SAMPLE = Path(__file__).parents[2] / "assets" / "sample"


class Wheel(unittest.TestCase):
    def setUp(self):
        cache = tempfile.TemporaryDirectory()
        self.addCleanup(cache.cleanup)
        self.cache = cache.name
        self.trace = ranklane.open(SAMPLE, cache_dir=self.cache)

    def test_a_report_is_read_into_pandas(self):
        messages = self.trace.report("messages", by="message").to_pandas()
        self.assertEqual(len(messages), 168)
        self.assertEqual(messages["bytes"].dtype, "int64")
        calls = self.trace.report("calls", ranks="0-3", from_="20ms").to_pandas()
        self.assertEqual(sorted(set(calls["rank"])), [0, 1, 2, 3])

    def test_parquet_has_what_json_has(self):
        program = Path(sys.executable).with_name("ranklane")
        for kind in ["findings", "profile", "efficiency", "in-flight", "call-tree", "io"]:
            command = [program, "report", kind, SAMPLE, "--format=json", "--cache-dir", self.cache]
            expected = json.loads(subprocess.check_output(command))
            self.assertEqual(self.trace.report(kind).to_pylist(), expected, kind)

    def test_a_list_repeats_its_flag(self):
        half = "sweep_interior=0.5"
        twice = self.trace.report("what-if", scale=[half, half])
        once = self.trace.report("what-if", scale="sweep_interior=0.25")
        self.assertEqual(twice["after_ns"], once["after_ns"])

    def test_a_notebook_gets_a_png(self):
        self.assertEqual(self.trace.render(waits=True)._repr_png_()[:4], b"\x89PNG")

    def test_an_error_has_the_message_of_the_command(self):
        with self.assertRaisesRegex(ranklane.Error, "-missing does not exist"):
            ranklane.open("-missing", cache_dir=self.cache)


if __name__ == "__main__":
    unittest.main()
