"""Tables of crystals and list-mode files give what their HDF5 twins give."""
from pathlib import Path

import numpy as np
import pytest
from rings import Rings, centroid, flags, save_castor_data, save_events
from support import distance, expect_refusal, read, recko, run, save

POSITIONS = ["x", "y", "z"]


@pytest.fixture
def events(ring):
    """Events in events.h5, with their image in plain.h5."""
    first, second, tof = ring.blob(decays=6000)
    save_events(first, second)
    run(ring.deck(), "output.file=plain.h5")
    ring.save_castor()
    return first, second, tof


def table(ring, columns, between=" ", scale=1.0):
    values = {"ring": ring.ring, "crystal": ring.number, "layer": 0 * ring.ring,
              "id": np.arange(ring.count), "name": [f"c{i}" for i in range(ring.count)],
              **dict(zip(POSITIONS, ring.xyz.T * scale))}
    return [between.join(str(values[name][i]) for name in columns) for i in range(ring.count)]


@pytest.mark.parametrize("make", [
    lambda r: table(r, POSITIONS),
    lambda r: table(r, ["id", *POSITIONS], "\t")[::-1],
    lambda r: ["# no names", ""] + table(r, ["ring", "crystal", "layer", *POSITIONS]),
    lambda r: ["My scanner, version 2", '"Name","Z (mm)","ID","X (mm)","Y (mm)"']
    + table(r, ["name", "z", "id", "x", "y"], ",")[::-1],
    lambda r: ["\ufeffx_cm;y_cm;z_cm\r"]
    + [line.replace(".", ",") + ";\r" for line in table(r, POSITIONS, ";", 0.1)],
    lambda r: ["#x [mm]  y [mm]  z [mm]"]
    + [line.replace(".", ",") + "  # a remark" for line in table(r, POSITIONS, "  ")],
])
def test_tables_as_people_save_them(ring, events, make):
    Path("my map.dat").write_text("\n".join(make(ring)), newline="")
    run("deck.toml", "scanner.crystals=my map.dat")
    assert distance(read(), read(file="plain.h5")) < 1e-6


def test_dead_crystals_in_the_table(ring, events):
    rows = [f"{line} {int(i == 7)}" for i, line in enumerate(table(ring, POSITIONS))]
    Path("map.txt").write_text("\n".join(["x y z dead", *rows]))
    run("deck.toml", "scanner.crystals=map.txt")
    run("deck.toml", "scanner.dead_crystals=7", "output.file=listed.h5")
    assert distance(read(), read(file="listed.h5")) < 1e-6 < distance(read(), read(file="plain.h5"))


def test_efficiencies_follow_their_ids(ring, events):
    rows = [f"{i};{'0,0' if i == 7 else '1,0'}" for i in reversed(range(ring.count))]
    Path("efficiencies.csv").write_text("\n".join(["ID;Efficiency", *rows]))
    run("deck.toml", "data.efficiencies=efficiencies.csv")
    run("deck.toml", "scanner.dead_crystals=7", "output.file=listed.h5")
    assert np.array_equal(read(), read(file="listed.h5"))
    Path("efficiencies.csv").write_text("\n".join(["id", *map(str, range(ring.count))]))
    expect_refusal(run("deck.toml", "data.efficiencies=efficiencies.csv", status=3),
                   "needs the column efficiency")


@pytest.mark.parametrize("text, words", [
    ("1 2 3\n4 5\n", "map.txt:2: it has 2 fields"), ("1 2 3\n4 five 6\n", "map.txt:2: field 2"),
    ("1 2 3\n4 nan 6\n", "map.txt:2: field 2"), ("x y z\n", "no rows of numbers"),
    ("1 2 3\n", "at least two"), ("1.5 2 3 0 0 1\n", "need a heading"),
    ("x y z efficency\n1 2 3 1\n", "did you mean efficiency?"), ("x y w\n1 2 3\n", "x, y and z"),
    ("0 1 2 3\n0 4 5 6\n", "0 is there twice"), ("1 1 2 3\n2 4 5 6\n", "from 0 to 1"),
    ("x,y,z,efficiency\n1,2,3\n", "the heading above has 4"), ("1,#N/A,3\n", "map.txt:1: field 2"),
    ("x y z depth\n1 2 3 -1\n", "negative"), ("x y z\n0 9 0\n0 -9 0\n", "the scanner's are 0 to 1"),
])
def test_bad_tables(ring, text, words):
    save_events([0], [5])
    Path("map.txt").write_text(text)
    expect_refusal(run(ring.deck(), "scanner.crystals=map.txt", status=3), words)


