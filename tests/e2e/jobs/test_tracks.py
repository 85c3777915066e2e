"""What the job tracks computes."""
import json
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hits import (BEND, FIRST_ID, RADII, assert_same, batch_fit, circles, lines, summary, table,
                  track_text, tracks_job, tracks_of, write_csv, write_json_lines, write_trackml)
from PIL import Image
from support import (BINARY, DATA, ROOT, SANITIZED, environment, expect_refusal, full_speed,
                     overrides, read, recko, run, write_deck)

DOUBLE = "fit.precision=double"
BARREL = "detector.kind=barrel"
SMALL_GRID = ["finder.curvature_bins=64", "finder.phi_bins=1024"]
needs_hits = pytest.mark.skipif(not (DATA / "velo").is_dir(), reason="RECKO_TEST_DATA has no hits")


def expect_fits(tracks, expected, prefix=""):
    for key in expected[0]:
        name = key if key in ("q", "backward") else prefix + key
        # The batch fit's matrix has a condition number of about 1e6.
        np.testing.assert_allclose(tracks[name], [fit[key] for fit in expected], rtol=1e-7,
                                   atol=1e-8 if key in "xyz" else 0, err_msg=name)


@needs_hits
def test_the_reference_fits_of_simulated_lhcb_events():
    tracks = tracks_of(DATA / "velo", DOUBLE, "fit.hit_weight=3966.94")
    events = table("per_event")
    assert events["hits"].tolist() == [996, 2422, 135]
    assert events["particles"].tolist() == [153, 344, 13]
    assert events["tracks"].tolist() == [153, 343, 13]
    for event, (total, median) in enumerate(
            [(989804.609, 0.97727), (400060.859, 0.84362), (78974.683, 1.20909)]):
        own = tracks["event"] == event
        assert tracks["chi2"][own].sum() == pytest.approx(total, rel=1e-8)
        assert np.median((tracks["chi2"] / tracks["ndof"])[own]) == pytest.approx(median, abs=6e-6)
    rows = (tracks["event"] == 2) & np.isin(tracks["particle"], [70, 119, 129, 171])
    for key, values in {
        "hits": [15, 8, 5, 5], "backward": [0] * 4, "z": [99.419, 13.081, 211.919, -11.918],
        "q": [2.648506722e-8, 9.662644286e-8, 4.356443850e-7, 8.143615996e-7],
        "x": [1.686122696, -5.102923409, -13.83287739, -10.72537635],
        "tx": [1.152057191e-2, -8.618682845e-2, 2.468717644e-1, -3.315048940e-1],
        "y": [6.815753197, 4.098099617, 16.52080632, -1.749268699],
        "ty": [4.701121744e-2, 7.057400260e-2, -4.706494915e-3, -5.354911529e-2],
        "cov_x_x": [1.300867092e-4, 1.602007042e-4, 2.154534265e-4, 2.091326581e-4],
        "cov_x_tx": [-1.805669236e-6, -2.981496055e-6, -4.382245120e-6, -5.917875865e-6],
        "cov_tx_tx": [7.638691305e-8, 2.079811139e-7, 5.990630757e-7, 1.150868559e-6],
        "chi2": [19.53595444, 8.604832172, 25.89152497, 74.12674052],
    }.items():
        np.testing.assert_allclose(tracks[key][rows], values, rtol=1e-8, err_msg=key)


@pytest.mark.parametrize("source", [pytest.param(f"data.file={DATA}/velo", marks=needs_hits),
                                    "generator.events=20"])
def test_single_precision_is_within_a_hundredth_of_a_sigma(source):
    tracks_job(source, "fit.direction=both")
    single = table()
    tracks_job(source, "fit.direction=both", DOUBLE)
    double = table()
    assert single["x"].dtype == "f4" and double["x"].dtype == "f8"
    for way in ("", "downstream_"):
        for u in ("x", "y", "tx", "ty"):
            variance = double[f"{way}cov_{u}_{u}"]
            assert np.all(abs(single[way + u] - double[way + u]) < 0.01 * np.sqrt(variance))
            np.testing.assert_allclose(single[f"{way}cov_{u}_{u}"], variance, rtol=1e-4)


