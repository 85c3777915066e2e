#pragma once

// A circle through the origin has the signed curvature kappa and leaves in the direction phi0. It
// passes the radius r, on its way out, at phi = phi0 + asin(kappa r / 2).

#include <cmath>
#include <cstdint>

#include "core/base/types.hpp"

namespace recko::tracks {

/// An angle in units of 2^-32 turns. It wraps round by itself, and is as fine everywhere.
using Angle = std::uint32_t;

inline constexpr double two_pi = 6.283185307179586;
inline constexpr double radians_per_unit = two_pi / 4294967296.0;  // 2^32

/// For angles between -pi and pi.
RECKO_KERNEL_FUNCTION Angle to_angle(float radians) {
  return static_cast<Angle>(static_cast<std::int32_t>(radians * float{1 / radians_per_unit}));
}
RECKO_KERNEL_FUNCTION float to_radians(Angle angle) {
  return static_cast<float>(static_cast<std::int32_t>(angle)) * float{radians_per_unit};
}

/// For |x| <= 1, without a branch, so that it vectorises. The polynomial is Cephes'.
RECKO_KERNEL_FUNCTION float arcsine(float x) {
  const float size = std::fabs(x);
  const bool far = size > 0.5F;
  const float z = far ? 0.5F - 0.5F * size : size * size;
  const float root = far ? std::sqrt(z) : size;
  const float series =
      (((4.2163199048e-2F * z + 2.4181311049e-2F) * z + 4.5470025998e-2F) * z + 7.4953002686e-2F) *
          z +
      1.6666752422e-1F;
  const float near = root + root * z * series;
  return std::copysign(far ? float{two_pi / 4} - 2 * near : near, x);
}

/// The rest of a helix: z = z0 + tan_dip s, with s the path along its circle.
struct Climb {
  float z0, tan_dip;
  float z0_variance, covariance, dip_variance;
};

struct Circle {
  int event;
  int cell;  ///< What led to it: a peak of the accumulator, or a number made from a pair of hits.
  int hits;
  Angle phi;
  float curvature;
  float phi_variance, covariance, curvature_variance;
  float chi2;  ///< With that of the climb, if it has one.
  Climb climb;
};

/// The sums of a weighted least-squares fit of e = a * f + b * g.
struct NormalEquations {
  struct Solution {
    float a, b, a_variance, covariance, b_variance, chi2;
    bool is_fixed;
  };

  float ff = 0, fg = 0, gg = 0, fe = 0, ge = 0, ee = 0;

  RECKO_KERNEL_FUNCTION void add(float weight, float f, float g, float e) {
    ff += weight * f * f, fg += weight * f * g, gg += weight * g * g;
    fe += weight * f * e, ge += weight * g * e, ee += weight * e * e;
  }

  RECKO_KERNEL_FUNCTION Solution solve() const {
    const float lever = fg / ff;
    const float spread = gg - lever * fg;
    const float b = (ge - lever * fe) / spread;
    const float a = fe / ff - lever * b;
    return {a,
            b,
            1 / ff + lever * lever / spread,
            -lever / spread,
            1 / spread,
            std::fmax(0.0F, ee - a * fe - b * ge),
            spread > 1e-5F * gg};
  }

  /// Moves the circle to the solution. False if the hits do not fix one.
  RECKO_KERNEL_FUNCTION bool improve(Circle& circle) const {
    const Solution step = solve();
    if (!step.is_fixed || !(std::fabs(step.a) < 1)) return false;
    circle.phi += to_angle(step.a);
    circle.curvature += step.b;
    circle.phi_variance = step.a_variance;
    circle.covariance = step.covariance;
    circle.curvature_variance = step.b_variance;
    circle.chi2 = step.chi2;
    return true;
  }

