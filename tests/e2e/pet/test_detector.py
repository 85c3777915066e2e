"""The detector model against photons that were tracked through the crystals."""
import numpy as np
import photons
import pytest
from rings import save_events
from support import full_speed, read, run, write_deck

RINGS, DIAMETER, LENGTH, DECAYS = 2, 1.5, 4.0, 6000000
RODS = np.array([(x, y) for x in (19, 22, 25) for y in (-3, 0, 3)], float)


@full_speed
def test_it_resolves_off_centre_rods_better_than_rays_and_predicts_their_activity():
    rng = np.random.default_rng(1)
    scanner, found = photons.madpet2(RINGS), []
    for _ in range(DECAYS // 200000):
        radius, angle = DIAMETER / 2 * np.sqrt(rng.random(200000)), rng.uniform(0, 7, 200000)
        angle *= 2 * np.pi / 7
        points = np.c_[RODS[rng.integers(9, size=200000)]
                       + radius[:, None] * np.c_[np.cos(angle), np.sin(angle)],
                       rng.uniform(-LENGTH / 2, LENGTH / 2, 200000)]
        found.append(scanner.coincidences(points, 27, rng))
    save_events(*(np.concatenate([part[k] for part in found]) for k in (0, 1)))
    deck = write_deck(data={"events": "events.h5"}, scanner={"name": "madpet2", "rings": RINGS},
                      image={"shape": [121, 121, 1], "voxel_size_mm": [0.5, 0.5, LENGTH]},
                      solver={"iterations": 100})
    y, x = (np.indices((121, 121)) - 60) * 0.5

    def around(places):
        return np.min([np.hypot(x - a, y - b) for a, b in places], axis=0) < 0.55

    valleys = [(a + 1.5, b) for a, b in RODS[:6]] + [(a, b + 1.5) for a, b in RODS if b < 3]
    ratios = {}
    for model in ("ray", "aperture", "detector"):
        run(deck, f"matrix.model={model}", f"output.export={model}.png")
        ratios[model] = read()[0][around(valleys)].mean() / read()[0][around(RODS)].mean()
    print("valley to peak:", ratios, "events:", sum(len(part[0]) for part in found))
    assert ratios["detector"] < 0.7 * ratios["ray"] and ratios["aperture"] < 0.8 * ratios["ray"]
    # The image is in decays for each mm^3, with no calibration.
    decays = DECAYS / scanner.steepest(27)
    print("decays:", read().sum() * 0.25 * LENGTH / decays)
    assert read().sum() * 0.25 * LENGTH == pytest.approx(decays, rel=0.03)