@pytest.mark.parametrize("lists, status, words", [
    ({"crystal2": [5, -1]}, 3, "impossible crystal2"), ({"crystal2": [5]}, 3, "has 1 values"),
    ({"time_s": [0, np.nan]}, 3, "time of event 1"), ({"time_ms": [0, 1]}, 3, "time_s"),
    ({"counts": [1, -2]}, 3, "negative_counts"), ({"tof_ps": [0, 1]}, 2, "tof.fwhm_ps is needed"),
    ({"factor": [1, 2]}, 2, "the sensitivity needs them"),
])
def test_bad_events(ring, lists, status, words):
    save_events([0, 1], [24, 25], **lists)
    expect_refusal(run(ring.deck(), status=status), words)


@pytest.mark.parametrize("lists, attributes, words", [
    ({"is_delayed": [0, 1]}, {}, ["/events/is_delayed", "did you mean delayed?", "another group"]),
    ({"duration_s": 5}, {}, ["/events/duration_s", "as an attribute"]),
    ({}, {"factor": [1, 2]}, ["factor", "as a list"]),
    ({}, {"duration_s": "5"}, ["duration_s", "a number"]), ({}, {"kind": 1}, ["kind", "text"]),
    ({}, {"duration_ms": 5}, ["duration_ms", "did you mean duration_s?"]),
    ({}, {"TOF_FWHM": 5}, ["did you mean tof_fwhm_ps?"]), ({}, {"Kind": "histogram"}, ["kind?"]),
    ({}, {"factor_has_atenuation": 0}, ["did you mean factor_has_attenuation?"]),
])
def test_misnamed_lists_and_attributes(ring, lists, attributes, words):
    save_events([0, 1], [24, 25], attributes=attributes, **lists)
    expect_refusal(run(ring.deck(), status=3), *words)


def test_notes_beside_the_events_are_kept_apart(ring, events):
    save_events(*events[:2], attributes={"start_date": "Monday", "operator": 7},
                **{"notes/energy_kev": [511]})
    run("deck.toml")
    assert np.array_equal(read(), read(file="plain.h5"))


def test_siemens_header_limits_the_ring_difference(ring):
    def header(views):
        Path("scan.hdr").write_text(
            "!INTERFILE :=\nname of data file := scan.l\ndata format := CoincidenceList\n"
            f"%number of projections := 20\n%number of views := {views}\nnumber of rings := 5\n"
            "%maximum ring difference := 1\n")
        return "data.events=scan.hdr"

    (np.arange(20 * 24 * 13, dtype="<u4") | 1 << 30).tofile("scan.l")
    run(ring.deck(), header(24))
    for mm, same in ((5, True), (99, False)):
        run("deck.toml", header(24), f"scanner.max_axial_mm={mm}", "scanner.from_data=false",
            "output.file=twin.h5")
        assert (distance(read("sensitivity"), read("sensitivity", "twin.h5")) < 1e-6) == same
    Path("result.h5").unlink()
    expect_refusal(run("deck.toml", header(12), status=3), "%number of views")


