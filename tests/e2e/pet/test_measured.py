"""Public data from real scanners."""
import numpy as np
import pytest
from rings import centroid
from support import DATA, ROOT, distance, full_speed, needs_data, read, recko, run, write_deck

pytestmark = needs_data
MMR = DATA / "pet/stir_mmr_listmode"
SAFIR = DATA / "pet/stir_safir_point"


@full_speed
def test_the_safir_point_is_where_its_lines_meet():
    assert "35,887, of which 35,844 prompts and 43" in recko(
        "info", SAFIR / "point_5.clm.safir").stdout
    run(write_deck(data={"events": SAFIR / "point_5.clm.safir"},
                   scanner={"crystals": SAFIR / "crystal_map_front.txt"},
                   image={"shape": [41, 41, 41], "voxel_size_mm": [1, 1, 1]}))
    assert np.linalg.norm(centroid(above=0.05) - [4.58, 0.01, 0]) < 0.5


@pytest.mark.parametrize("name", ["PET_ACQ_small.l.hdr.STIR", "small_listmode_file.l"])
def test_the_mmr_sample_decodes(name):
    text = recko("info", MMR / name).stdout
    assert "218,881 prompts and 35,320 delayed" in text and "time tags: 613" in text
    recko("convert", MMR / name, "events.h5")
    first, second = (read(f"events/crystal{k}", "events.h5") for k in (1, 2))
    assert (divmod(first[0], 504), divmod(second[0], 504)) == ((29, 33), (15, 327))
    assert np.all(first % 9 != 0) and np.all(second % 9 != 0)


@full_speed
def test_the_mmr_sample_reconstructs_in_frames():
    done = run(ROOT / "inputs/pet/mmr-sample.toml", f"data.events={MMR}/PET_ACQ_small.l.hdr.STIR",
               "image.shape=24,24,8", "image.voxel_size_mm=20,20,32", "frames.duration_s=0.3,0.32",
               "solver.subsets=1", "output.filter_fwhm_mm=0", "output.file=result.h5")
    assert "218881 counts in 2 frames" in done.stdout
    early, late = read()
    assert np.corrcoef(early.ravel(), late.ravel())[0, 1] > 0.9
    assert early[:, 6:18, 6:18].sum() > 0.7 * early.sum()


def test_smalllong_by_osem_and_fbp():
    deck = write_deck(data={"prompts": DATA / "pet/stir_smalllong/smalllong.hs",
                            "negative_counts": "clip"},
                      solver={"iterations": 3, "subsets": 8}, output={"filter_fwhm_mm": 12})
    assert "negative values are set to 0" in run(deck, "output.file=osem.h5").stdout
    run(deck, "solver.algorithm=fbp")
    assert distance(read(), read(file="osem.h5")) < 0.2
