"""PETSIRD, as its own Python package writes and reads it."""
import json
from pathlib import Path

import h5py
import nibabel
import numpy as np
import pytest
from rings import MM_PER_PS, centroid, save_events
from support import distance, expect_refusal, read, recko, run, save, write_deck

petsird = pytest.importorskip("petsird")
from petsird.helpers import generator, geometry, get_detection_efficiency  # noqa: E402

SOURCE = [9, -6, 2.5]
BLOCK = petsird.TimeBlock


def module_type(radius, length, energies, modules, across, along):
    return generator.CylindricalBlocksInfo(
        radius=radius, crystal_length=length, num_crystals_per_module=(1, across, along),
        num_modules_along_ring=modules, num_modules_along_axis=1, arc=2 * np.pi, start_angle=0,
        module_spacing_along_axis=0, number_of_tof_bins=21, tof_resolution=12, LLD=430, ULD=650,
        number_of_event_energy_bins=energies, energy_resolution=0.12, material_id=1)


class Scan:
    """Two types of module, one behind the other, with random efficiencies and a small source."""

    def __init__(self):
        rng = np.random.default_rng(1)
        self.scanner = scanner = generator.get_scanner_info(
            [module_type(40, (6, 6, 5), 2, 10, 4, 4), module_type(47, (8, 7, 7), 1, 12, 3, 3)])
        edges = petsird.BinEdges(edges=np.linspace(-52.5, 52.5, 22, dtype="f4"))
        scanner.tof_bin_edges, scanner.tof_resolution = [[edges], [edges] * 2], [[12], [12, 12]]
        given = scanner.detection_efficiencies
        given.detection_bin_efficiencies = [rng.uniform(0.5, 1, n).tolist() for n in (320, 108)]
        for group in sum(sum(given.module_pair_efficiencies_vectors, []), []):
            group.values = rng.uniform(0.8, 1.2, np.shape(group.values)).tolist()
        self.bins = [(t, e * i) for t, (n, e) in enumerate([(160, 2), (108, 1)]) for i in range(n)]
        self.xyz = np.array([self.centre(*own) for own in self.bins])

        first = rng.integers(0, 268, 6000)
        points = rng.normal(SOURCE, 1, (6000, 3))
        way = points - self.xyz[first]
        way /= np.linalg.norm(way, axis=1)[:, None]
        beyond = self.xyz - points[:, None]
        astray = np.linalg.norm(np.cross(beyond, way[:, None]), axis=2)
        astray[(beyond * way[:, None]).sum(axis=2) < 0] = np.inf
        kept = astray.min(axis=1) < 2.5
        self.second, self.first = np.sort([first, astray.argmin(axis=1)], axis=0)[:, kept]
        ways = [np.linalg.norm(self.xyz[c] - points[kept], axis=1)
                for c in (self.first, self.second)]
        self.tof = np.rint((ways[0] - ways[1]) / 2 / 5 + rng.normal(0, 1, kept.sum())).astype(int)

        self.exam = generator.get_header().exam
        tracer = petsird.DICOMRadiopharmaceuticalInformation(radionuclide_total_dose=130)
        tracer.radionuclide_code_sequence.code_value = "40565003"
        tracer.radiopharmaceutical_start_date_time = petsird.DateTime(10**18)
        self.exam.start_of_acquisition = petsird.DateTime(10**18 + 600 * 10**9)
        self.exam.radiopharmaceuticals = [tracer]

    def centre(self, kind, bin):
        place = petsird.helpers.expand_detection_bin(self.scanner, kind, bin)
        box = geometry.get_detecting_box(self.scanner, kind, place)
        return np.mean([corner.c for corner in box.corners], axis=0)

    def lists(self, chosen):
        lists = [[[]], [[], []]]
        for i in chosen:
            (a, one), (b, other) = self.bins[self.first[i]], self.bins[self.second[i]]
            lists[a][b].append(petsird.CoincidenceEvent(
                detection_bins=[one + (i % 2 if a == 0 else 0), other],
                tof_idx=int(self.tof[i]) + 10))
        return lists

    def save(self, *more, delayed=()):
        """Four blocks of half a second, with `more` between them."""
        blocks = [BLOCK.EventTimeBlock(petsird.EventTimeBlock(
            time_interval=interval(500 * k, 500 * k + 500),
            single_events=[[petsird.SingleEvent(detection_bin=300)], []],
            prompt_events=self.lists(range(k, len(self.first), 4)),
            delayed_events=self.lists(delayed) if k == 0 else [],
            triple_events=[[[[petsird.TripleEvent()]]]])) for k in range(4)]
        with petsird.BinaryPETSIRDWriter("scan.petsird") as writer:
            writer.write_header(petsird.Header(scanner=self.scanner, exam=self.exam))
            writer.write_time_blocks([*blocks[:2], *more, *blocks[2:]])
        return write_deck(data={"events": "scan.petsird"}, solver={"iterations": 5},
                          image={"shape": [19, 18, 7], "voxel_size_mm": [3, 3, 2.5]})

    def efficiency(self, a, b):
        (s, one), (t, other) = self.bins[a], self.bins[b]
        return sum(get_detection_efficiency(self.scanner, (s, t), one + i, other + j)
                   for i in range(2 - s) for j in range(2 - t))


