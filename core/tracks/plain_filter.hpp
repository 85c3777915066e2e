#pragma once

// The filter as LHCb writes it: an array of structures, one track after another, each projection by
// itself, and the usual update. In double precision it judges the tuned filter.

#include "core/device/runtime.hpp"
#include "core/tracks/kalman.hpp"

namespace recko::tracks {

template <class Real>
struct PlainHit {
  Real x, y, z, variance_x, variance_y;
};

template <class Real>
struct PlainProjection {
  Real u, t, a, b, c;
};

template <class Real>
struct PlainTrack {
  Index first_hit;  ///< Its hits follow by rising z.
  int hits;
  PlainProjection<Real> x{}, y{};
  Real z = 0, chi2 = 0;
};

/// Returns the hit's chi2.
template <class Real>
RECKO_KERNEL_FUNCTION Real plain_step(Real d, Real m, Real variance, Real q,
                                      PlainProjection<Real>& p) {
  p.c += q;
  p.u += d * p.t;
  p.a += 2 * d * p.b + d * d * p.c;
  p.b += d * p.c;
  const Real inverse = 1 / (variance + p.a);
  const Real r = m - p.u;
  const Real gain_u = p.a * inverse, gain_t = p.b * inverse;
  p.u += gain_u * r;
  p.t += gain_t * r;
  p.c -= gain_t * p.b;
  p.b *= 1 - gain_u;
  p.a *= 1 - gain_u;
  return r * r * inverse;
}

template <class Real>
RECKO_KERNEL_FUNCTION void fit_plainly(const PlainHit<Real>* all_hits, bool downstream,
                                       PlainTrack<Real>& track) {
  const PlainHit<Real>* hits = all_hits + track.first_hit;
  const int n = track.hits;
  Real sx = 0, sy = 0, sz = 0, sxz = 0, syz = 0, szz = 0;
  for (int i = 0; i < n; ++i) {
    const PlainHit<Real>& hit = hits[i];
    sx += hit.x, sy += hit.y, sz += hit.z;
    sxz += hit.x * hit.z, syz += hit.y * hit.z, szz += hit.z * hit.z;
  }
  const Real inverse = 1 / (n * szz - sz * sz);
  const Real tx = (n * sxz - sx * sz) * inverse, ty = (n * syz - sy * sz) * inverse;
  const Real x0 = (sx * szz - sxz * sz) * inverse, y0 = (sy * szz - syz * sz) * inverse;
  const bool backward = -(x0 * tx + y0 * ty) > hits[n - 1].z * (tx * tx + ty * ty);
  const Real q = scattering_variance<Real>(tx, ty);

  const int step = backward != downstream ? 1 : -1;
  const PlainHit<Real>* hit = step > 0 ? hits : hits + n - 1;
  PlainProjection<Real> x{hit->x, tx, hit->variance_x, 0, 1}, y{hit->y, ty, hit->variance_y, 0, 1};
  Real chi2 = 0;
  for (int i = 1; i < n; ++i) {
    const Real d = hit[step].z - hit->z;
    hit += step;
    chi2 += plain_step(d, hit->x, hit->variance_x, q, x);
    chi2 += plain_step(d, hit->y, hit->variance_y, q, y);
  }
  x.c += q;
  y.c += q;
  track.x = x, track.y = y, track.z = hit->z, track.chi2 = chi2;
}

/// The upstream fit, with a thread for each track.
void fit_plainly_in(Place place, const PlainHit<float>* hits, std::span<PlainTrack<float>> tracks);

}  // namespace recko::tracks
