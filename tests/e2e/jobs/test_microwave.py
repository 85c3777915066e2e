"""Contrast source inversion of exact, measured and simulated data."""
from pathlib import Path

import h5py
import numpy as np
import PIL.Image
import pytest
from scipy.special import h2vp, hankel2, jv, jvp

from support import (DATA, ROOT, expect_refusal, full_speed, read, recko, run, save, write_deck)

DECKS = ROOT / "inputs" / "microwave"
CENTRE = 8 - 6j
SMALL = {"image": {"side_mm": 64, "step_mm": 4}, "solver": {"iterations": 40}}


def fields(ghz, transmitters, receivers):
    """Incident and scattered by a cylinder of radius 15 mm and permittivity 3. Places are x + iy,
    in mm."""
    k = 2 * np.pi * ghz / 299.792458
    n, inner = np.arange(-15, 16), k * np.sqrt(3)
    a = -((inner * jvp(n, inner * 15) * jv(n, k * 15) - k * jv(n, inner * 15) * jvp(n, k * 15))
          / (inner * jvp(n, inner * 15) * hankel2(n, k * 15)
             - k * jv(n, inner * 15) * h2vp(n, k * 15)))
    t, r = transmitters[:, None] - CENTRE, receivers[:, None] - CENTRE
    scattered = (a * hankel2(n, k * abs(t)) * np.exp(-1j * n * np.angle(t))
                 @ (hankel2(n, k * abs(r)) * np.exp(1j * n * np.angle(r))).T)
    return -0.25j * hankel2(0, k * abs(t - r.T) + 1e-9), -0.25j * scattered


def rod(file="result.h5"):
    """The largest real part; the centroid and the radius of the region above 2."""
    real, x, y = read("permittivity", file).real, read("x_mm", file), read("y_mm", file)
    places = (x + 1j * y[:, None])[real > 2]
    return real.max(), places.mean(), np.sqrt(len(places) / np.pi) * (x[1] - x[0])


def fresnel_rows():
    """The set-up of 2005, with an unknown gain for each transmitter."""
    incident, scattered = fields(4, 1670 * 1j**(np.arange(8) / 2), 1670 * 1j**(np.arange(360) / 90))
    rows = []
    for t in range(8):
        for r in (45 * t + np.arange(60, 301, 10)) % 360:
            pair = np.array([incident[t, r] + scattered[t, r], incident[t, r]]) * (2 + t * 1j)
            rows.append([t + 1, r + 1, 4] + [f"{part:.10e}" for part in pair.view(float)])
    return rows


def write_table(rows, head="", separator="  "):
    Path("data.txt").write_text(head + "\n".join(separator.join(map(str, row)) for row in rows))
    return write_deck(job="microwave", sections=SMALL, data={"file": "data.txt"})


def test_a_cylinder_between_antennas_anywhere():
    rng = np.random.default_rng(3)
    t, r = (rng.uniform(120, 400, n) * 1j**(4 * (np.arange(n) + rng.random(n)) / n)
            for n in (9, 23))
    scattered = np.array([fields(ghz, t, r)[1] for ghz in (3, 5, 7)])
    scattered[:, 2, :5] = np.nan
    save("data.h5", transmitters_mm=np.c_[t.real, t.imag], receivers_mm=np.c_[r.real, r.imag],
         frequencies_ghz=[3, 5, 7], scattered=scattered)
    deck = write_deck(job="microwave", sections=SMALL,
                      data={"file": "data.h5", "frequencies_ghz": [3, 5]})
    run(deck, "output.export=['a.png']")
    peak, centre, radius = rod()
    # The margins are those of a 4 mm mesh, on which the edge rings.
    assert abs(peak - 3) < 0.5 and abs(centre - CENTRE) < 1 and abs(radius - 15) < 1
    assert read("history/data_cost")[-1] < 0.01 and PIL.Image.open("a.png").width > 600
    expect_refusal(run(deck, "image.side_mm=600", status=3), "inside the image")
    expect_refusal(run(deck, "data.frequencies_ghz=[4]", status=2), "3, 5, 7 GHz")