def interval(start, stop):
    return petsird.TimeInterval(start=start, stop=stop)


def shifted(mm):
    return petsird.RigidTransformation(matrix=np.c_[np.eye(3), [0, 0, mm]].astype("f4"))


@pytest.fixture(scope="module")
def scan():
    return Scan()


def test_every_event_and_crystal_is_read(scan):
    scan.save(BLOCK.ExternalSignalTimeBlock(petsird.ExternalSignalTimeBlock(signal_values=[1.5])),
              BLOCK.SinglesHistogramTimeBlock(petsird.SinglesHistogramTimeBlock()),
              delayed=range(7))
    recko("convert", "scan.petsird", "scan.h5")
    with h5py.File("scan.h5") as f:
        found = np.c_[tuple(f[f"events/{name}"][()] for name in (
            "crystal1", "crystal2", "tof_ps", "time_s", "delayed"))]
        places = np.c_[tuple(f[f"geometry/{axis}_mm"][()] for axis in "xyz")]
        sizes = [f[f"geometry/{name}_mm"][0] for name in ("width", "height", "depth")]
    number = np.arange(len(scan.first))
    wanted = np.c_[scan.first, scan.second, 5 * scan.tof / MM_PER_PS, number % 4 / 2, 0 * number]
    wanted = np.r_[wanted, wanted[:7] * [1, 1, 1, 0, 0] + [0, 0, 0, 0, 1]]
    assert sorted(found.round(2).tolist()) == sorted(wanted.round(2).tolist())
    assert np.allclose(places, scan.xyz, atol=1e-4) and np.allclose(sizes, [6, 5, 6])


def test_the_file_alone_gives_place_units_and_patient(scan):
    deck = scan.save()
    done = run(deck, 'output.export=["pet.nii"]', "output.units=suv")
    assert np.linalg.norm(centroid(above=0.1) - SOURCE) < 0.7
    assert "with time of flight" in done.stdout
    assert f"1 is {130e3 / 65 * 0.5**(600 / 1221.7):.5g} Bq/ml" in done.stdout
    fields = json.loads(Path("pet.json").read_text())
    assert fields["TracerRadionuclide"] == "C11" and fields["InjectionStart"] == -600
    assert np.array_equal(nibabel.load("pet.nii").get_fdata().T, read()[::-1, ::-1, ::-1])
    assert b"someID" not in Path("pet.json").read_bytes() + Path("result.h5").read_bytes()

    recko("convert", "scan.petsird", "scan.h5")
    run(deck, "data.events=scan.h5", "output.units=suv", "output.file=converted.h5")
    assert np.array_equal(read(file="converted.h5"), read())
    save("mu.h5", image=np.full((7, 18, 19), 0.096))
    assert "coarse detectors" in recko("check", deck, "--set", "data.attenuation=mu.h5").stdout


def test_the_efficiencies_are_those_of_the_package(scan):
    deck = scan.save()
    run(deck)
    factors = np.zeros((268, 268))
    for a, b in zip(*np.tril_indices(268, -1)):
        factors[b, a] = scan.efficiency(a, b)
    save("factors.h5", multiplicative=factors.ravel())
    recko("convert", "scan.petsird", "scan.h5")
    with h5py.File("scan.h5", "a") as f:
        del f["events/module_pairs"], f["events/scan"]
        f["geometry/efficiency"][:] = 1
        f["events"].attrs["calibration_factor"] = 1
    run(deck, "data.events=scan.h5", "data.multiplicative=factors.h5", "scanner.from_data=false",
        "output.file=by_hand.h5")
    assert distance(read(), read(file="by_hand.h5")) < 1e-5


def test_dead_time_and_frames(scan):
    frames = "frames.duration_s=[1, 1]"
    run(scan.save(), frames, "output.file=alive.h5")
    blocks = [BLOCK.DeadTimeTimeBlock(petsird.DeadTimeTimeBlock(
        time_interval=interval(start, start + 1000),
        alive_time_fractions=petsird.AliveTimeFractions(
            singles_alive_time_fractions=[np.full(n, part, "f4") for n in (320, 108)])))
        for start, part in ((0, 0.8), (1000, 0.9))]
    run(scan.save(*blocks), frames)
    assert distance(read() * np.reshape([0.64, 0.81], (2, 1, 1, 1)), read(file="alive.h5")) < 1e-5
    expect_refusal(run("deck.toml", "frames.duration_s=[0.7, 1]", status=3), "blocks of 0.5 s")


