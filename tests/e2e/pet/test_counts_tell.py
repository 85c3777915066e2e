"""What a deck leaves out is taken from the counts, and only if they leave no doubt."""
import numpy as np
import pytest
from photons import Modules, row
from rings import Rings, save_events
from support import distance, full_speed, read, run, write_deck


def cylinder(decays, rng, radius=24, length=24):
    r, angle = radius * np.sqrt(rng.random(decays)), rng.uniform(0, 2 * np.pi, decays)
    return np.c_[r * np.cos(angle), r * np.sin(angle), length * (rng.random(decays) - 0.5)]


@pytest.fixture
def scan():
    ring, rng = Rings(rings=6), np.random.default_rng(1)
    return ring, *ring.detect(cylinder(200000, rng), rng, slope=0.4)[:2]


def expect_as_declared(ring, words, *keys, **data):
    deck = ring.deck(**data)
    assert words in run(deck).stderr
    assert "taken" not in run(deck, *keys, "output.file=declared.h5").stderr
    assert distance(read(), read(file="declared.h5")) < 1e-5
    assert "taken" not in run(deck, "scanner.from_data=false").stderr
    assert distance(read(), read(file="declared.h5")) > 0.02


def test_a_dead_block(scan):
    ring, first, second = scan
    dead = np.flatnonzero((ring.number // 4 == 2) & (ring.ring // 2 == 1))
    live = ~np.isin(first, dead) & ~np.isin(second, dead)
    save_events(first[live], second[live])
    expect_as_declared(ring, "(104-107, 152-155)", f"scanner.dead_crystals={dead.tolist()}")


@full_speed
@pytest.mark.parametrize("most", [0, 2])
def test_a_ring_difference(scan, most):
    ring, first, second = scan
    near = abs(ring.ring[first] - ring.ring[second]) <= most
    save_events(first[near], second[near])
    key = f"scanner.max_ring_difference = {most}"
    expect_as_declared(ring, key, key.replace(" ", ""))


def test_an_angle_that_cuts_into_the_object(scan):
    ring, first, second = scan
    far = abs((ring.number[first] - ring.number[second]) % 48 - 24) <= 3
    save_events(first[far], second[far])
    expect_as_declared(ring, "scanner.min_angle_deg = 153.75", "scanner.min_angle_deg=153")


SCANNERS = {"ring": Modules(48, row(1, 0), row(6, 4), 3.9, [(32, 10)]),
            "two heads": Modules(2, row(16, 3), row(12, 3), 2.9, [(32, 4)]),
            "five blocks": Modules(5, row(8, 3), row(8, 3), 2.9, [(32, 4)])}


@full_speed
@pytest.mark.parametrize("name", SCANNERS)
@pytest.mark.parametrize("centre, sigma", [((0, 0, 0), 0.1), ((9, 5, 4), 0.1), ((9, -6, 7), 1.5)])
def test_the_shadows_of_a_small_source_are_no_faults(name, centre, sigma):
    scanner, rng = SCANNERS[name], np.random.default_rng(2)
    save_events(*scanner.coincidences(rng.normal(centre, sigma, (400000, 3)), 22, rng))
    done = run(write_deck(data={"events": "events.h5"}, solver={"iterations": 1},
                          scanner={"crystals": scanner.save("x y z module depth")},
                          matrix={"rays": 1}))
    assert "taken" not in done.stderr


@full_speed
def test_activity_outside_the_image_does_not_pile_up_in_it(scan):
    ring, first, second = scan
    save_events(first, second)
    deck = ring.deck(image={"shape": [21, 21, 6], "voxel_size_mm": [3, 3, 4]},
                     solver={"iterations": 20})
    assert "outside" not in run(deck, "output.file=whole.h5").stdout
    truth = read(file="whole.h5")[:, 7:14, 7:14]
    assert "outside" in run(deck, "image.shape=[7, 7, 6]").stdout
    assert read().mean() == pytest.approx(truth.mean(), rel=0.03)
    assert read()[:, 0].mean() == pytest.approx(truth[:, 0].mean(), rel=0.08)
    run(deck, "image.shape=[7, 7, 6]", "image.outside=false")
    assert read().mean() > 2 * truth.mean()


@full_speed
@pytest.mark.parametrize("settings", [[], ["solver.subsets=24"], ["solver.algorithm=svrg"],
                                      ["solver.algorithm=svrg", "solver.subsets=25"]])
def test_short_frames_have_the_rate_of_a_long_one(scan, settings):
    ring, first, second = scan
    save_events(first, second, time_s=np.linspace(0, 100, len(first), endpoint=False))
    run(ring.deck(solver={}, frames={"duration_s": [0.5, 2, 97.5]}, calibration={"factor": 1},
                  image={"shape": [21, 21, 6], "voxel_size_mm": [3, 3, 4]}), *settings)
    counted = (read() * read("sensitivity")).sum(axis=(1, 2, 3))
    assert counted[:2] == pytest.approx([counted[2]] * 2, rel=0.05)
    inside = read()[:, 1:-1, 6:15, 6:15].mean(axis=(1, 2, 3))
    assert inside[:2] == pytest.approx([inside[2]] * 2, rel=0.15)


@pytest.mark.parametrize("counts, words", [(2, "and solid angles"), (2.5, "no solid angles")])
def test_a_histogram_with_fractions_has_been_normalised(ring, counts, words):
    first, second = np.triu_indices(ring.count, 1)
    save_events(first, second, counts=np.full(len(first), counts), attributes={"kind": "histogram"})
    assert words in run(ring.deck(), "image.outside=false").stdout
