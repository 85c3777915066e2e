"""The two commands that accept a machine: `recko selftest` and `recko bench machine`."""
import json
import re
import shutil
import subprocess
from pathlib import Path

from support import BINARY, environment, expect_refusal, full_speed, recko


def verdicts(done):
    return dict(re.findall(r"^(\S+) +(passed|FAILED) ", done.stdout, re.MULTILINE))


def jobs_of_the_build():
    return re.findall(r'^  job = "(\S+)":', recko("keys").stdout, re.MULTILINE)


def test_a_lone_copy_passes_the_selftest_of_every_job():
    copy = shutil.copy(BINARY, Path("recko").absolute())
    done = subprocess.run([copy, "selftest"], capture_output=True, text=True, timeout=300,
                          env=environment(TMPDIR=str(Path.cwd())))
    assert done.returncode == 0, done.stdout + done.stderr
    assert verdicts(done) == dict.fromkeys(jobs_of_the_build(), "passed")
    assert list(Path().iterdir()) == [Path("recko")]


@full_speed
def test_the_selftest_passes_on_three_ranks():
    done = recko("selftest", ranks=3)
    assert verdicts(done) == dict.fromkeys(jobs_of_the_build(), "passed")
    assert done.stdout.count("all passed") == 1


def test_a_wrong_answer_fails_the_selftest():
    done = recko("selftest", "pet", "pet-matrix", "--set", "solver.iterations=1", status=4)
    assert verdicts(done) == {"pet": "FAILED", "pet-matrix": "passed"}
    expect_refusal(done, "failed for pet")


def test_the_selftest_names_what_it_cannot_use():
    expect_refusal(recko("selftest", "pets", status=2), "pets")
    expect_refusal(recko("selftest", env={"TMPDIR": "missing"}, status=3), "missing", "TMPDIR")


@full_speed
def test_every_probe_of_the_machine_checks_its_result():
    recko("bench", "machine", "--json", "bench.json", ranks=2)
    cases = json.loads(Path("bench.json").read_text())["cases"]
    assert len(cases) == 14 and all(c["ms"] > 0 and c["error"] == 0 for c in cases.values())
    assert cases["vector-add"]["bandwidth_share"] > 0
    assert cases["matrix-product-tiled"]["against"] == "matrix-product-naive"
