"""Pictures by their pixels, and the report in a real browser."""
import base64
import io
import re
import shutil
from pathlib import Path

import h5py
import nibabel
import numpy as np
import pytest
import scipy.ndimage
from PIL import Image
from support import SMALL_SCANNER, read, recko, run, write_deck

EXTENT = np.array([26.25, 25, 6.25])
BORDER = (60, 60, 60)


def panels(file):
    """The part of each that shows the image, from the top left on, row by row."""
    pixels = np.asarray(Image.open(file).convert("RGB"))
    is_border = (pixels == BORDER).all(axis=2)
    labels, _ = scipy.ndimage.label(is_border)
    found = []
    for box in scipy.ndimage.find_objects(labels):
        if min(pixels[box].shape[:2]) > 100:
            rows = np.flatnonzero(is_border[box].mean(axis=1) < 0.5)
            columns = np.flatnonzero(is_border[box][rows].mean(axis=0) < 0.5)
            found.append(1.0 * pixels[box][rows[0]:rows[-1] + 1, columns[0]:columns[-1] + 1])
    return found


def brightest(panel):
    """From the panel's middle, to the right and downwards, in its own widths and heights."""
    light = panel.sum(axis=2)
    return (np.argwhere(light > 0.8 * light.max()).mean(axis=0) / light.shape - 0.5)[::-1]


@pytest.fixture
def deck():
    return write_deck(sections=SMALL_SCANNER, solver={"iterations": 6, "subsets": 3},
                      phantom={"kind": "sphere", "radius_mm": 2, "centre_mm": [5, -3, 1]},
                      output={"export": ["x.png"]})


def test_every_panel_shows_the_sphere_at_its_place_and_to_scale(deck):
    run(deck)
    found = panels("x.png")
    for panel, axes in zip(found, ([0, 1], [1, 2], [0, 2], [0, 2]), strict=True):
        assert brightest(panel) * EXTENT[axes] == pytest.approx(np.array([5, -3, 1])[axes], abs=0.6)
        assert panel.shape[1::-1] / EXTENT[axes] == pytest.approx([360 / EXTENT[0]] * 2, rel=0.03)


def test_a_file_in_the_patients_axes_is_shown_as_a_clinic_would(deck):
    run(deck, "image.patient_position=ffp", "output.export=x.nii")
    recko("convert", "x.nii", "x.png")
    # Feet first and prone, the scanner's +x and -y are to the patient's left and back.
    assert brightest(panels("x.png")[0]) * EXTENT[:2] == pytest.approx([5, 3], abs=0.6)


def test_the_projection_shows_what_the_slices_miss():
    image = np.zeros((20, 20, 20), "f4")
    image[6:14, 6:14, 6:14], image[2, 17, 3] = 1, 2
    nibabel.save(nibabel.Nifti1Image(image, np.diag([-1.0, -1, -1, 1])), "x.nii")
    recko("convert", "x.nii", "x.png")
    *slices, projection = panels("x.png")
    assert brightest(projection) == pytest.approx([-0.375, -0.325], abs=0.01)
    assert all(abs(brightest(panel)).max() < 0.01 for panel in slices)


def test_fine_noise_is_shown_by_its_mean_and_lone_points_are_not_missed(deck):
    def draw(image):
        nibabel.save(nibabel.Nifti1Image(image.astype("f4"), np.eye(4)), "y.nii")
        recko("convert", "y.nii", "y.png", "--force")
        return panels("y.png")
    assert np.median(draw(np.indices((1440, 1440, 1))[0] % 2)[0][..., 2]) == 0
    points = np.zeros((30, 30, 30))
    points[3, 4, 5] = points[25, 26, 27] = 1
    assert all(panel.max() == 255 for panel in draw(points))


def test_the_deck_may_choose_slices_and_colours(deck):
    run(deck, "output.slices_mm=-8,8,-2", "output.window=0,1", "phantom.activity=1",
        "simulation.noise=false")
    assert [panel.max() > 200 for panel in panels("x.png")] == [False, False, False, True]


