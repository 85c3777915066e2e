import json
from pathlib import Path

import pytest
from support import full_speed, recko


@full_speed
def test_every_case_runs_and_matches_the_plain_path():
    recko("bench", "pet", "--size", "small", "--json", "bench.json")
    cases = json.loads(Path("bench.json").read_text())["cases"]
    assert cases["read"]["ms"] > 0 and 8e8 <= cases["read"]["bytes_moved"] <= 16e8
    for name in ("atomic", "kokkos-kernels", "kokkos-kernels-stored-transpose", "recko",
                 "recko-symmetric", "recko-8-frames", "skewed-recko", "scattered-recko"):
        assert cases[name]["ms"] > 0 and cases[name]["error"] < 1e-5
    assert cases["recko"]["error"] < cases["recko-16bit"]["error"] < 1e-3
    assert cases["recko-symmetric"]["bytes_held"] < cases["recko"]["bytes_held"] / 6


@full_speed
def test_streamed_events_match_the_plain_reference():
    recko("bench", "list-mode", "--json", "bench.json", "--cases", "recko")
    case = json.loads(Path("bench.json").read_text())["cases"]["recko"]
    assert case["ms"] > 0 and case["error"] < 3e-4 and case["bytes_held"] == 12e6


@full_speed
def test_the_matrix_free_projector_matches_the_stored_rows():
    names = ["sinogram-recko-forward", "sinogram-recko-back", "events-recko-tof-pass"]
    recko("bench", "matrix-free", "--json", "bench.json", "--cases", ",".join(names))
    cases = json.loads(Path("bench.json").read_text())["cases"]
    assert all(cases[name]["ms"] > 0 and cases[name]["error"] < 1e-5 for name in names)


@full_speed
def test_scaling_on_two_ranks_and_its_estimates():
    log = recko("bench", "scaling", "--bandwidth", "2", "--latency", "100", "--json", "bench.json",
                ranks=2).stdout
    cases = json.loads(Path("bench.json").read_text())["cases"]
    assert cases["iteration"]["error"] < 1e-5 and cases["messages"]["ms"] > 0
    # 140 x 140 x 20 floats go out and come back, in four portions of two times three steps.
    messages = 2 * 7 / 8 * 1.568e6 / 2e6 + 4 * 6 * 0.1
    assert cases["estimate-8"]["messages_ms"] == pytest.approx(messages)
    projecting = cases["projecting"]["ms"] / 4
    hidden = 3 / 4 * min(messages, projecting / 2) if "on GPU" in log else 0
    assert cases["estimate-8"]["ms"] == pytest.approx(
        projecting + messages - hidden + cases["updating"]["ms"])
