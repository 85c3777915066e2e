"""Each key of CASToR's headers is applied as CASToR applies it, or refused by name."""
from pathlib import Path

import h5py
import numpy as np
import pytest
from rings import MM_PER_PS, centroid, flags, save_castor_data, save_events
from support import distance, expect_refusal, full_speed, read, recko, run, save, write_deck

SCAN = "data.events=scan.cdh"


def save_scan(first, second, mode="list-mode", more=(), **keys):
    save_castor_data("scan", mode, [("<u4", 0), *more, ("<u4", first), ("<u4", second)], **keys)


@pytest.fixture
def pairs(ring):
    """Events of 10 s, with their image in plain.h5."""
    first, second, _ = ring.blob(decays=3000)
    ring.save_castor()
    save_scan(first, second)
    run(ring.deck(), SCAN, "output.file=plain.h5")
    return first, second


def images(*settings):
    """The image from the header, which must also be the image from its conversion."""
    run("deck.toml", SCAN, *settings)
    Path("scan.h5").unlink(missing_ok=True)
    recko("convert", "scan.cdh", "scan.h5")
    run("deck.toml", *settings, "data.events=scan.h5", "output.file=converted.h5")
    assert distance(read(file="converted.h5"), read()) < 1e-6
    return read()


def mean_decay(half_life, start):
    """Of the activity over the 10 s, by the trapezoid rule."""
    left = 0.5**(np.linspace(start, start + 10, 1001) / half_life)
    return (left[1:] + left[:-1]).mean() / 2


@pytest.mark.parametrize("keys, settings, ratio", [
    ({"Calibration factor": 1, "Isotope": "unknown", "Data type": 0, "Gate duration (s)": "4,6",
      "Horizontal bed relative position (mm)": 50, "Maximum axial difference mm": -1}, [], 1),
    ({"Calibration factor (Bq/ml)": 500}, [], 50),
    ({"Calibration factor": 500, "Isotope": "Rb-82", "Start time (s)": 60}, [],
     50 / 0.955 / mean_decay(76.38, 60)),
    ({"Isotope": "Zr-89"}, [], 0.1 / 0.227 / mean_decay(282276, 0)),
    ({"Calibration factor": 500, "Isotope": "Rb-82"},
     ["calibration.factor=30", "calibration.half_life_s=20"], 3 / mean_decay(20, 0)),
    ({"Calibration factor": 500, "Isotope": "Rb-82"}, ["calibration.from_file=false"], 1),
])
@full_speed
def test_calibration_and_isotope(pairs, keys, settings, ratio):
    save_scan(*pairs, mode=0, **keys)
    assert distance(images(*settings), ratio * read(file="plain.h5")) < 1e-5


def test_a_factor_for_lengths_does_not_serve_the_detector_model(pairs):
    save_scan(*pairs, **{"Calibration factor": 500})
    done = run("deck.toml", SCAN, "scanner.crystals=", "matrix.model=detector", status=2)
    expect_refusal(done, "calibration.factor")


@pytest.mark.parametrize("keys, settings", [({"List TOF quantization bin size (ps)": 40}, []),
                                            ({}, ["tof.bin_ps=40"])])
@full_speed
def test_scatter_is_for_each_mm_in_bins_too(ring, keys, settings):
    first, second, tof = ring.blob(decays=3000)
    tof = 40 * np.rint(tof / 40)
    save_scan(first, second, more=[("<f4", 2e-3), ("<f4", tof)], **keys,
              **flags("Scatter correction", "TOF information"), **{"TOF resolution (ps)": 80})
    save_events(first, second, tof_ps=tof, scatter_per_s=np.full(len(tof), 2e-3 * 40 * MM_PER_PS),
                attributes={"tof_fwhm_ps": 80, "tof_bin_ps": 40, "duration_s": 10})
    run(ring.deck(), "output.file=twin.h5")
    assert distance(images(*settings), read(file="twin.h5")) < 1e-5


def sensitivity_of(recorded, *settings):
    """From factors that are 1 for the pairs that are recorded, and 0 for the rest."""
    save("factors.h5", multiplicative=recorded.ravel().astype(float))
    run("deck.toml", SCAN, "data.multiplicative=factors.h5", "matrix.solid_angle=true",
        "output.file=twin.h5", *settings)
    return read("sensitivity", "twin.h5")


