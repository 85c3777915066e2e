"""The PET-BIDS sidecar, and the table of regions."""
import csv
import json
from pathlib import Path

import numpy as np
import pytest
from rings import save_events
from support import expect_refusal, read, recko, run

# What BIDS 1.11 requires of a PET image that was iterated and filtered.
REQUIRED = """Manufacturer ManufacturersModelName Units TracerName TracerRadionuclide
    InjectedRadioactivity InjectedRadioactivityUnits InjectedMass InjectedMassUnits
    SpecificRadioactivity SpecificRadioactivityUnits ModeOfAdministration TimeZero ScanStart
    InjectionStart FrameTimesStart FrameDuration AcquisitionMode ImageDecayCorrected
    ImageDecayCorrectionTime ReconMethodName ReconMethodParameterLabels ReconMethodParameterUnits
    ReconMethodParameterValues ReconFilterType ReconFilterSize AttenuationCorrection""".split()
OWN = {"Manufacturer": "Our \"lab\"", "ManufacturersModelName": "Ring", "TracerName": "Wässer",
       "ModeOfAdministration": "bolus", "TimeZero": "09:30:00"}


@pytest.fixture
def deck(ring):
    first, second, _ = ring.blob(decays=2000)
    save_events(first, second, time_s=np.linspace(0, 29.9, len(first)))
    return ring.deck(frames={"duration_s": [10, 20]},
                     output={"export": ["pet.nii.gz"], "filter_fwhm_mm": 4},
                     calibration={"factor": 5000, "isotope": "O-15", "dose_mbq": 200})


def fields(name="pet.json"):
    return json.loads(Path(name).read_text())


def test_the_deck_gives_every_required_field_that_it_can(deck):
    run(deck, 'output.export=["pet.nii", "pet.nii.gz"]')
    assert set(REQUIRED) - set(fields()) == set(OWN)
    assert fields().items() >= {
        "Units": "Bq/mL", "TracerRadionuclide": "O15", "InjectedRadioactivity": 200,
        "FrameTimesStart": [0, 10], "FrameDuration": [10, 20], "ImageDecayCorrected": True,
        "ReconFilterSize": [4, 4, 4], "AttenuationCorrection": "none"}.items()
    Path("own.json").write_text(json.dumps(OWN), "utf-8-sig")
    assert "earlier" not in run(deck, "output.sidecar=own.json").stderr
    assert set(fields()) >= set(REQUIRED) and fields().items() >= OWN.items()
    recko("convert", "result.h5", "converted.nii")
    assert fields("converted.json") == fields()
    recko("convert", "pet.nii.gz", "pet.nii", "--force")
    assert fields("converted.json") == fields()


@pytest.mark.parametrize("subsets, method", [(1, "MLEM"), (2, "OSEM")])
def test_the_log_and_the_sidecar_name_the_same_method(deck, subsets, method):
    log = run(deck, f"solver.subsets={subsets}", "solver.subset_counts=0").stdout
    assert f"solver: {method}" in log and fields()["ReconMethodName"] == method


def test_a_sidecar_that_somebody_wrote_or_changed_is_kept(deck):
    run(deck)
    changed = json.dumps(fields() | {"InjectedMass": 3})
    Path("pet.json").write_text(changed)
    expect_refusal(run(deck, "output.sidecar=pet.json", status=2), "would replace")
    assert "pet.json is not as recko wrote it" in run(deck).stderr
    assert Path("pet.nii.gz.earlier-1/pet.json").read_text() == changed
    Path("own.json").write_text('{"TracerName": "x",}')
    expect_refusal(run(deck, "output.sidecar=own.json", status=3), "own.json", "line 1")


def test_regions_as_csv(deck):
    expect_refusal(run(deck, 'output.export=["regions.csv"]', status=2), "no [regions]")
    with open(deck, "a") as file:
        file.write("[regions.hot]\ncentre_mm = [9, -6, 2.5]\nradius_mm = 5\npoint = true\n"
                   "background = '-1e5'\n[regions.-1e5]\nradius_mm = 100\n")
    run(deck, 'output.export=["regions.csv"]')
    with open("regions.csv", newline="") as file:
        rows = {(row["region"], row["start_s"]): row for row in csv.DictReader(file)}
    whole, hot = rows["'-1e5", "10"], rows["hot", "10"]
    assert len(rows) == 4 and whole["peak_x_mm"] == "" and whole["units"] == "Bq/ml"
    assert float(whole["mean"]) == pytest.approx(read()[1].mean(), rel=1e-5)
    assert float(whole["volume_ml"]) == pytest.approx(19 * 18 * 7 * 0.0225)
    assert float(hot["over_background"]) == pytest.approx(float(hot["mean"]) / float(whole["mean"]))
    assert float(hot["peak_x_mm"]) == pytest.approx(9, abs=1.5)
