"""DICOM series, against pydicom and dcm2niix."""
import json
import shutil
import subprocess
from pathlib import Path

import nibabel
import numpy as np
import pytest
from rings import save_events
from support import distance, expect_refusal, read, recko, run

pydicom = pytest.importorskip("pydicom")
SAMPLES = Path(pydicom.__file__).parent / "data/test_files"
pytestmark = pytest.mark.skipif(
    "DCMTK" not in recko("--version").stdout or not shutil.which("dcm2niix"),
    reason="it needs a recko with DCMTK, and dcm2niix")

DICOM = 'output.export=["pet.dcm", "pet.nii"]'


def canonical(file):
    return nibabel.as_closest_canonical(nibabel.load(file))


def by_dcm2niix(folder):
    shutil.rmtree("theirs", ignore_errors=True)
    Path("theirs").mkdir()
    subprocess.run(["dcm2niix", "-f", "x", "-o", "theirs", folder], check=True, capture_output=True)
    return canonical("theirs/x.nii")


def assert_same(image, other, precision):
    assert np.allclose(image.affine, other.affine, atol=2e-3)
    assert np.abs(image.get_fdata() - other.get_fdata()).max() <= precision


def save_ct(values, corner, position="HFS"):
    """[slice][row][column] of 3 x 4 x 5 mm, from pydicom's CT, unsorted and each with a rescale."""
    Path("ct").mkdir(exist_ok=True)
    Path("ct/README.txt").write_text("Not a slice.")
    for i, plane in enumerate(values):
        data = pydicom.dcmread(SAMPLES / "CT_small.dcm")
        data.Rows, data.Columns = plane.shape
        data.RescaleSlope, data.RescaleIntercept = 0.5**(i % 3), -1024 + i
        data.PixelData = ((plane + 1024 - i) * 2**(i % 3)).astype("<i2").tobytes()
        data.PixelSpacing, data.PatientPosition = [4, 3], position
        data.ImagePositionPatient = [corner[0], corner[1], corner[2] + 5 * i]
        data.SOPInstanceUID += str(i)
        data.InstanceNumber = len(values) - i
        data.save_as(f"ct/{i * 5 % len(values)}")


@pytest.fixture
def deck(ring):
    first, second, _ = ring.blob(decays=3000)
    save_events(first, second, time_s=np.linspace(0, 29.9, len(first)))
    return ring.deck(frames={"duration_s": [10, 20]},
                     calibration={"factor": 5000, "isotope": "O-15", "dose_mbq": 200,
                                  "injection_s": -60, "weight_kg": 70, "reference_s": 5})


@pytest.mark.parametrize("name", [
    "CT_small.dcm", "MR_small_bigendian.dcm", "MR_small_implicit.dcm", "MR_small_RLE.dcm",
    "MR_small_jpeg_ls_lossless.dcm"])
def test_the_values_of_pydicoms_samples(name):
    data = pydicom.dcmread(SAMPLES / (name[:8] + ".dcm"))
    recko("convert", SAMPLES / name, "x.nii")
    image = canonical("x.nii")
    assert np.array_equal(image.get_fdata()[::-1, ::-1, 0].T,
                          data.pixel_array + float(data.get("RescaleIntercept", 0)))
    corner = image.affine @ [data.Columns - 1, data.Rows - 1, 0, 1]
    assert np.allclose(corner[:3] * [-1, -1, 1], list(data.ImagePositionPatient), atol=1e-3)


def test_a_series_of_pydicoms_samples():
    folder = SAMPLES / "dicomdirtests/98892001/CT5N"
    recko("convert", folder, "x.nii")
    assert_same(canonical("x.nii"), by_dcm2niix(folder), 0)


@pytest.mark.parametrize("position", ["hfs", "hfp", "ffs", "ffp"])
def test_dcm2niix_gives_reckos_nifti(deck, position):
    run(deck, DICOM, f"image.patient_position={position}", "image.centre_mm=[3, -2, 1]",
        "image.isocentre_mm=[10, -150, -700]")
    precision = read().max() / 32767
    assert_same(canonical("pet.nii"), by_dcm2niix("pet.dcm"), precision)
    assert json.loads(Path("theirs/x.json").read_text())["FrameDuration"] == [10, 20]

    recko("convert", "pet.dcm", "back.nii")
    assert_same(canonical("back.nii"), canonical("pet.nii"), precision)
    back = json.loads(Path("back.json").read_text())
    assert (back["FrameTimesStart"], back["InjectionStart"]) == ([-5, 5], -65)
    for source in ("result.h5", "pet.nii"):
        recko("convert", source, "again.dcm", "--force")
        assert_same(canonical("pet.nii"), by_dcm2niix("again.dcm"), precision)