def test_frames_share_their_colours_and_the_anatomy_lies_under_them(deck):
    anatomy = np.zeros((21, 20, 5), "f4")
    anatomy[:5] = 300
    anatomy.T.tofile("mr.raw")
    log = run(deck, "simulation.noise=false", "frames.duration_s=[10, 10]",
              "calibration.half_life_s=1e9").stdout
    assert "wrote 2 files, x-000.png to x-001.png\n" in log
    with h5py.File("result.h5", "r+") as f:
        f["image"][1] *= 0.4
    recko("convert", "result.h5", "dim.png")
    assert [panels(f"dim-00{k}.png")[0][..., 2].max() for k in (0, 1)] == [255, 0]
    assert "wrote x.png\n" in run(deck, "output.anatomy=mr.raw").stdout
    found = panels("x.png")
    assert len(found) == 7
    plain, fused = (found[k][5:-5, 3:40] for k in (0, 4))
    assert plain[..., 2].max() == 0 and (fused[..., 2] == 102).all()


@pytest.fixture
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    if not shutil.which("chromedriver"):
        pytest.skip("there is no chromedriver")
    options = webdriver.ChromeOptions()
    for option in ("--headless", "--no-sandbox", "--disable-dev-shm-usage",
                   "--window-size=1300,1400"):
        options.add_argument(option)
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        driver.implicitly_wait(30)
        driver.set_network_conditions(offline=True, latency=0, throughput=0)
        yield driver


class Viewer:
    def __init__(self, browser, file):
        self.browser = browser
        browser.get(Path(file).absolute().as_uri())

    def __getitem__(self, name):
        return self.browser.find_element("id", name)

    def settle(self):
        self.browser.execute_async_script("show().then(arguments[0])")

    def press(self, name, keys):
        self[name].send_keys(keys)
        self.settle()

    def readout(self):
        place, frame, value = re.fullmatch(
            r"At \((.*)\) mm(.*): (\S+).*", self["readout"].text).groups()
        return [float(mm) for mm in place.split(",")], frame, float(value)

    def pixels(self, name):
        address = self.browser.execute_script("return arguments[0].toDataURL()", self[name])
        return np.asarray(Image.open(io.BytesIO(base64.b64decode(address.split(",")[1]))))


def test_the_viewer_in_a_browser(deck, browser):
    from selenium.webdriver import ActionChains, Keys
    name = "<script>alert(1)<img src=x onerror=alert(2)>.h5"
    run(deck, "frames.duration_s=[10, 30]", "calibration.half_life_s=100", f"output.file={name}",
        "data.attenuation=phantom", "output.export=r.html")
    image, sensitivity = read(file=name), read("sensitivity", name)
    viewer = Viewer(browser, "r.html")

    def expect(values):
        place, frame, value = viewer.readout()
        x, y, z = np.round((np.array(place) + EXTENT / 2) / 1.25 - 0.5).astype(int)
        assert value == pytest.approx(values[z, y, x], rel=0.01, abs=1e-4 * values.max())
        return (x, y, z), frame

    start, frame = expect(image[1])
    assert frame == ", frame 1, 10 to 40 s" and image[1][start[::-1]] > 0.5 * image[1].max()
    assert not browser.find_element("css selector", "figure.picture").is_displayed()
    window = viewer["to"].get_attribute("value")
    viewer.press("frame", Keys.LEFT)
    assert expect(image[0]) == (start, ", frame 0, 0 to 10 s")
    assert viewer["to"].get_attribute("value") == window

    before = viewer.pixels("transverse")
    viewer.press("z", Keys.LEFT)
    viewer.press("transverse", Keys.UP)
    assert expect(image[0])[0] == (*start[:2], start[2] - 2)
    assert not np.array_equal(viewer.pixels("transverse"), before)

    # The image is 380 pixels wide, from 84 at the left and 50 at the top.
    size = viewer["transverse"].size
    ActionChains(browser).move_to_element_with_offset(
        viewer["transverse"], round(84 + 380 * 3.5 / 21 - size["width"] / 2),
        round(50 + 380 * 15.5 / 21 - size["height"] / 2)).click().perform()
    viewer.settle()
    assert expect(image[0])[0][:2] == (3, 15)

    def white():
        return (viewer.pixels("projection") == 255).all(axis=2).sum()
    few = white()
    viewer["to"].clear()
    viewer.press("to", f"{image.max() / 20:.3g}")
    assert white() > 2 * few + 100
    plain = viewer.pixels("sagittal")
    viewer.press("show", Keys.DOWN)
    expect(sensitivity)
    assert not np.array_equal(viewer.pixels("sagittal"), plain)

    text = browser.find_element("tag name", "body").text
    assert name in text and "Mean activity of each plane" in text
    assert re.search(r"\n1 10 30 1\.1", text)
    assert browser.get_log("browser") == []
