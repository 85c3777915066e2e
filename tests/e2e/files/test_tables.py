"""A table's heading is followed or refused, and events in a table are those of HDF5."""
from pathlib import Path

import h5py
import numpy as np
import pytest
from rings import save_events
from support import distance, expect_refusal, read, recko, run


def write(name, heading, *columns, between=",", end=""):
    rows = (between.join(map(str, row)) for row in zip(*columns))
    Path(name).write_text("\n".join([heading, *rows, end]), encoding="utf-8")
    return name


@pytest.fixture
def plain(ring):
    """The image from a clean table of crystals."""
    save_events(*ring.blob(decays=3000)[:2])
    run(ring.deck())
    return read()


@pytest.mark.parametrize("heading, mm, between, end", [
    ("pos_z,pos_x,pos_y", 1, ",", "Total,0,0"),
    ("posZ_cm;posX_cm;posY_cm", 10, ";", ";;\nMean:;0;0\nSum;0;0"),
    ("z (m)\tx (m)\ty (m)", 1000, "\t", "Grand total\t0"),
    ("# Columns: z [µm] x [µm] y [µm]" + "\n# a remark" * 20, 1e-3, " ", ""),
    ("Z centre,X centre,Y centre_cm\n(cm),(cm),(cm)", 10, ",", ""),
    ("Radius 4 cm\n% z/cm x/cm y/cm", 10, " ", ""),
])
def test_crystals_follow_their_heading(ring, plain, heading, mm, between, end):
    x, y, z = ring.xyz.T / mm
    write("a.csv", heading, z, x, y, between=between, end=end)
    run("deck.toml", "scanner.crystals=a.csv")
    assert distance(read(), plain) < 1e-6  # A change of unit rounds the positions.


@pytest.mark.parametrize("text, words", [
    ("axial,across,up\n1,2,3", "needs the columns x, y and z"),
    ("# axial across up\n1 2 3", "needs the columns x, y and z"),
    ("x (ft),y (ft),z (ft)\n1,2,3", '"x (ft)" above is unknown; did you mean x? Its unit'),
    ("x,y,z\nft,ft,ft\n1,2,3", '"x ft" above is unknown'),
    ("x,y,z,depth_px\n1,2,3,4", '"depth_px" above is unknown'),
    ("x,y,z,global_id\n1,2,3,1", '"global_id" above is unknown'),
    ("# z x y in cm\n1 2 3", "the heading above has 5"),
    ("Positions in m\nx,y,z\n1,2,3", "speaks of m"),
    ("# lengths are all in cm\n1 2 3", "speaks of cm"),
    ("x y z\nlost row\n1 2 3", "neither a row nor a unit"),
    ("x,y,z,name\n1,2,3,a\n1,2,3,Total\n4,5,7,b", '"Total" in line 3 marks a summary'),
    ("x,y,z,dead\n1,2,3,maybe", "0, 1, TRUE or FALSE"),
])
def test_headings_of_crystals_that_are_refused(text, words):
    Path("a.csv").write_text(text + "\n")
    expect_refusal(recko("info", "a.csv", status=3), words)


def test_a_named_total_is_no_crystal():
    Path("a.csv").write_text("name,x,y,z,x_error\na,40,0,0,1\nb,0,40,0,1\nTotal,40,40,0,2\n")
    Path("b.csv").write_text("40,0,0\n0,40,0\n")
    assert recko("info", "a.csv").stdout == recko("info", "b.csv").stdout


def test_efficiencies_follow_their_heading(ring, plain):
    percent, ids = 50 + np.arange(ring.count) % 7 * 10, np.arange(ring.count)
    run("deck.toml", "data.efficiencies=" + write("a.csv", "", percent / 100))
    expected = read()
    assert distance(expected, plain) > 0.01
    for heading, columns in [("Efficiency (%),Crystal no.", (percent[::-1], ids[::-1])),
                             ("ring,crystal,eff", (ring.ring, ring.number, percent / 100)),
                             ("ring,crystal,eff (%)", (ring.ring[::-1], ring.number[::-1],
                                                       percent[::-1])),
                             ("Crystal efficiencies", (percent / 100,))]:
        run("deck.toml", "data.efficiencies=" + write("a.csv", heading, *columns, end="Mean: 1"))
        assert np.array_equal(read(), expected)
    empty = [""] * ring.count
    for heading, columns, words in [
            ("id,efficiency", (ids, empty), 'field 2 must be a number, not ""'),
            ("efficiency,id", (empty, ids), 'field 1 must be a number, not ""'),
            ("", (ids, empty), "only the crystals' numbers"),
            ("loss", (percent,), "needs the column efficiency"),
            ("ring,crystal,eff", (ring.ring + 1, ring.number, percent), "ring 5 is not in the"),
            ("module,crystal,eff", (ring.ring, ring.number[::-1], percent), "have a column id")]:
        file = write("a.csv", heading, *columns)
        expect_refusal(run("deck.toml", "data.efficiencies=" + file, status=3), words)


