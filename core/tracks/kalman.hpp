#pragma once

// The Kalman filter for straight tracks, written once. V is a number on a GPU, where a thread fits
// one track, and a vector of numbers on a CPU, where a lane does. See Fruehwirth, Nucl. Instrum.
// Methods A 262, 444, 1987.

#include "core/base/types.hpp"

namespace recko::tracks {

/// Tracks are fitted in bunches of this many, which all have the same number of hits.
inline constexpr int bunch_tracks = 32;

/// A bunch is rows of one number for each of its tracks. Each hit, by rising z, has the rows x, y
/// and z. With errors of their own, hits also have the variances of x and y, and two rows before
/// them give q and `backward`, or -1 to take these from the seed.
struct Bunch {
  int first_row;
  int hits;
};

constexpr int rows_of_bunch(int hits, bool own_errors) {
  return own_errors ? 2 + 5 * hits : 3 * hits;
}

/// The rows of a bunch's results. The covariance of a position and its slope is [[a, b], [b, c]].
/// The sign bit of q marks a backward track. Without errors of their own, x and y have the same
/// covariance, and the last three rows are left out.
enum class Field { x, y, z, tx, ty, chi2, q, ax, bx, cx, ay, by, cy };

RECKO_KERNEL_FUNCTION constexpr int result_rows(bool own_errors) { return own_errors ? 13 : 10; }

/// Where the state goes from the last hit.
enum class Transport { none, to_beam, to_beam_by_seed, to_end };

template <class Real>
struct FitOptions {
  Real variance = Real(1 / 3966.94);  ///< Of a hit's x and y.
  bool downstream = false;            ///< Away from the collision.
  Transport transport = Transport::none;
  Real beam_x = 0, beam_y = 0;
  Real end_z = 770;

  template <class To>
  FitOptions<To> as() const {
    return {To(variance), downstream, transport, To(beam_x), To(beam_y), To(end_z)};
  }
};

/// q, the variance that scattering in one module adds to each slope.
template <class Real, class V>
RECKO_KERNEL_FUNCTION V scattering_variance(V tx, V ty) {
  return Real(1e-8) + Real(7e-6) * (tx * tx + ty * ty);
}

/// [[a, b], [b, c]] and its determinant. The usual update, c - b^2 / s, subtracts two numbers near
/// 1 to get 1e-6. Carrying the determinant needs no subtraction.
template <class V>
struct Covariance {
  V a, b, c, determinant;

  RECKO_KERNEL_FUNCTION void scatter(V q) {
    c += q;
    determinant += q * a;
  }

  RECKO_KERNEL_FUNCTION void transport(V d) {
    const V before = b;
    b += d * c;
    a += d * (before + b);
  }

  /// Adds a hit of variance v, and returns 1 / s. The gain is then (a, b) / v.
  template <class Real>
  RECKO_KERNEL_FUNCTION V measure(V v) {
    const V inverse = Real(1) / (v + a);
    const V kept = v * inverse;
    c = (c * v + determinant) * inverse;
    a *= kept;
    b *= kept;
    determinant *= kept;
    return inverse;
  }
};

template <class V>
struct Projection {
  V u, t;

