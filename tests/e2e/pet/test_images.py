"""NIfTI against NiBabel, regions against NumPy, and the report."""
import base64
import gzip
import io
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import h5py
import nibabel
import numpy as np
import pytest
from PIL import Image
from support import distance, expect_refusal, read, recko, run, save


def hot_spot(file):
    image = nibabel.load(file)
    values = np.asarray(image.dataobj, float).reshape(*image.shape[:3], -1)[..., 0]
    values *= values > 0.3 * values.max()
    return nibabel.affines.apply_affine(
        image.affine, (np.indices(values.shape) * values).sum(axis=(1, 2, 3)) / values.sum())


@pytest.mark.parametrize("name, settings, signs", [
    ("x.nii", [], [1, 1, 1]),
    ("x.nii.gz", ["image.centre_mm=[2, -1, 0.5]", "simulation.frames=2", "frames.duration_s=5"],
     [1, 1, 1]),
    ("x.nii", ["image.centre_mm=[2, -1, 0.5]", "image.patient_position=hfs"], [-1, -1, -1]),
    ("x.nii", ["image.patient_position=ffs"], [1, -1, 1])])
def test_nibabel_finds_the_hot_spot(scanner_deck, name, settings, signs):
    settings = ["phantom.radius_mm=2", *settings]
    run(scanner_deck, *settings, f"output.export={name}")
    assert np.allclose(hot_spot(name), np.multiply([5, -3, 1], signs), atol=0.2)
    image = nibabel.load(name)
    assert np.allclose(image.get_qform(), image.get_sform())
    assert image.shape == read().shape[::-1] and image.header.get_xyzt_units()[0] == "mm"
    assert image.ndim == 3 or image.header.get_zooms()[3] == 5
    run(scanner_deck, *settings, f"analysis.truth={name}")
    assert not read("history/error")[-1].any()


@pytest.mark.parametrize("kind, dtype, order", [
    (nibabel.Nifti1Image, "<f4", [[0, 1], [1, 1], [2, 1]]),
    (nibabel.Nifti1Image, ">i2", [[2, -1], [0, 1], [1, -1]]),
    (nibabel.Nifti2Image, "<f8", [[1, 1], [0, -1], [2, 1]])])
def test_any_order_and_type_is_read(kind, dtype, order):
    values = np.random.default_rng(1).random((5, 4, 3, 2))
    affine = np.array([[2.6, 0, 0, -7], [0, 1.5, 0, 3], [0, 0, 4, 11], [0, 0, 0, 1]])
    turned = kind(values, affine).as_reoriented(np.array(order))
    header = turned.header.as_byteswapped(dtype[0])
    header.set_data_dtype(dtype)
    nibabel.save(kind(turned.get_fdata(), turned.affine, header), "x.nii.gz")
    recko("convert", Path("x.nii.gz").rename("no ending"), "x.h5")
    assert distance(read(file="x.h5"), values.T) < 1e-4
    with h5py.File("x.h5") as f:
        assert np.allclose(f["image"].attrs["origin_mm"], [-7, 3, 11], atol=1e-5)
        assert list(f["image"].attrs["voxel_size_mm"]) == [2.6, 1.5, 4]


def test_bad_nifti_files():
    values = np.random.default_rng(2).random((20, 20, 20)).astype("f4")
    whole = nibabel.Nifti1Image(values, np.eye(4)).to_bytes()
    flat = nibabel.Nifti1Image(values, None)
    flat.header.set_sform(nibabel.affines.from_matvec([[1, 1, 0], [1, 1, 0], [0, 0, 1]]), 1)
    for data, words in [(whole[:-5], "x.nii"), (gzip.compress(whole)[:-900], "cut off"),
                        (whole[:42] + b"\xff\x7f" * 3 + whole[48:], "x.nii"),
                        (whole[:40] + b"\x09\0" + whole[42:], "impossible sizes"),
                        (flat.to_bytes(), "flat"),
                        (nibabel.Nifti1Image(values + 0j, np.eye(4)).to_bytes(), "not real")]:
        Path("x.nii").write_bytes(data)
        expect_refusal(recko("info", "x.nii", status=3), words)


REGIONS = """
[regions.hot]
centre_mm = [5, -3, 1]
radius_mm = 2.6
background = "all"
point = true
[regions.all]
mask = "mask.h5"
"""


@pytest.fixture
def measured(scanner_deck):
    save("mask.h5", image=np.ones((5, 20, 21)))
    Path(scanner_deck).write_text(Path(scanner_deck).read_text() + REGIONS)
    return scanner_deck


def test_regions_are_measured_after_each_iteration(measured):
    assert "contrast recovery" in run(measured, "output.save_every=1").stdout
    z, y, x = (np.indices((5, 20, 21)).T * 1.25 - [2.5, 11.875, 12.5]).T
    hot = (x - 5)**2 + (y + 3)**2 + (z - 1)**2 <= 2.6**2
    images, phantom = read("iterates").astype(float), read("phantom")
    contrast = images[:, hot].mean(axis=1) / images.mean(axis=(1, 2, 3)) - 1
    for name, expected in {
            "regions/hot/mean": images[:, hot].mean(axis=1),
            "regions/hot/deviation": images[:, hot].std(axis=1),
            "regions/hot/contrast_recovery": contrast / (phantom[hot].mean() / phantom.mean() - 1),
            "error": [distance(image, phantom) for image in images]}.items():
        assert np.allclose(read(f"history/{name}"), expected, rtol=1e-5)
    with h5py.File("result.h5") as f:
        Path("again.toml").write_text(f.attrs["deck"])
    run("again.toml", "output.file=again.h5")
    assert np.array_equal(read("history/regions/hot/mean", "again.h5"),
                          read("history/regions/hot/mean"))


