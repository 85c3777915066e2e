"""Writing loses nothing that was there, and a failure loses nothing that was computed."""
import os
import shutil
import stat
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import BINARY, expect_refusal, load_matrix, overrides, read, recko, run, save


def names():
    return sorted(os.listdir())


def test_a_named_dataset_is_added_to_its_file(scanner_deck):
    save("study.h5", counts=np.arange(10.0), **{"raw/singles": [1, 2]})
    with h5py.File("study.h5", "r+") as f:
        f.attrs["operator"] = "night shift"
    run(scanner_deck, "output.export=study.h5:/recon/a")
    recko("convert", "result.h5:/sensitivity", "study.h5:/recon/b")
    expect_refusal(recko("convert", "result.h5", "study.h5:/recon/b", status=2), "--force")
    assert np.array_equal(read("recon/b", "study.h5"), read("sensitivity"))
    recko("convert", "result.h5", "study.h5:/recon/b", "--force")
    for group in ("raw", ""):
        expect_refusal(run(scanner_deck, f"output.export=study.h5:/{group}", status=2), "group")
    with h5py.File("study.h5") as f:
        assert dict(f.attrs) == {"operator": "night shift"}
        assert list(f["counts"]) == list(range(10)) and list(f["raw/singles"]) == [1, 2]
        assert np.array_equal(f["recon/a"], read()) and np.array_equal(f["recon/b"], read())


def test_a_file_keeps_its_one_scanner(scanner_deck):
    simulate = ["job=pet-simulate", "output.export=study.h5:/first"]
    run(scanner_deck, *simulate)
    run(scanner_deck, *simulate, "scanner.crystal_size_mm=[2,3]")
    run(scanner_deck, "job=pet-matrix", "output.export=study.h5:/A",
        "scanner.crystal_size_mm=[2,3]")
    expect_refusal(run(scanner_deck, *simulate, status=3), "another scanner")
    with h5py.File("study.h5") as f:
        assert set(f) == {"first", "A", "geometry"}


def test_what_a_user_keeps_in_the_scanners_group_stays(scanner_deck):
    run(scanner_deck, "job=pet-simulate", "output.export=study.h5:/first")
    with h5py.File("study.h5", "a") as f:
        f["geometry/serial_numbers"] = [7, 8]
    run(scanner_deck, "job=pet-matrix", "output.export=study.h5:/A")
    assert list(read("geometry/serial_numbers", "study.h5")) == [7, 8]
    save("own.h5", **{"geometry/notes": [1, 2]})
    expect_refusal(recko("convert", "study.h5:/first", "own.h5:/counts", status=2), "--force")
    assert list(read("geometry/notes", "own.h5")) == [1, 2]


def test_a_matrix_is_added_to_its_file(stored):
    recko("convert", "a.h5", "scan.h5:/matrix")
    assert (load_matrix("scan.h5") != stored.a).nnz == 0
    assert np.array_equal(read("counts", "scan.h5"), stored.counts)


def test_nothing_is_written_through_a_link_into_another_file(scanner_deck):
    save("raw.h5", **{"scan/counts": [1, 2]})
    with h5py.File("study.h5", "w") as f:
        f["linked"] = h5py.ExternalLink("raw.h5", "/scan")
    before = Path("raw.h5").read_bytes()
    for name in ("counts", "new", "new/deeper"):
        done = run(scanner_deck, f"output.export=study.h5:/linked/{name}", status=3)
        expect_refusal(done, "link")
    assert Path("raw.h5").read_bytes() == before


def test_convert_asks_before_it_replaces(scanner_deck):
    run(scanner_deck)
    for there, target in (("raw.h5", "raw.h5"), ("mu.v", "mu.hv")):
        Path(there).write_text("the only copy")
        expect_refusal(recko("convert", "result.h5", target, status=2), there, "--force")
        assert Path(there).read_text() == "the only copy"
        recko("convert", "result.h5", target, "--force")
        assert Path(there).stat().st_size > 8000


