"""No command changes a file that it reads, whichever of its outputs has that file's name."""
import os
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from rings import Rings, save_events
from support import (BINARY, SANITIZED, SMALL_SCANNER, Stored, environment, recko, run, save,
                     write_deck)

JOBS = recko("--version").stdout.split("jobs: ")[1].splitlines()[0].split(", ")
SPHERE = {"kind": "sphere", "radius_mm": 3}


def pet_with_images():
    """Headers whose data have the endings of outputs, one of which is never opened."""
    write_deck(sections=SMALL_SCANNER, phantom=SPHERE, solver={"iterations": 1})
    run("deck.toml", "output.file=made.h5", "output.export=like.hv,start.nii,mask.hv")
    os.remove("start.json")
    os.rename("mask.hv", "mask.hdr")
    os.rename("like.v", "like.img")
    Path("like.hv").write_text(Path("like.hv").read_text().replace("like.v", "like.img"))
    write_deck(sections=SMALL_SCANNER, phantom=SPHERE, analysis={"truth": "made.h5:/phantom"},
               image={"like": "like.hv", "mask": "mask.hdr"},
               solver={"iterations": 1, "initial": "start.nii"})
    return [["convert", "mask.hdr"], ["convert", "start.nii", "--like", "like.hv"]]


def pet_with_linked_files():
    stored = Stored()
    os.rename("a.h5", "target.h5")
    save("source.h5", counts=stored.counts)
    with h5py.File("a.h5", "w") as f:
        f["matrix"] = h5py.ExternalLink("target.h5", "/matrix")
    layout = h5py.VirtualLayout(stored.counts.shape, "f4")
    layout[:] = h5py.VirtualSource("source.h5", "counts", shape=stored.counts.shape)
    with h5py.File("scan.h5", "w") as f:
        f.create_virtual_dataset("counts", layout)
    return [["convert", "a.h5"], ["convert", "scan.h5"]]


def pet_with_castor():
    ring = Rings()
    first, second, _ = ring.blob(decays=300)
    np.c_[0 * first, first, second].astype("<u4").tofile("scan.bin")
    np.c_[ring.xyz, ring.xyz * [1, 1, 0]].astype("<f4").tofile("ring.lut")
    Path("ring.hscan").write_text(f"number of elements: {ring.count}\n")
    Path("scan.cdh").write_text(f"Data filename: scan.bin\nNumber of events: {len(first)}\n"
                                "Data mode: list-mode\nScanner name: ring\n")
    write_deck(data={"events": "scan.cdh"}, solver={"iterations": 1},
               image={"shape": [8, 8, 2], "voxel_size_mm": [4, 4, 4]})
    return [["convert", "scan.cdh"]]


def pet_with_tables():
    ring = Rings()
    save_events(*ring.blob(decays=300)[:2])
    ring.deck()
    return [["convert", "events.h5", "--like", ring.save()]]


def pet_simulate():
    write_deck(job="pet-matrix", sections=SMALL_SCANNER)
    run("deck.toml", "output.file=a.csr4")
    write_deck(job="pet-simulate", matrix={"file": "a.csr4"}, phantom=SPHERE)
    return [["convert", "a.csr4"]]


def pet_matrix():
    write_deck(job="pet-simulate", sections=SMALL_SCANNER, phantom=SPHERE)
    run("deck.toml", "output.file=like.h5")
    write_deck(job="pet-matrix", scanner={"like": "like.h5"}, image=SMALL_SCANNER["image"])
    return [["convert", "like.h5"]]


def solve():
    scipy.io.mmwrite("a.mtx", scipy.sparse.eye(3))
    scipy.io.mmwrite("b.mtx", np.ones((3, 1)))
    write_deck(job="solve", system={"matrix": "a.mtx", "rhs": "b.mtx"})
    return [["convert", "a.mtx"]]


def microwave():
    rows = [f"{t} {r} 2 {0.1 * r} 0 0.01 0.02" for t in (1, 2) for r in range(20, 40)]
    Path("fields.png").write_text("\n".join(rows) + "\n")
    write_deck(job="microwave", data={"file": "fields.png", "setup": "fresnel-2001"})
    return [["convert", "fields.png"]]


