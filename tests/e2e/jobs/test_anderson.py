"""The physics of the job anderson, judged by NumPy and by values computed independently."""
import csv
import json
from pathlib import Path

import h5py
import numpy as np
import PIL.Image
import pytest
from support import ROOT, expect_refusal, full_speed, read, recko, run, save, write_deck

E_SIGMA = 2 * np.pi**2

# The shell model at V0 = E_sigma with a grid step of 0.6875. For each range of E / E_sigma: the
# mean gap ratio, its standard error, and the levels for each realisation.
EDGES = [0.4, 0.5, 0.6, 0.7, 0.8, 1.0, 1.5]
TABLE = {
    8: [(.482, .004, 3.1), (.514, .003, 9.0), (.525, .002, 12.8), (.533, .002, 16.0),
        (.533, .001, 37.2), (.530, .001, 104.6)],
    12: [(.464, .005, 13.1), (.508, .004, 30.6), (.530, .003, 43.9), (.527, .003, 53.9),
         (.533, .002, 127.4), (.530, .001, 358.4)],
}


def deck(**sections):
    return write_deck(job="anderson", sections={"box": {"points": 4, "length": 3},
                                                "ensemble": {"realisations": 3}, **sections})


def hamiltonian(v, length):
    """Built from k^2 by Fourier transforms, with no use of the closed form."""
    n = len(v)
    k = 2 * np.pi * np.fft.fftfreq(n, length / n)
    t = np.fft.ifft(k[:, None]**2 * np.fft.fft(np.eye(n), axis=0), axis=0).real
    h = np.diag(v.ravel())
    for before, after in ((1, n * n), (n, n), (n * n, 1)):
        h = h + np.kron(np.kron(np.eye(before), t), np.eye(after))
    return h


def gap_ratios(levels, edges):
    """The mean, its standard error and the count in each bin."""
    gaps = np.diff(levels)
    ratios = np.minimum(gaps[:, 1:], gaps[:, :-1]) / np.maximum(gaps[:, 1:], gaps[:, :-1])
    sums, counts = (np.array([np.histogram(e, edges, weights=w)[0]
                              for e, w in zip(levels[:, 1:-1], weights)])
                    for weights in (ratios, np.ones_like(ratios)))
    n = np.where((counts > 0).sum(0) > 1, (counts > 0).sum(0), np.nan)
    total = np.where(counts.sum(0) > 0, counts.sum(0), np.nan)
    mean = sums.sum(0) / total
    return mean, np.sqrt(((sums - mean * counts)**2).sum(0) * n / (n - 1)) / total, counts.sum(0)


@pytest.mark.parametrize("method", ["auto", "two-stage", "complex"])
def test_a_potential_from_a_file_is_used_as_it_is(method):
    v = np.random.default_rng(1).normal(-3, 9, (6, 6, 6))
    save("v.h5", anything=v)
    run(write_deck(job="anderson", box={"length": 4.2}, potential={"file": "v.h5"},
                   solver={"method": method}))
    assert np.allclose(read("levels"), [np.linalg.eigvalsh(hamiltonian(v, 4.2))], 0, 1e-11)
    assert np.array_equal(read("potential"), v)


