"""`recko init` writes a deck that gives what one by hand gives, or that asks."""
import re
import tomllib
from pathlib import Path

import nibabel
import numpy as np
import pytest
from rings import save_events
from support import (DATA, ROOT, distance, expect_refusal, full_speed, needs_data, read, recko, run,
                     save)

INPUTS = ROOT / "inputs/pet"


def init(*files, **answers):
    """Gives the deck's sections, after the answers have replaced exactly its questions."""
    done = recko("init", *files)
    text = done.stdout
    assert sorted(re.findall(r'^(\w+) = "\?"', text, re.M)) == sorted(answers)
    assert ("ASK" in text) == ("ASK" in done.stderr)
    for key, value in answers.items():
        text = text.replace(f'{key} = "?"', f"{key} = {value}")
    Path("made.toml").write_text(text)
    return tomllib.loads(text)


def save_image(name, values):
    nibabel.save(nibabel.Nifti1Image(values.astype("f4"), np.diag([4.0, 4, 4, 1])), name)
    return name


def test_a_matrix_asks_for_its_image_and_then_runs(stored):
    run(stored.deck)
    Path("made.toml").write_text(recko("init", "scan.h5", "a.h5").stdout)
    expect_refusal(recko("check", "made.toml", status=2), "image.shape is still open")
    init("a.h5", "scan.h5", shape=stored.shape, voxel_size_mm=[1, 1, 1])
    run("made.toml", "solver.iterations=6")
    assert np.array_equal(read(file="scan-image.h5"), read())


@full_speed
def test_events_with_their_tables_in_any_order_and_every_suggestion():
    deck = init(*(INPUTS / name for name in (
        "head-poses.csv", "head-mu.h5", "head.h5", "head-crystals.txt")))
    assert {key: Path(name).name for section in ("data", "scanner", "motion")
            for key, name in deck[section].items()} == {
        "events": "head.h5", "attenuation": "head-mu.h5", "crystals": "head-crystals.txt",
        "poses": "head-poses.csv"}
    text, count = re.subn(r"^# (\w+ = )", r"\1", Path("made.toml").read_text(), flags=re.M)
    Path("made.toml").write_text(text)
    assert count > 8 and "energy_resolution = 0.11" in recko("check", "made.toml").stdout


def test_blood_asks_for_the_model():
    init(f"{INPUTS}/discs.h5:/dynamic", INPUTS / "discs-crystals.txt", INPUTS / "discs-blood.tsv",
         duration_s=[20] * 6 + [60] * 3 + [300] * 11, model='"patlak"', start_s=900,
         isotope='"F-18"')
    assert "kinetics: 9 frames are fitted" in recko("check", "made.toml").stdout


@pytest.mark.parametrize("name, value, expected", [
    ("a.nii", 0.096, {"attenuation": "a.nii"}),
    ("a.nii", 0.0096, {"attenuation": "a.nii", "attenuation_units": "1/mm"}),
    ("a.nii", 0.3, {"which_key_1": "a.nii"}), ("a_mu.nii", 0.3, {"attenuation": "a_mu.nii"}),
    ("mask.nii", 0.096, {"which_key_1": "mask.nii"}),
    ("a.nii", -1000, {"ct": "a.nii", "ct_kvp": 120})])
def test_an_image_is_known_by_its_values(ring, name, value, expected):
    save_events(*ring.blob(decays=300)[:2])
    deck = init("events.h5", ring.save(), save_image(name, value * np.tri(8)[..., None]),
                **({"ct_kvp": 120} if value < 0 else {}),
                **({} if "which_key_1" in expected else {"patient_position": '"hfs"'}))
    assert deck["data"] == {"events": "events.h5", **expected}


@pytest.mark.parametrize("text, key", [
    ("time,signal\n0,1\n1,2\n", "gates.signal"), ("Time (s)\n0\n1\n", "gates.triggers"),
    ("crystal;singles_kcps\n0;2,5\n", "data.singles"),
    ("Efficiency\n1\n0.5\n", "data.efficiencies"),
    ("time_s,qw,qx,qy,qz\n0,1,0,0,0\n", "motion.poses"), ("1\n0.5\n", "data.which_key_1")])
def test_a_table_is_known_by_its_heading(ring, text, key):
    save_events(*ring.blob(decays=300)[:2])
    Path("t.csv").write_text(text)
    section, key = key.split(".")
    assert init("events.h5", ring.save(), "t.csv")[section][key] == "t.csv"
    if "which" not in key:
        assert f"for {section}.{key}" in recko("info", "t.csv").stdout


def test_what_events_do_not_say_is_asked_and_names_stay_text(ring):
    name = 'a"b\\c\n[solver] #.h5'
    first, second, _ = ring.blob(decays=300)
    save_events(first, second, tof_ps=np.zeros(len(first)))
    Path("events.h5").rename(name)
    assert init(name, crystals=f'"{ring.save()}"', fwhm_ps=300)["data"] == {"events": name}
    assert "time of flight" in recko("check", "made.toml", "--set", "output.export=").stdout


def test_factors_and_a_mu_map_are_not_both_applied_unasked(stored):
    save("scan.h5", counts=stored.counts, multiplicative=np.ones(700))
    deck = init("scan.h5", "a.h5", save_image("mu.nii", np.full((4, 4, 4), 0.096)),
                shape=stored.shape, voxel_size_mm=[1, 1, 1])
    assert deck["data"]["which_key_1"] == "mu.nii" and "attenuation" not in deck["data"]
    expect_refusal(recko("check", "made.toml", status=2), "which_key_1 is still open")


def test_it_does_not_guess_at_the_counts(stored):
    save("other.h5", counts=stored.counts)
    expect_refusal(recko("init", "scan.h5", "other.h5", status=2), "could both be the counts")
    expect_refusal(recko("init", INPUTS / "head-mu.h5", status=2), "none of these files")
    Path("scan.h5").rename("\udcfc.h5")
    expect_refusal(recko("init", "\udcfc.h5", status=2), "not UTF-8")
    expect_refusal(recko("init", "lost.h5", status=3), "lost.h5")


@needs_data
def test_stirs_files_with_their_data():
    folder = DATA / "pet/stir_reference"
    files = [file for stem in ("prompts", "mult", "additive") for file in folder.glob(stem + ".*")]
    deck = init(*files, additive_convention='"counts"')
    assert len(files) == 6 and len(deck["data"]) == 4
    run("made.toml", f"image.like={folder}/phantom.hv", "solver.iterations=3", "solver.subsets=7",
        "solver.initial=1", "solver.unseen_by_subset=zero", "output.export=")
    assert distance(read(file="prompts-image.h5"), np.fromfile(folder / "osem_21.v", "<f4")) < 1e-4


@needs_data
def test_an_mmrs_header_turns_scatter_on():
    mu = save_image("mu.nii", np.full((4, 4, 4), 0.096))
    deck = init(*(DATA / "pet/stir_mmr_listmode").iterdir(), mu)
    assert deck["data"]["scatter"] == "estimate" and deck["scanner"] == {"energy_resolution": 0.145}


@needs_data
@pytest.mark.parametrize("job, file", [
    ("solve", "matrices/494_bus.mtx"), ("tracks", "velo/velo_event_0.json"),
    ("microwave", "fresnel/dielTM_dec8f.txt")])
def test_the_other_jobs(job, file):
    if job not in recko("--version").stdout:
        pytest.skip("this build lacks it")
    assert init(DATA / file)["job"] == job
    assert Path(file).name in recko("check", "made.toml").stdout