def tracks():
    os.mkdir("hits")
    for name in ("1.csv", "2.csv"):
        Path("hits", name).write_text("x,y,z\n30,0,0\n60,1,0\n90,3,0\n")
    write_deck(job="tracks", data={"file": "hits"})
    return [["convert", "hits/1.csv"]]


def anderson():
    write_deck(job="anderson", box={"points": 4}, ensemble={"realisations": 2})
    for part in (1, 2):
        run("deck.toml", f"output.file=part-{part}.h5", f"ensemble.seed={10 * part}")
    write_deck(job="anderson", box={"points": 4},
               ensemble={"realisations": 0, "merge": "part-*.h5"})
    return []


def nas():
    write_deck(job="nas", benchmark={"name": "cg", "class": "S"})
    return []


def names_of(path, as_export=True):
    """The file's own name, others for the same file, and those of outputs that come with it."""
    links = Path("..", "links")
    shutil.rmtree(links, ignore_errors=True)
    links.mkdir()
    (links / f"soft{path.suffix}").symlink_to(path.resolve())
    (links / "folder").symlink_to(Path.cwd())
    os.link(path, links / f"hard{path.suffix}")
    names = [path, links / f"soft{path.suffix}", links / f"hard{path.suffix}",
             links / "folder" / path]
    # A link also lends the file an ending that an output may have.
    for ending in (".h5", ".png", ".v"):
        (links / f"as{ending}").symlink_to(path.resolve())
    names += [links / "as.h5", links / "as.png"]
    if as_export:
        names += [links / "as.hv", f"{links}/as.h5:/extra"]
    return [path] if SANITIZED else names


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("job, prepare", [
    ("pet", pet_with_images), ("pet", pet_with_linked_files), ("pet", pet_with_castor),
    ("pet", pet_with_tables), ("pet-simulate", pet_simulate), ("pet-matrix", pet_matrix),
    ("solve", solve), ("microwave", microwave), ("tracks", tracks), ("anderson", anderson),
    ("nas", nas)])
def test_no_output_replaces_an_input(job, prepare):
    if job not in JOBS:
        pytest.skip(f"{job} is not built")
    conversions = prepare()
    recko("check", "deck.toml")
    before = contents()
    keys = ["output.file", "output.export", "checkpoint.file"]
    keys += ["output.matrix"] * (job == "solve")

    def attempt(*words):
        done = subprocess.run([BINARY, *map(str, words)], capture_output=True, env=environment())
        assert done.returncode in (2, 3), (words, done.stdout, done.stderr)
        assert contents() == before, words
        return b"would replace" in done.stderr

    for path in before:
        refusals = [attempt("run", "deck.toml", "--set", "checkpoint.every_iterations=1",
                            "--set", f"{key}={name}")
                    for key in keys for name in names_of(path, key == "output.export")]
        assert any(refusals) and attempt("check", "deck.toml", "--set", f"checkpoint.file={path}")
    for words in conversions:
        for path in needed_by(words, before):
            assert any([attempt(*words[:2], name, *words[2:], "--force")
                        for name in names_of(path)])


def needed_by(words, files):
    """The files that a conversion names, and those that they name in turn."""
    needed = [Path(word) for word in words if Path(word) in files]
    for path in needed:
        needed += [other for other in files if other not in needed and path.suffix != ".csv"
                   and (other.name.encode() in files[path] or
                        (other.stem == "ring" and path.suffix == ".cdh"))
                   and path.name != "like.h5"]
    return needed


def test_a_restart_file_is_an_input(stored):
    run(stored.deck, "checkpoint.every_iterations=6", "checkpoint.file=saved.h5")
    before = Path("saved.h5").read_bytes()
    for key in ("output.file", "output.export"):
        run(stored.deck, f"{key}=saved.h5", restart="saved.h5", status=2)
    assert Path("saved.h5").read_bytes() == before
