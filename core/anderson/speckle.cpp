#include "core/anderson/speckle.hpp"

#include <cmath>
#include <numeric>

#include "core/device/random.hpp"

namespace recko::anderson {
namespace {

using WaveVector = std::array<Index, 3>;

double squared_length(const WaveVector& m) {
  return static_cast<double>(m[0] * m[0] + m[1] * m[1] + m[2] * m[2]);
}

WaveVector draw_on_shell(double radius, Random& random) {
  const double azimuth = 2 * pi * random.uniform();
  const double cosine = 2 * random.uniform() - 1;
  const double across = radius * std::sqrt(1 - cosine * cosine);
  return {std::llround(across * std::cos(azimuth)), std::llround(across * std::sin(azimuth)),
          std::llround(radius * cosine)};
}

/// In a ball, or with `axes` = 2 in a disc.
WaveVector draw_within(double radius, int axes, Random& random) {
  for (;;) {
    WaveVector m{};
    for (int axis = 0; axis < axes; ++axis)
      m[axis] = std::llround(radius * (2 * random.uniform() - 1));
    if (squared_length(m) <= radius * radius) return m;
  }
}

Index cell_of(const WaveVector& m, Index n) {
  return modulo(m[0], n) + n * (modulo(m[1], n) + n * modulo(m[2], n));
}

/// The plain sum of the waves, over a square or a cube.
std::vector<Complex> periodic_field(int axes, Index n, std::span<const Wave> waves) {
  std::vector<Complex> field(axes == 2 ? n * n : n * n * n);
  for (const Wave& wave : waves) field[cell_of(wave.m, n)] += wave.amplitude;
  sum_plane_waves(axes, n, field);
  return field;
}

/// One beam along z, far from its lens: each wave gains the phase pi lambda |m|^2 z / L^2.
std::vector<Complex> beam_field(const Speckle& speckle, const Box& box,
                                std::span<const Wave> waves) {
  const Index n = box.points;
  const double phase_per_plane = pi * speckle.wavelength * box.step() / (box.length * box.length);
  std::vector<Complex> field(box.order());
  for (const Wave& wave : waves) {
    const Complex turn = std::polar(1.0, phase_per_plane * squared_length(wave.m));
    Complex amplitude = wave.amplitude;
    for (Index at = cell_of(wave.m, n); at < box.order(); at += n * n, amplitude *= turn)
      field[at] += amplitude;
  }
  sum_plane_waves(2, n, field);
  return field;
}

/// F = exp(i phase + i k z) F1(x, y) + exp(i k y) F2(x, z), with k = 2 pi / lambda.
std::vector<Complex> crossed_field(const Speckle& speckle, const Box& box,
                                   std::span<const Wave> waves) {
  const Index n = box.points;
  const auto first = periodic_field(2, n, waves.first(waves.size() / 2));
  const auto second = periodic_field(2, n, waves.last(waves.size() / 2));
  const double phase_per_step = 2 * pi * box.step() / speckle.wavelength;
  std::vector<Complex> field(box.order());
  for (Index z = 0; z < n; ++z) {
    const Complex along_z =
        std::polar(1.0, speckle.phase + phase_per_step * static_cast<double>(z));
    for (Index y = 0; y < n; ++y) {
      const Complex along_y = std::polar(1.0, phase_per_step * static_cast<double>(y));
      for (Index x = 0; x < n; ++x)
        field[x + n * (y + n * z)] = along_z * first[x + n * y] + along_y * second[x + n * z];
    }
  }
  return field;
}

double sinc(double u) { return u == 0 ? 1 : std::sin(u) / u; }

/// The correlation of the field behind a round aperture, and of that in a ball of wave vectors.
double airy(double u) { return u == 0 ? 1 : 2 * j1(u) / u; }
double ball(double u) {
  return u < 1e-3 ? 1 - u * u / 10 : 3 * (std::sin(u) - u * std::cos(u)) / (u * u * u);
}

}  // namespace

std::vector<Wave> draw_waves(const Speckle& speckle, const Box& box, Index seed) {
  Random random(seed, box.points);
  std::vector<Wave> waves(speckle.model == Model::sum2 ? 2 * speckle.waves : speckle.waves);
  for (Index j = 0; j < std::ssize(waves); ++j) {
    const double radius =
        box.length / (2 * (j < speckle.waves ? speckle.grain : speckle.second_grain));
    const double modulus = 2 * random.uniform();
    waves[j].amplitude = std::polar(modulus, pi * (2 * random.uniform() - 1));
    waves[j].m = speckle.model == Model::shell
                     ? draw_on_shell(radius, random)
                     : draw_within(radius, speckle.model == Model::spherical ? 3 : 2, random);
  }
  return waves;
}

std::vector<double> speckle_potential(const Speckle& speckle, const Box& box,
                                      std::span<const Wave> waves) {
  const auto field = speckle.model == Model::plain  ? beam_field(speckle, box, waves)
                     : speckle.model == Model::sum2 ? crossed_field(speckle, box, waves)
                                                    : periodic_field(3, box.points, waves);
  const auto size = static_cast<double>(field.size());
  std::vector<double> v(field.size());
  for (std::size_t i = 0; i < v.size(); ++i) v[i] = std::norm(field[i]);
  const double mean = std::accumulate(v.begin(), v.end(), 0.0) / size;
  double variance = 0;
  for (double& value : v) {
    value /= mean;
    variance += (value - 1) * (value - 1) / size;
  }
  if (speckle.rescale) {
    for (double& value : v) value = 1 + (value - 1) / std::sqrt(variance);
  }
  for (double& value : v) value *= speckle.mean;
  return v;
}

double analytic_correlation(const Speckle& speckle, int axis, double distance) {
  // It is the squared modulus of the correlation of the field, which is Gaussian.
  const double u = distance / speckle.sigma();
  if (speckle.model == Model::shell) return std::norm(sinc(u));
  if (speckle.model == Model::spherical) return std::norm(ball(u));
  if (speckle.model == Model::plain) {
    const double sigma_z = 8 * speckle.grain * speckle.grain / (pi * speckle.wavelength);
    return std::norm(axis == 2 ? sinc(distance / sigma_z) : airy(u));
  }
  const Complex along_beam = std::polar(1.0, 2 * pi * distance / speckle.wavelength);
  const Complex first = axis == 2 ? along_beam : airy(u);
  const Complex second = axis == 1 ? along_beam : airy(pi * distance / speckle.second_grain);
  return std::norm(first + second) / 4;
}

}  // namespace recko::anderson