def test_statistics_follow_from_the_levels_and_a_window_changes_none():
    run(deck(), "ensemble.realisations=30", "energy.bin_width=4", "output.export=r.csv,r.png")
    levels, edges = read("levels"), read("energy_edges")
    assert levels.shape == (30, 64) and edges[0] <= levels.min() and levels.max() < edges[-1]
    for name, values in zip(("", "_error", "_count"), gap_ratios(levels, edges)):
        assert np.allclose(read("gap_ratio" + name), values, 1e-10, 0, equal_nan=True)
    assert np.allclose(levels[0], np.linalg.eigvalsh(hamiltonian(read("potential"), 3)), 1e-12)
    rows = list(csv.DictReader(Path("r.csv").open()))
    assert np.array_equal([float(row["gap_ratio"]) for row in rows], read("gap_ratio"), True)
    red, _, blue = np.asarray(PIL.Image.open("r.png"))[:520, :640].astype(int).transpose(2, 0, 1)
    rows = np.nonzero((blue - red > 100).any(axis=1))[0]
    # The curve has gaps, which must not be drawn on the frame, in rows 40 and 460.
    assert np.isnan(read("gap_ratio")).any() and 45 < rows.min() < 250 < rows.max() < 455

    run(deck(), "ensemble.realisations=30", "energy.bin_width=4", "energy.window=[20,40]",
        "output.file=window.h5")
    inside = (read("energy") > 20) & (read("energy") < 40)
    assert np.allclose(read("gap_ratio", "window.h5"), read("gap_ratio")[inside], 1e-13, 0)
    for whole, part, count in zip(levels, read("levels", "window.h5"),
                                  read("level_count", "window.h5")):
        assert np.array_equal(part[:count], whole[(whole >= 20) & (whole < 40)])
        assert np.isnan(part[count:]).all()


def test_eigenvectors_and_their_participation():
    run(deck(), "output.eigenvectors=true", "energy.window=[20,45]", "energy.bin_width=25")
    count = read("level_count")[0]
    psi = read("eigenvectors")[0, :count].reshape(count, 64).T
    assert count > 5 and np.allclose(psi.T @ psi, np.eye(count), 0, 1e-12)
    h = hamiltonian(read("potential"), 3)
    assert np.allclose(h @ psi, psi * read("levels")[0, :count], 0, 1e-11)
    ratios = read("inverse_participation")
    assert np.allclose(ratios[0, :count], (psi**4).sum(0))
    assert np.allclose(read("mean_inverse_participation"), np.nanmean(ratios))


@full_speed
@pytest.mark.parametrize("model", ["shell", "spherical", "plain", "sum2"])
def test_speckles_have_their_distribution_and_correlation(model):
    run(deck(), f"potential.model={model}", "box.points=10", "box.length=4", "optics.grain=0.5",
        "optics.wavelength=1", "ensemble.realisations=60", "energy.window=[0,1]",
        *(["optics.second_grain=0.6"] if model == "sum2" else []))
    with h5py.File("result.h5") as f:
        found = f["diagnostics"]
        assert found.attrs["mean"] == pytest.approx(4 * E_SIGMA)
        assert found.attrs["standard_deviation"] == pytest.approx(4 * E_SIGMA, 0.05)
        assert np.allclose(found["density"][:10], found["analytic_density"][:10], 0.1, 0)
        # Rounding the wave vectors of so small a box moves C by a few hundredths.
        assert np.allclose(found["correlation"], found["analytic_correlation"], 0, 0.08)


def test_optics_and_rescaling():
    run(deck(), "potential.model=sum2", "potential.rescale=true", "optics.wavelength=3",
        "optics.focal_length=3e13", "optics.aperture=6e13", "energy.unit=e_sigma",
        "potential.mean=-2")
    v = read("potential") / (2 * E_SIGMA / 1.5**2)
    assert v.mean() == pytest.approx(-1) and v.std() == pytest.approx(1)


@full_speed
@pytest.mark.parametrize("points, realisations", [(8, 150), (12, 8)])
def test_the_table_of_gap_ratios(points, realisations):
    run(write_deck(job="anderson", box={"points": points}, ensemble={"realisations": realisations}))
    mean, error, count = gap_ratios(read("levels"), E_SIGMA * np.array(EDGES))
    known, known_error, levels = np.transpose(TABLE[points])
    assert (abs(mean - known) < 3 * np.hypot(error, known_error)).all()
    assert (abs(count / realisations - levels) < 0.05 + 3 * np.sqrt(levels / realisations)).all()