  /// Moves by d and takes in the coordinate m. `before` is the covariance at the hit without it.
  RECKO_KERNEL_FUNCTION void update(V d, V m, const Covariance<V>& before, V inverse, V& chi2) {
    u += d * t;
    const V r = m - u;
    const V weighted = r * inverse;
    u += before.a * weighted;
    t += before.b * weighted;
    chi2 += r * weighted;
  }
};

/// The least-squares line through a track's hits, at the last of them.
template <class V>
struct Seed {
  V x, y, z, tx, ty;
};

/// `row(i)` loads a row of the first hit's, and `stride` rows lead to the next hit's.
template <class Real, class V, class Rows>
RECKO_KERNEL_FUNCTION Seed<V> seed_line(const Rows& row, int first, int stride, int hits) {
  // Measured from the last hit, the sums keep their digits in single precision.
  const int last = first + stride * (hits - 1);
  const V x0 = row(last), y0 = row(last + 1), z0 = row(last + 2);
  V sx{}, sy{}, sz{}, sxz{}, syz{}, szz{};
  for (int at = first; at < last; at += stride) {
    const V x = row(at) - x0, y = row(at + 1) - y0, z = row(at + 2) - z0;
    sx += x, sy += y, sz += z;
    sxz += x * z, syz += y * z, szz += z * z;
  }
  const Real share = Real(1) / Real(hits);
  const V mean_z = sz * share;
  const V inverse = Real(1) / (szz - sz * mean_z);
  const V tx = (sxz - sx * mean_z) * inverse, ty = (syz - sy * mean_z) * inverse;
  return {x0 + sx * share - tx * mean_z, y0 + sy * share - ty * mean_z, z0, tx, ty};
}

/// The step in z from (x, y) to where the line is nearest the beam; 0 if it runs along the beam.
template <class Real, class V>
RECKO_KERNEL_FUNCTION V step_to_beam(V x, V y, V tx, V ty, const FitOptions<Real>& options) {
  const V t2 = tx * tx + ty * ty;
  return t2 > Real(1e-20) ? (tx * (options.beam_x - x) + ty * (options.beam_y - y)) / t2 : V{};
}

template <class V>
struct FilterState {
  Projection<V> x, y;
  Covariance<V> of_x, of_y;
  V z, chi2;
};

template <class Real, class V>
RECKO_KERNEL_FUNCTION void transport_state(const FitOptions<Real>& options, const Seed<V>& seed,
                                           FilterState<V>& s) {
  const V d = options.transport == Transport::to_end ? options.end_z - s.z
              : options.transport == Transport::to_beam
                  ? step_to_beam(s.x.u, s.y.u, s.x.t, s.y.t, options)
                  : seed.z - s.z + step_to_beam(seed.x, seed.y, seed.tx, seed.ty, options);
  s.x.u += d * s.x.t;
  s.y.u += d * s.y.t;
  s.z = options.transport == Transport::to_end ? V{} + options.end_z : s.z + d;
  s.of_x.transport(d);
  s.of_y.transport(d);
}

/// Fits one track, or a vector of them. `Rows` has `row(i)`, `row.either(condition, i, j)` and
/// `row.store(field, value)`.
template <class Real, class V, bool OwnErrors, class Rows>
RECKO_KERNEL_FUNCTION void fit_track(const FitOptions<Real>& options, int hits, const Rows& row) {
  constexpr int first = OwnErrors ? 2 : 0;
  constexpr int stride = OwnErrors ? 5 : 3;
  const Seed<V> seed = seed_line<Real, V>(row, first, stride, hits);
  V q = scattering_variance<Real>(seed.tx, seed.ty);
  // Positive if the line is nearest the beam beyond all its hits, which makes the track backward.
  V beyond = seed.tx * (options.beam_x - seed.x) + seed.ty * (options.beam_y - seed.y);
  if constexpr (OwnErrors) {
    q = row(0) >= Real(0) ? row(0) : q;
    beyond = row(1) >= Real(0) ? row(1) : beyond;
  }
  const auto rising = options.downstream ? beyond <= Real(0) : beyond > Real(0);

  int up = first, down = first + stride * (hits - 1);
  const auto hit = [&](int i) { return row.either(rising, up + i, down + i); };
  const auto variance = [&](int i) { return OwnErrors ? hit(i) : V{} + options.variance; };
  const V one = V{} + Real(1);
  FilterState<V> s{{hit(0), seed.tx},
                   {hit(1), seed.ty},
                   {variance(3), V{}, one, variance(3)},
                   {variance(4), V{}, one, variance(4)},
                   hit(2),
                   V{}};
  for (int k = 1; k < hits; ++k) {
    up += stride, down -= stride;
    const V d = hit(2) - s.z;
    s.z = hit(2);
    s.of_x.scatter(q);
    s.of_x.transport(d);
    Covariance<V> before = s.of_x;
    V inverse = s.of_x.template measure<Real>(variance(3));
    s.x.update(d, hit(0), before, inverse, s.chi2);
    if constexpr (OwnErrors) {
      s.of_y.scatter(q);
      s.of_y.transport(d);
      before = s.of_y;
      inverse = s.of_y.template measure<Real>(variance(4));
    }
    s.y.update(d, hit(1), before, inverse, s.chi2);
  }
  s.of_x.c += q;
  s.of_y.c += q;
  if (options.transport != Transport::none) transport_state(options, seed, s);

  row.store(Field::x, s.x.u), row.store(Field::y, s.y.u), row.store(Field::z, s.z);
  row.store(Field::tx, s.x.t), row.store(Field::ty, s.y.t), row.store(Field::chi2, s.chi2);
  row.store(Field::q, beyond > Real(0) ? -q : q);
  row.store(Field::ax, s.of_x.a), row.store(Field::bx, s.of_x.b), row.store(Field::cx, s.of_x.c);
  if constexpr (OwnErrors)
    row.store(Field::ay, s.of_y.a), row.store(Field::by, s.of_y.b), row.store(Field::cy, s.of_y.c);
}

/// Bunches of tracks, and room for their results, where the kernel runs.
template <class Real>
struct PackedTracks {
  const Bunch* bunches;
  Index count;
  bool own_errors;
  const Real* rows;
  Real* results;
};

/// Fits the bunches [begin, end) on this thread.
template <class Real>
void fit_on_thread(const PackedTracks<Real>& tracks, const FitOptions<Real>& options, Index begin,
                   Index end);

/// Starts the fit of all bunches, with a thread of the device for each track.
template <class Real>
void fit_on_device(const PackedTracks<Real>& tracks, const FitOptions<Real>& options);

}  // namespace recko::tracks
