import os
import pty
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import (BINARY, distance, load_matrix, mlem, read, recko, run, save, write_deck)


@pytest.mark.parametrize("layout", ["auto", "fused", "tiled", "sliced", "sliced-no-transpose",
                                    "plain"])
def test_mlem_with_corrections_matches_numpy(stored, layout):
    rng = np.random.default_rng(2)
    factors = (rng.random(700) * (rng.random(700) > 0.1)).astype("f4")
    additive = rng.random(700).astype("f4")
    save("terms.h5", multiplicative=factors, randoms=additive)
    run(stored.deck, "data.multiplicative=terms.h5", "data.additive=terms.h5:/randoms",
        f"matrix.layout={layout}")
    image, history = mlem(stored.a, stored.counts, 6, factors, additive)
    assert read().shape == (5, 6, 8) and read().dtype == np.float32
    assert distance(read(), image) < 1e-5
    assert np.array_equal(read().ravel() == 0, image == 0)
    assert np.allclose(read("history/log_likelihood"), history, rtol=1e-6)


@pytest.mark.parametrize("name", ["multiplicative", "normalisation", "additive", "randoms",
                                  "scatter"])
def test_a_correction_beside_the_counts_is_not_left_out_in_silence(stored, name):
    save("scan.h5", counts=stored.counts, **{name: np.full(700, 0.5)})
    assert f"scan.h5 holds /{name}" in run(stored.deck).stderr
    without = read()
    done = run(stored.deck, f"data.{name}=scan.h5", "data.normalisation_convention=efficiency")
    assert "is not used" not in done.stderr
    assert distance(read(), without) > 0.1


def test_randoms_do_not_stand_for_scatter(stored):
    save("scan.h5", counts=stored.counts, randoms=np.ones(700), scatter=np.ones(700))
    assert "scan.h5 holds /scatter" in run(stored.deck, "data.randoms=scan.h5").stderr


def test_frames_are_reconstructed_apart(stored):
    frames = np.random.default_rng(3).poisson(stored.counts * np.arange(10)[:, None])
    save("scan.h5", counts=frames)
    run(stored.deck, "output.export=frame.hv")
    assert read().shape == (10, 5, 6, 8) and read("history/log_likelihood").shape == (6, 10)
    assert not read()[0].any()
    for frame in range(1, 10):
        assert distance(read()[frame], mlem(stored.a, frames[frame], 6)[0]) < 1e-5
    assert np.array_equal(np.fromfile("frame-009.v", "f4"), read()[9].ravel())


def test_iterates_tolerance_and_exact_likelihood(stored):
    run(stored.deck, "solver.iterations=500", "solver.tolerance=0.02", "output.save_every=2",
        "solver.likelihood=exact")
    history = read("history/log_likelihood")
    images = [mlem(stored.a, stored.counts, len(history) - k)[0] for k in (2, 1, 0)]
    assert distance(images[0], images[1]) > 0.02 > distance(images[1], images[2])
    assert np.allclose(history, mlem(stored.a, stored.counts, len(history) + 1)[1][1:], rtol=1e-6)
    assert list(read("history/iterate_numbers")) == list(range(2, len(history) + 1, 2))
    assert distance(read("iterates")[1], mlem(stored.a, stored.counts, 4)[0]) < 1e-5


def test_a_result_can_be_the_start_and_its_deck_runs_again(stored):
    run(stored.deck, "solver.iterations=2", "output.file=two.h5")
    run(stored.deck, "solver.iterations=4", "solver.initial=two.h5")
    assert distance(read(), mlem(stored.a, stored.counts, 6)[0]) < 1e-5
    with h5py.File("result.h5") as f:
        Path("again.toml").write_text(f.attrs["deck"])
        assert f.attrs["format_version"] == 1 and f.attrs["ranks"] == 1
        assert f["seconds"].attrs["forward"] > 0
    run("again.toml", "output.file=again.h5")
    assert np.array_equal(read(file="again.h5"), read())


def test_no_counts_give_a_zero_image_and_a_warning(stored):
    save("scan.h5", counts=np.zeros(700))
    assert "no counts" in run(stored.deck, "solver.subsets=1000").stderr
    assert np.array_equal(read(), np.zeros((5, 6, 8)))


@pytest.mark.parametrize("model", ["ray", "tube"])
def test_built_and_stored_matrices_agree(scanner_deck, model):
    model = f"matrix.model={model}"
    run(scanner_deck, model, "job=pet-matrix", "output.file=a.h5", "output.export=a.csr4")
    run(scanner_deck, model, "job=pet-simulate", "output.file=scan.h5", "output.export=y.LMsino")
    assert load_matrix("a.h5").has_canonical_format
    assert np.array_equal(np.fromfile("y.LMsino", "<i4"), read("counts", "scan.h5"))
    mean = load_matrix("a.h5") @ read("phantom", "scan.h5").ravel().astype(float)
    assert mean.sum() == pytest.approx(1e7, rel=1e-6)
    pulls = (read("counts", "scan.h5") - mean)[mean > 10] / np.sqrt(mean[mean > 10])
    assert pulls.std() == pytest.approx(1, abs=4 / np.sqrt(2 * len(pulls)))

    assert "1/8 of the matrix" in run(scanner_deck, model, "output.file=built.h5").stdout
    for matrix in ("a.h5", "a.csr4"):
        run(write_deck("stored.toml", data={"prompts": "y.LMsino"}, matrix={"file": matrix},
                       solver={"iterations": 6, "subsets": 3}))
        assert distance(read(), read(file="built.h5")) < 1e-5


def test_the_sphere_is_found_where_it_was_put(scanner_deck):
    run(scanner_deck, "phantom.radius_mm=2", "output.export=[x.raw, x.hv]")
    with h5py.File("result.h5") as f:
        image = f["image"][()]
        origin, size = f["image"].attrs["origin_mm"], f["image"].attrs["voxel_size_mm"]
    indices = (np.indices(image.shape) * image).sum(axis=(1, 2, 3))[::-1] / image.sum()
    assert np.allclose(origin + indices * size, [5, -3, 1], atol=0.2)
    assert Path("x.raw").read_bytes() == Path("x.v").read_bytes() == image.tobytes()


def test_runs_repeat_bit_for_bit(scanner_deck):
    for name in ("first.h5", "second.h5"):
        run(scanner_deck, f"output.file={name}", "matrix.symmetry=false")
    assert np.array_equal(read(file="first.h5"), read(file="second.h5"))
    run(scanner_deck, "simulation.seed=2")
    assert distance(read(), read(file="first.h5")) > 1e-4


def test_a_log_has_lines_and_a_terminal_has_a_bar(stored):
    log = run(stored.deck).stdout
    assert log.count("log-likelihood") == log.count("left") == 6 and "\r" not in log
    for phase in "read build copy sensitivity forward back reduce update".split():
        assert f"\n  {phase} " in log
    ours, theirs = pty.openpty()
    subprocess.run([BINARY, "run", stored.deck], stdout=theirs, check=True)
    os.close(theirs)
    assert b"\r[#####" in os.read(ours, 65536)


def test_devices_and_version_name_the_backend():
    backend = recko("--version").stdout.split("backend ")[1].split(",")[0]
    assert f"device {backend} on" in recko("devices").stdout