def test_safir(ring, events):
    first, second = (np.r_[values, 0].astype("u8") for values in events[:2])
    u = np.uint64
    words = (first // u(48) | second // u(48) << u(8) | first % u(48) << u(16)
             | second % u(48) << u(32))
    words[-1] |= u(1 << 62 | 24 << 32)
    tags = np.array([1 << 63 | 7000, 1 << 63 | 8999], "u8")
    data = b"SAFIR CListModeData".ljust(32, b"\0") + np.insert(words, [0, 100], tags).tobytes()
    Path("scan").write_bytes(data)
    text = recko("info", "scan").stdout
    assert "1 delayed" in text and "2 s from 7 s" in text
    run("deck.toml", "data.events=scan", "data.randoms=none")
    assert distance(read(), read(file="plain.h5")) < 1e-6
    run("deck.toml", "data.events=scan", "data.randoms=none", "frames.duration_s=[1, 1]")
    assert (read()[0] * read("sensitivity")).sum() == pytest.approx(100)
    recko("convert", "scan", "scan.h5", "--like", "crystals.txt")
    run("deck.toml", "data.events=scan.h5", "scanner.crystals=", "data.randoms=none")
    assert distance(read(), read(file="plain.h5")) < 1e-6
    Path("scan").write_bytes(data[:-3])
    expect_refusal(run("deck.toml", "data.events=scan", status=3), "cut off")
    Path("scan").write_bytes(data + bytes([9] * 8)[:7] + b"\0")
    expect_refusal(run("deck.toml", "data.events=scan", status=3), "which the scanner does not")


def test_castor_list_mode_with_every_field(ring, events):
    first, second, tof = events
    rng = np.random.default_rng(6)
    i, j = np.triu_indices(ring.count, 1)
    attenuation, norm = rng.uniform(1, 2, (2, ring.count, ring.count))
    pair = np.minimum(first, second), np.maximum(first, second)
    scatter, randoms = rng.uniform(0, 1e-4, len(tof)), rng.uniform(0, 1e-2, len(tof))
    both = flags("Attenuation correction", "Normalization correction")
    timing = {"TOF resolution (ps)": 80, "List TOF measurement range (ps)": 900}
    save_castor_data("scan", "list-mode", [
        ("<u4", 0), ("<f4", attenuation[pair]), ("u1", 0), ("<f4", scatter), ("<f4", randoms),
        ("<f4", norm[pair]), ("<f4", tof), ("<u4", first), ("<u4", second)], **both, **timing,
        **flags("Coincidence kind", "Scatter correction", "Random correction", "TOF information"))
    save_castor_data("norm", "normalization", [("<f4", attenuation[i, j]), ("<f4", norm[i, j]),
                                               ("<u4", j), ("<u4", i)], **both)
    castor = ["data.events=scan.cdh", "scanner.crystals=", "matrix.fov_radius_mm=40"]
    expect_refusal(run("deck.toml", *castor, status=2), "the sensitivity needs them")
    run("deck.toml", *castor, "data.normalisation=norm.cdh")

    save("factors.h5", multiplicative=(1 / (attenuation * norm)).ravel())
    save_events(second, first, tof_ps=-tof, scatter_per_s=scatter + randoms / (900 * 0.149896229),
                attributes={"tof_fwhm_ps": 80, "duration_s": 10})
    run("deck.toml", "data.multiplicative=factors.h5", "scanner.crystals=ring.hscan",
        "matrix.fov_radius_mm=40", "output.file=twin.h5")
    assert distance(read(), read(file="twin.h5")) < 1e-4
    assert np.allclose(centroid(above=0.2), [9, -6, 2.5], atol=0.6)


