"""GATE's coincidences: those that GATE 10 wrote, and those of GATE 9 as its source spells them."""
import csv
import gzip
from pathlib import Path

import numpy as np
import pytest
from rings import centroid
from support import ROOT, distance, expect_refusal, read, recko, run, write_deck

FILES = ROOT / "tests/data/gate"
SOURCE = [11, -7, 3]
IMAGE = {"shape": [25, 25, 9], "voxel_size_mm": [2.5, 2.5, 2.5]}
HAS_ROOT = "ROOT" in recko("--version").stdout
needs_root = pytest.mark.skipif(not HAS_ROOT, reason="this recko was built without ROOT")


@pytest.fixture
def table():
    Path("gate10.csv").write_bytes(gzip.decompress((FILES / "gate10.csv.gz").read_bytes()))
    write_deck(data={"events": "gate10.csv"}, image=IMAGE, solver={"iterations": 6})
    with open("gate10.csv") as file:
        rows = list(csv.DictReader(file))
    return {name: np.array([row[name] for row in rows], str if "Volume" in name else float)
            for name in rows[0]}


def as_gate_9(table):
    """One in five true events is marked as scattered."""
    sides, count = [], len(table["EventID1"])
    for k in "12":
        volumes = table["PreStepUniqueVolumeID" + k]
        numbers = np.array([name.split("_")[-2:] for name in volumes], int)
        zero = np.zeros(count, int)
        sides.append({
            "runID": zero, "eventID": table["EventID" + k].astype(int), "sourceID": zero,
            **{"sourcePos" + a: table[f"EventPosition_{a}{k}"] for a in "XYZ"},
            "time": table["GlobalTime" + k] / 1e9, "energy": table["TotalEnergyDeposit" + k],
            **{"globalPos" + a: table[f"PostPosition_{a}{k}"] for a in "XYZ"},
            "gantryID": zero, "rsectorID": numbers[:, 0], "moduleID": zero, "submoduleID": zero,
            "crystalID": numbers[:, 1], "layerID": zero,
            "comptonPhantom": (np.arange(count) % 5 == 0) * (k == "2"), "comptonCrystal": zero,
            "RayleighPhantom": zero, "RayleighCrystal": zero, "axialPos": zero + 0.0,
            "rotationAngle": zero + 0.0})
    return sides


def save_ascii(sides):
    forms = ["%.23e" if name == "time" else "%.3e" if values.dtype == float else "%5d"
             for side in sides for name, values in side.items()]
    np.savetxt("gateCoincidences.dat", np.array([*sides[0].values(), *sides[1].values()]).T,
               fmt=" " + " ".join(forms))
    return "gateCoincidences.dat"


def save_crystals(scale=1):
    angle, y, z = np.meshgrid(np.arange(12) * np.pi / 6, *[[-9, -3, 3, 9]] * 2, indexing="ij")
    cos, sin = np.cos(angle), np.sin(angle)
    columns = [scale * (52 * cos - y * sin), scale * (52 * sin + y * cos), z, cos, sin, 0 * z,
               6 + 0 * z, 6 + 0 * z, 10 + 0 * z]
    np.savetxt("crystals.csv", np.reshape(columns, (9, -1)).T, delimiter=",", comments="",
               header="x,y,z,ux,uy,uz,width,height,depth")
    return "scanner.crystals=crystals.csv"


def test_gate_10_needs_no_scanner(table):
    text = recko("info", "gate10.csv").stdout
    assert "energy window: 380 to" in text and "table of 192 crystals" in text
    assert float(text.split("energy resolution: ")[1].split()[0]) == pytest.approx(0.12, abs=0.015)
    assert float(text.split("FWHM ")[1].split()[0]) == pytest.approx(300, rel=0.15)
    assert "with time of flight" in run("deck.toml").stdout
    assert np.linalg.norm(centroid(above=0.1) - SOURCE) < 0.7


def test_each_single_finds_its_crystal_in_a_table(table):
    run("deck.toml", save_crystals())
    assert np.linalg.norm(centroid(above=0.1) - SOURCE) < 0.7
    recko("convert", "gate10.csv", "events.h5", "--like", "crystals.csv")
    pairs = set(zip(read("events/crystal1", "events.h5"), table["PreStepUniqueVolumeID1"]))
    assert len(pairs) == len(set(table["PreStepUniqueVolumeID1"]))
    expect_refusal(run("deck.toml", save_crystals(1.5), status=3), "gate10.csv:2", "no crystal")


