"""Rigid motion, on the events of moving.py."""
from pathlib import Path

import moving
import numpy as np
import pytest
from moving import (COARSE, DECAYS, HEAD, POINTS, RING, SECONDS, STILL, STREAMED, VOXEL_MM, Poses,
                    along_path, deck, expect_as_still, measures, scan)
from scipy.spatial.transform import Rotation
from support import ROOT, distance, expect_refusal, full_speed, read, recko, run, save

WANDER = along_path(np.sin(np.linspace(0, 4, 40))**2)
JERKS = along_path([0, 0, 0.3, 1, 1, 0.6, 0.7, 0.8, 0.1, 0])
ESTIMATE = {"estimate": True, "frame_s": 6, "counts": 20000}


@pytest.fixture(scope="module")
def still():
    return scan(STILL, DECAYS)


@pytest.fixture(scope="module")
def wandering():
    return scan(WANDER, DECAYS)


@pytest.fixture(scope="module")
def jerking():
    return scan(JERKS, DECAYS)


@pytest.fixture(scope="module")
def few():
    return scan(JERKS, 40000)


@full_speed
@pytest.mark.parametrize("settings", [(), STREAMED, (*STREAMED, "tof.use=false")])
def test_a_head_that_moves_is_as_sharp_and_bright_as_a_still_one(still, wandering, settings):
    run(deck(still), *settings)
    wanted = measures(read())
    run(deck(wandering, motion={"poses": WANDER.save()}), *settings)
    expect_as_still(read(), wanted)
    run("deck.toml", *STREAMED, "motion.poses=")
    assert measures(read())["spots"] < 0.5 * wanted["spots"]


@full_speed
def test_the_sensitivity_is_the_mean_over_poses_by_their_decays(few):
    shifts = np.array([[0, 0, 0], [10, -7.5, 12.5], [0, 0, -15]])
    poses = Poses([0, 10, 45], shifts, np.zeros((3, 3)))
    name = deck(few, image={"shape": moving.SHAPE, "voxel_size_mm": [VOXEL_MM] * 3,
                            "outside": False}, solver={"iterations": 1})
    run(name, "motion.poses=" + poses.save(), "output.file=moved.h5")
    weights = np.diff(-0.5**(np.array([0, 10, 45, SECONDS]) / moving.HALF_LIFE))
    wanted = 0
    for shift, weight in zip(shifts, weights / weights.sum()):
        moving.save_image("moved-mu.h5", read(file="mu.h5"), shift)
        run(name, "data.attenuation=moved-mu.h5", f"image.centre_mm={shift.tolist()}")
        wanted = wanted + weight * read("sensitivity")
    within = np.linalg.norm(POINTS / HEAD, axis=-1) < 1
    errors = read("sensitivity", "moved.h5")[within] / wanted[within] - 1
    assert abs(errors.mean()) < 0.005 and errors.std() < 0.01


@full_speed
def test_a_long_body_that_slides_through_the_scanner_is_flat():
    rng = np.random.default_rng(1)
    body, poses = np.array([30, 30, 1e4]), Poses([0, 25], [[0, 0, 0], [0, 0, 15]], np.zeros((2, 3)))
    points = rng.uniform(-1, 1, (DECAYS, 3)) * [30, 30, 55]
    points = points[np.hypot(points[:, 0], points[:, 1]) < 30]
    times = moving.decay_times(len(points), rng)
    name = deck(moving.detect(points, times, *poses.at(times), rng, body),
                motion={"poses": poses.save()})
    moving.save_map(head=body)
    moving.save_image("mu.h5", np.tile(read(file="mu.h5"), (2, 1, 1)), [0, 0, -30])
    run(name, *STREAMED)
    planes = read()[:, np.hypot(POINTS[0, ..., 0], POINTS[0, ..., 1]) < 24].mean(axis=1)
    assert planes.reshape(-1, 3).mean(axis=1) == pytest.approx(planes.mean(), rel=0.06)  # Noise.


def pose_errors(poses):
    rows = read("motion/poses")
    turns, shifts = poses.at(rows[:, 0] + 1)
    left = Rotation.from_quat(np.roll(rows[:, 4:], -1, axis=1)) * Rotation.from_matrix(turns).inv()
    return np.linalg.norm(rows[:, 1:4] - shifts, axis=1).max(), np.degrees(left.magnitude()).max()