def test_a_clinic_finds_the_suv_from_the_tags(deck):
    run(deck, "output.units=suv", "output.file=suv.h5")
    expect_refusal(run(deck, DICOM, status=2), "image.patient_position", "left and right")
    run(deck, DICOM, "image.patient_position=ffp")
    data = pydicom.dcmread("pet.dcm/recko-00012.dcm")
    assert (data.Units, data.DecayCorrection, data.ActualFrameDuration) == ("BQML", "START", 20000)
    left = 0.5**((np.linspace(10, 30, 20001) - 5) / 122.4)
    assert float(data.DecayFactor) == pytest.approx(1 / left.mean(), rel=1e-5)
    tracer = data.RadiopharmaceuticalInformationSequence[0]
    waited = (pydicom.valuerep.DT(data.SeriesDate + data.SeriesTime)
              - pydicom.valuerep.DT(tracer.RadiopharmaceuticalStartDateTime)).total_seconds()
    dose = tracer.RadionuclideTotalDose * 0.5**(waited / tracer.RadionuclideHalfLife)
    suv = data.pixel_array * float(data.RescaleSlope) * 1000 * float(data.PatientWeight) / dose
    assert distance(suv, read(file="suv.h5")[1, 4, ::-1]) < 2e-4

    done = run(deck, DICOM, "image.patient_position=ffp", "frames.duration_s=[30]")
    assert "pet.dcm.earlier-1" in done.stderr and len(list(Path("pet.dcm").iterdir())) == 7


def test_a_ct_places_the_patient_and_lends_its_frame_of_reference(deck):
    z, y, x = np.meshgrid(np.arange(-3, 4) * 5, np.arange(-8, 9) * 4, np.arange(-11, 12) * 3,
                          indexing="ij")
    hounsfield = np.where(np.hypot(x + 5, y + 4) < 22, 100 + 4 * x + 3 * z, -1000)
    save_ct(hounsfield, [-33 + 2, -32 - 140, -15 - 600], "FFS")
    expect_refusal(run(deck, "data.ct=ct", status=2), "image.isocentre_mm", "[2, -140, -600]")
    run(deck, "data.ct=ct", "image.isocentre_mm=[2, -140, -600]", DICOM)

    # Feet first and supine, only x is against DICOM's.
    affine = np.c_[np.diag([3, 4, 5, 0])[:, :3], [-33, -32, -15, 1]]
    nibabel.Nifti1Image(hounsfield.T[::-1].astype("f4"), affine).to_filename("ct.nii")
    run(deck, "data.ct=ct.nii", "data.ct_kvp=120", "output.file=nifti.h5")
    assert distance(read(), read(file="nifti.h5")) < 1e-6

    ct, pet = pydicom.dcmread("ct/0"), pydicom.dcmread("pet.dcm/recko-00004.dcm")
    for keyword in ("FrameOfReferenceUID", "StudyInstanceUID", "PatientID", "PatientPosition"):
        assert pet[keyword].value == ct[keyword].value
    assert list(pet.ImagePositionPatient) == [2 - 27, -140 - 25.5, -600]
    assert pet.SeriesInstanceUID != ct.SeriesInstanceUID and "ATTN" in pet.CorrectedImage
    for name in ("result.h5", "pet.json", "pet.nii"):
        assert str(ct.PatientName).encode() not in Path(name).read_bytes()


def test_damage_is_refused_with_its_place():
    save_ct(np.zeros((7, 4, 4)), [0, 0, 0])
    shutil.copy("ct/3", "ct/copy of 3")
    assert "4 x 4 x 7 voxels" in recko("info", "ct").stdout
    whole = Path("ct/1").read_bytes()
    for size in (150, len(whole) - 150):
        Path("ct/1").write_bytes(whole[:size])
        expect_refusal(recko("info", "ct", status=3), "ct/1:", "cut off")
    Path("ct/1").unlink()
    expect_refusal(recko("info", "ct", status=3), "one missing in the 10 mm", "ct/6")
    shutil.copy(SAMPLES / "MR_small.dcm", "ct")
    expect_refusal(recko("info", "ct", status=3), "2 series")
    expect_refusal(recko("info", SAMPLES / "MR_truncated.dcm", status=3), "cut off")
    expect_refusal(recko("info", SAMPLES / "MR_small_jp2klossless.dcm", status=3), "JPEG 2000")


def test_only_an_unknown_ending_is_answered_with_the_known_ones(stored):
    done = run(stored.deck, DICOM, status=2, env={"DCMDICTPATH": "absent.dic"})
    expect_refusal(done, "pet.dcm", "DCMDICTPATH")
    assert ".html" not in done.stderr
    expect_refusal(run(stored.deck, "output.export=pet.xyz", status=2), ".nii", ".csv", ".html")