def test_both_directions_and_each_transport_equal_a_batch_fit():
    event = lines(1)
    file = write_json_lines("a.json", [event])
    tracks = tracks_of(file, DOUBLE, "fit.direction=both")
    assert tracks["backward"].tolist() == [0, 0, 1] * 4
    assert tracks["ndof"].tolist() == [2 * len(hits) - 4 for hits in event]
    expect_fits(tracks, [batch_fit(hits)[0] for hits in event])
    expect_fits(tracks, [batch_fit(hits, True)[0] for hits in event], "downstream_")

    tracks = tracks_of(file, DOUBLE, "fit.direction=both", "fit.transport=beam-by-seed")
    expect_fits(tracks, [batch_fit(hits, to_z=batch_fit(hits)[1])[0] for hits in event])
    expect_fits(tracks, [batch_fit(hits, True, to_z=770)[0] for hits in event], "downstream_")

    tracks = tracks_of(file, DOUBLE, "fit.transport=beam", "detector.beam_mm=[0.1,-0.2]",
                       "fit.hit_weight=6400")
    expect_fits(tracks, [batch_fit(hits, weights=(6400, 6400), to_z=z)[0]
                         for hits, z in zip(event, tracks["z"])])
    assert abs((tracks["x"] - 0.1) * tracks["tx"] + (tracks["y"] + 0.2) * tracks["ty"]).max() < 1e-9


def test_text_gives_its_own_weights_scattering_and_direction():
    event = lines(2)
    Path("a.txt").write_text(track_text([event]))
    for weights, settings in [((2500, 6400), []), ((100, 100), ["fit.hit_weight=100"])]:
        expect_fits(tracks_of("a.txt", DOUBLE, *settings),
                    [batch_fit(hits, weights=weights, q=2.5e-7, backward=j % 2)[0]
                     for j, hits in enumerate(event)])
    assert table("per_event")["id"].tolist() == [100]


def test_short_tracks_and_hits_at_one_z_are_counted():
    event = lines(3, 5)
    event[0], event[1] = event[0][:2], event[1][:1]
    event[3][1, 2] = event[3][4, 2]
    done = tracks_job("data.file=" + write_json_lines("a.json", [event, event[:2]]))
    assert "4 with under 3 hits, 1 with two hits at one z" in done.stdout
    assert table()["particle"].tolist() == [12, 14]
    none = tracks_of(write_json_lines("b.json", [event[:2]]), "output.export=['b.png', 'b.csv']")
    assert len(none["x"]) == 0 and Path("b.csv").read_text().startswith("event,particle,")


def test_pulls_of_generated_lines():
    run(ROOT / "inputs/tracks/velo.toml", "generator.events=100")
    tracks, totals = table(file="velo.h5"), summary("velo.h5")
    pulls = [key for key in tracks if "pull_" in key]
    assert len(pulls) == 8 and 0.88 < np.mean(tracks["hits"] <= 5) < 0.92
    for key in pulls:  # The standard error of a width is 0.005.
        assert abs(tracks[key].std() - 1) < 0.03 and abs(tracks[key].mean()) < 0.03
        assert totals[key + "_width"] == pytest.approx(tracks[key].std(), rel=1e-4)
        assert totals[key + "_core_width"] == pytest.approx(1, abs=0.03)
    # Tracks are short, so they leave the upper corners of the view from above empty.
    assert np.asarray(Image.open("velo.png").convert("L"))[110:140, 560:595].mean() > 240


def exact_votes(x, y, rows, columns, limit):
    kappa = limit * ((2 * np.arange(rows)[:, None] + 1) / rows - 1)
    phi = (np.arctan2(y, x) - np.arcsin(kappa * np.hypot(x, y) / 2)) % (2 * np.pi)
    return np.array([np.bincount(row, minlength=columns)
                     for row in (columns * phi / (2 * np.pi)).astype(int)])