  /// The same for a circle's climb, after the circle.
  RECKO_KERNEL_FUNCTION bool improve_climb(Circle& circle) const {
    const Solution step = solve();
    circle.climb = {circle.climb.z0 + step.a, circle.climb.tan_dip + step.b, step.a_variance,
                    step.covariance, step.b_variance};
    circle.chi2 += step.chi2;
    return step.is_fixed;
  }
};

/// Where a circle passes a radius.
struct Crossing {
  static constexpr float steepest = 0.98F;  ///< The largest sine at which a layer is still met.

  float r, sine, cosine, half_turn;

  RECKO_KERNEL_FUNCTION Crossing(float curvature, float radius)
      : r(radius),
        sine(limited(0.5F * curvature * radius)),
        cosine(std::sqrt(1 - sine * sine)),
        half_turn(arcsine(sine)) {}

  RECKO_KERNEL_FUNCTION static float limited(float x) {
    return x > steepest ? steepest : x < -steepest ? -steepest : x;
  }

  RECKO_KERNEL_FUNCTION bool reached() const { return std::fabs(sine) < steepest; }
  RECKO_KERNEL_FUNCTION float path() const {
    return std::fabs(sine) > 1e-4F ? r * half_turn / sine : r;
  }

  /// How far a hit lies to the left of the circle, and that distance's derivatives.
  RECKO_KERNEL_FUNCTION float distance(Angle hit, Angle phi) const {
    return (to_radians(hit - phi) - half_turn) * by_phi();
  }
  RECKO_KERNEL_FUNCTION float by_phi() const { return r * cosine; }
  RECKO_KERNEL_FUNCTION float by_curvature() const { return 0.5F * r * r; }
};

/// Least squares with the errors that kinks correlate. The kinks move a track sideways by u, at the
/// slope t. A Kalman filter for (u, t), run outwards over the distances and over both derivatives,
/// turns each into independent residuals, so no matrix of all the hits is needed.
class ScatteredFit {
 public:
  /// Goes on by the path s along the circle, after a kink of the given variance.
  RECKO_KERNEL_FUNCTION void advance(float s, float curvature, float kink_variance) {
    const float turn2 = curvature * curvature * s * s;
    const float k = 1 - turn2 / 2, m = s * (1 - turn2 / 6), n = -curvature * curvature * m;
    c_ += kink_variance;
    const float a = a_, b = b_, c = c_;
    a_ = k * k * a + 2 * k * m * b + m * m * c;
    b_ = k * n * a + (k * k + m * n) * b + k * m * c;
    c_ = n * n * a + 2 * k * n * b + k * k * c;
    const auto move = [&](Offset& o) { o = {k * o.u + m * o.t, n * o.u + k * o.t}; };
    move(e_), move(f_), move(g_);
  }

  /// Where the hits so far put the track, as a distance from the circle.
  struct Expectation {
    float distance, variance;
  };

  RECKO_KERNEL_FUNCTION Expectation expect(float f, float g) const {
    const float lever = sums.fg / sums.ff, spread = sums.gg - lever * sums.fg;
    const float along = f - f_.u, across = g - g_.u - lever * along;
    return {e_.u + along * sums.fe / sums.ff + across * (sums.ge - lever * sums.fe) / spread,
            a_ + along * along / sums.ff + across * across / spread};
  }

  RECKO_KERNEL_FUNCTION void add(float variance, float f, float g, float e) {
    const float weight = 1 / (variance + a_);
    const auto residual = [&](Offset& o, float value) {
      const float r = value - o.u;
      o = {o.u + a_ * weight * r, o.t + b_ * weight * r};
      return r;
    };
    sums.add(weight, residual(f_, f), residual(g_, g), residual(e_, e));
    c_ -= b_ * b_ * weight;
    b_ *= variance * weight;
    a_ *= variance * weight;
  }

  NormalEquations sums;

 private:
  struct Offset {
    float u = 0, t = 0;
  };

  float a_ = 0, b_ = 0, c_ = 0;
  Offset e_, f_, g_;
};

}  // namespace recko::tracks