@full_speed
def test_the_demo_finds_a_crossing():
    done = run(ROOT / "inputs/anderson/demo.toml", "ensemble.realisations=[800,80]",
               "crossing.window=[0.5,1.5]", "output.file=result.h5")
    edge, error, (low, high) = (read("crossing/" + name) / E_SIGMA
                                for name in ("energy", "energy_error", "window"))
    assert f"({edge:.4f} +- {error:.4f}) E_sigma" in done.stdout
    assert (low, high) == pytest.approx((0.5, 1.5))
    # The whole demo gives 0.89(4). The error of this part of it should be about twice that.
    assert 0.04 < error < 0.12 and abs(edge - 0.89) < 3 * error


@full_speed
def test_curves_that_do_not_scale_give_no_crossing():
    done = run(ROOT / "inputs/anderson/demo.toml", "box.points=[4,6]", "potential.waves=200",
               "ensemble.realisations=[8000,2000]", "crossing.window=[0,2]", "output.file=a.h5")
    with h5py.File("a.h5") as f:
        assert "do not scale onto one" in done.stderr and "crossing" not in f and "gap_ratio" in f


def test_shipped_decks_are_valid_and_resolve():
    for name in (ROOT / "inputs/anderson").glob("*.toml"):
        text = recko("check", name).stdout
        Path("again.toml").write_text(text[text.index("job = "):text.index("solver: ")])
        assert text.split("is valid")[0].count("box: ") > 1
        recko("check", "again.toml")


@pytest.mark.parametrize("settings, status, words", [
    ("box.points=[4,7]", 2, "must be even, not 7"),
    ("box.points=[4,4]", 2, "has 4 twice"),
    ("box.points=200 box.length=130", 3, "use fewer box.points"),
    ("box.length=[3,4]", 2, "one for each"),
    ("box.length=1.5", 2, "less than two grains"),
    ("box.length=4.4", 2, "grains of 1, so the potential on it is not the model's; a side of 4.4 "
                          "needs 6 points"),
    ("potential.model=sum2", 2, "does not resolve fringes"),
    ("optics.grain=1e-6", 2, "the same unit"),
    ("optics.aperture=0", 2, "optics.aperture must be"),
    ("optics.wavelength=1 optics.focal_length=1 optics.aperture=3", 2, "no light can make"),
    ("optics.phase=1", 2, "only for the model sum2"),
    ("potential.mean=0", 2, "no disorder"),
    ("energy.window=[5,1]", 2, "lower energy first"),
    ("energy.bin_width=1e-6", 2, "widen it"),
    ("ensemble.realisations=0", 2, "at least 1"),
    ("output.participation=true solver.method=complex", 2, "no eigenvectors"),
    ("solver.method=cusolver devices.max_devices_to_use=0", 2, "needs a GPU"),
    ("output.export=a.nii", 2, "only .png and .csv"),
    ("potential.file=v.h5", 3, "no dataset /potential"),
    ("potential.file=v.h5:/odd", 3, "must be even"),
    ("potential.file=v.h5:/slab", 3, "[4][4][2]"),
    ("potential.file=v.h5:/nan", 3, "must be finite"),
    ("potential.file=v.h5:/good", 2, "holds only 1"),
    ("potential.file=v.h5:/good box.points=6", 3, "4 points along a side"),
    ("potential.file=v.h5:/good potential.mean=3", 2, "used as it is"),
])
def test_refusals_come_before_any_work(settings, status, words):
    save("v.h5", good=np.ones((4, 4, 4)), odd=np.ones((3, 3, 3)), slab=np.ones((4, 4, 2)),
         nan=np.full((4, 4, 4), np.nan))
    done = run(deck(), *settings.split(), status=status)
    expect_refusal(done, words)
    assert "\nrealisation " not in done.stdout and not Path("result.h5").exists()


@full_speed
def test_the_benchmark_checks_its_levels():
    recko("bench", "anderson", "--cases", "recko", "--json", "bench.json")
    assert json.loads(Path("bench.json").read_text())["cases"]["recko"]["error"] < 1e-12
