import re
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, expect_refusal, full_speed, overrides, read, recko, run

START = 'job = "pet"\n[data]\nprompts = "scan.h5"\n'


@pytest.mark.parametrize("text, words", [
    ("[solver]\nsubset = 2", "deck.toml:5: unknown key solver.subset; did you mean solver.subsets"),
    ("[sovler]\nsubsets = 2", "did you mean solver.subsets?"),
    ("iterations = 2", "deck.toml:4: unknown key data.iterations; did you mean solver.iterations?"),
    ("[image]\nvoxel_size = [1, 1, 1]", "did you mean image.voxel_size_mm?"),
    ('[solver]\nsubsets = "2"', "deck.toml:5: solver.subsets must be a whole number"),
    ("[solver]\nsubsets = 2.5", "deck.toml:5: solver.subsets must be a whole number"),
    ("[solver]\niterations = 0", "from 1 to 1000000000, not 0"),
    ("[solver]\ntolerance = nan", "deck.toml:5: solver.tolerance"),
    ('[solver]\nalgorithm = "oesm"', 'did you mean "osem"?'),
    ("[image]\nshape = [1, 2]", "a list of 3"),
    ('prompts = "again"', "deck.toml:4: this is not TOML"),
    ('[solver]\nalgorithm = "mlem"\nsubsets = 2', "deck.toml:6: solver.subsets cannot be used"),
    ('[matrix]\nfile = "a.h5"\nmodel = "ray"', "cannot be used together with matrix.file"),
    ('[output]\nexport = ["x.jpg"]', "deck.toml:5: output.export"),
    ('[output]\nfile = "scan.h5"', "would replace scan.h5"),
    ("[parallel]\nweights = [0]", "deck.toml:5: parallel.weights"),
    ("", "scanner is needed"),
])
def test_mistakes_are_named(stored, text, words):
    Path("deck.toml").write_text(START + text)
    expect_refusal(recko("check", "deck.toml", status=2), words)


@pytest.mark.parametrize("arguments, words", [
    ([], "a command is needed"), (["run"], "DECK"), (["run", "lost.toml"], "lost.toml"),
    (["run", "deck.toml", "--set", "solver.iterations"], "section.key=value"),
    (["run", "deck.toml", "--set", "solver.iterations=3x"], "--set: solver.iterations"),
    (["run", "deck.toml", "--set", "job=pit"], 'did you mean "pet"?'),
    (["run", "deck.toml", "--set", "solver.subset_rule=views"], "needs sinogram data"),
    (["run", "deck.toml", "--set", "parallel.gpu_aware_mpi=true"], "CUDA support"),
    (["run", "deck.toml", "--walltime", "90s"], "[HH:]MM:SS"),
    (["convert", "a.h5", "a.png"], "a matrix can be written as"),
])
def test_bad_command_lines(stored, arguments, words):
    expect_refusal(recko(*arguments, status=2), words)


def test_inputs_are_relative_to_the_deck_and_the_rest_to_the_working_folder(stored):
    Path("elsewhere").mkdir()
    Path("scan.h5").rename("elsewhere/moved.h5")
    run("../deck.toml", "data.prompts=moved.h5", "output.file=new/x.h5", cwd="elsewhere")
    assert read(file="elsewhere/new/x.h5").any()


def test_check_prints_the_deck_and_the_plan_and_writes_nothing(scanner_deck):
    text = recko("check", scanner_deck, *overrides(["solver.subsets=5"])).stdout
    assert "subsets = 5" in text and 'model = "aperture"' in text and "memory plan" in text
    assert list(Path().iterdir()) == [Path("deck.toml")]


def test_help_and_reference_have_the_same_keys():
    reference = recko("keys", "--markdown").stdout
    assert reference == (ROOT / "docs/reference/keys.md").read_text()
    keys = re.findall(r"^\| `(\w+)`", reference, re.M)
    assert len(keys) > 50
    assert keys == re.findall(r"^  (?!job)([a-z0-9_]+)(?: = .*)?$",
                              recko("run", "--help").stdout, re.M)


def test_the_full_size_deck_is_valid():
    text = recko("check", ROOT / "inputs/pet/madpet2.toml").stdout
    assert "1,327,104 x 784,000" in text
    assert 1.5e9 < 8 * float(re.search(r"about (\S+) entries", text)[1]) < 1.7e9


@full_speed
def test_the_demo_shows_its_rods():
    run(ROOT / "inputs/pet/demo-simulate.toml")
    run(ROOT / "inputs/pet/demo.toml", "data.prompts=derenzo-counts.h5")
    phantom, image = read("phantom", "derenzo-counts.h5"), read(file="derenzo.h5")
    assert np.corrcoef(phantom.ravel(), image.ravel())[0, 1] > 0.85
    assert Path("derenzo.png").exists()


def test_a_matrix_can_be_written_before_the_counts_exist(scanner_deck):
    run(scanner_deck, "job=pet-matrix", "data.prompts=later.h5")
    assert read("matrix/data").any()
