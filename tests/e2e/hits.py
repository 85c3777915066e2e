"""Events of hits, and a least-squares fit that judges the Kalman filter, made without recko."""
import json
from pathlib import Path

import h5py
import numpy as np
from support import run, write_deck

RADII = np.array([32, 72, 116, 172, 260, 360, 500, 660, 820, 1020.0])
BEND = -2.99792458e-4  # Curvature per mm, for a unit charge of 1 GeV in 1 T.
WEIGHT = 3966.94


def table(name="tracks", file="result.h5"):
    with h5py.File(file) as f:
        return {key: values[()] for key, values in f[name].items()}


def summary(file="result.h5"):
    with h5py.File(file) as f:
        return dict(f["summary"].attrs)


def tracks_job(*settings, **options):
    return run(write_deck(job="tracks"), *settings, **options)


def tracks_of(file, *settings, **options):
    tracks_job(f"data.file={file}", *settings, **options)
    return table()


def assert_same(tracks, expected, keys=None):
    for key in keys or expected:
        np.testing.assert_array_equal(tracks[key], expected[key], err_msg=key)


def lines(seed, count=12):
    """The hits of tracks from the beam, each in a random order. Every third goes backward."""
    rng = np.random.default_rng(seed)
    tracks = []
    for i in range(count):
        z = (-1 if i % 3 == 2 else 1) * (40 + 25.0 * rng.permutation(3 + i % 7))
        xy = np.outer(z - 5, rng.uniform(-0.2, 0.2, 2)) + rng.normal(0, 0.016, (len(z), 2))
        tracks.append(np.column_stack([xy, z]).round(4))
    return tracks


def velo_event(tracks):
    ends = np.cumsum([len(track) for track in tracks]).tolist()
    rows = [[10 + i, 211, list(range(end - len(tracks[i]), end))] for i, end in enumerate(ends)]
    return {"description": 'a "test" {event} # é\\',
            **dict(zip("xyz", np.concatenate(tracks).T.tolist())),
            "montecarlo": {"description": ["key", "pid", "hits"], "particles": rows}}


def write_json_lines(name, events):
    Path(name).write_text("".join(json.dumps(velo_event(tracks)) + "\n" for tracks in events))
    return name


def track_text(events, q=2.5e-7, inverse_sigmas="50.0 80.0"):
    rows = []
    for i, tracks in enumerate(events):
        rows.append(f"Event: {i + 100}, Tracks: {len(tracks)}")
        for j, hits in enumerate(tracks):
            rows.append(f"Track: {j}, Sum2: {q}, Backward: {j % 2}, Hits: {len(hits)}")
            rows += [f"{x} {y} {z} 0.5 0.5 {inverse_sigmas} 7 -1" for x, y, z in hits]
    return "\n".join(rows) + "\n"


def batch_fit(hits, downstream=False, weights=(WEIGHT, WEIGHT), q=None, backward=None, to_z=None):
    """Least squares for the first position, the first slope and a kink at each hit."""
    (tx, ty), (x0, y0) = np.polyfit(hits[:, 2], hits[:, :2], 1)
    seed_z = -(x0 * tx + y0 * ty) / (tx**2 + ty**2)
    backward = seed_z > hits[:, 2].max() if backward is None else backward
    q = 1e-8 + 7e-6 * (tx**2 + ty**2) if q is None else q
    hits = hits[np.argsort(hits[:, 2] if bool(backward) != downstream else -hits[:, 2])]
    n, z = len(hits), hits[:, 2]
    design = np.column_stack([np.ones(n), z - z[0], np.tril(z[:, None] - z)])
    fit = {"z": z[-1] if to_z is None else to_z, "q": q, "backward": backward, "chi2": 0}
    slope = np.r_[0, np.ones(n + 1)]
    state = np.array([design[-1] + (fit["z"] - z[-1]) * slope, slope])
    prior = np.diag(np.r_[0, 1, np.full(n, q**-0.5)])
    for axis, (u, seed) in enumerate([("x", tx), ("y", ty)]):
        root = np.sqrt(weights[axis])
        a = np.vstack([root * design, prior])
        b = np.r_[root * hits[:, axis], 0, seed, np.zeros(n)]
        inverse = np.linalg.pinv(a)
        fit[u], fit["t" + u] = state @ inverse @ b
        (fit[f"cov_{u}_{u}"], fit[f"cov_{u}_t{u}"]), (_, fit[f"cov_t{u}_t{u}"]) = (
            state @ inverse @ (state @ inverse).T)
        fit["chi2"] += np.sum((a @ inverse @ b - b) ** 2)
    return fit, seed_z


def circles(seed, count, field=2.0, radii=RADII, climbs=True):
    """Steps tracks from layer to layer by intersecting circles. Returns rows of x, y, z and the
    particle's number, and rows of each particle's pT, phi, charge, z and dz/ds."""
    rng = np.random.default_rng(seed)
    pt = 1 / rng.uniform(0.05, 1, count)
    phi, charge = rng.uniform(0, 2 * np.pi, count), rng.choice([-1, 1], count)
    kappa = BEND * charge * field / pt
    at, heading, rows = np.zeros(count, complex), np.exp(1j * phi), []
    z, dip = rng.normal(0, 50 * climbs, count), rng.uniform(-climbs, climbs, count)
    truth = np.column_stack([pt, phi, charge, z, dip])
    for r in radii:
        centre = at + 1j * heading / kappa
        angle = np.arccos((r**2 + abs(centre)**2 - kappa**-2) / (2 * r * abs(centre)))
        before, at = at, r * centre / abs(centre) * np.exp(-1j * np.sign(kappa) * angle)
        z = z + dip * np.angle((at - centre) / (before - centre)) / kappa
        dip = dip + climbs * rng.normal(0, 0.5e-3 / pt * np.hypot(1, dip))
        heading = 1j * kappa * (at - centre) * np.exp(1j * rng.normal(0, 0.5e-3 / pt))
        rows.append(np.column_stack([rng.normal(at.real, 0.1), rng.normal(at.imag, 0.1),
                                     rng.normal(z, 0.1 * climbs), 1 + np.arange(count)]))
    n = count * len(radii) // 9
    noise = rng.choice(radii, n) * np.exp(2j * np.pi * rng.random(n))
    rows.append(np.column_stack([noise.real, noise.imag,
                                 abs(noise) * rng.uniform(-climbs, climbs, n), np.zeros(n)]))
    return rng.permutation(np.concatenate(rows)).round(4), truth


def write_csv(name, header, rows):
    Path(name).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return name


FIRST_ID = 2**59  # Doubles do not tell TrackML's numbers apart.


def write_trackml(stem, hits, particles):
    write_csv(f"{stem}-truth.csv", "hit_id,particle_id,weight",
              [(i + 1, hit[3].astype(int) and FIRST_ID + int(hit[3]), 0)
               for i, hit in enumerate(hits)])
    write_csv(f"{stem}-particles.csv", "particle_id,vx,vy,vz,px,py,pz,q,nhits",
              [(FIRST_ID + 1 + i, 0, 0, z, pt * np.cos(phi), pt * np.sin(phi), pt * dip, int(q),
                10)
               for i, (pt, phi, q, z, dip) in enumerate(particles)])
    return write_csv(f"{stem}-hits.csv", "hit_id,x,y,z,volume_id,layer_id,module_id",
                     [(i + 1, *hit[:3], 8 if hit[3] else 9, 2, 1) for i, hit in enumerate(hits)])
