"""Each key of Interfile that changes values or positions is applied or refused."""
import shutil
import subprocess
from pathlib import Path

import h5py
import nibabel
import numpy as np
import pytest
from support import expect_refusal, read, recko, run, write_deck

STORED = np.arange(1, 25, dtype="<i2").reshape(2, 3, 4)
IMAGE = {"name of data file": "x.v", "imagedata byte order": "LITTLEENDIAN",
         "number format": "signed integer", "number of bytes per pixel": 2,
         **{f"matrix size [{i}]": n for i, n in enumerate([4, 3, 2], 1)},
         **{f"scaling factor (mm/pixel) [{i}]": mm for i, mm in enumerate([2, 4, 6], 1)}}
CASTOR = {"CASToR version": "3.1.1"}
SIEMENS = {"%SMS-MI version number": 3.4}
DEPTH = "average depth of interaction (cm)"
SINOGRAM = {"name of data file": "x.s", "imagedata byte order": "LITTLEENDIAN",
            "number format": "float", "number of bytes per pixel": 4,
            "applied corrections": "{None}",
            "matrix axis label [4]": "segment", "matrix size [4]": 1,
            "matrix axis label [3]": "view", "matrix size [3]": 8,
            "matrix axis label [2]": "axial coordinate", "matrix size [2]": "{3}",
            "matrix axis label [1]": "tangential coordinate", "matrix size [1]": 7,
            "minimum ring difference per segment": "{0}",
            "maximum ring difference per segment": "{0}",
            "number of rings": 3, "number of detectors per ring": 16,
            "inner ring diameter (cm)": 10, "distance between rings (cm)": 0.4,
            "default bin size (cm)": 0.3}
TIMED = {"matrix axis label [5]": "timing positions", "matrix size [5]": 3}


def write_header(name, keys):
    lines = [f"{key} := {value}\n" for key, value in keys.items() if value is not None]
    Path(name).write_text("!INTERFILE :=\n" + "".join(lines))
    return name


def image(keys, before=0):
    Path("x.v").write_bytes(bytes(before) + STORED.tobytes())
    return write_header("x.hv", IMAGE | keys)


def sinogram(keys):
    np.ones(8 * 3 * 7, "<f4").tofile("x.s")
    return write_header("x.hs", SINOGRAM | keys)


def attribute(name, file="x.h5", dataset="image"):
    with h5py.File(file) as f:
        return f[dataset].attrs[name]


@pytest.mark.parametrize("keys, slope, intercept", [
    ({"quantification units": 0.25}, 0.25, 0),
    ({"quantification units": 0.25, "image scaling factor[1]": "{0.25, 0.25}"}, 0.25, 0),
    ({"quantification units": 1, "image scaling factor[1]": 3}, 3, 0),
    ({"quantification units": 0.25, "data rescale slope": 2, "data rescale offset": 5}, 0.5, 5),
    ({"rescale slope": 2, "rescale intercept": -1}, 2, -1),
    ({"data rescale intercept": 7}, 1, 7),
    ({"quantification units": 2, "NUD/rescale slope": 2, "NUD/rescale intercept": 1}, 2, 1),
    (SIEMENS | {"quantification units": "1/cm", "%image slope": 4, "%image intercept": 2}, 4, 2),
    (CASTOR | {"imagedata byte order": None}, 1, 0)])
def test_scales(keys, slope, intercept):
    recko("convert", image(keys), "x.h5")
    assert np.array_equal(read(file="x.h5"), STORED * slope + intercept)


def test_units_and_starting_block():
    keys = {"quantification units": "Bq/ml", "data starting block": 2}
    recko("convert", image(keys, before=4096), "x.h5")
    assert np.array_equal(read(file="x.h5"), STORED) and attribute("units") == "Bq/ml"


@pytest.mark.parametrize("keys, middle", [
    ({}, [-1, 0, 0]),
    ({f"first pixel offset (mm) [{i}]": 0 for i in (1, 2, 3)}, [3, 4, 0]),
    (CASTOR | {f"first pixel offset (mm) [{i}]": 0 for i in (1, 2, 3)}, [0, 0, 0]),
    ({"version of keys": "CASToRv3.1.1", "first pixel offset (mm) [1]": 5, "origin (mm) [2]": -2,
      "offset [3]": 1}, [-5, 2, -1]),
    ({"scaling factor (mm/pixel) [2]": None, "scale factor (mm/pixel) [2]": 4}, [-1, 0, 0]),
    ({"matrix size [3]": None, "scaling factor (mm/pixel) [3]": None, "number of slices": 2,
      "slice thickness (pixels)": 1, "centre-centre slice separation (pixels)": 2}, [0, 0, 0])])