@pytest.mark.parametrize("ghz, settings, words", [
    (4, ["image.centre_mm=[-24, 0]"], "on the edge of the image, at (8.0, "),
    (10, ["image.step_mm=2.5"], "between 0 and 1")])
def test_a_false_image_is_refused(ghz, settings, words):
    t, r = 400 * 1j**(np.arange(12) / 3), 420 * 1j**(np.arange(28) / 7)
    save("data.h5", transmitters_mm=np.c_[t.real, t.imag], receivers_mm=np.c_[r.real, r.imag],
         frequencies_ghz=[ghz], scattered=[fields(ghz, t, r)[1]])
    deck = write_deck(job="microwave", sections=SMALL, data={"file": "data.h5"})
    expect_refusal(run(deck, *settings, status=4), words)
    assert not Path("result.h5").exists()


def test_tables_are_calibrated_and_read_in_any_form():
    rows = fresnel_rows()
    deck = write_table(rows)
    assert "200 fields of 8 transmitters" in recko("info", "data.txt").stdout
    recko("convert", "data.txt", "data.h5")
    with h5py.File("data.h5") as f:
        uncalibrated = {name: f[name][()] for name in f if name != "incident"}
    uncalibrated["scattered"] /= 2 + 1j * np.arange(8)[:, None]
    save("exact.h5", **uncalibrated)
    run(deck, "solver.iterations=2", "data.file=exact.h5")
    expected = read("permittivity")
    assert expected.real.max() > 1.3
    spreadsheet = [[str(row[i]).replace(".", ",") for i in (2, 1, 0, 6, 5, 4, 3)] for row in rows]
    for table, settings in [
            ((rows, "Dielectric rod\nGHz 1 2 3 4 5 6 7 8\n8 views\n" + "# note\n" * 7), []),
            ((spreadsheet, "GHz;Rx;Tx;Im inc;Re inc;Im total;Re total\n", ";"), []),
            ((rows,), ["data.file=data.h5"]), ((rows,), ["solver.library=mumps"]),
            ((rows,), ["solver.method=cocg"])]:
        run(write_table(*table), "solver.iterations=2", *settings)
        assert abs(read("permittivity") - expected).max() < 1e-6


@pytest.mark.parametrize("change, settings, words", [
    (lambda rows: rows + rows[:1], [], "comes twice"),
    (lambda rows: rows, ["data.setup=fresnel-2001"], "not in the set-up"),
    (lambda rows: [row[:6] for row in rows], [], "6 fields"),
    (lambda rows: [row[:3] + row[5:] * 2 for row in rows], [], "is zero"),
    (lambda rows: [row[:5] + [0, 0] for row in rows], [], "cannot be calibrated")])
def test_bad_tables(change, settings, words):
    expect_refusal(run(write_table(change(fresnel_rows())), *settings, status=3), words)


@full_speed
@pytest.mark.skipif(not (DATA / "fresnel").is_dir(), reason="RECKO_TEST_DATA has no Fresnel data")
@pytest.mark.parametrize("name, iterations, peak, centre", [
    ("dielTM_dec8f", 128, 2.96, 1 + 26j), ("FoamDielExtTM", 256, 3.12, -53 + 2j)])
def test_measured_data(name, iterations, peak, centre):
    run(DECKS / "fresnel.toml", f"data.file={DATA / 'fresnel' / name}.txt",
        f"solver.iterations={iterations}")
    found = rod("fresnel.h5")
    assert abs(found[0] - peak) < 0.4 and abs(found[1] - centre) < 3


@full_speed
def test_the_stroke_is_found_where_it_is_put():
    run(DECKS / "head.toml", "head.cells=12", "head.data_cells=15", "head.frequency_ghz=0.4",
        "head.stroke_centre_mm=[-25, 30, -10]", "solver.iterations=12")
    with h5py.File("head.h5") as f:
        contrast = f["contrast"]
        assert np.linalg.norm(contrast.attrs["centroid_mm"] - [-25, 30, -10]) < 10  # Half a cell.
        z, y, x = np.unravel_index(abs(contrast[()]).argmax(), contrast.shape)
        assert f["x_mm"][x] < 0 < f["y_mm"][y] and contrast[z, y, x].real > 0
