"""pet-normalise, on counts that NumPy draws from exact chords."""
import h5py
import numpy as np
import pytest
from rings import Rings, save_events
from support import distance, expect_refusal, full_speed, read, run, save, write_deck

RING = Rings(around=96, rings=6, radius=100, pitch=6)
MODULE = RING.number // 8
DEAD = [7, 200, 201, 455]
SOURCE = {"kind": "cylinder", "radius_mm": 60, "length_mm": 36}
FACTOR = 900


def truth():
    """Efficiencies that are spread by 20% and fall at the blocks' edges, and factors of pairs."""
    rng = np.random.default_rng(1)
    edges = np.where((RING.number + 1) % 8 < 2, 0.8, 1)
    efficiencies = edges * rng.normal(1, 0.2, RING.count).clip(0.3)
    efficiencies[DEAD] = 0
    # Pairs of blocks lose counts by the difference of their clocks, evenly around the ring.
    clocks = np.tile([0, 0.3, -0.2], 4)
    blocks = np.exp(-(clocks - clocks[:, None])**2)
    return efficiencies / efficiencies[efficiencies > 0].mean(), blocks


def means(activity, radius):
    """For each pair, from a cylinder that is as long as the scanner, in 100 s."""
    efficiencies, blocks = truth()
    a, b = RING.xyz[:, None], RING.xyz[None]
    flat = np.hypot(*(a - b).T[:2]) + 1e-9
    length = np.linalg.norm(a - b, axis=2) + 1e-9
    offset = abs(a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]) / flat
    chord = 2 * np.sqrt(np.maximum(0, radius**2 - offset**2)) * length / flat * (flat > 1)
    solid_angle = (flat / length)**4
    radial = 1 - 0.25 * (offset / 60)**2
    decayed = 6584 / np.log(2) * (1 - 0.5**(100 / 6584)) * 0.9686
    return np.triu(activity * decayed / FACTOR * chord * solid_angle * radial
                   * np.outer(efficiencies, efficiencies) * blocks[MODULE][:, MODULE], 1)


@pytest.fixture
def decks():
    np.savetxt("crystals.csv", np.c_[RING.xyz, MODULE], "%.7g", ",", header="x,y,z,module",
               comments="")
    common = {"scanner": {"crystals": "crystals.csv"}, "matrix": {"rays": 1},
              "calibration": {"isotope": "F-18"}, "frames": {"duration_s": 100}}
    counts = np.random.default_rng(2).poisson(means(8, 60))
    save("source.h5", counts=counts.ravel())
    write_deck("norm.toml", "pet-normalise", common, data={"prompts": "source.h5"},
               image={"shape": [84, 84, 6], "voxel_size_mm": [1.5, 1.5, 6]},
               phantom={**SOURCE, "activity": 8}, output={"file": "norm.h5"})
    write_deck("image.toml", "pet", common, data={"prompts": "scan.h5"},
               image={"shape": [21, 21, 3], "voxel_size_mm": [6, 6, 12], "outside": False},
               solver={"iterations": 20, "subsets": 1})
    return counts


def shells():
    """The means in rings about the axis, and the spread among the voxels."""
    radius = 6 * np.hypot(*(np.indices((21, 21)) - 10))
    plane = read().mean(axis=0)
    return ([plane[(radius >= r) & (radius < r + 8)].mean() for r in range(0, 40, 8)],
            plane[radius < 40].std() / plane[radius < 40].mean())