@full_speed
def test_an_axial_difference_of_0_keeps_pairs_within_a_ring(ring, pairs):
    twin = sensitivity_of(ring.ring[:, None] == ring.ring)
    save_scan(*pairs, **{"Maximum axial difference mm": 0})
    images()
    assert distance(read("sensitivity"), twin) < 1e-5


# Some of CASToR's own tables have directions whose y is reversed, so that half point inwards.
@pytest.mark.parametrize("signs", [[1, 1, 1], [1, -1, 1]])
@full_speed
def test_the_least_angle_is_between_the_directions(ring, pairs, signs):
    head = (ring.number + 4) // 8 % 6
    facing = np.c_[np.cos(head * np.pi / 3), np.sin(head * np.pi / 3), 0 * head]
    np.c_[ring.xyz, facing * signs].astype("<f4").tofile("ring.lut")
    table = "scanner.crystals=ring.hscan", "matrix.fov_radius_mm=38"
    apart = np.isin((head[:, None] - head) % 6, [2, 3, 4])
    twin = sensitivity_of(apart, *table)
    with open("ring.hscan", "a") as file:
        file.write("min angle difference (deg): 120\n")
    images("scanner.crystals=", table[1])
    assert distance(read("sensitivity"), twin) < 1e-5
    Path("matrix.toml").write_text('job = "pet-matrix"\nscanner.like = "scan.cdh"\n'
                                   'image = {shape = [19, 18, 7], voxel_size_mm = [3, 3, 2.5]}\n')
    run("matrix.toml", table[1], "output.file=matrix.h5")
    for source in ("scanner.like=matrix.h5", "matrix.file=matrix.h5"):
        run("deck.toml", SCAN, "scanner.crystals=", table[1], source)
        assert distance(read("sensitivity"), twin) < 1e-5
    # The deck's own angle is about the axis: 16 crystals are 120 degrees.
    twin = sensitivity_of(abs((ring.number[:, None] - ring.number) % 48 - 24) <= 8,
                          *table, "scanner.min_angle_deg=0")
    run("deck.toml", SCAN, *table, "scanner.min_angle_deg=119")
    assert distance(read("sensitivity"), twin) < 1e-5


@full_speed
def test_the_depth_of_interaction_follows_the_direction_as_given(ring, pairs):
    radial = ring.xyz * [1, 1, 0] / ring.radius
    np.c_[ring.xyz + 3 * radial, -radial].astype("<f4").tofile("ring.lut")
    header = Path("ring.hscan").read_text().replace("interaction: -1", "interaction (mm): 8")
    Path("ring.hscan").write_text(header.replace("in layer:", "in layer(s):"))
    run("deck.toml", SCAN, "matrix.model=ray", "output.file=plain.h5")
    run("deck.toml", SCAN, "matrix.model=ray", "scanner.crystals=", "matrix.fov_radius_mm=40")
    assert distance(read(), read(file="plain.h5")) < 1e-4


@full_speed
def test_positions_within_crystals_sharpen_the_image(ring, pairs):
    rng = np.random.default_rng(1)
    first, second = rng.integers(0, ring.count, (2, 2000000))
    depths = rng.uniform(0, 10, (2, len(first)))
    a, b = (ring.xyz[c] * (1 + np.outer((d - 5) / 40, [1, 1, 0]))
            for c, d in zip((first, second), depths))
    way = (b - a) / np.linalg.norm(b - a + 1e-9, axis=1)[:, None]
    near = (np.linalg.norm(np.cross([21, -4.5, 0] - a, way), axis=1) < 0.8) & (first != second)
    keys = {"POI correction flag": "1,1,1", "POI capability": "-1,-1,5"}
    save_scan(first[near], second[near], more=[("<f4", d[near]) for d in depths], **keys)
    sharp = images("matrix.model=ray", "scanner.crystals=")
    assert np.unravel_index(sharp.argmax(), sharp.shape) == (3, 7, 16)
    blurred = images("matrix.model=ray", "scanner.crystals=", "data.ignore_positions=true")
    assert 1 - sharp.max() / sharp.sum() < (1 - blurred.max() / blurred.sum()) / 2

    save_scan(*pairs, more=[("<f4", 1), ("<f4", 1)], **keys | {"POI capability": "2,-1,-1"})
    expect_refusal(run("deck.toml", SCAN, status=3), "across its crystal", "data.ignore_positions")
    run("deck.toml", SCAN, "data.ignore_positions=true")
    assert np.array_equal(read(), read(file="plain.h5"))


