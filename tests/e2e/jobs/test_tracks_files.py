"""How the job tracks reads files: as people save them, damaged, and past its limits."""
import json
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
from costs import cost_of, expect_cheap_refusal
from hits import (assert_same, circles, lines, summary, table, track_text, tracks_job, tracks_of,
                  velo_event, write_csv, write_json_lines, write_trackml)
from support import SANITIZED, expect_refusal, full_speed, overrides, recko, save, write_deck

SKIP = "data.on_malformed=skip"
SMALL_GRID = ["finder.curvature_bins=64", "finder.phi_bins=1024"]
EVENTS = [lines(seed, 4) for seed in range(3)]


def saved_forms(text):
    spaced = "".join(f"\t{line}  \n\n# a comment\n" for line in text.splitlines())
    return [text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16"),
            text.replace("\n", "\r").rstrip().encode(), spaced.encode()]


def expect_all_alike(forms, ending, *settings):
    """Reads all the forms in one run."""
    Path("in ü").mkdir()
    for i, form in enumerate(forms):
        Path(f"in ü/{i}{ending}").write_bytes(form.encode() if isinstance(form, str) else form)
    tracks = tracks_of(f"in ü/*{ending}", *settings, env={"LC_ALL": "de_DE.UTF-8"})
    del tracks["event"]
    for key, values in tracks.items():
        parts = values.reshape(len(forms), -1)
        np.testing.assert_array_equal(parts, np.broadcast_to(parts[0], parts.shape), err_msg=key)
    return len(tracks["chi2"]) / len(forms)


def test_forms_of_json():
    events = [velo_event(tracks) for tracks in EVENTS]
    turned = [{**event, "montecarlo": {key: value[::-1] if key == "description"
                                       else [row[::-1] for row in value]
                                       for key, value in event["montecarlo"].items()}}
              for event in events]
    forms = [*saved_forms(json.dumps(events, indent=2, ensure_ascii=False)), json.dumps(turned),
             "\n".join(map(json.dumps, events)), "".join(json.dumps(e, indent=0) for e in events)]
    assert expect_all_alike(forms, ".json") == 12


def test_forms_of_text():
    text = track_text(EVENTS)
    commas = re.sub(r"(?<=\d) (?=[-\d])", ",", text)
    forms = [*saved_forms(text), text.upper(), "Run 7\n" + text.replace("e-07", "D-07"), commas,
             commas.replace(",", ";").replace(".", ","), text.replace(".", ","),
             text.replace(": ", ":").replace(", ", ",")]
    assert expect_all_alike(forms, ".txt") == 12


def test_forms_of_tables():
    rows = [(i, *hit[:3]) for i, hit in enumerate(circles(1, 9)[0])]
    text = Path(write_csv("a.csv", "hit_id,x,y,z", rows)).read_text()
    forms = [*saved_forms(text), "Hits of run 7\n\n" + text.upper(), text.replace(",", "\t"),
             text.replace(",", ";").replace(".", ","), re.sub(r"[^,\n]+", r'"\g<0>"', text),
             Path(write_csv("a.csv", "Z (mm),Y (mm),X (mm),Hit ID,note",
                            [(*row[::-1], "=1+1") for row in rows])).read_text()]
    assert expect_all_alike(forms, ".csv", *SMALL_GRID) == 9
    assert "hits: 100," in recko("info", "a.csv").stdout


def test_units_and_totals_in_tables():
    Path("mm.csv").write_text("hit_id,x,y,z\n1,250,500,-125\n2,750,0,1000\n")
    Path("m.csv").write_text("Hit ID,pos_z [m],x_cm,y\n1,-0.125,25,500\n2,1,75,0\nSum,1,100,500\n")
    for name in ("mm.csv", "m.csv"):
        assert "hits: 2, centred at (500, 250, 437.5) mm" in recko("info", name).stdout


def test_hdf5_as_others_write_it():
    expected = tracks_of(write_json_lines("a.json", EVENTS))
    hits = np.concatenate([hits for event in EVENTS for hits in event])
    makers = [10 + i for event in EVENTS for i, hits in enumerate(event) for _ in hits]
    with h5py.File("a.h5", "w", userblock_size=512) as f:
        for name, values in zip("xyz", hits.T):
            f.create_dataset("hits/" + name, data=values[None], dtype=">f8", compression="gzip")
        f["hits/particle"] = np.array(makers, "u2")
        f["per_event/hits"] = [[float(sum(map(len, event)))] for event in EVENTS]
        f.attrs["detector"] = np.bytes_("VELO")
    assert_same(tracks_of("a.h5", "data.batch_events=2", ranks=2), expected, ["chi2", "particle"])


