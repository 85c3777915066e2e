"""The page on installing, in a fresh clone, and the guides with what it installs."""
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from manual import blocks
from support import ROOT


def shell(script, folder, **more):
    subprocess.run(["bash", "-exc", script], cwd=folder, check=True, env=os.environ | more)


def block_with(words):
    [block] = [block for block in blocks("docs/guides/installing.md", "sh") if words in block + "$"]
    return block


def follow_guides(prefix):
    shell(f"{sys.executable} -m pytest -q -p no:cacheprovider tests/e2e/run/test_manual.py "
          "-k 'followed and guides'", ROOT, RECKO_BINARY=f"{prefix}/bin/recko",
          RECKO_INPUTS=f"{prefix}/share/recko/inputs")


@pytest.fixture
def clone():
    subprocess.run(["git", "clone", "-q", ROOT.as_uri(), "clone"], check=True)
    return Path("clone").absolute()


def test_these_are_all_the_blocks():
    assert len(blocks("docs/guides/installing.md", "sh")) == 5


def test_a_build_from_a_git_url(clone):
    shell(block_with("bootstrap.sh build\n"), clone)
    shell(block_with("--preset"), clone)
    shell(block_with("--install"), clone, HOME=str(clone.parent))
    shutil.rmtree(clone)
    follow_guides(clone.parent / ".local")


@pytest.mark.skipif(os.geteuid() != 0 or Path("/usr/bin/recko").exists(),
                    reason="it needs root, and no recko that is installed")
def test_the_package(clone):
    try:
        shell(block_with("package").replace("sudo apt", "apt -y"), clone)
        shutil.rmtree(clone)
        follow_guides("/usr")
    finally:
        subprocess.run(["dpkg", "--purge", "recko"], check=True)


@pytest.mark.skipif("RECKO_CUDA_PREFIX" not in os.environ, reason="no Kokkos for a GPU is named")
def test_a_build_for_a_gpu(clone):
    shell(block_with("cuda"), clone, CMAKE_PREFIX_PATH=os.environ["RECKO_CUDA_PREFIX"])
    assert (clone / "build-cuda/recko").exists()
