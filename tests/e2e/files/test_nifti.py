"""Each field of a NIfTI header that changes values, positions or times is applied or refused."""
from pathlib import Path

import h5py
import nibabel
import numpy as np
import pytest
from support import expect_refusal, recko, run


def write(shape=(4, 4, 4), qform=1, sform=0, kind=nibabel.Nifti1Header, order="<", **fields):
    """The qform's first voxel is at 1 mm along each axis, and the sform's at 5 mm."""
    header = kind(endianness=order)
    header.set_data_shape(shape)
    header.set_qform(nibabel.affines.from_matvec(2 * np.eye(3), [1, 1, 1]), qform)
    header.set_sform(nibabel.affines.from_matvec(2 * np.eye(3), [5, 5, 5]), sform)
    header["vox_offset"] = header.single_vox_offset
    for name, value in fields.items():
        header[name] = value
    Path("x.nii").write_bytes(header.binaryblock + bytes(4)
                              + np.full(shape, 0.1, f"{order}f4").tobytes())
    return "x.nii"


def attributes(file):
    recko("convert", file, "x.h5")
    with h5py.File("x.h5") as f:
        return dict(f["image"].attrs)


@pytest.mark.parametrize("qform, sform, origin", [
    (1, 2, 1), (1, 3, 1), (1, 4, 1), (1, 5, 1), (2, 4, 1), (1, 0, 1),
    (1, 1, 5), (2, 1, 5), (2, 2, 5), (0, 2, 5), (0, 0, -3)])
def test_the_affine_nearer_to_the_scanner_counts(qform, sform, origin):
    assert list(attributes(write(qform=qform, sform=sform))["origin_mm"]) == [origin] * 3


@pytest.mark.parametrize("qform, sform", [(4, 0), (0, 4)])
def test_a_standard_space_does_not_pass_for_the_scanners(qform, sform):
    done = recko("convert", write(qform=qform, sform=sform), "x.h5", status=3)
    expect_refusal(done, "standard space")


@pytest.mark.parametrize("kind, order, units, step", [
    (nibabel.Nifti1Header, "<", 8, 2.6), (nibabel.Nifti1Header, ">", 16, 2600),
    (nibabel.Nifti2Header, ">", 24, 2.6e6)])
def test_frame_time_survives(kind, order, units, step):
    write((4, 4, 4, 3), kind=kind, order=order, xyzt_units=2 + units,
          pixdim=[1, 2, 2, 2, step, 1, 1, 1])
    recko("convert", "x.nii", "y.nii.gz")
    assert attributes("y.nii.gz")["frame_duration_s"] == 2.6


@pytest.mark.parametrize("shape, units, step", [
    ((4, 4, 4, 3), 2, 60), ((4, 4, 4, 3), 10, 0), ((4, 4, 4), 10, 1)])
def test_no_frame_time_is_made_up(shape, units, step):
    write(shape, xyzt_units=units, pixdim=[1, 2, 2, 2, step, 1, 1, 1])
    assert "frame_duration_s" not in attributes("x.nii")


def test_metres_and_the_units_that_recko_wrote():
    found = attributes(write(xyzt_units=1, descrip="recko 1, format version 1; Bq/ml"))
    assert list(found["voxel_size_mm"]) == [2000] * 3 and found["units"] == "Bq/ml"


@pytest.mark.parametrize("fields, named", [
    ({"shape": (4, 4, 4, 1, 3)}, "dim[5]"),
    ({"shape": (4, 4, 4, 3), "intent_code": 2006}, "intent_code"),
    ({"shape": (4, 4, 4, 3), "xyzt_units": 34}, "xyzt_units"), ({"xyzt_units": 5}, "xyzt_units"),
    ({"shape": (4, 4, 4, 3), "xyzt_units": 10, "toffset": 30}, "toffset"),
    ({"pixdim": [1, 2, -2, 2, 1, 1, 1, 1]}, "pixdim[2]"),
    ({"pixdim": [1, 2, 2, 0, 1, 1, 1, 1], "qform": 0}, "pixdim[3]")])
def test_fields_that_are_refused(fields, named):
    expect_refusal(recko("info", write(**fields), status=3), named)


def test_a_mu_map_needs_a_place_in_the_scanner(scanner_deck):
    setting = "data.attenuation=x.nii"
    write(qform=0, sform=4)
    expect_refusal(run(scanner_deck, setting, status=3), "sform", "standard space")
    write(qform=1, sform=4)
    assert "centred at (4, 4, 4) mm" in run(scanner_deck, setting).stdout