@pytest.mark.parametrize("direction, turn", [("CW", 1), ("CCW", -1)])
def test_a_geom_places_and_numbers_its_crystals(direction, turn):
    Path("ring.geom").write_text(f"""modality : PET
        number of elements : 384
        number of layers : 2
        scanner radius : 40, 50   # of the faces
        number of rsectors : 8,8
        rsectors first angle : 30
        rotation direction : {direction}
        rsectors nbZShift : 2
        rsectors ZShift : -1,1
        number of modules axial : 2
        module gap axial : 3
        number of submodules transaxial : 2
        submodule gap transaxial : 2
        number of crystals transaxial : 3,3
        number of crystals axial : 2,2
        crystal gap transaxial : 0.5
        crystals size depth : 10,6
        crystals size transaxial : 4
        crystals size axial : 5""")
    layer, z, sector, x = np.meshgrid([45, 53], [-9, -4, 4, 9], np.arange(8),
                                      [-12, -7.5, -3, 3, 7.5, 12], indexing="ij")
    angle = np.radians(30 + 45 * sector)
    xyz = np.reshape([turn * (layer * np.sin(angle) + x * np.cos(angle)),
                      layer * np.cos(angle) - x * np.sin(angle), z + sector % 2 * 2 - 1], (3, -1)).T
    first, second = np.triu_indices(384, 1)
    way = (xyz[second] - xyz[first]) / np.linalg.norm(xyz[second] - xyz[first], axis=1)[:, None]
    near = np.linalg.norm(np.cross([9, -6, 2] - xyz[first], way), axis=1) < 1.5
    save_scan(first[near], second[near])
    recko("convert", "scan.cdh", "scan.h5")
    assert np.allclose(np.transpose([read(f"geometry/{a}_mm", "scan.h5") for a in "xyz"]), xyz)
    run(write_deck(data={"events": "scan.cdh"}, solver={"iterations": 5}))
    assert np.linalg.norm(centroid(above=0.1) - [9, -6, 2]) < 0.7
    Path("ring.geom").write_text(Path("ring.geom").read_text().replace("384", "400"))
    expect_refusal(recko("info", "ring.geom", status=3), "ring.geom:2", "must be the 384")


@pytest.mark.parametrize("key, value", [
    ("Isotope", "Sc-44"), ("Calibration factor", 0), ("Gate duration (s)", 2), ("Data type", 1),
    ("Maximum ring difference", 3), ("Per event TOF resolution flag", 1)])
def test_keys_that_cannot_be_applied(ring, key, value):
    save_scan([0, 1], [24, 25], **{key: value})
    expect_refusal(run(ring.deck(), SCAN, status=3), f'"{key}"')


def test_gated_histograms_are_refused(ring):
    save_scan([0, 0], [24, 24], mode=1, more=[("<f4", 1)], **{"Gate duration (s)": "4,6"})
    expect_refusal(run(ring.deck(), SCAN, status=3), "several gates")


@pytest.mark.parametrize("old, new, words", [
    ("PET", "CT", '"modality"'), ("layers: 1", "layers: 2", "number of layers"),
    ("interaction: -1", "interaction = 4", "needs a colon"),
    ("crystals size depth: 10\nmean depth of interaction: -1", "mean depth of interaction: 4",
     '"crystals size depth"')])
def test_bad_scanners(ring, old, new, words):
    ring.save_castor()
    Path("ring.hscan").write_text(Path("ring.hscan").read_text().replace(old, new))
    expect_refusal(recko("info", "ring.hscan", status=3), words)


def test_a_calibrated_result_names_its_units(pairs):
    save_scan(*pairs, **{"Calibration factor": 500})
    run("deck.toml", SCAN)
    with h5py.File("result.h5") as file:
        assert file["image"].attrs["units"] in ("Bq/ml", b"Bq/ml")
