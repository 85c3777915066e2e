import json
import os
import subprocess
from pathlib import Path

import pytest

from support import (ROOT, SANITIZED, environment, expect_refusal, full_speed, mpirun, read, recko,
                     run)

# The constants of the NAS distribution, apart from the program's copy of them.
OFFICIAL = {
    ("cg", ""): {"S": 8.5971775078648, "W": 10.362595087124},
    ("is", ""): {"S": 50, "W": 50},
    ("dt", "bh"): {"S": 30892725, "W": 4102461},
    ("dt", "wh"): {"S": 67349758, "W": 204280762},
    ("dt", "sh"): {"S": 58875767, "W": 186944764},
}


def nas(name, size, *settings, **options):
    return run(ROOT / "inputs" / "nas" / f"{name}.toml", f"benchmark.class={size}",
               "output.file=result.h5", *settings, **options)


def report(done):
    pairs = (line.split("=") for line in done.stdout.splitlines() if line[17:18] == "=")
    return {name.strip(): value.strip() for name, value in pairs}


@pytest.mark.parametrize("ranks", [0, 3] if SANITIZED else [0, 2, 3])
@pytest.mark.parametrize("size", "S" if SANITIZED else "SW")
@pytest.mark.parametrize("name, graph", OFFICIAL)
def test_results_are_the_official_ones(name, graph, size, ranks):
    done = nas(name, size, f"benchmark.graph={graph}", ranks=ranks)
    assert read("value") == pytest.approx(OFFICIAL[name, graph][size], rel=1e-10, abs=0)
    lines = report(done)
    assert (lines["Verification"], lines["Class"]) == ("SUCCESSFUL", size)
    assert lines["Total processes"] == str(ranks or 1)
    operations = {"cg": 66.654, "is": 0.65536,
                  "dt": 4 * 1728 * (16 if graph == "sh" else 4) / 2**20}
    if size == "S":
        assert read("mops") * read("time") == pytest.approx(operations[name])


@pytest.mark.parametrize("name, ranks", [("cg", 0), ("is", 2), ("dt", 0)])
def test_a_perturbed_run_fails_verification(name, ranks):
    done = nas(name, "S", "benchmark.perturb=true", status=4, ranks=ranks)
    expect_refusal(done, "failed its verification", "official value")
    assert report(done)["Verification"] == "UNSUCCESSFUL"
    assert not Path("result.h5").exists()


@pytest.mark.parametrize("name, before_last", [("cg", 14), ("is", 9)])
def test_a_run_resumes_on_other_ranks(name, before_last):
    nas(name, "S", "checkpoint.every_iterations=1")
    unbroken = read("history/value")
    done = nas(name, "S", restart="result.checkpoint.previous.h5", ranks=3)
    assert f"after iteration {before_last}" in done.stdout
    assert read("history/value") == pytest.approx(unbroken, rel=1e-12)
    assert report(nas(name, "S", restart="auto"))["Verification"] == "SUCCESSFUL"
    expect_refusal(nas(name, "W", restart="auto", status=3), "differs in its benchmark")


def test_decks_are_checked():
    deck = ROOT / "inputs" / "nas" / "is.toml"
    assert "memory plan" in recko("check", deck).stdout
    expect_refusal(run(deck, "benchmark.class=D", status=2), "benchmark.class")
    expect_refusal(run(deck, "output.export=a.png", status=2), "exports nothing")


@pytest.mark.skipif("RECKO_UNIT_TESTS" not in os.environ, reason="run this through ctest")
def test_exchanges_between_three_ranks():
    command = [os.environ["RECKO_UNIT_TESTS"], "--gtest_filter=NasParts.RanksExchange*"]
    done = subprocess.run(mpirun(3) + command, capture_output=True, text=True, timeout=60,
                          env=environment(3))
    assert done.returncode == 0 and done.stdout.count("1 test.") == 3, done.stdout


@full_speed
def test_the_benchmark_checks_its_cases():
    names = ["is-recko", "dt-wh"]
    recko("bench", "nas", "--cases", ",".join(names), "--json", "bench.json")
    cases = json.loads(Path("bench.json").read_text())["cases"]
    assert list(cases) == ["read"] + names
    assert all(cases[name]["mops"] > 0 and cases[name]["error"] < 1e-10 for name in names)
