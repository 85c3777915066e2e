"""The job solve: its generator, every method, and its failures."""
import os
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.linalg
import scipy.sparse

from support import ROOT, expect_refusal, load_matrix, read, recko, run, save_matrix, write_deck


def box(cells, **more):
    return write_deck(job="solve", generator={"cells": cells, **more}, output={"matrix": "a.h5"})


def of_matrix(a):
    scipy.io.mmwrite("a.mtx", scipy.sparse.coo_matrix(a), precision=17)
    return write_deck(job="solve", system={"matrix": "a.mtx"})


def laplacian(n, ends=2):
    line = scipy.sparse.diags([-1., [ends] + [2] * (n - 2) + [ends], -1.], [-1, 0, 1], (n, n))
    return scipy.sparse.kronsum(line, line)


@pytest.mark.parametrize("n, lowest", [(4, [1.92123567, 2.02072507, 3.06299680]),
                                       (6, [1.96317573, 2.01019777, 3.03300354])])
def test_the_modes_of_a_cavity(n, lowest):
    # With k = 1 per metre and a permittivity of -i, the matrix is K + i M.
    run(box(n, side_mm=1000, frequency_ghz=0.299792458 / (2 * np.pi), permittivity=[0, -1],
            walls="removed"))
    a = load_matrix("a.h5")
    assert (a.shape[0], a.nnz) == (7 * n**3 - 9 * n**2 + 3 * n,
                                   115 * n**3 - 261 * n**2 + 195 * n - 48)
    modes = scipy.linalg.eigvalsh(a.real.toarray(), a.imag.toarray()) / np.pi**2
    assert (abs(modes) < 1e-9).sum() == (n - 1)**3
    assert modes[(n - 1)**3:][:5] == pytest.approx(np.repeat(lowest, [1, 2, 2]), abs=1e-8)


@pytest.mark.parametrize("n, trace, norm, at_dipole, size", [
    (4, 52286.371036 + 3494.725793j, 4276.3324727, 2.6841739934e-3 - 5.4128743075e-3j,
     2.1677266359e-2),
    (8, 1277428.119956 + 17410.376009j, 30583.231916, -5.7709479322e-4 - 1.3625528734e-3j,
     1.5258260901e-2)])
def test_a_dipole_in_a_lossy_box(n, trace, norm, at_dipole, size):
    run(box(n, walls="removed", dipoles=1))
    a, x = load_matrix("a.h5"), read("solution")[0]
    found = [a.diagonal().sum(), np.linalg.norm(a.data), x[abs(a @ x).argmax()], np.linalg.norm(x)]
    assert found == pytest.approx([trace, norm, at_dipole, size], rel=1e-9)


@pytest.mark.parametrize("settings, ranks, bound", [
    ("method=ldlt", 3, 1e-13), ("method=lu precision=single", 2, 1e-13),
    ("low_rank_tolerance=1e-5", 0, 1e-13), ("out_of_core=.", 0, 1e-13),
    ("library=umfpack", 0, 1e-13), ("library=umfpack", 3, 1e-13), ("method=cocg", 3, 1e-10),
    ("method=cocg preconditioner=diagonal", 0, 1e-10),
    ("method=bicgstab preconditioner=incomplete", 0, 1e-10)])
def test_every_method_reports_its_true_residual(settings, ranks, bound):
    run(box(4, dipoles=5), "solver.batch=3", *(f"solver.{s}" for s in settings.split()),
        ranks=ranks)
    b = load_matrix("a.h5") @ read("solution").T
    assert len(set(abs(b).argmax(0))) == 5
    residuals = np.linalg.norm(b - b.round(), axis=0)
    assert abs(b.round()).sum(0).tolist() == [1] * 5 and residuals.max() < bound
    assert read("residual") == pytest.approx(residuals, rel=1e-3, abs=1e-14)


def test_preconditioners_help():
    iterations = {}
    for deck, method, names in [(lambda: of_matrix(laplacian(30)), "cg", ["none", "incomplete"]),
                                (lambda: box(6, dipoles=1), "cocg", ["diagonal", "gradient"])]:
        for name in names:
            run(deck(), f"solver.method={method}", f"solver.preconditioner={name}")
            iterations[name] = read("iterations")[0]
    assert iterations["incomplete"] < 0.7 * iterations["none"]
    assert iterations["gradient"] < 0.7 * iterations["diagonal"]


