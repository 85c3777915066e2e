"""Kinetic models, on the counts of curves that SciPy has integrated."""
import json
from pathlib import Path

import discs
import nibabel
import numpy as np
import pytest
from discs import DURATIONS, HALF_LIFE, SAMPLES, SLOPES, plasma, tissue, within
from rings import save_events
from support import ROOT, distance, expect_refusal, full_speed, read, recko, run

REGIONS = {"regions.tumour": {"centre_mm": [16, 10, 0], "radius_mm": 6},
           "regions.artery": {"centre_mm": [-18, 8, 0], "radius_mm": 5}}
PLACES = {"body": discs.background(), "tumour": within("tumour", -5)}
DIRECT, FEW = "kinetics.direct=true", "solver.iterations=1"


def deck(counts, factor=1, iterations=6, **kinetics):
    return discs.deck(counts, frames={"duration_s": DURATIONS},
                      calibration={"factor": factor, "half_life_s": HALF_LIFE},
                      solver={"iterations": iterations, "subsets": 8}, **REGIONS,
                      kinetics={"model": "patlak", "blood": discs.save_blood(), "start_s": 900,
                                **kinetics})


@pytest.fixture(scope="module")
def trapped():
    return discs.trapped()


def slope(name="tumour"):
    return read(f"kinetics/regions/{name}/ki")[0]


@full_speed
@pytest.mark.parametrize("settings", [[], [DIRECT], ["kinetics.region=artery"]])
def test_patlak_finds_the_slope_without_noise(trapped, settings):
    # Before half an hour, the tracer has not settled enough for the model itself to hold to 2%.
    run(deck(trapped, iterations=20, start_s=1800), *settings, "output.export=report.html")
    for name, place in PLACES.items():
        print(settings, name, read("kinetics/ki")[0][place].mean() / SLOPES[name])
        assert read("kinetics/ki")[0][place].mean() == pytest.approx(SLOPES[name], rel=0.02)
    assert slope() == pytest.approx(SLOPES["tumour"], rel=0.02)
    assert read("kinetics/regions/artery/intercept") == pytest.approx([1], rel=0.03)
    assert "Time-activity curve of tumour" in Path("report.html").read_text()
    recko("convert", "result.h5:/kinetics/ki", "ki.nii")
    assert np.array_equal(nibabel.load("ki.nii").get_fdata().T, read("kinetics/ki"))


@full_speed
def test_the_direct_image_has_the_lower_error(trapped):
    truth = within("body") * np.where(within("tumour"), SLOPES["tumour"],
                                      SLOPES["body"] * ~within("artery"))
    name = deck(np.random.default_rng(1).poisson(trapped / 2e5), 2e5, iterations=8)
    errors = []
    for settings in ([], [DIRECT]):
        run(name, *settings)
        errors.append(distance(read("kinetics/ki"), truth))
        assert slope() == pytest.approx(SLOPES["tumour"], rel=0.1)
    print("errors", errors)
    assert errors[1] < 0.9 * errors[0]


@full_speed
def test_a_reversible_tracer():
    name = deck(discs.project(body=tissue(0.1, 0.1), tumour=tissue(0.3, 0.06)), iterations=15)
    run(name, "kinetics.model=logan")
    for place, (volume, minutes) in zip(PLACES.values(), [(1, -10), (5, -1 / 0.06)]):
        assert read("kinetics/vt")[0][place].mean() == pytest.approx(volume, rel=0.02)
        assert read("kinetics/intercept")[0][place].mean() == pytest.approx(minutes, rel=0.02)
    run(name, "kinetics.model=one-tissue", "kinetics.start_s=0")
    for place, rates in zip(PLACES.values(), [(0.1, 0.1, 1), (0.3, 0.06, 5)]):
        found = [read(f"kinetics/{key}")[0][place].mean() for key in ("k1", "k2", "vt")]
        assert found == pytest.approx(rates, rel=0.02)
    assert distance(*(read(f"kinetics/regions/tumour/{key}") for key in ("model", "mean"))) < 0.01