def test_replaced_files_keep_their_permissions(scanner_deck):
    settings = ["output.export=a.hv", "checkpoint.every_iterations=6"]
    run(scanner_deck, *settings)
    modes = {"result.h5": 0o600, "a.v": 0o664, "result.checkpoint.h5": 0o640}
    for name, mode in modes.items():
        os.chmod(name, mode)
    run(scanner_deck, *settings)
    assert {name: stat.S_IMODE(os.stat(name).st_mode) for name in modes} == modes
    os.chmod("a.v", 0o444)
    expect_refusal(run(scanner_deck, *settings, status=3), "a.v", "write-protected")


@pytest.mark.parametrize("setting, status", [
    ("output.export=deck.toml/a.png", 3), ("output.export=a ;b.hv", 2), ("output.file=.", 3),
    (f"output.export={'x' * 300}.png", 3), ("checkpoint.file=/proc/a.h5", 3),
    ("output.export=a.nii:/image", 2), ("output.export=text.h5:/image", 3)])
def test_check_finds_what_cannot_be_written(scanner_deck, setting, status):
    Path("text.h5").write_text("not HDF5")
    recko("check", scanner_deck, "--set", setting, status=status)
    assert "iteration" not in run(scanner_deck, setting, status=status).stdout
    recko("check", scanner_deck, "--set", "output.file=new/folder/a.h5")
    assert names() == ["deck.toml", "text.h5"]


def lose_folder_during_run(deck, *settings):
    """The log is longer than its pipe, so the run cannot end before the folder has gone."""
    command = [BINARY, "run", deck, *overrides(["solver.iterations=2000", *settings])]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True) as process:
        next(line for line in process.stdout if line.startswith("iteration"))
        shutil.rmtree("share")
        Path("share").touch()
        complaint = process.communicate()[1]
    assert process.returncode == 3
    return complaint


def test_a_failed_export_costs_nothing_else(stored):
    complaint = lose_folder_during_run(stored.deck, "output.export=share/a.png,b.nii")
    assert "share/a.png" in complaint and "safe in result.h5" in complaint
    assert len(read("history/log_likelihood")) == 2000 and Path("b.nii").exists()


def test_a_result_that_cannot_be_written_leaves_a_checkpoint(stored):
    complaint = lose_folder_during_run(stored.deck, "output.file=share/a.h5",
                                       "checkpoint.file=c.h5")
    assert "goes on from c.h5" in complaint
    done = run(stored.deck, "solver.iterations=2000", restart="c.h5")
    assert "after iteration 2000" in done.stdout


@pytest.mark.parametrize("before, now", [(4, 2), (3, 1), (1, 2), (2, 3)])
def test_only_the_present_frames_stay_under_a_name(scanner_deck, before, now):
    def expected(frames):
        stems = ["a"] if frames == 1 else [f"a-{frame:03}" for frame in range(frames)]
        return {stem + ending for stem in stems for ending in (".hv", ".v", ".png")}

    for frames in (before, now):
        done = run(scanner_deck, f"simulation.frames={frames}", "output.export=out/a.hv,out/a.png")
    assert {file.name for file in Path("out").iterdir() if file.is_file()} == expected(now)
    outdated = expected(before) - expected(now)
    assert {file.name for file in Path("out").glob("a.*.earlier-1/*")} == outdated
    assert ("earlier-1" in done.stderr) == bool(outdated)


def test_a_frame_that_is_an_input_stays_where_it_is(scanner_deck):
    run(scanner_deck, "simulation.frames=3", "output.export=a.hv")
    run(scanner_deck, "simulation.frames=2", "output.export=a.hv", "solver.initial=a-002.hv")
    assert Path("a-002.hv").exists() and Path("a-002.v").exists()


def test_warnings_are_kept_in_the_result_and_the_report(scanner_deck):
    run(scanner_deck, "fbp.cutoff=0.5", "tof.bin_ps=9", "checkpoint.every_iterations=6")
    run(scanner_deck, "fbp.cutoff=0.5", "output.export=report.html", restart="auto")
    expected = ["before the restart: tof.bin_ps has no effect without time of flight",
                "fbp.cutoff has no effect without FBP"]
    with h5py.File("result.h5") as f:
        assert [line for line in f.attrs["warnings"].splitlines() if "effect" in line] == expected
    for line in expected:
        assert line in Path("report.html").read_text() and line in recko("info", "result.h5").stdout