@full_speed
@pytest.mark.parametrize("timed", ["true", "false"])
def test_poses_are_found_from_the_events(still, jerking, timed):
    settings = *STREAMED, f"tof.use={timed}"
    run(deck(still), *settings)
    wanted = measures(read())
    run(deck(jerking, motion=ESTIMATE), *settings, "output.export=poses.csv,poses.png,page.html")
    assert read("motion/poses")[:, 0] == pytest.approx(JERKS.times)
    assert max(pose_errors(JERKS)) < 1
    expect_as_still(read(), wanted)
    assert "Turn of the subject" in Path("page.html").read_text() and Path("poses.png").exists()
    for given in ("poses.csv", "result.h5"):
        run("deck.toml", *settings, "motion.frame_s=", "motion.counts=", f"motion.poses={given}",
            "output.file=again.h5")
        assert distance(read(file="again.h5"), read()) < 1e-4


@full_speed
def test_the_reference_is_where_the_subject_lies_at_that_time(jerking):
    run(deck(jerking, motion={**ESTIMATE, "reference_s": 20}), *COARSE)
    undo = JERKS.turns[3].inv()
    turns = JERKS.turns * undo
    assert max(pose_errors(Poses(JERKS.times, JERKS.shifts - turns.apply(JERKS.shifts[3]),
                                 np.degrees(turns.as_rotvec())))) < 1


@pytest.mark.parametrize("motion", [{"poses": "poses.csv"},
                                    {"estimate": True, "frame_s": 6, "counts": 10000}])
@pytest.mark.parametrize("stream", ["true", "false"])
@full_speed
def test_frames_on_two_ranks_and_resumed(jerking, motion, stream):
    JERKS.save()
    name = deck({key: values[::4] for key, values in jerking.items()}, motion=motion,
                frames={"duration_s": [20, 40]})
    settings = *COARSE, f"data.stream={stream}", "checkpoint.every_iterations=1"
    run(name, *settings, "output.file=whole.h5")
    run(name, *settings, "solver.iterations=1")
    assert "short frames" not in run(name, *settings, restart="auto").stdout
    assert np.array_equal(read(), read(file="whole.h5"))
    run(name, *settings, "solver.iterations=1")
    run(name, *settings, restart="auto", ranks=2)
    assert distance(read(), read(file="whole.h5")) < 1e-4
    WANDER.save()
    expect_refusal(run(name, *settings, "motion.counts=9000" if "counts" in motion else "job=pet",
                       restart="auto", status=3), "another run")


def test_every_way_to_list_a_pose(few):
    name = deck(few, motion={"poses": JERKS.save()})
    run(name, *COARSE, "output.file=stored.h5")
    wanted = read("motion/poses", "stored.h5")
    assert wanted == pytest.approx(np.loadtxt("poses.csv", delimiter=",", skiprows=1), abs=1e-7)
    matrices = np.concatenate([JERKS.turns.as_matrix(), JERKS.shifts[..., None]], 2).reshape(-1, 12)
    for heading, rows in {
        "Time (ms);X [cm];Y [cm];Z [cm];Rx (°);Ry (°);Rz (°)":
            np.c_[1000 * JERKS.times, JERKS.shifts / 10, JERKS.turns.as_euler("xyz", True)][::-1],
        ";".join(["time", *(f"m{i}{k}" for i in "123" for k in "1234")]):
            np.c_[JERKS.times, matrices]
    }.items():
        np.savetxt("poses.csv", rows, "%.7f", ";", header=heading, comments="", encoding="utf-8")
        run(name, *COARSE, "data.stream=true")
        assert read("motion/poses") == pytest.approx(wanted, abs=1e-5)
    assert distance(read(), read(file="stored.h5")) < 1e-3