@pytest.mark.parametrize("streamed", ["false", "true"])
def test_direct_patlak_on_events_resumes_and_splits_over_ranks(trapped, streamed):
    counts = np.random.default_rng(1).poisson(trapped / 3e7)
    frame, pair = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1])
    order = np.lexsort([np.random.default_rng(2).random(len(pair)), frame])
    save_events(*np.divmod(pair[order], discs.RING.count), attributes={"duration_s": 3600},
                time_s=discs.ENDS[frame] + 1)
    name = deck(counts, 3e7, iterations=2, direct=True)
    settings = ["data.events=events.h5", f"data.stream={streamed}", "solver.subsets=3"]
    run(name, *settings)
    whole = read("kinetics/ki")
    assert slope() > 3 * whole[0][PLACES["body"]].mean() > 0
    run(name, *settings, FEW, "checkpoint.every_iterations=1")
    assert "resuming" in run(name, *settings, restart="auto").stdout
    assert np.array_equal(read("kinetics/ki"), whole)
    run(name, *settings, ranks=2)
    assert distance(read("kinetics/ki"), whole) < 1e-4


def test_blood_as_bids_and_as_a_spreadsheet_save_it(trapped):
    name = deck(trapped, iterations=1)
    run(name)
    usual = slope()
    share = np.interp(SAMPLES, [0, 600, 3600], [1, 0.7, 0.4])
    rows = [f"{t}\t{v / 1000}\t{v / 1200}\t{p if t in (600, 3600) else 'n/a'}"
            for t, v, p in zip(SAMPLES, plasma(SAMPLES) / share, share)]
    heading = "time\tplasma_radioactivity\twhole_blood_radioactivity\tmetabolite_parent_fraction"
    Path("x_blood.tsv").write_text("\n".join([heading, *rows]))
    Path("x_blood.json").write_text(json.dumps({"plasma_radioactivity": {"Units": "kBq/mL"}}))
    rows = [f"{t / 60};{v / 37};ok".replace(".", ",") for t, v in zip(SAMPLES, plasma(SAMPLES))]
    Path("sheet.csv").write_text("\r\n".join(["Time (min);Plasma [nCi/cc];Note", *rows[::-1]]),
                                 "utf-8-sig")
    suv = ["output.units=suv", "calibration.dose_mbq=200", "calibration.weight_kg=70"]
    for settings in (["kinetics.blood=x_blood.tsv"], ["kinetics.blood=sheet.csv", *suv]):
        run(name, *settings)
        assert slope() == pytest.approx(usual, rel=1e-4)


@pytest.mark.parametrize("times, words", [
    (SAMPLES / 60, "time_min"), (SAMPLES[SAMPLES > 600], "lacks its rise"),
    ([0, 30, 3600, 30], "blood.tsv:5")])
def test_blood_that_cannot_serve(trapped, times, words):
    name = deck(trapped)
    np.savetxt("blood.tsv", np.c_[times, np.linspace(9, 5, len(times))], header="time plasma")
    expect_refusal(run(name, status=3), words)


@pytest.mark.parametrize("settings, words", [
    (["kinetics.start_s=3300"], "under 2 frames"), (["kinetics.region=heart"], "[regions]"),
    ([DIRECT, "kinetics.model=logan"], "kinetics.direct"),
    (["kinetics.model=logan", "calibration.injection_s=-600"], "from the injection on")])
def test_decks_that_cannot_be_fitted(trapped, settings, words):
    expect_refusal(run(deck(trapped), *settings, status=2), words)


def test_frames_that_are_not_corrected_for_decay_are_refused(trapped):
    name = Path(deck(trapped))
    name.write_text(name.read_text().replace("half_life_s", "# half_life_s"))
    expect_refusal(run(name, status=2), "calibration.isotope", "decay")


@full_speed
def test_the_deck_of_the_inputs():
    run(ROOT / "inputs/pet/patlak.toml")
    assert read("kinetics/regions/tumour/ki", "patlak.h5") == pytest.approx([0.0375], rel=0.1)
