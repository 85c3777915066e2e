"""The resolution model, priors and FBP, against NumPy and SciPy."""
import itertools

import numpy as np
import pytest
import scipy.ndimage
import scipy.optimize
from rings import centroid
from support import (DATA, distance, expect_refusal, full_speed, load_matrix, needs_data, read,
                     run, save, write_deck)

STIR = DATA / "pet/stir_reference"


def blur(image, fwhm, voxel):
    return scipy.ndimage.gaussian_filter(image, np.divide(fwhm, voxel)[::-1] / 2.35482,
                                         mode="constant")


def test_resolution_model_and_post_filter(scanner_deck):
    run(scanner_deck, "job=pet-matrix", "output.file=a.h5")
    run(scanner_deck, "job=pet-simulate", "output.file=scan.h5")
    settings = ["image.resolution_fwhm_mm=[3, 2, 1.5]", "solver.subsets=1", "data.prompts=scan.h5"]
    run(scanner_deck, *settings)
    a, counts = load_matrix("a.h5").astype(float), read("counts", "scan.h5")
    seen = read("sensitivity") > 0

    def back(values):
        return blur((a.T @ values).reshape(seen.shape), [3, 2, 1.5], 1.25)

    x = 1.0 * seen
    for _ in range(6):
        mean = a @ blur(x, [3, 2, 1.5], 1.25).ravel()
        x *= back(counts / np.maximum(mean, 1e-300)) / back(np.ones(len(mean))).clip(1e-300)
    assert distance(read(), x) < 1e-5
    run(scanner_deck, *settings, "output.filter_fwhm_mm=2.5")
    assert distance(read(), seen * blur(x, [2.5] * 3, 1.25)
                    / blur(1.0 * seen, [2.5] * 3, 1.25).clip(1e-300)) < 1e-5


def prior(x, voxel, epsilon):
    """Its value and gradient; without epsilon, of the quadratic prior."""
    value, gradient = 0.0, np.zeros_like(x)
    for shift in itertools.product((-1, 0, 1), repeat=3):
        if shift <= (0, 0, 0):
            continue
        here = tuple(slice(max(0, -s), n - max(0, s)) for s, n in zip(shift, x.shape))
        there = tuple(slice(max(0, s), n - max(0, -s)) for s, n in zip(shift, x.shape))
        weight = voxel[0] / np.linalg.norm(np.multiply(shift, voxel[::-1]))
        d = x[here] - x[there]
        below = 2 if epsilon is None else x[here] + x[there] + 2 * abs(d) + epsilon
        value += weight * (d * d / below).sum()
        for where, sign in ((here, 1), (there, -1)):
            pull = 0 if epsilon is None else (d / below)**2 * (1 + 2 * sign * np.sign(d))
            gradient[where] += weight * (2 * sign * d / below - pull)
    return value, gradient


def optimum(beta, epsilon, start, counts, factors, terms):
    """By L-BFGS-B, with the stored matrix."""
    a = load_matrix("a.h5").astype(float)
    sensitivity = a.T @ factors
    scale = np.sqrt((scipy.ndimage.gaussian_filter(start, 1).ravel() + 0.02)
                    / sensitivity.clip(1)) * (sensitivity > 0)

    def objective(z):
        mean = factors * (a @ (scale * z)) + terms
        value, gradient = prior((scale * z).reshape(start.shape), (2.6, 2.6, 2.5), epsilon)
        return ((mean - counts * np.log(mean)).sum() + beta * value,
                scale * (a.T @ (factors * (1 - counts / mean)) + beta * gradient.ravel()))

    found = scipy.optimize.minimize(objective, start.ravel() / scale.clip(1e-30) * (scale > 0),
                                    jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(scale),
                                    options={"maxiter": 60, "ftol": 0})
    return scale * found.x


@pytest.fixture
def stir_deck():
    return write_deck(data={"prompts": STIR / "prompts.hs", "multiplicative": STIR / "mult.hs",
                            "additive": STIR / "additive.hs"}, image={"like": STIR / "phantom.hv"})


@needs_data
@full_speed
@pytest.mark.parametrize("kind, beta", [("relative-difference", 2), ("relative-difference", 20),
                                        ("quadratic", 3)])