@full_speed
def test_the_factors_are_found_and_the_image_has_no_rings(decks):
    run("norm.toml")
    efficiencies, blocks = truth()
    assert list(read("dead_crystals", "norm.h5")) == DEAD
    # What a block loses in all its pairs is part of its crystals' efficiencies.
    fitted = read("block_factors", "norm.h5")
    seen = np.triu(abs((np.arange(12) - np.arange(12)[:, None]) % 12 - 6) < 3)
    pairs = np.eye(12)[np.nonzero(seen)[0]] + np.eye(12)[np.nonzero(seen)[1]]
    own = np.linalg.lstsq(pairs, np.log(blocks / fitted)[seen], rcond=None)[0]
    assert np.std(pairs @ own - np.log(blocks / fitted)[seen]) < 0.01
    live = efficiencies > 0
    ratio = read("efficiencies", "norm.h5")[live] / (efficiencies * np.exp(own)[MODULE])[live]
    fans = (decks + decks.T).sum(axis=1)[live]
    errors = np.sqrt(np.mean((ratio / ratio.mean() - 1)**2 * fans))
    assert errors < 1.5
    save("scan.h5", counts=means(50, 50).ravel())
    run("image.toml", "data.normalisation=norm.h5")
    rings, spread = shells()
    assert rings == pytest.approx([50] * 5, rel=0.02)
    with h5py.File("result.h5") as f:
        assert f["image"].attrs["units"] == "Bq/ml"
    run("image.toml", f"scanner.dead_crystals={DEAD}")
    assert shells()[1] > 2 * spread


@full_speed
def test_events_with_randoms_on_two_ranks_and_resumed(decks):
    rng = np.random.default_rng(3)
    counts = rng.binomial(decks, 0.2)
    save("thinned.h5", counts=counts.ravel())
    run("norm.toml", "data.prompts=thinned.h5", "output.file=plain.h5")
    sides = [np.r_[np.repeat(side.ravel(), counts.ravel()), rng.integers(RING.count, size=600000)]
             for side in np.indices(counts.shape)]
    delayed = np.r_[np.zeros(counts.sum(), bool), rng.random(600000) < 0.5]
    kept = ~np.isin(sides, DEAD).any(axis=0)
    save_events(*(side[kept] for side in sides), delayed=delayed[kept],
                attributes={"duration_s": 100})
    text = open("norm.toml").read().replace('prompts = "source.h5"', 'events = "events.h5"')
    open("norm.toml", "w").write(text.replace("[frames]\nduration_s = 100\n", ""))
    run("norm.toml", "data.stream=true", "checkpoint.every_iterations=1", ranks=2)
    assert distance(read("efficiencies", "norm.h5"), read("efficiencies", "plain.h5")) < 0.01
    run("norm.toml", "data.stream=true", "output.file=again.h5",
        restart="norm.checkpoint.previous.h5", ranks=2)
    assert np.array_equal(read("efficiencies", "again.h5"), read("efficiencies", "norm.h5"))


def test_what_a_normalisation_does_not_fit_is_refused(ring):
    save_events(*ring.blob(centre=(0, 0, 0), sigma=8, decays=60000)[:2])
    deck = ring.deck(matrix={"rays": 1}, solver={"iterations": 1})
    job = ["job=pet-normalise", "output.file=norm.h5", "phantom.kind=cylinder",
           "phantom.radius_mm=15"]
    expect_refusal(run(deck, *job, status=2), "phantom.length_mm")
    job.append("phantom.length_mm=17")
    expect_refusal(run(deck, *job, "phantom.activity=5", status=2), "calibration.isotope")
    expect_refusal(run(deck, *job, "phantom.centre_mm=[0, 0, 90]", status=3), "outside the image")
    run(deck, *job)
    used = "data.normalisation=norm.h5"
    run(deck, used)
    expect_refusal(run(deck, used, "matrix.model=ray", status=3), "fitted with the model")
    expect_refusal(run(deck, used, "data.efficiencies=norm.h5", status=2), "twice")
    Rings(pitch=9).save()
    expect_refusal(run(deck, used, status=3), "other crystals")


def test_a_restart_follows_a_corrected_activity(decks):
    def factor():
        with h5py.File("norm.h5") as f:
            return f.attrs["calibration_factor"]
    run("norm.toml", "checkpoint.every_iterations=1")
    before = factor()
    assert "resuming" in run("norm.toml", "phantom.activity=16", restart="auto").stdout
    assert factor() == pytest.approx(2 * before, rel=1e-4)
