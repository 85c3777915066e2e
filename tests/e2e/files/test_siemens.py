"""The mMR's sinograms, components and singles, in files with Siemens' keys."""
from pathlib import Path

import numpy as np
import pytest
from rings import centroid
from support import distance, expect_refusal, full_speed, read, recko, run, write_deck

SOURCE = [60, -35, -50]
VIEW, POSITION = np.meshgrid(np.arange(252), np.arange(344) - 172, indexing="ij")
CRYSTALS = (VIEW + POSITION // 2) % 504, (VIEW - (POSITION + 1) // 2 + 252) % 504
GAPS = (CRYSTALS[0] % 9 == 0) | (CRYSTALS[1] % 9 == 0)
RATES = 1e5 + 200 * np.arange(224)
COMMON = {"!originating system": 2008, "%SMS-MI version number": 3.4, "number of rings": 64,
          "image data byte order": "LITTLEENDIAN", "isotope name": "F-18",
          "isotope gamma halflife (sec)": 6586.2}


def write_header(name, keys):
    Path(name).write_text("!INTERFILE:=\r\n" + "".join(
        f"{key}:={value}\r\n" for key, value in (COMMON | keys).items()))
    return name


def save_sinogram(prompts, delayed, **keys):
    np.array([prompts, delayed], "<i2").tofile("scan.s")
    return write_header("scan.s.hdr", {
        "!name of data file": "scan.s", "%compression": "off", "data format": "sinogram",
        "number format": "signed integer", "!number of bytes per pixel": 2,
        **{f"matrix axis label [{i}]": v for i, v in enumerate(["bin", "projection", "plane"], 1)},
        **{f"matrix size [{i}]": n for i, n in enumerate(prompts.shape[::-1], 1)},
        "%axial compression": 1, "%maximum ring difference": 0, "%segment table": "{64}",
        "applied corrections": "", "number of scan data types": 2,
        "scan data type description [1]": "prompts", "scan data type description [2]": "randoms",
        "data offset in bytes [1]": 0, "data offset in bytes [2]": 2 * prompts.size,
        "!image duration (sec)": 100, "!image relative start time (sec)": 0,
        **{f"%bucket singles rate [{i}]": rate for i, rate in enumerate(RATES, 1)}, **keys})


def save_components():
    rng = np.random.default_rng(1)
    parts = [rng.uniform(0.8, 1.2, shape) for shape in [(127, 344), (344, 9), (64, 504), 837]]
    rest = [np.full(64, -1.1e-6), np.full(64, 4.9e-13), np.zeros(9), np.ones(837)]
    np.concatenate([part.ravel() for part in parts + rest]).astype("<f4").tofile("norm.n")
    write_header("norm.n.hdr", {
        "!name of data file": "norm.n", "%number of normalization components": 8,
        "%scanner quantification factor (Bq*s/ECAT counts)": "2e+007",
        "%cross calibration factor": 0.96})
    return parts


def alive(rates):
    """[ring][crystal]: a bucket is two blocks of 8 rings and 9 crystals."""
    rate = np.kron(np.reshape(rates, (8, 28)), np.ones((8, 18))) / 2
    return 1 - 1.1e-6 * rate + 4.9e-13 * rate**2


@full_speed
def test_a_sinogram_with_its_components_randoms_and_singles():
    geometric, interference, crystals, axial = save_components()
    crystals = np.roll(crystals, 1, axis=1) * alive(RATES)
    factors = (geometric[::2, None] * interference.T[VIEW[:, 0] % 9] / axial[:127:2, None, None]
               * crystals[:, CRYSTALS[0]] * crystals[:, CRYSTALS[1]] * ~GAPS)
    angle = np.pi * VIEW / 252
    off = 335 * np.sin(np.pi * POSITION / 504)
    off -= SOURCE[0] * np.cos(angle) + SOURCE[1] * np.sin(angle)
    z = (np.arange(64) - 31.5)[:, None, None] * 4.0625 - SOURCE[2]
    chords = 2 * np.sqrt(np.maximum(0, 20**2 - off**2 - z**2))
    seconds = 6586.2 / np.log(2) * (1 - 0.5**(100 / 6586.2))
    trues = factors * chords * seconds * 0.9686 * 1e7 / (2e7 * 0.96 * 2.0445)
    delayed = np.broadcast_to(30 * ~GAPS, trues.shape)
    deck = write_deck(
        data={"prompts": save_sinogram(np.rint(trues) + delayed, delayed),
              "normalisation": "norm.n"},
        image={"shape": [16, 16, 12], "voxel_size_mm": [4, 4, 4.0625], "outside": False,
               "centre_mm": [60, -35, -48.75]},
        matrix={"model": "ray"}, solver={"iterations": 12}, output={"corrections": True})
    assert "the image is in Bq/ml" in run(deck).stdout
    assert distance(read("multiplicative") * read("frames/live_time"), factors) < 1e-6
    assert distance(read("additive"), delayed) < 0.01
    assert np.linalg.norm(centroid() - SOURCE) < 0.3
    assert read()[4:8, 6:10, 6:10].mean() == pytest.approx(1e7, rel=0.02)


@full_speed
def test_the_tags_of_singles_give_each_frame_its_dead_time():
    save_components()
    address = (30 * 252 + 1) * 344 + 172
    words = []
    for second, rate in [(0, 2e5), (2, 1e5)]:
        words += [4 << 29 | 1000 * second, *(5 << 29 | b << 19 | int(rate / 8) for b in range(224)),
                  5 << 29 | 896 << 19, 1 << 30 | address]
    np.array([*words, 4 << 29 | 3999], "<u4").tofile("scan.l")
    deck = write_deck(data={"events": "scan.l"}, frames={"duration_s": [2, 2]},
                      scanner={"max_axial_mm": 1, "from_data": False}, solver={"iterations": 1},
                      image={"shape": [3, 3, 3], "voxel_size_mm": [8, 8, 8], "outside": False})
    run(deck, "data.normalisation=norm.n.hdr")
    wanted = [alive([rate] * 224)[0, 0]**2 for rate in (2e5, 1e5)]
    assert np.allclose(read("frames/live_time"), wanted)
    recko("convert", "scan.l", "scan.h5")
    run(deck, "data.events=scan.h5", "dead_time.singles_ns=1000")
    assert np.allclose(read("frames/live_time"), [0.9**2, 0.95**2], rtol=1e-4)


@pytest.mark.parametrize("keys, words", [
    ({"%compression": "on"}, "intfcompr"), ({"!originating system": 1104}, "the mMR's"),
    ({"%axial compression": 3, "%maximum ring difference": 1}, "%segment table"),
    ({"applied corrections": "radial arc-correction"}, "arc correction"),
    ({"matrix size [2]": 126}, "cut off")])
def test_sinograms_that_are_refused(keys, words):
    counts = np.zeros((64, 4, 6))
    expect_refusal(recko("info", save_sinogram(counts, counts, **keys), status=3), words)


def test_components_are_only_for_an_mmr(scanner_deck):
    save_components()
    expect_refusal(run(scanner_deck, "data.normalisation=norm.n", status=2), "is an mMR's")
    Path("norm.n").write_bytes(Path("norm.n").read_bytes()[:-4])
    expect_refusal(recko("info", "norm.n.hdr", status=3), "cut off", "323400 bytes")
