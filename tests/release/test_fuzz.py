"""Each target under libFuzzer. The corpora, and any input that fails, stay in build-fuzz."""
import os
import re
import subprocess
from pathlib import Path

import pytest
from support import ROOT

SECONDS = os.environ.get("RECKO_FUZZ_SECONDS", "1200")
BUILD = ROOT / "build-fuzz"
TARGETS = [name for file in sorted(ROOT.glob("tests/fuzz/*_targets.cpp"))
           for name in re.findall(r'\{"(\w+)",\s+\w+_samples,', file.read_text())]


@pytest.fixture(scope="module")
def fuzzer():
    kokkos = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "recko/kokkos-openmp")
    subprocess.run(["cmake", "--preset", "fuzz"], cwd=ROOT, check=True, env={
        "CC": "clang-19", "CXX": "clang++-19", "CMAKE_PREFIX_PATH": kokkos, **os.environ})
    subprocess.run(["cmake", "--build", "--preset", "fuzz"], cwd=ROOT, check=True)
    listed = subprocess.run([BUILD / "recko_fuzz"], capture_output=True, text=True).stderr
    assert sorted(listed.split("one of:")[1].splitlines()[0].split()) == sorted(TARGETS)
    return BUILD / "recko_fuzz"


@pytest.mark.parametrize("target", TARGETS)
def test_a_target(fuzzer, target):
    corpus = BUILD / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    done = subprocess.run([fuzzer, f"--target={target}", f"-max_total_time={SECONDS}",
                           "-malloc_limit_mb=200", f"-artifact_prefix={BUILD}/{target}-", corpus],
                          capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr[-5000:]