@needs_hits
def test_the_reference_accumulator():
    _, vx, vy, _, px, py, pz, q, _ = np.loadtxt(
        DATA / "trackml/event000001000-particles.csv", delimiter=",", skiprows=1).T
    pt = np.hypot(px, py)
    kept = (np.hypot(vx, vy) < 0.1) & (pt > 2) & (abs(pz) < pt)
    phi = (np.arctan2(py, px)[kept, None] + np.arcsin(BEND * (q / pt)[kept, None] * RADII))
    x, y = (RADII * np.cos(phi)).ravel(), (RADII * np.sin(phi)).ravel()
    tracks = tracks_of(write_csv("a.csv", "x,y,z", zip(x, y, 0 * x)), DOUBLE,
                       "finder.curvature_bins=128", "finder.max_curvature_per_mm=3e-4")
    assert np.bincount(read("accumulator").ravel()).tolist() == [
        212794, 41025, 6369, 1221, 357, 138, 78, 41, 28, 22, 64, 5, 2]
    np.testing.assert_array_equal(read("accumulator"), exact_votes(x, y, 128, 2048, 3e-4))
    np.testing.assert_allclose(np.sort(tracks["charge"] * tracks["pt"]), np.sort((q * pt)[kept]),
                               rtol=1e-4)


def test_votes_on_an_odd_grid():
    hits, _ = circles(4, 30)
    exact = exact_votes(hits[:, 0], hits[:, 1], 37, 1001, 5e-4)
    file = write_csv("a.csv", "x,y,z", hits[:, :3])
    grid = ["finder.curvature_bins=37", "finder.phi_bins=1001", "finder.max_curvature_per_mm=5e-4"]
    tracks_of(file, DOUBLE, *grid)
    np.testing.assert_array_equal(read("accumulator"), exact)
    tracks_of(file, *grid)  # Rounding moves about one vote in 1e5.
    assert abs(read("accumulator") - exact).sum() <= 4


@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_finder_on_independent_events(dimensions):
    events = [circles(seed, 200) for seed in range(3 if SANITIZED else 10)]
    Path("in").mkdir()
    for i, event in enumerate(events):
        write_trackml(f"in/event{5 * i}", *event)
    tracks = tracks_of("in", f"finder.dimensions={dimensions}")
    assert table("per_event")["id"].tolist() == [5 * i for i in range(len(events))]
    found, fakes, errors = set(), 0, []
    for i, event in enumerate(tracks["event"]):
        hits, particles = events[event]
        ids = np.array([tracks[f"hit_{layer}"][i] for layer in range(10)])
        makers = np.bincount(hits[ids[ids > 0] - 1, 3].astype(int))[1:]
        matched = 10 * makers.max() >= 7 * tracks["hits"][i]
        assert tracks["particle"][i] == (FIRST_ID + 1 + makers.argmax() if matched else -1)
        fakes += not matched
        if matched:
            found.add((event, makers.argmax()))
            pt, _, charge, *_ = particles[makers.argmax()]
            errors.append(tracks["charge"][i] * tracks["pt"][i] / (charge * pt) - 1)
    totals = summary()
    assert totals["efficiency"] == len(found) / (200 * len(events)) >= 0.97
    assert totals["fake_rate"] == fakes / len(tracks["pt"]) <= 0.03
    assert totals["clones"] == len(errors) - len(found)
    assert np.quantile(np.abs(errors), 0.9) < 0.015  # The resolution is 0.3% at 1 GeV, 2% at 20.
    if dimensions == 3:  # The standard error of a width is 0.016, or 0.03 with three events.
        assert totals["efficiency"] >= 0.995 and totals["fake_rate"] <= 0.002
        for key in ("phi", "curvature", "z0", "tan_dip"):
            assert totals[f"pull_{key}_width"] == pytest.approx(1, abs=0.09 if SANITIZED else 0.05)