def test_types_with_other_timing_are_used_without_it(scan, monkeypatch):
    run(scan.save(), "tof.use=false", "output.file=plain.h5")
    monkeypatch.setattr(scan.scanner, "tof_resolution", [[12], [20, 30]])
    assert "differ in their times of flight" in run(scan.save()).stderr
    assert np.array_equal(read(), read(file="plain.h5"))


def test_motion_of_the_bed_or_gantry_is_refused(scan):
    def bed(mm):
        return BLOCK.BedMovementTimeBlock(petsird.BedMovementTimeBlock(transform=shifted(mm)))

    scan.save(bed(100))
    expect_refusal(recko("info", "scan.petsird", status=3), "the bed has moved")
    scan.save(bed(0), BLOCK.GantryMovementTimeBlock(
        petsird.GantryMovementTimeBlock(transforms=[shifted(3)])))
    expect_refusal(recko("info", "scan.petsird", status=3), "the gantry moves")


def test_damage_and_other_versions_are_named(scan):
    scan.save()
    whole = Path("scan.petsird").read_bytes()
    for data, words in [(whole[:-1], f"at byte {len(whole) - 1}"), (whole[:20000], "cut off"),
                        (whole + b"\0", "end before the file"),
                        (whole.replace(b"tofIdx", b"tofBin"), 'PETSIRD 0.12, or damaged: its '
                         'schema differs at "tofBin"')]:
        Path("bad").write_bytes(data)
        expect_refusal(recko("info", "bad", status=3), words)


@pytest.mark.parametrize("bin_ps, offset", [(0, 0), (40, 0), (40, 0.5)])
def test_the_package_reads_what_recko_writes(ring, bin_ps, offset):
    first, second, tof = ring.blob(decays=1500)
    step = bin_ps or 1
    tof = (np.rint(tof / step - offset) + offset) * step
    ms, delayed = np.arange(len(tof)) // 3 * 7 + 5, np.arange(len(tof)) % 11 == 0
    save_events(first, second, tof_ps=tof, time_s=ms / 1000, delayed=delayed.astype("u1"),
                attributes={"duration_s": 4, "tof_fwhm_ps": 90, "tof_bin_ps": bin_ps,
                            "half_life_s": 6584, "branching_ratio": 0.9686,
                            "calibration_factor": 200})
    recko("convert", "events.h5", "out.petsird", "--like", ring.save())
    with petsird.BinaryPETSIRDReader("out.petsird") as reader:
        scanner = reader.read_header().scanner
        blocks = [block.value for block in reader.read_time_blocks()]
    edges = scanner.tof_bin_edges[0][0].edges
    found = [[*event.detection_bins, edges[event.tof_idx:event.tof_idx + 2].mean() / MM_PER_PS,
              block.time_interval.start, k] for block in blocks
             for k, lists in enumerate([block.prompt_events, block.delayed_events])
             for event in lists[0][0]]
    wanted = np.c_[np.maximum(first, second), np.minimum(first, second),
                   np.where(first > second, tof, -tof), ms, delayed]
    assert sorted(np.round(found, 1).tolist()) == sorted(wanted.tolist())
    assert [blocks[0].time_interval.start, blocks[-1].time_interval.stop] == [0, 4000]
    box = geometry.get_detecting_box(scanner, 0, petsird.ExpandedDetectionBin(element_index=77))
    assert np.allclose(np.mean([c.c for c in box.corners], axis=0), ring.xyz[77], atol=1e-4)

    run(ring.deck(), "output.file=plain.h5")
    run("deck.toml", "data.events=out.petsird", "scanner.crystals=")
    assert distance(read(), read(file="plain.h5")) < 2e-3


def test_what_petsird_cannot_hold_is_refused(ring):
    save_events([1], [30], factor=[0.5])
    expect_refusal(recko("convert", "events.h5", "out.petsird", "--like", ring.save(), status=3),
                   "no place for corrections")


def test_triggers_and_the_trace_of_breathing_are_kept(scan, monkeypatch):
    kinds = petsird.ExternalSignalTypeEnum
    monkeypatch.setattr(scan.exam, "external_signals", [
        petsird.ExternalSignal(type=kind, id=number) for number, kind in
        [(7, kinds.ECG_TRIGGER), (3, kinds.RESP_TRACE), (1, kinds.RESP_TRIGGER), (2, kinds.OTHER)]])
    scan.save(*(BLOCK.ExternalSignalTimeBlock(petsird.ExternalSignalTimeBlock(
        time_interval=interval(ms, ms + 200), signal_id=number, signal_values=values))
        for ms, number, values in [(100, 7, []), (900, 7, []), (300, 1, []), (400, 3, [5, 6]),
                                   (700, 2, [9])]))
    recko("convert", "scan.petsird", "scan.h5")
    for name, values in {"heart_s": [0.1, 0.9], "breath_s": [0.3], "time_s": [0.4, 0.5],
                         "breathing": [5, 6]}.items():
        assert read(f"events/physiology/{name}", "scan.h5") == pytest.approx(values)
