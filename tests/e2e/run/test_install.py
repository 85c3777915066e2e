"""What `cmake --install` gives works away from the sources."""
import re
import subprocess
from pathlib import Path

import h5py
import pytest
from support import BINARY, ROOT, full_speed, read, recko

BUILD = Path(BINARY).parent
in_build_folder = pytest.mark.skipif(not (BUILD / "cmake_install.cmake").exists(),
                                     reason="the binary is not in its build folder")


@full_speed
@in_build_folder
def test_the_installed_decks_run():
    subprocess.run(["cmake", "--install", BUILD, "--prefix", Path("prefix").absolute()], check=True)
    decks = Path("prefix/share/recko/inputs")
    assert ({deck.relative_to(decks) for deck in decks.rglob("*")}
            == {deck.relative_to(ROOT / "inputs") for deck in (ROOT / "inputs").rglob("*")})
    assert Path("prefix/share/man/man1/recko.1").exists()
    assert Path("prefix/share/doc/recko/docs/guides/first-image.md").exists()
    coarse = ["--set", "image.shape=35,35,10", "--set", "image.voxel_size_mm=2,2,2"]
    subprocess.run(["prefix/bin/recko", "run", decks / "pet/demo-simulate.toml", *coarse],
                   check=True)
    subprocess.run(["prefix/bin/recko", "run", decks / "pet/demo.toml", *coarse, "--set",
                    "data.prompts=derenzo-counts.h5", "--set", "solver.iterations=1"], check=True)
    assert read(file="derenzo.h5").any() and Path("derenzo.png").exists()


def test_the_manual_page_has_every_command_option_and_job():
    page = (ROOT / "docs/recko.1").read_text().replace("\\-", "-")
    commands = re.findall(r"^  (\w+) ", recko("--help").stdout.lower().split("subcommands:")[1],
                          re.M)
    assert {"run", "check", "convert"} <= set(commands)
    for command in commands:
        assert re.search(rf"^\.B recko {command}\b", page, re.M), command
        usage = recko(command, "--help").stdout
        for option in re.findall(r"^ +(?:-h, ?)? *(--[a-z-]+)", usage, re.M):
            assert option in page, option
    for job in re.search(r"jobs: (.*)", recko("--version").stdout)[1].split(", "):
        assert f"\n.B {job}\n" in page


def test_the_version_names_backend_libraries_and_format(stored):
    text = recko("--version").stdout
    recko("run", stored.deck)
    with h5py.File("result.h5") as f:
        assert text.startswith(f"recko {f.attrs['program_version']}\n")
        assert f"format version {f.attrs['format_version']} " in text
    assert re.search(r"backend (OpenMP|Serial|Cuda), Kokkos \d", text)
    for library in ("HDF5", "Kokkos Kernels", "MPI", "CLI11", "toml++", "fmt", "Cairo", "zlib"):
        assert re.search(re.escape(library) + r" \d+\.\d", text), library
    assert ("FFTW" in text or "UMFPACK" in text) == ("only under the GPL" in text)


def test_join_comes_from_the_header_that_fmt_11_has_it_in():
    texts = {file: file.read_text() for layer in ("app", "core", "io", "tests")
             for file in (ROOT / layer).rglob("*.[ch]pp")}
    users = [file for file, text in texts.items() if "fmt::join" in text]
    assert users and [file for file in users if "<fmt/ranges.h>" not in texts[file]] == []