def test_auto_says_what_it_chose_and_how_far_the_solution_is_from_ones():
    said = run(of_matrix(laplacian(5))).stdout
    assert re.search("solver: ldlt .* because the matrix is symmetric", said)
    error = abs(read("solution") - 1).mean()
    assert error < 1e-14 and f"mean |x - 1|: {error:.2e}" in said
    with h5py.File("result.h5") as f:
        assert f["solution"].attrs["mean_error"] == pytest.approx(error)
    assert "solver: lu " in run(of_matrix([[1, 2], [3, 4]])).stdout


def test_an_iterative_method_that_misses_the_ones_fails():
    deck = of_matrix([[1, 2], [2, 4]])
    expect_refusal(run(deck, "solver.method=cg", status=4), "singular or ill-conditioned")
    assert not Path("result.h5").exists()
    assert "far from ones" in run(deck, "solver.method=cg", "solver.tolerance=1e-8").stderr


def test_rough_factors_give_way_to_careful_ones():
    # Large enough for single precision, in which the two rows of each block are the same.
    a = scipy.sparse.kron(scipy.sparse.eye(25000), [[1, 1], [1, 1 + 1e-9]], "csr")
    save_matrix("a.h5", a, value="f8")
    assert "its factors are in double" in run(write_deck(job="solve",
                                                         system={"matrix": "a.h5"})).stdout
    assert abs(read("solution") - 1).max() < 1e-6


@pytest.mark.parametrize("a, settings, words", [
    (laplacian(9, 1), "method=ldlt", "singular"), (laplacian(9, 1), "library=umfpack", "singular"),
    (laplacian(9, 1) / 3, "precision=single", "singular"),
    (np.arange(1, 10).reshape(3, 3) / 10, "method=lu", "singular"),
    ([[1, 0], [1, 0]], "method=bicgstab", "column 2 is all zeros"),
    (laplacian(9), "method=cg max_iterations=3", "solver.max_iterations"),
    ([[1, 0], [0, -1]], "method=cocg preconditioner=none", "broke down"),
    ([[0, 1], [1, 0]], "preconditioner=incomplete", "zero on the diagonal")])
def test_numerical_failures(a, settings, words):
    done = run(of_matrix(a), *(f"solver.{s}" for s in settings.split()), status=4)
    expect_refusal(done, words)
    assert not Path("result.h5").exists()


@pytest.mark.parametrize("settings, words", [
    (["solver.method=ldlt"], "needs a symmetric matrix"),
    (["solver.method=bicgstab", "solver.precision=single"], "solver.precision"),
    (["solver.preconditioner=gradient"], "needs system.gradient"),
    (["output.matrix=a.mtx"], "would replace")])
def test_decks_that_make_no_sense(settings, words):
    expect_refusal(run(of_matrix([[1, 2], [3, 4]]), *settings, status=2), words)


@pytest.mark.parametrize("name", ["edge-elements", "two-million"])
def test_shipped_decks_and_the_estimate_of_the_direct_route(name):
    deck = ROOT / "inputs" / "solve" / f"{name}.toml"
    assert re.search(r"direct route: .* need [\d.]+ MB in memory",
                     recko("check", deck, "--set", "generator.cells=7").stdout)
    run(deck, "generator.cells=4")
    assert read("residual", f"{name}.h5").max() < 1e-8


def test_the_folder_for_factors_is_used_whole_or_refused():
    longest = "a" * 200 + "/" + "b" * 54
    for folder in (longest, longest + "c", "ends in a blank "):
        Path(folder).mkdir(parents=True)
    for folder in (longest, "ends in a blank "):
        os.utime(folder, (0, 0))
        run(box(2), f'solver.out_of_core="{folder}"')
        assert Path(folder).stat().st_mtime > 0
    expect_refusal(run(box(2), f"solver.out_of_core={longest}c", status=2), "255 bytes")