def test_a_gaussian_has_its_place_and_width(stored):
    z, y, x = np.indices((21, 21, 21)) - 10.0
    spot = np.exp(-((x - 1.3)**2 / 4 + (y + 0.4)**2 / 9 + z**2 / 6.25) / 2)
    save("scan.h5", counts=spot.ravel())
    Path("a.mtx").write_text("%%MatrixMarket matrix coordinate pattern general\n9261 9261 9261\n"
                             + "".join(f"{i} {i}\n" for i in range(1, 9262)))
    run(stored.deck, "matrix.file=a.mtx", "image.shape=[21, 21, 21]", "regions.p.radius_mm=5",
        "regions.p.point=true")
    assert np.allclose(read("history/regions/p/position_mm")[-1], [1.3, -0.4, 0], atol=0.03)
    assert np.allclose(read("history/regions/p/fwhm_mm")[-1], np.array([2, 3, 2.5]) * 2.3548,
                       rtol=0.01)


@pytest.mark.parametrize("setting, words", [
    ("regions.hot.radius=1", "did you mean regions.hot.radius_mm?"),
    ("regions.hot.background=al", "did you mean all?"), ("regions.a/b.radius_mm=1", "letters"),
    ("regions.hot.centre_mm=[90, 0, 0]", "no voxel"), ("regions.new.point=true", "is needed")])
def test_bad_regions(measured, setting, words):
    expect_refusal(run(measured, setting, status=2), words)


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.sources, self.ids, self.text = [], [], [], ""
        self.feed(Path(file).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]
        self.ids += [value for name, value in attributes if name == "id"]

    def handle_data(self, text):
        self.text += text


def test_the_report_is_self_contained_and_keeps_text_as_text(measured):
    name = "<script>&'x.h5"
    Path("mask.h5").rename(name)
    run(measured, f"regions.all.mask={name}", "output.file=<b>.h5",
        "output.export=r.html,Activity.png")
    page = Page("r.html")
    assert "link" not in page.tags and page.tags.count("script") == 2  # The viewer, and its data.
    assert page.tags.count("svg") == 9
    assert name in page.text and "<b>.h5" in page.text and "[regions.hot]" in page.text
    assert f'{read("history/regions/hot/mean", "<b>.h5")[-1]:.5g}' in page.text
    assert "sensitivity" in page.text
    [picture] = page.sources
    decoded = base64.b64decode(picture.removeprefix("data:image/png;base64,"), validate=True)
    assert decoded == Path("Activity.png").read_bytes()
    assert Image.open(io.BytesIO(decoded)).width > 400


def test_each_plot_of_the_report_has_its_own_letters_and_a_dot_for_each_iteration(measured):
    run(measured, "output.export=r.html")
    page = Page("r.html")
    assert len(set(page.ids)) == len(page.ids) and "\xa0hot" in page.text
    plots = re.findall("<svg.*?</svg>", Path("r.html").read_text(), re.DOTALL)
    for plot in plots:
        used = set(re.findall(r'(?:href="|url\()#([^")]+)', plot))
        assert used and used <= {part.get("id") for part in ElementTree.fromstring(plot).iter()}
    dots = re.findall(r'stroke-width\W+5\b[^>]* d="M (\S+) (\S+)', plots[2])
    x, y = np.array(dots, float).T
    likelihood = read("history/log_likelihood")
    assert np.allclose(np.diff(x), x[1] - x[0], atol=0.01) and y[0] > y[-1] + 100
    assert np.allclose((y[0] - y) / np.ptp(y), (likelihood - likelihood[0]) / np.ptp(likelihood),
                       atol=1e-4)  # Cairo rounds to 1/256 of a pixel.


def test_a_restart_with_other_regions_forgets_their_past(measured):
    run(measured, "solver.iterations=2", "checkpoint.every_iterations=1")
    run(measured, "regions.hot.radius_mm=4", restart="auto")
    assert list(np.isnan(read("history/regions/hot/mean"))) == [True] * 2 + [False] * 4


def test_converting_keeps_units_and_frames_follow_one_another(scanner_deck):
    run(scanner_deck, "simulation.frames=2", "frames.duration_s=10", "calibration.factor=1",
        "calibration.half_life_s=10")
    assert read("frames/scale") == pytest.approx(np.array([5, 2.5]) / np.log(2))
    recko("convert", "result.h5", "x.nii")
    header = nibabel.load("x.nii").header
    assert b"Bq/ml" in header["descrip"].item() and header.get_zooms()[3] == 10


def test_half_of_a_pair_is_not_taken_for_a_raw_image(scanner_deck):
    nibabel.save(nibabel.Nifti1Pair(np.ones((21, 20, 5), "f4"), np.eye(4)), "x.img")
    for name in ("x.img", "x.hdr"):
        expect_refusal(run(scanner_deck, f"image.mask={name}", status=3), "as one .nii")


@pytest.mark.skipif(not shutil.which("medcon"), reason="there is no medcon")
def test_interfile_opens_in_medcon_which_reads_its_keys_in_order(scanner_deck):
    run(scanner_deck, "output.export=x.hv")
    subprocess.run(["medcon", "-f", "x.hv", "-c", "nifti", "-o", "y"], check=True)
    image = nibabel.load("y.nii")
    assert image.header.get_zooms() == (1.25,) * 3 and np.array_equal(image.get_fdata().T, read())