@full_speed
def test_helices_among_five_thousand():
    tracks_job(BARREL, "generator.events=2", "generator.tracks=5000")
    totals = summary()
    assert totals["efficiency"] >= 0.995 and totals["fake_rate"] <= 0.002
    for key in ("phi", "curvature", "tan_dip"):
        assert totals[f"pull_{key}_width"] == pytest.approx(1, abs=0.05)
    assert totals["pull_z0_core_width"] == pytest.approx(1, abs=0.05)


def test_an_event_with_too_many_pairs_is_refused_before_they_are_tried():
    deck = write_deck(job="tracks", finder={"min_pt_gev": 0.01},
                      data={"file": write_csv("a.csv", "x,y,z", circles(1, 9500)[0][:, :3])})
    expect_refusal(run(deck, status=3), "pairs of hits to try", "finder.min_pt_gev")


def test_a_z_that_is_worse_than_the_deck_says_is_refused():
    hits = circles(3, 60)[0][:, :3]
    hits[:, 2] += np.random.default_rng(3).normal(0, 5, len(hits))
    deck = write_deck(job="tracks", data={"file": write_csv("a.csv", "x,y,z", hits)})
    expect_refusal(run(deck, status=3), "detector.z_resolution_mm", "finder.dimensions = 2")
    for remedy in ("detector.z_resolution_mm=5", "finder.dimensions=2"):
        run(deck, remedy)
        assert abs(summary()["tracks"] - 60) <= 1


def test_a_run_that_began_with_circles_goes_on_with_them():
    settings = [BARREL, "generator.tracks=20", *SMALL_GRID]
    tracks_job(*settings, "finder.dimensions=2", "generator.events=2",
               "checkpoint.every_iterations=1")
    tracks_job(*settings, "generator.events=3", "output.file=more.h5",
               restart="result.checkpoint.h5")
    tracks_job(*settings, "finder.dimensions=2", "generator.events=3", "output.file=unbroken.h5")
    assert_same(table(file="more.h5"), table(file="unbroken.h5"))


def test_without_the_truth_crowded_events_are_refused():
    hits, _ = circles(6, 100, climbs=False)
    rng = np.random.default_rng(6)
    radius, phi = rng.choice(RADII, 3000), rng.uniform(0, 2 * np.pi, 3000)
    noise = np.c_[radius * np.cos(phi), radius * np.sin(phi), 0 * phi]
    deck = write_deck(job="tracks", finder={"dimensions": 2},
                      data={"file": write_csv("a.csv", "x,y,z", np.r_[hits[:, :3], noise])})
    expect_refusal(run(deck, status=3), "too crowded", "finder.min_hits")
    expect_refusal(run(deck, "finder.dimensions=3", status=3), "too crowded")
    run(deck, "finder.min_hits=9")
    assert abs(summary()["tracks"] - 100) <= 10
    write_csv("a.csv", "x,y,z", circles(6, 400)[0][:, :3])
    run(deck)
    assert abs(summary()["tracks"] - 400) <= 20
    expect_refusal(run(deck, "finder.phi_bins=128", status=3), "finder.phi_bins")


def test_another_field_and_barrel():
    radii = [40.0, 90, 150, 220, 300, 400]
    hits, particles = circles(5, 15, field=-3.8, radii=np.array(radii))
    tracks = tracks_of(write_trackml("a", hits, particles), "detector.field_tesla=-3.8",
                       f"detector.radii_mm={radii}")
    truth = particles[tracks["particle"] - FIRST_ID - 1]
    assert summary()["efficiency"] == 1 and summary()["fakes"] == 0
    np.testing.assert_allclose(tracks["charge"] / tracks["pt"], truth[:, 2] / truth[:, 0],
                               atol=0.02)
    np.testing.assert_allclose(tracks["phi"], truth[:, 1], atol=3e-3)


def test_the_finders_example_and_its_csv():
    run(ROOT / "inputs/tracks/barrel.toml", f"generator.events={4 if SANITIZED else 40}")
    totals, tracks = summary("barrel.h5"), table(file="barrel.h5")
    assert totals["efficiency"] >= 0.97 and totals["fake_rate"] <= 0.03
    assert totals["hits"] == totals["events"] * 2222 and Image.open("barrel.png").width > 600
    written = np.genfromtxt("barrel.csv", delimiter=",", names=True)
    assert sorted(written.dtype.names) == sorted(tracks)
    assert_same({key: written[key].astype(tracks[key].dtype) for key in tracks}, tracks)