@pytest.mark.parametrize("form", ["json", "text", "trackml"])
def test_converting_to_hdf5_keeps_the_result(form):
    Path("a.txt").write_text(track_text(EVENTS))
    file = {"json": write_json_lines("a.json", EVENTS), "text": "a.txt",
            "trackml": write_trackml("a", *circles(2, 9))}[form]
    settings = SMALL_GRID if form == "trackml" else []
    expected = tracks_of(file, *settings)
    recko("convert", file, "a.h5")
    assert_same(tracks_of("a.h5", *settings), expected)
    described = [recko("info", name).stdout.split("\n", 1)[1] for name in (file, "a.h5")]
    provenance, content = described[1].split("\nevents: ")
    assert "content: hits" in provenance and "dataset: /hits/x" in provenance
    assert described[0] == "events: " + content and f"hits: {summary()['hits']}," in content


def test_volumes_choose_hits():
    file = write_trackml("a", *circles(2, 9))
    tracks_of(file, "data.volumes=[8]", *SMALL_GRID)
    assert summary()["hits"] == 90 and summary()["efficiency"] == 1


def event_table():
    return ["event_id,x,y,z"] + [f"{event},{x},{y},{z}" for event in (3, 5, 8)
                                 for x, y, z, _ in circles(event, 2, climbs=False)[0]]


def damaged(form, line, old, new):
    """Three events, with a change in one line."""
    rows = {"json": [json.dumps(velo_event(tracks)) for tracks in EVENTS],
            "txt": track_text(EVENTS).splitlines(), "csv": event_table()}[form]
    rows[line - 1], changes = re.subn(old, new, rows[line - 1], count=1)
    assert changes == 1
    Path("a." + form).write_text("\n".join(rows))
    return "a." + form


@pytest.mark.parametrize("form, line, old, new, words", [
    ("json", 2, r'"y": \[', '"y": [1, ', "a.json:2: y has 19 values, but x has 18"),
    ("json", 2, r'"z": \[[^,]*', '"z": [null', "a.json:2: z[0] is null"),
    ("json", 2, r'"description"', "NaN", "a.json:2:2: it is not valid JSON"),
    ("json", 2, r'"y".*', "", "a.json:2: the event is cut off"),
    ("json", 2, r"\[0, 1, 2\]", "[0, 1, 18]", "particles[0] lists the hit 18"),
    ("json", 2, r'"x": \[[^,]*', '"x": [1e30', "not within 1e6 mm"),
    ("txt", 26, r" 7 -1", " 7", "a.txt:29: expected a number for a hit"),
    ("txt", 24, r"Tracks: 4", "Tracks: 5", 'expected "Track:", not the end'),
    ("txt", 25, r"Hits: 3", "Hits: 99999999999", "a.txt:25: expected a whole number from 0 to 256"),
    ("csv", 30, r",0.0", "", "a.csv:30: it has 3 fields"),
    ("csv", 30, r",0.0", ",#N/A", "a.csv:30: field 4 must be a number"),
])
def test_a_malformed_event_stops_the_run_or_is_skipped(form, line, old, new, words):
    file = "data.file=" + damaged(form, line, old, new)
    settings = SMALL_GRID if form == "csv" else []
    expect_refusal(tracks_job(file, *settings, status=3), words, "event 1 of the run",
                   "on_malformed")
    assert not Path("result.h5").exists()
    done = tracks_job(file, SKIP, *settings)
    assert words in done.stderr and "1 malformed and skipped" in done.stdout
    assert table("per_event")["malformed"].tolist() == [0, 1, 0]
    assert table("per_event")["tracks"].tolist() == ([2, 0, 2] if form == "csv" else [4, 0, 4])


def test_a_bad_row_between_events_spoils_both():
    tracks_of(damaged("csv", 24, "^5", "five"), SKIP, *SMALL_GRID)
    assert table("per_event")["malformed"].tolist() == [1, 1, 0]


def test_ranks_agree_on_a_malformed_event():
    file = "data.file=" + damaged("json", 3, '"x"', '"X"')
    expect_refusal(tracks_job(file, ranks=3, status=3), "a.json:3: the event has no array x")


def test_an_unreadable_file_among_others_is_a_malformed_event():
    write_json_lines("1.json", EVENTS)
    Path("2.json").write_text("")
    Path("3.json").write_text(json.dumps([velo_event(EVENTS[0])] * 2)[:-1])
    assert "its array does not end" in tracks_job("data.file=*.json", SKIP).stderr
    assert table("per_event")["malformed"].tolist() == [0, 0, 0, 1, 0, 0, 1]
    expect_refusal(tracks_job("data.file=.", SKIP, status=2), "would replace result.h5")