@pytest.mark.parametrize("kinds", ["true", "scattered", "random", "true+scattered"])
def test_gate_9_in_ascii_by_kind(table, kinds):
    name = save_ascii(as_gate_9(table))
    kind = np.where(table["EventID1"] != table["EventID2"], "random",
                    np.where(np.arange(len(table["EventID1"])) % 5 == 0, "scattered", "true"))
    chosen = np.isin(kind, kinds.split("+"))
    recko("convert", name, "events.h5", "--select", kinds)
    assert np.allclose(read("events/tof_ps", "events.h5"),
                       1000 * (table["GlobalTime1"] - table["GlobalTime2"])[chosen], atol=0.01)
    if kinds == "true":
        done = run("deck.toml", f"data.events={name}", "data.select=true+scattered")
        assert f"{(kind != 'random').sum()} counts" in done.stdout
        assert np.linalg.norm(centroid(above=0.1) - SOURCE) < 0.7


def test_true_events_of_gate_10_pass_their_source(table):
    recko("convert", "gate10.csv", "events.h5", "--select", "scattered")
    scattered = len(read("events/crystal1", "events.h5"))
    assert 0.02 < scattered / len(table["EventID1"]) < 0.3
    expect_refusal(recko("convert", "events.h5", "x.h5", "--select", "true", status=3), "only GATE")


def test_what_cannot_be_followed_is_refused(table):
    sides = as_gate_9(table)
    sides[1]["rotationAngle"] = np.arange(len(sides[1]["time"])) // 100 * 1.0
    expect_refusal(recko("info", save_ascii(sides), status=3), ".dat:101", "gantry has moved")
    text = Path("gate10.csv").read_text()
    Path("gate10.csv").write_text(text[:text.rindex(",")])
    expect_refusal(run("deck.toml", status=3), f"gate10.csv:{len(table['EventID1']) + 1}")
    Path("gate10.csv").write_text(text.replace(f',{table["PreStepUniqueVolumeID2"][0]},', ",,"))
    expect_refusal(run("deck.toml", status=3), "gate10.csv:2", "PreStepUniqueVolumeID2 is empty")
    Path("gate10.csv").write_text(text.replace("PreStepUniqueVolumeID", "Other"))
    expect_refusal(run("deck.toml", status=3), "too few in each", "scanner.crystals")


@pytest.mark.skipif(HAS_ROOT, reason="this recko has ROOT")
def test_a_build_without_root_names_its_option():
    expect_refusal(recko("info", FILES / "gate10.root", status=3), "-DRECKO_ROOT=ON")


@needs_root
def test_the_tree_of_gate_10_gives_the_image_of_its_text(table):
    run("deck.toml", "output.file=text.h5")
    run("deck.toml", f"data.events={FILES / 'gate10.root'}")
    assert distance(read(), read(file="text.h5")) < 1e-5
    whole = (FILES / "gate10.root").read_bytes()
    for data, words in [(whole[:100000], "cut off at byte 100000"),
                        (whole[:30000] + bytes(20000) + whole[50000:], "damaged")]:
        Path("$HOME.root").write_bytes(data)
        expect_refusal(recko("info", "$HOME.root", status=3), words)


@needs_root
def test_trees_of_gate_9_with_delayed_events(table):
    uproot = pytest.importorskip("uproot")
    columns = {name + str(k + 1): values.astype("i4" if values.dtype != float else
                                                "f8" if name == "time" else "f4")
               for k, side in enumerate(as_gate_9(table)) for name, values in side.items()}
    late = {name: values[:40] for name, values in columns.items()}
    late["time2"] = late["time2"] + 5e-7
    with uproot.recreate("gate9.root") as file:
        for name, tree in {"Coincidences": columns, "delay": late}.items():
            file.mktree(name, {key: values.dtype for key, values in tree.items()}).extend(tree)
    assert "prompts and 40 delayed" in run("deck.toml", "data.events=gate9.root").stdout
    assert np.linalg.norm(centroid(above=0.1) - SOURCE) < 0.7