@full_speed
def test_pulls_of_lone_circles():
    tracks_job(BARREL, "generator.events=3000", "generator.tracks=4", "finder.curvature_bins=128",
               "finder.phi_bins=1024", "finder.dimensions=2")
    for key in ("pull_phi", "pull_curvature"):  # The standard error of a width is 0.007.
        assert summary()[key + "_width"] == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("settings", [[], [BARREL, *SMALL_GRID]])
def test_batches_and_ranks_do_not_change_the_result(settings):
    settings = [*settings, "generator.events=7", "generator.tracks=30"]
    tracks_job(*settings, "output.file=one.h5")
    tracks_job(*settings, "data.batch_events=5", ranks=3)  # The last batch leaves a rank idle.
    assert_same(table(), table(file="one.h5"))
    assert summary() == summary("one.h5")
    assert not list(Path().glob("*.rows*"))


def test_a_stopped_run_goes_on_with_other_ranks():
    settings = ["generator.tracks=5", "data.batch_events=3"]
    command = [BINARY, "run", write_deck(job="tracks"),
               *overrides([*settings, "generator.events=100000000"])]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment())
    next(line for line in process.stdout if line.startswith("batch"))
    process.send_signal(signal.SIGTERM)
    process.communicate()
    assert process.returncode == 75
    done = int(read("state/progress", "result.checkpoint.h5")[0])
    settings = ["generator.tracks=5", f"generator.events={done + 50}"]
    assert "resuming" in tracks_job(*settings, restart="auto", ranks=2).stdout
    tracks_job(*settings, "output.file=unbroken.h5")
    assert_same(table(), table(file="unbroken.h5"))


def test_a_checkpoint_needs_its_rows():
    tracks_job("generator.events=2", "checkpoint.every_iterations=1")
    more = ["generator.events=3", "output.file=more.h5"]
    tracks_job(*more, restart="result.checkpoint.h5")
    assert summary("more.h5")["tracks"] == 600
    expect_refusal(tracks_job(*more, "generator.seed=2", restart="result.checkpoint.h5", status=3),
                   "differs in its events")
    Path("moved").mkdir()
    for name in ("result.checkpoint.h5", "result.checkpoint.h5.rows"):
        shutil.move(name, "moved")
    moved = ["generator.events=3", "output.file=moved/result.h5"]
    assert "resuming" in tracks_job(*moved, restart="auto").stdout
    rows = Path("moved/result.checkpoint.h5.rows")
    rows.write_bytes(rows.read_bytes()[:-4] + b"oops")
    expect_refusal(tracks_job(*moved, restart="auto", status=3), "missing or damaged")


@pytest.mark.parametrize("settings, words", [
    ([], "data.file is needed"),
    (["generator.events=1", "finder.min_hits=5"], 'only with detector.kind = "barrel"'),
    (["generator.events=1", BARREL, "fit.direction=both"], 'only with detector.kind = "velo"'),
    (["generator.events=1", BARREL, "detector.radii_mm=[3,2,5]"], "rising radii"),
    (["generator.events=1", BARREL, "detector.field_tesla=0"], "field_tesla"),
    (["generator.events=1", BARREL, "finder.min_hits=11"], "the 10 layers"),
    (["generator.events=1", "output.event=1"], "below 1"),
])
def test_decks_that_make_no_sense(settings, words):
    expect_refusal(tracks_job(*settings, status=2), words)


@full_speed
def test_the_benchmark_checks_its_results():
    recko("bench", "tracks", "--json", "bench.json", "--cases", "fit,find")
    cases = json.loads(Path("bench.json").read_text())["cases"]
    assert cases["fit"]["error"] < 0.01 and cases["find"]["efficiency"] >= 0.97
    assert cases["fit"]["tracks_per_second"] > 0