def test_svrg_nears_the_optimum_in_20_passes(stir_deck, kind, beta):
    settings = ["solver.algorithm=svrg", f"prior.kind={kind}", f"prior.beta={beta}",
                "prior.epsilon=0.01"]
    run(stir_deck, *settings, "solver.iterations=150", "output.file=long.h5")
    run(stir_deck, *settings, "solver.iterations=20")
    long = read(file="long.h5").astype(float)
    body = np.fromfile(STIR / "phantom.v", "<f4").reshape(long.shape) > 0
    assert np.sqrt(np.mean((read() - long)[body]**2)) / np.median(long[body]) < 0.01
    assert distance(read(), long) < 0.01
    run(stir_deck, "job=pet-matrix", "output.file=a.h5")
    data = [np.fromfile(STIR / f"{name}.s", "<f4").astype(float)
            for name in ("prompts", "mult", "additive")]
    best = optimum(beta, None if kind == "quadratic" else 0.01, read(), *data)
    assert distance(long, best) < 1e-3


@needs_data
@full_speed
def test_svrg_converges_on_few_counts_with_no_additive_term():
    deck = write_deck(scanner={"like": STIR / "prompts.hs"}, phantom={"file": STIR / "phantom.hv"},
                      simulation={"counts": 3e5}, prior={"beta": 5},
                      solver={"algorithm": "svrg", "iterations": 20})
    run(deck, "job=pet-matrix", "output.file=a.h5")
    run(deck, "job=pet-simulate", "output.file=scan.h5")
    run(deck)
    counts = read("counts", "scan.h5").ravel().astype(float)
    epsilon = 0.01 * counts.sum() / read("sensitivity").sum(dtype=float)
    # The tiny term only keeps the logarithm finite.
    best = optimum(5, epsilon, read().astype(float), counts, np.ones(len(counts)), 1e-9)
    assert distance(read(), best) < 0.01


@pytest.mark.parametrize("stop", [1, 2, 3, 4])
def test_svrg_resumes_bit_for_bit(scanner_deck, stop):
    settings = ["solver.algorithm=svrg", "prior.beta=1e-3", "simulation.frames=2"]
    run(scanner_deck, *settings, "output.file=whole.h5")
    run(scanner_deck, *settings, f"solver.iterations={stop}", "checkpoint.every_iterations=1")
    run(scanner_deck, *settings, restart="auto")
    for name in ("image", "history/log_likelihood", "history/error"):
        assert np.array_equal(read(name), read(name, "whole.h5"))
    expect_refusal(run(scanner_deck, *settings, "prior.beta=1", restart="auto", status=3),
                   "solver settings")


def test_kappa_squared_is_a_strength(scanner_deck):
    save("kappa.h5", image=np.full((5, 20, 21), 3.0))
    run(scanner_deck, "solver.algorithm=svrg", "prior.beta=9", "output.file=strong.h5")
    run(scanner_deck, "solver.algorithm=svrg", "prior.beta=1", "prior.kappa=kappa.h5")
    assert distance(read(), read(file="strong.h5")) < 1e-5
    expect_refusal(run(scanner_deck, "prior.beta=1", status=2), "svrg")
    expect_refusal(run(scanner_deck, "solver.algorithm=fbp", status=2), "only for a sinogram")


@needs_data
@pytest.mark.parametrize("model, window", [("stir", "hann"), ("ray", "none")])
def test_fbp_is_quantitative_and_in_place(model, window):
    deck = write_deck(scanner={"like": STIR / "prompts.hs"}, matrix={"model": model},
                      data={"multiplicative": STIR / "mult.hs", "additive": STIR / "additive.hs"},
                      phantom={"kind": "cylinder", "radius_mm": 22, "length_mm": 60,
                               "centre_mm": [15, -9, 0], "activity": 40},
                      simulation={"noise": False}, frames={"duration_s": 3},
                      calibration={"factor": 2}, fbp={"window": window},
                      solver={"algorithm": "fbp"})
    run(deck, "regions.a.centre_mm=[15, -9, 0]", "regions.a.radius_mm=12")
    assert read("history/regions/a/mean")[0] == pytest.approx(40, rel=0.01)
    run(deck, "phantom.kind=sphere", "phantom.radius_mm=6", "phantom.centre_mm=[15, -9, 4]")
    assert np.allclose(centroid(above=0.3), [15, -9, 4], atol=0.4)


@needs_data
def test_fbp_is_a_better_start_than_a_uniform_image(stir_deck):
    run(stir_deck, "solver.iterations=1", "output.file=uniform.h5")
    run(stir_deck, "solver.iterations=1", "solver.initial=fbp")
    phantom = np.fromfile(STIR / "phantom.v", "<f4")
    assert distance(read(), phantom) < 0.6 * distance(read(file="uniform.h5"), phantom)