def test_positions_with_the_data_without_them_and_written_back(keys, middle):
    origin = np.subtract(middle, [3, 4, 3])
    recko("convert", image(keys), "again.hv")
    recko("convert", "again.hv", "x.h5")
    Path("x.v").rename("moved")
    np.ones(24, "f4").tofile("y.raw")
    recko("convert", "y.raw", "y.h5", "--like", "x.hv")
    for file in ("x.h5", "y.h5"):
        assert list(attribute("voxel_size_mm", file)) == [2, 4, 6]
        assert np.array_equal(attribute("origin_mm", file), origin)


@pytest.mark.parametrize("keys", [
    {"quantification units": 2, "image scaling factor [1]": 3}, {"quantification units": "0,25"},
    {"quantification units": 0}, {"data rescale slope": 2, "image scaling factor [1]": 2},
    {"rescale slope": 2, "data rescale slope": 3}, {"scale factor (mm/pixel) [1]": 3},
    {"data starting block": 1, "data offset in bytes": 8}, {"data compression": "huffman"},
    {"data encode": "uuencode"}, {"matrix axis label [1]": "z"}, {"slice orientation": "Coronal"},
    {"process status": "Acquired"}, {"origin (mm) [1]": 3}, {"matrix size [4]": 2},
    {"total number of images": 4}, {"%image orientation": "{-1,0,0,0,1,0}"},
    {"total number of data sets": 2, "matrix size [1]": None},
    *({f"number of {things}": 2} for things in [
        "frame groups", "time windows", "respiratory gates", "cardiac gates",
        "image data types"])], ids=lambda keys: next(iter(keys)))
def test_image_keys_that_are_refused(keys):
    expect_refusal(recko("info", image(keys), status=3), f'"{next(iter(keys))}"')


def test_a_siemens_image_is_refused_even_as_a_template():
    keys = {key.replace("scaling", "scale"): value for key, value in IMAGE.items()}
    expect_refusal(recko("info", write_header("x.hdr", keys | SIEMENS), status=3), "Siemens")


def test_a_mu_map_is_in_the_units_that_it_names():
    deck = write_deck(data={"prompts": sinogram({}), "attenuation": image(
        {"quantification units": "1/mm", "data rescale slope": 0.002})})
    expect_refusal(run(deck, status=3), "1/mm", "data.attenuation_units")
    assert "up to 0.48/cm" in run(deck, "data.attenuation_units=1/mm").stdout


@pytest.mark.skipif(not shutil.which("medcon"), reason="there is no medcon")
def test_scaled_slices_that_medcon_wrote():
    nibabel.Nifti1Image(STORED.T.astype("f4") / 7, np.diag([2, 4, 6, 1])).to_filename("x.nii")
    subprocess.run(["medcon", "-f", "x.nii", "-c", "intf", "-b16", "-qs", "-o", "y"], check=True)
    recko("convert", "y.h33", "x.h5")
    # The values were rounded to 15 bits of the largest.
    assert np.allclose(read(file="x.h5"), STORED / 7, rtol=0, atol=2 * 24 / 7 / 2**15)
    assert list(attribute("voxel_size_mm")) == [2, 4, 6]


@pytest.mark.parametrize("keys, name, value", [
    ({"originating system": "Siemens mMR", DEPTH: 0.7}, "radius_mm", 57),
    ({"scanner type": "ge  advance", DEPTH: -1}, "radius_mm", 58.4),
    ({"originating system": "Unknown"}, "radius_mm", 50),
    ({"applied corrections": "{normalisation, Arc_Correction}"}, "arc_corrected", 1),
    ({"applied corrections": "{normalisation}"}, "arc_corrected", 0),
    ({"effective central bin size (cm)": -1}, "bin_size_mm", 3)])
def test_sinogram_keys(keys, name, value):
    recko("convert", sinogram(keys | {"quantification units": 2}), "x.h5")
    assert attribute(name, dataset="geometry") == value and np.all(read("counts", "x.h5") == 2)


@pytest.mark.parametrize("keys, named", [
    ({"originating system": "Our own"}, DEPTH), ({"scanner type": "ECAT 999"}, DEPTH),
    ({DEPTH: -1}, DEPTH), ({"applied corrections": "{not arc corrected}"}, "applied corrections"),
    (TIMED | {"maximum number of (unmashed) TOF time bins": 9}, "TOF mashing factor"),
    (TIMED | {"TOF mashing factor": 0}, "TOF mashing factor")])
def test_sinogram_keys_that_are_refused_even_in_a_template(keys, named):
    expect_refusal(recko("info", write_header("x.hs", SINOGRAM | keys), status=3), f'"{named}"')


@pytest.mark.parametrize("span, planes", [(0, 5), (1, 3)])
def test_the_image_covers_rings_that_the_header_does_not_count(span, planes):
    keys = {"number of rings": None, "minimum ring difference per segment": -span,
            "maximum ring difference per segment": span}
    done = recko("check", write_deck(data={"prompts": sinogram(keys)}))
    assert f"7 x 7 x {planes} voxels" in done.stdout