@pytest.mark.parametrize("subsets", [1, 3])
def test_castor_histograms_with_frames(ring, events, subsets):
    i, j = (values[1::2] for values in np.triu_indices(ring.count, 1))
    rows = i * ring.count + j
    counts = ring.histogram(*events[:2])
    norm = np.random.default_rng(7).uniform(1, 2, len(i))
    save_castor_data("scan", "histogram", [
        ("<u4", np.repeat([0, 4000], len(i))), ("<f4", 1e-3), ("<f4", np.tile(norm, 2)),
        ("<f4", np.r_[counts[rows], 3 * counts[rows]]), ("<f4", 2e-3), ("<u4", np.tile(i, 2)),
        ("<u4", np.tile(j, 2))],
        **flags("Random correction", "Normalization correction", "Scatter correction"))
    run("deck.toml", "data.events=scan.cdh", f"solver.subsets={subsets}",
        f"solver.iterations={6 // subsets}")
    factors = np.zeros(ring.count**2)
    factors[rows] = 1 / norm
    measured = counts * (factors > 0)
    save("bins.h5", counts=[measured, 3 * measured], multiplicative=factors,
         additive=np.outer([4, 6], 3e-3 * (factors > 0)))
    run("deck.toml", "data.prompts=bins.h5", "data.multiplicative=bins.h5", "solver.iterations=6",
        "data.additive=bins.h5", "output.file=twin.h5")
    assert list(read("frames/duration_s")) == [4, 6]
    # Noise parts three subsets from MLEM by 0.07; half the iterations would by 0.18.
    assert distance(read(), read(file="twin.h5")) < (1e-5 if subsets == 1 else 0.1)
    assert distance(read("sensitivity")[1], read("sensitivity", "twin.h5")) < 1e-5


def test_castor_histograms_with_time_of_flight(ring, events):
    first, second, tof = events
    i, j = np.triu_indices(ring.count, 1)
    bins = np.rint(np.where(first < second, tof, -tof) / 80).astype(int)
    counts = np.array([ring.histogram(first, second, bins == k) for k in range(-4, 5)]).T
    timing = {"TOF resolution (ps)": 60, "Histo TOF number of bins": 9,
              "Histo TOF bin size (ps)": 80}
    save_castor_data("scan", "histogram", [("<u4", 0), ("(9,)<f4", counts[i * ring.count + j]),
                                           ("<u4", i), ("<u4", j)],
                     **timing, **flags("TOF information"))
    run("deck.toml", "data.events=scan.cdh")
    save_events(first, second, tof_ps=80 * np.rint(tof / 80))
    run("deck.toml", "tof.fwhm_ps=60", "tof.bin_ps=80", "output.file=twin.h5")
    assert distance(read(), read(file="twin.h5")) < 1e-4


def test_castor_events_of_several_lines_lie_between_them(ring, events):
    first, second, _ = events
    turned = [values - values % 48 + (values + 2) % 48 for values in (first, second)]
    back = [values - values % 48 + (values - 2) % 48 for values in (first, second)]
    save_castor_data("scan", "list-mode", [("<u4", 0), ("<u2", 2),
                                           *[("<u4", v) for v in (*turned, *back, first, first)]],
                     **{"Maximum number of lines per event": 3})
    run("deck.toml", "data.events=scan.cdh")
    assert np.allclose(centroid(), centroid("plain.h5"), atol=0.5)


@pytest.mark.parametrize("keys, words", [
    ({"Number of events": 10**15}, "scan.cdf"), (flags("Random correction"), "scan.cdf"),
    ({"Data mode": "sinogram"}, '"Data mode" must be'), ({"Data filename": "lost"}, "not exist"),
    ({"Data type": "SPECT"}, "must be PET"),
])
def test_bad_castor_headers(ring, keys, words):
    save_castor_data("scan", "list-mode", [("<u4", 0), ("<u4", [0, 1]), ("<u4", [24, 25])], **keys)
    expect_refusal(run(ring.deck(), "data.events=scan.cdh", status=3), words)


def test_castor_scanners_have_layers_and_a_depth_of_interaction(ring, events):
    Rings(radius=43).save_castor("deep")
    header = Path("deep.hscan").read_text().replace("layer: 240", "layer: 100, 140")
    Path("deep.hscan").write_text(header.replace("depth: 10", "depth: 10,8")
                                  .replace("interaction: -1", "interaction: 2, 1"))
    assert "2 layers" in recko("info", "deep.hscan").stdout
    run("deck.toml", "matrix.model=ray", "output.file=plain.h5")
    run("deck.toml", "matrix.model=ray", "scanner.crystals=deep.hscan", "matrix.fov_radius_mm=40")
    assert distance(read(), read(file="plain.h5")) < 1e-4
