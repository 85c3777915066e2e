"""The job solve on systems whose rows, columns or right-hand sides differ greatly in scale."""
import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg

from support import expect_refusal, read, run, save, save_matrix, write_deck

N = 24
ROW, COLUMN = np.divmod(np.arange(N * N), N)
EDGE = (ROW % (N - 1) == 0) | (COLUMN % (N - 1) == 0)
LINE = scipy.sparse.diags([-1., 2., -1.], [-1, 0, 1], (N, N))
LAPLACIAN = scipy.sparse.kronsum(LINE, LINE, "csr")
LOSSY = LAPLACIAN + 0.1j * scipy.sparse.eye(N * N)

PRECONDITIONERS = ["none", "diagonal", "incomplete"]
GENERAL = ["method=lu precision=single", "library=umfpack"] + [
    f"method=bicgstab preconditioner={name}" for name in PRECONDITIONERS]
SYMMETRIC = [pytest.param(a, settings, id=f"{a.dtype} {settings}") for a, cases in [
    (LAPLACIAN, GENERAL + [f"method=cg preconditioner={name}" for name in PRECONDITIONERS]),
    (LOSSY, ["method=ldlt precision=single", "method=cocg", "method=bicgstab"])]
    for settings in cases]


def solve(a, b, settings, **options):
    save_matrix("a.h5", scipy.sparse.csr_matrix(a), value=a.dtype)
    save("b.h5", rhs=b)
    deck = write_deck(job="solve", system={"matrix": "a.h5", "rhs": "b.h5"})
    return run(deck, *(f"solver.{s}" for s in settings.split()), **options)


def expect_solution(true, units=1):
    """The unscaled systems have a condition number of 250, and the tolerance is 1e-10."""
    errors = abs(read("solution") * units - true).max(axis=1)
    assert (errors <= 1e-7 * abs(true).max(axis=1)).all(), errors


@pytest.mark.parametrize("a, settings", SYMMETRIC)
def test_boundary_values_imposed_by_a_penalty(a, settings):
    values = np.array([1 + ROW / N, 1e-20 * (COLUMN - 5), 0 * ROW, 1e9 + 0 * ROW, 0 * ROW]) * EDGE
    sources = np.outer([0, 0, 1, 1e9, 0], ~EDGE)
    solve(a + scipy.sparse.diags(1e30 * EDGE), 1e30 * values + sources, settings)
    eliminated = scipy.sparse.diags(1. * ~EDGE) @ a + scipy.sparse.diags(1. * EDGE)
    expect_solution(scipy.sparse.linalg.spsolve(eliminated.tocsc(), (values + sources).T).T)
    assert read("residual").max() <= 1e-10 and read("backward_error").max() <= 1e-10


def scaled_system(a, rows, columns):
    """The second solution is zero in places, so its right-hand side is too."""
    true = np.array([2 + np.sin(ROW + 2.0 * COLUMN), 1e-12 * (COLUMN % 8 == 3)])
    scaled = scipy.sparse.csr_matrix(a.multiply(np.outer(rows, columns)))
    return scaled, rows * (a @ true.T).T, true


@pytest.mark.parametrize("a, settings", SYMMETRIC)
def test_unknowns_and_their_equations_in_three_units(a, settings):
    units = np.array([1e-9, 1, 1e9])[ROW // 8]
    scaled, b, true = scaled_system(a, units, units)
    solve(scaled, b, settings)
    expect_solution(true, units)


@pytest.mark.parametrize("settings", GENERAL)
@pytest.mark.parametrize("rows, columns", [(1e12, 1), (1e-12, 1), (1, 1e12), (1, 1e-12)])
def test_some_rows_or_columns_in_another_unit(rows, columns, settings):
    rows, columns = (np.where(ROW < 5, scale, 1) for scale in (rows, columns))
    scaled, b, true = scaled_system(LAPLACIAN, rows, columns)
    solve(scaled, b, settings)
    expect_solution(true, columns)


def test_large_rows_with_no_right_hand_side_need_a_direct_method():
    a = scipy.sparse.diags(np.where(ROW < 5, 1e12, 1)) @ LAPLACIAN
    b = 1. * (ROW == 20)
    expect_refusal(solve(a, [b], "method=bicgstab", status=4), "rounding errors outweigh b")
    solve(a, [b], "precision=single")
    expect_solution(scipy.sparse.linalg.spsolve(LAPLACIAN, b)[None])


@pytest.mark.parametrize("method", ["cg", "bicgstab"])
def test_a_penalty_does_not_hide_a_part_with_no_solution(method):
    floating = LAPLACIAN - scipy.sparse.diags(LAPLACIAN @ np.ones(N * N))
    a = scipy.sparse.block_diag([[[1e30]], floating])
    expect_refusal(solve(a, [np.r_[1e30, np.ones(N * N)]], f"method={method}", status=4),
                   "did not converge")
