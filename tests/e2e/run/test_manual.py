"""Every page can be followed, and gives what it says."""
import re
from pathlib import Path

import nibabel
import numpy as np
import pytest
from manual import BUILDS, PAGES, blocks, follow
from PIL import Image
from support import DATA, ROOT, distance, full_speed, read, recko, run


def inside(name, centre, radius, half_length):
    image = nibabel.load(name)
    x, y, z = nibabel.affines.apply_affine(image.affine, np.indices(image.shape[:3]).T).T
    near = (np.hypot(x - centre[0], y - centre[1]) < radius) & (abs(z) < half_length)
    return image.get_fdata()[near]


def first_image(log):
    assert read("history/error", "first.h5")[-1] < 0.3 and Image.open("plot.png").width == 1000


def own_scanner(log):
    assert "dead_crystals" in log and Path("image-001.png").exists()
    for name in ("image.nii.gz", "smooth.nii.gz"):
        values = inside(name, (8, -5), 15, 10)
        assert values.mean(axis=0) == pytest.approx([50000, 50000], rel=0.02)
        assert values.std() < 0.2 * 50000


def own_matrix(log):
    assert read("history/regions/spot/mean", "own.h5")[-1] == pytest.approx(40, rel=0.05)


def clinical_scan(log):
    assert inside("suv.nii.gz", (10, 0), 40, 25).mean() == pytest.approx(3, rel=0.03)
    assert read("history/regions/body/mean", "suv.h5")[-1] == pytest.approx(3, rel=0.03)
    assert read("scatter_fraction", "suv.h5") == pytest.approx(
        read("scatter_fraction", "patient.h5"), abs=0.03)
    assert "randoms and scatter" in Path("suv.html").read_text()
    assert re.findall(r'(\w+) = "\?"', Path("mine.toml").read_text()) == [
        "ct_kvp", "patient_position", "isotope"]
    assert "energy_window_kev = [400, 650]" in Path("mine.toml").read_text()


def dynamic_study(log):
    assert inside("ki.nii.gz", (16, 10), 6, 1).mean() == pytest.approx(0.0375, rel=0.05)
    assert len(Path("curves.csv").read_text().splitlines()) == 21


def cluster(log):
    assert Path("requeued").exists() and "iteration 5/6" in log and "iteration 4/6" not in log
    run("cluster.toml", "solver.iterations=6", "output.file=alone.h5")
    assert distance(read(file="cluster.h5"), read(file="alone.h5")) < 1e-4
    assert len(read("history/log_likelihood", "batch.h5")) == 4


def models(log):
    image = read(file="with.h5")[0]
    assert [image[14:18, 14:18].mean(), image[14:18, 7:10].mean()] == pytest.approx(
        [1000, 1000], rel=0.05)
    assert read(file="without.h5")[0, 14:18, 14:18].mean() < 600


def image_quality(log):
    plain, smooth = (read("nema/background_variability", name) for name in ("nema.h5", "prior.h5"))
    assert smooth[0] < 0.8 * plain[0] and "contrast recovery (%)" in Path("nema.html").read_text()


CLAIMS = {check.__name__.replace("_", "-"): check for check in (
    first_image, own_scanner, own_matrix, clinical_scan, dynamic_study, cluster, models,
    image_quality)}


def has_examples(page):
    return (blocks(page, "toml") or blocks(page, "python")
            or not all(map(BUILDS.match, blocks(page, "sh"))))


@full_speed
@pytest.mark.parametrize("page", [page for page in PAGES if has_examples(page)])
def test_a_page_can_be_followed(page):
    name, version = Path(page).stem, recko("--version").stdout
    if (name if "other-jobs" in page else "DCMTK" if name == "dicom-bids" else "") not in version:
        pytest.skip("this build lacks it")
    if name == "microwave" and not (DATA / "fresnel").is_dir():
        pytest.skip("RECKO_TEST_DATA has no data")
    log = follow(page)
    assert "wrote " in log
    if name in CLAIMS:
        CLAIMS[name](log)


def test_ci_or_the_release_checks_run_what_builds():
    """The latter run all of the page on installing."""
    ci = (ROOT / ".ci/run").read_text().splitlines()
    commands = [line.split("#")[0].strip() for page in PAGES if "installing" not in page
                for block in blocks(page, "sh") if BUILDS.match(block)
                for line in block.splitlines()]
    assert len(commands) > 3 and [command for command in commands if command not in ci] == []


def anchors(page):
    return {re.sub(r"[^\w\- ]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", page.read_text(), re.M)}


def test_links_lead_somewhere_and_the_readme_names_every_page():
    for page in (ROOT / name for name in [*PAGES, "CHANGELOG.md"]):
        links = re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', page.read_text())
        for link, anchor in links:
            target = page.parent / link if link else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page, link)
    readme = (ROOT / "README.md").read_text()
    assert [page for page in PAGES if f"({page})" not in readme] == ["README.md"]


def test_the_keys_in_the_text_exist():
    keys, section = set(), ""
    for heading, key in re.findall(r"^(?:### `\[(.*)\]`|\| `(\w+)`)",
                                   recko("keys", "--markdown").stdout, re.M):
        section = heading or section
        keys.add(f"{section}.{key}")
    sections = "|".join({key.split(".")[0] for key in keys if "NAME" not in key})
    if "anderson" in recko("--version").stdout:
        for page in PAGES:
            named = re.findall(rf"`((?:{sections})\.\w+)[` ]", (ROOT / page).read_text())
            assert [key for key in named if key not in keys
                    and Path(key).suffix not in (".h5", ".hpp", ".html", ".toml")] == [], page