@pytest.mark.parametrize("text, words", [
    ("hit_id,x (ft),y (ft),z (ft)\n1,2,3,4\n", '"x (ft)" above is unknown'),
    ("x,y,z,true_particle_id\n1,2,3,4\n", "did you mean particle_id?"),
    ("x,y,z\n1,2,3,4\n", "the heading above has 3"),
    ("x,y,z,x\n1,2,3,4\n", "two columns are named x"),
    ("x,y,z,particle_id\n1,2,3,4.50367E+15\n", "all its digits"),
    ("event_id,x,y,z\n2,1,1,1\n1,1,1,1\n", "a.csv:3: event_id falls"),
])
def test_ambiguous_tables(text, words):
    Path("a.csv").write_text(text)
    expect_refusal(tracks_job("data.file=a.csv", status=3), words)


@pytest.mark.parametrize("more, words", [
    ({"hits/z": [1, 2]}, "/hits/z has 2 values, but /hits/x calls for 3"),
    ({"per_event/hits": [2, 2]}, "/per_event/hits calls for 4"),
    ({"per_event/hits": [4, -1]}, "/per_event/hits[1] must be a whole number"),
    ({"hits/z": np.ones((3, 3))}, "must be a vector"),
    ({"hits/z": [1, np.nan, 3]}, "event 0: hit 1 is at"),
    ({"particles/hits": [3], "lists/hit": [0, 1, 3]}, "particle 0 lists hit 3"),
])
def test_inconsistent_hdf5(more, words):
    save("a.h5", **{"hits/x": [1, 2, 3], "hits/y": [1, 2, 3], "hits/z": [1, 2, 3], **more})
    expect_refusal(tracks_job("data.file=a.h5", status=3), words)


def on_the_cpu(file, *settings):
    return ["run", write_deck(job="tracks"),
            *overrides([f"data.file={file}", "devices.max_devices_to_use=0", *settings])]


@full_speed
@pytest.mark.parametrize("start, piece, count, words", [
    ('{"x":', "[", 10**6, "nested more than 16"),
    ('{"x":[', "0,", 10**7, "limit of 1048576 values"),
    ('{"x":"', "a", 4 * 10**7, "limit of 32 MB"),
    ("Event: 0, Tracks: 1\n", "1 2 3 4 5 6 7 8 9\n", 2 * 10**6, "limit of 32 MB"),
    ("x,y,z\n", "1,2,3\n", 2 * 10**6, "1048576 hits at most"),
], ids=["depth", "values", "string", "text", "table"])
def test_past_a_limit_the_refusal_is_cheap(start, piece, count, words):
    Path("a").write_text(start + piece * count)
    expect_cheap_refusal(on_the_cpu("a"), 3, words)


def test_sizes_that_the_file_cannot_hold():
    with h5py.File("a.h5", "w") as f:
        for name in ("hits/x", "hits/y", "hits/z", "per_event/hits"):
            f.create_dataset(name, (10**12,), "f8", chunks=True)
    expect_refusal(tracks_job("data.file=a.h5", status=3), "were not written")


@full_speed
def test_memory_does_not_grow_with_the_file():
    line = json.dumps(velo_event(lines(1, 200))) + "\n"
    peaks = []
    for events in (100, 1000):
        Path("a.json").write_text(line * events)
        status, _, peak, _ = cost_of(*on_the_cpu("a.json", "data.batch_events=20"))
        assert status == 0 and summary()["tracks"] == 200 * events
        peaks.append(peak)
    assert peaks[1] < peaks[0] + 5e6  # The file grows by 28 MB, and the result by 15 MB.


@pytest.mark.parametrize("form", ["json", "txt", "csv"])
def test_mutated_files_are_read_or_reported(form):
    original = Path(damaged(form, 1, "^", "")).read_bytes()
    rng = np.random.default_rng(7)
    Path("in").mkdir()
    for i in range(40 if SANITIZED else 200):
        text = bytearray(original)
        for at in rng.integers(len(text), size=3) if i else []:
            text[at:at + rng.integers(4)] = rng.choice(list(b'0179e-.,;:"[]{}#\n\0\xff'),
                                                       rng.integers(4)).astype("u1").tobytes()
        Path(f"in/{i}.{form}").write_bytes(text)
    tracks_job("data.file=in", SKIP, *(["finder.curvature_bins=8"] if form == "csv" else []))
    assert 0 < summary()["malformed"] < summary()["events"]
