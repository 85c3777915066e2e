"""Gates, on the head of moving.py, which here is also stretched."""
import re
from pathlib import Path

import moving
import numpy as np
import pytest
from moving import (COARSE, DECAYS, RING, SECONDS, STILL, STREAMED, deck, expect_as_still, measures,
                    scan)
from support import ROOT, distance, expect_refusal, full_speed, read, recko, run, save, write_deck

MATRICES = np.array([np.diag([1, 1 + 0.05 * g, 1 + 0.12 * g]) for g in range(3)])
SHIFTS = np.outer(range(3), [1, -5, 4])
# A cycle of 5 s, of which the gates take 2.5, 1 and 1.5.
STARTS = (5 * np.arange(SECONDS // 5)[:, None] + [0, 2.5, 3.5]).ravel()


def gate_of(times):
    return (np.searchsorted(STARTS, times, "right") - 1) % 3


def breathing(count):
    rng = np.random.default_rng(1)
    points, times = moving.decays(count, rng), moving.decay_times(count, rng)
    return moving.detect(points, times, MATRICES[gate_of(times)], SHIFTS[gate_of(times)], rng)


@pytest.fixture(scope="module")
def many():
    return breathing(DECAYS)


@pytest.fixture(scope="module")
def few():
    return breathing(40000)


def gates(axes=(1, 1, 1)):
    np.savetxt("gates.txt", np.c_[STARTS, gate_of(STARTS) + 1], "%g", header="time gate")
    return {"signal": "gates.txt", "fields": [
        moving.save_field(f"field{g}.nii", MATRICES[g], SHIFTS[g], axes) for g in range(3)]}


def as_bins(events):
    own = [gate_of(events["time_s"]) == g for g in range(3)]
    save("counts.h5", counts=[RING.histogram(events["first"][g], events["second"][g]).astype("f4")
                              for g in own])
    return "data.events=", "data.prompts=counts.h5", "gates.signal=", "frames.duration_s=60"


@full_speed
def test_gates_make_one_image_that_is_as_the_still_one(many):
    settings = "tof.use=false", "matrix.rays=1", "solver.iterations=6"
    run(deck(scan(STILL, DECAYS)), *settings, *STREAMED)
    wanted = measures(read())
    name = deck(many, gates=gates())
    for more in (STREAMED, (*as_bins(many), "gates.shares=[2.5, 1, 1.5]")):
        run(name, *settings, *more)
        expect_as_still(read(), wanted)
    expect_refusal(run(name, *as_bins(many), status=2), "gates.shares", "equally long")


@full_speed
def test_separate_gates_have_their_own_places_and_the_same_activity(many):
    run(deck(many, gates=gates(), frames={"duration_s": [20, 40]}), *STREAMED, "gates.fields=",
        "data.attenuation=")
    images = read().reshape(2, 3, -1)
    middles = images @ moving.POINTS.reshape(-1, 3) / images.sum(axis=2, keepdims=True)
    assert middles - middles[:, :1] == pytest.approx(np.array([SHIFTS] * 2), abs=0.7)
    assert images[0].sum(axis=1) == pytest.approx(images[1].sum(axis=1), rel=0.02)
    assert read("frames/start_s") == pytest.approx([0] * 3 + [20] * 3)
    assert read("gates/shares") == pytest.approx(np.array([[0.5, 0.2, 0.3]] * 2), abs=0.01)


@full_speed
@pytest.mark.parametrize("kind", ["streamed", "stored", "bins"])
def test_fields_on_two_ranks_with_a_prior_and_resumed(few, kind):
    name = deck(few, gates=gates(), prior={"beta": 1}, checkpoint={"every_iterations": 1})
    settings = *COARSE, "solver.algorithm=svrg", "solver.iterations=3", *{
        "streamed": STREAMED, "stored": (), "bins": (*as_bins(few), "gates.shares=[5, 2, 3]")}[kind]
    run(name, *settings, "output.file=whole.h5")
    run(name, *settings, "solver.iterations=2")
    run(name, *settings, restart="auto")
    assert np.array_equal(read(), read(file="whole.h5"))
    run(name, *settings, ranks=2)
    assert distance(read(), read(file="whole.h5")) < 1e-4


def test_em_through_fields_keeps_the_counts_and_raises_the_likelihood(few):
    """Both hold only if the warp and its adjoint agree."""
    done = run(deck(few, gates=gates()), *COARSE, "solver.subsets=1", "solver.iterations=4",
               "image.outside=false", "tof.use=false")
    unseen = int(re.search(r"(\d+) counts are in bins that see no voxel", done.stderr)[1])
    expected = read("frames/scale")[0] * (read("sensitivity") * read().astype(float)).sum()
    assert expected == pytest.approx(len(few["first"]) - unseen, rel=1e-5)
    assert (np.diff(read("history/log_likelihood")) > 0).all()


@full_speed
def test_fields_of_itk_and_in_the_patients_axes(few):
    keys = gates()
    name = deck(few, gates=keys)
    moving.save_field("field1.nii", np.eye(3), [5, -7.5, 10])
    run(name, *COARSE, "output.file=plain.h5")
    Path("field1.nii").write_bytes((ROOT / "tests/data/itk/field.nii").read_bytes())
    run(name, *COARSE)
    assert distance(read(), read(file="plain.h5")) < 1e-5
    # Head first and prone, only z runs against the patient's axes.
    gates((1, 1, -1))
    moving.save_field("field1.nii", np.eye(3), [5, -7.5, 10], (1, 1, -1))
    run(name, *COARSE, "image.patient_position=hfp")
    assert distance(read(), read(file="plain.h5")) < 1e-5


def counts_in_gates(name, *settings):
    run(name, "solver.iterations=1", "solver.subsets=1", *settings)
    return (read() * read("sensitivity")).sum(axis=(1, 2, 3)) * read("frames/scale")


@pytest.fixture
def timed(ring):
    first, second, _ = ring.blob()
    times = np.sort(np.random.default_rng(1).uniform(0, 40, len(first)))
    moving.save_events(first, second, time_s=times, attributes={"duration_s": 40})
    return ring.deck(matrix={"model": "ray"}), times


def test_gates_by_the_amplitude_and_the_phase_of_a_signal(timed):
    name, times = timed
    samples = np.arange(-2, 46, 0.01)
    np.savetxt("belt.csv", np.c_[1000 * samples, np.cos(np.pi / 2 * (samples - 1))], "%.6f", ",",
               header="Time (ms),Amplitude [cm]", comments="")
    limits = np.cos(np.pi * np.array([3, 2, 1]) / 4)
    wanted = np.bincount(np.searchsorted(limits, np.cos(np.pi / 2 * (times - 1))))
    keys = "gates.signal=belt.csv", "gates.count=4"
    assert counts_in_gates(name, *keys) == pytest.approx(wanted, abs=4)
    wanted = np.bincount(((times[times > 1] - 1) % 4).astype(int))
    assert counts_in_gates(name, *keys, "gates.by=phase") == pytest.approx(wanted, abs=4)


def test_a_beat_that_was_missed_is_in_no_gate(timed):
    name, times = timed
    np.savetxt("beats.txt", np.delete(np.arange(41), 11), "%d")
    wanted = np.bincount((2 * (times[abs(times - 11) > 1] % 1)).astype(int))
    found = counts_in_gates(name, "gates.triggers=beats.txt", "gates.count=2")
    assert found == pytest.approx(wanted)
    assert read("gates/shares")[0] == pytest.approx([19 / 40] * 2)
    np.savetxt("beats.txt", np.arange(41) / 60)
    expect_refusal(run(name, "gates.triggers=beats.txt", status=2), "in seconds")
    expect_refusal(run(name, "gates.signal=beats.txt", status=3), "too few fields", "signal")
    Path("beats.txt").write_text("0 1\n1 2\n")
    expect_refusal(run(name, "gates.triggers=beats.txt", status=3), "beats.txt:1", "one time")
    expect_refusal(run(name, "gates.triggers=heart", status=2), "gives 0 triggers")


def test_of_two_middle_cycles_the_shorter_is_the_usual_one(timed):
    np.savetxt("beats.txt", [0, 12, 24, 43, 62], "%d")
    counts_in_gates(timed[0], "gates.triggers=beats.txt", "gates.count=2")
    assert read("gates/shares")[0] == pytest.approx([12 / 40] * 2)


def test_gates_from_siemens_tags(ring):
    words = []
    for ms in range(4001):
        words += [4 << 29 | ms] + [1 << 30 | 5 + 12 * (ms % 24)] * (1 + (ms % 500 >= 250))
        words += [0xE1008000 if ms % 1000 == 0 else 0xE0000080] * (ms % 500 == 0)
        words += [0xE1001000] * (ms % 1000 == 0) + [0xE1001001] * (ms % 1000 == 300)
        words += [0xE1005000 | ms % 500] * (ms % 10 == 0)
    np.array(words, "<u4").tofile("scan.l")
    Path("scan.l.hdr").write_text("\n".join([
        "!INTERFILE :=", "name of data file := scan.l", "data format := CoincidenceList",
        "%number of projections := 12", "%number of views := 24", "number of rings := 5",
        "%maximum ring difference := 4"]))
    write_deck(data={"events": "scan.l.hdr"}, matrix={"model": "ray"}, gates={"count": 2},
               scanner={"crystals": ring.save(), "from_data": False},
               image={"shape": [9, 9, 5], "voxel_size_mm": [4, 4, 4]})
    assert counts_in_gates("deck.toml", "gates.triggers=heart") == pytest.approx([2000, 4000])
    assert counts_in_gates("deck.toml", "gates.triggers=breath") == pytest.approx([3000, 3000])
    assert counts_in_gates("deck.toml", "gates.signal=tags") == pytest.approx([2000, 4000], 0.03)


@pytest.mark.parametrize("setting, status, words", [
    ("gates.fields=field0.nii,field1.nii", 2, "each of the 3 gates"),
    ("gates.fields=field0.nii,field1.nii,mu.h5", 3, "3 values for each voxel"),
    ("gates.signal=", 2, "gates.triggers"), ("motion.estimate=true", 2, "joined with poses"),
    ("output.export=field1.nii", 2, "would replace")])
def test_gates_that_are_refused(few, setting, status, words):
    expect_refusal(recko("check", deck(few, gates=gates()), "--set", setting, status=status), words)