def test_events_in_a_table_give_the_image_of_hdf5(ring):
    first, second, tof = ring.blob(decays=3000)
    rng = np.random.default_rng(4)
    ms, delayed = np.sort(rng.integers(0, 9000, len(tof))), rng.random(len(tof)) < 0.1
    tof = np.rint(tof)
    save_events(first, second, time_s=ms / 1000, delayed=delayed.astype("u1"), tof_ps=tof)
    deck = ring.deck(frames={"duration_s": [4, 4]}, tof={"fwhm_ps": 200, "window_ps": 2000})
    run(deck)
    expected = read()
    assert expected.shape[0] == 2 and expected.max() > 0
    for file in (
            write("a.csv", "crystal1,crystal2,time_s,delayed,tof_ps", first, second, ms / 1000,
                  delayed.astype(int), tof),
            write("a.dat", "Scan 7\n\tTOF (ns)\tDet B\tDet A\tTime [ms]\tisDelayed", range(len(ms)),
                  tof / 1000, second, first, ms, np.where(delayed, "TRUE", "FALSE"), between="\t",
                  end="Total\t1\t2\t3\t4\t5")):
        run(deck, f"data.events={file}")
        assert np.array_equal(read(), expected)
        described = recko("info", file).stdout
        assert described.startswith("format: table of events\n")
        assert recko("info", "events.h5").stdout.endswith(described.split("\n", 1)[1])


def test_converting_events_keeps_every_list(ring):
    lists = {"crystal1": [0, 7], "crystal2": [30, 31], "time_s": [0.5, 2], "delayed": [0, 1],
             "tof_ps": [-20, 35], "counts": [2, 3], "factor": [0.5, 0.25],
             "randoms_per_s": [0.125, 4], "scatter_per_s": [1.5, 8]}
    write("a.csv", ",".join(lists), *lists.values())
    recko("convert", "a.csv", "a.h5", "--like", ring.save())
    with h5py.File("a.h5") as f:
        assert {name: values[()].tolist() for name, values in f["events"].items()} == lists
        assert f["events"].attrs["factor_has_efficiency"] == 1
        assert f["events"].attrs["factor_has_attenuation"] == 1


@pytest.mark.parametrize("text, words", [
    ("crystal1,crystal2,energy\n0,30,511", '"energy" above is unknown'),
    ("crystal1,crystal2,time\n0,30,5", '"time" above needs its unit'),
    ("crystal1,crystal2,times\n0,30,5", '"times" above is unknown'),
    ("crystal1,crystal2,tof_mm\n0,30,5", '"tof_mm" above is unknown'),
    ("crystal1,crystal2,time_s,time_ms\n0,30,5,5000", "two columns are named time"),
    ("crystal1,crystal2,delayed\n0,30,\n1,31,1", "a.csv:2: field 3"),
    ("crystal1,crystal2\n0,30\n1,-1", "a.csv:3: field 2"),
    ("crystal1,crystal2\n0,3000", "the scanner's are 0 to 239"),
    ('crystal1,crystal2,time_ms\n0,30,999\n1,31,"1,200"', "may mark thousands"),
    ("0,30\n1,31", "names the columns crystal1 and crystal2"),
])
def test_tables_of_events_that_are_refused(ring, text, words):
    Path("a.csv").write_text(text + "\n")
    expect_refusal(run(ring.deck(), "data.events=a.csv", status=3), words)


def test_events_are_no_crystals(ring):
    save_events([0], [1])
    write("a.csv", "crystal1,crystal2,time_s", [0, 1], [5, 6], [1, 2])
    expect_refusal(run(ring.deck(), "scanner.crystals=a.csv", status=3), "that of events")