@full_speed
def test_more_poses_than_an_event_can_number(few):
    times = np.linspace(0, SECONDS, 100000, endpoint=False)
    turns, shifts = JERKS.at(times)
    shifts = shifts + np.random.default_rng(1).normal(0, 0.005, shifts.shape)
    many = Poses(times, shifts, np.degrees(Rotation.from_matrix(turns).as_rotvec()))
    settings = *COARSE, "image.centre_mm=[0.3, 0.5, 0.7]"  # No line runs along a face of a voxel.
    run(deck(few, motion={"poses": JERKS.save()}), *settings, "output.file=few.h5")
    many.save()
    assert "joined into" in run("deck.toml", *settings, "data.stream=true").stdout
    assert len(read("motion/poses")) > 30000 and distance(read(), read(file="few.h5")) < 0.01


@pytest.mark.parametrize("text, words", [
    ("time,tx,ty,tz\n30,1,2,3", "add a row for the start"),
    ("time,tx,ty,tz\n" + "".join(f"{k / 20},0,0,{k}\n" for k in range(20)), "in seconds"),
    ("time,tx,ty,tz\n0,0,0,0\n30000,1,2,3", "in seconds"),
    ("time,tx,ty,tz,rx,ry,rz\n0,0,0,0,1,2,3", "needs its unit, one of deg, rad"),
    ("time,tx,ty,tz,roll,pitch,yaw\n0,0,0,0,1,2,3", '"roll" above is unknown'),
    ("time,tx,ty,tz,qx,qy,qz\n0,0,0,0,0,0,0", "only some of the columns qw"),
    ("time,tx,ty,tz,qw,qx,qy,qz\n0,0,0,0,0,0,0,0", "poses.csv:2: its quaternion"),
    ("time,tx,ty,tz,r11,r12,r13,r21,r22,r23,r31,r32,r33\n0,0,0,0,1,0,0,0,1,0,0,0,-1", "mirrors"),
    ("time,tx,ty,tz\n0,0,0,0\n#DIV/0!,1,0,0\n40,2,0,0", "poses.csv:3: field 1"),
    ("time,tx,ty,tz\n0,0,0,0\n0,1,0,0", "listed twice"), ("0,0,0,0,1,0,0,0", "needs a heading")])
def test_tables_that_cannot_serve(few, text, words):
    Path("poses.csv").write_text(text)
    expect_refusal(recko("check", deck(few, motion={"poses": "poses.csv"}), status=3), words)


@pytest.mark.parametrize("sections, words", [
    ({"matrix": {"model": "tube"}}, "whose rays it moves"),
    ({"motion": {"estimate": True}}, "two short frames"),
    ({"motion": {"frame_s": 1}}, "needs motion.estimate"),
    ({"data": {"events": "events.h5", "sensitivity": "mu.h5"}}, "at rest")])
def test_decks_that_cannot_follow_motion(few, sections, words):
    name = deck(few, **{"motion": {"poses": JERKS.save()}, **sections})
    expect_refusal(recko("check", name, status=2), words)


def as_bins(events, ends):
    frames = np.searchsorted(ends, events["time_s"], "right")
    save("counts.h5", counts=[RING.histogram(events["first"][frames == k],
                                             events["second"][frames == k]).astype("f4")
                              for k in range(len(ends))])
    return "data.events=", "data.prompts=counts.h5"


@full_speed
def test_frames_of_bins_go_back_to_the_reference(still):
    settings = *STREAMED, "tof.use=false"
    run(deck(still), *settings)
    wanted = measures(read())
    poses = along_path([0, 1, 0.4])
    events = scan(poses, DECAYS)
    name = deck(events, motion={"poses": poses.save()}, frames={"duration_s": [20] * 3})
    bins = *as_bins(events, [20, 40, 60]), "matrix.rays=1", "solver.iterations=3"
    run(name, *bins)
    for image in read():
        assert measures(image)["total"] == pytest.approx(wanted["total"], rel=0.02)
        assert abs(measures(image)["places"]).max() < 0.6
    run(name, *bins, "motion.merge=true")
    expect_as_still(read(), wanted)
    assert read("frames/duration_s") == [SECONDS]
    along_path([0, 2] * 3).save()
    expect_refusal(run(name, *bins, status=2), "within frame 0")


@full_speed
@pytest.mark.parametrize("name", ["poses", "estimate-motion", "gates"])
def test_the_decks_of_the_inputs(name):
    run(ROOT / f"inputs/pet/{name}.toml")
    found = measures(read(file=f"{name}.h5"))
    assert abs(found["places"]).max() < 1 and found["spots"] > 0.1 * found["total"]
