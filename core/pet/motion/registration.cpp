#include "core/pet/motion/registration.hpp"

#include "core/device/kokkos.hpp"

namespace recko::pet {
namespace {

/// The shift and the turn, both in mm, and the scale.
constexpr int unknowns = 7;

/// Calls add(voxel, its indices, N sums) for each, a row of voxels to a thread.
template <int N, class Add>
std::array<double, N> sum_by_rows(Place place, const Lattice& lattice, const Add& add) {
  using Sums = std::array<float, N>;
  const int width = lattice.shape[0];
  const Array<Sums> own(memory_of(place), "pet::registration::rows", lattice.voxels() / width);
  const auto rows = view(own.span());
  parallel_for(
      place, "pet::registration::sums", own.size(), KOKKOS_LAMBDA(Index row) {
        Sums sums{};
        Indices at = lattice.indices(row * width);
        for (int x = 0; x < width; ++x, ++at[0]) add(row * width + x, at, sums);
        rows(row) = sums;
      });
  std::array<double, N> total{};
  for (const Sums& sums : own.to_vector()) {
    for (int k = 0; k < N; ++k) total[k] += sums[k];
  }
  return total;
}

/// Of an image, weighted by itself and its weights: the sum, and that times x, y, z, the square of
/// the distance, and the value.
struct Moments {
  const float* weighted;
  const float* weights;
  Indices voxel_mm;

  KOKKOS_INLINE_FUNCTION void operator()(Index j, const Indices& at,
                                         std::array<float, 6>& sums) const {
    if (!(weights[j] > 0)) return;
    const float value = weighted[j] / weights[j];
    const float mass = weighted[j] * value;
    sums[0] += mass;
    for (int axis = 0; axis < 3; ++axis) {
      const float mm = at[axis] * voxel_mm[axis];
      sums[1 + axis] += mass * mm;
      sums[4] += mass * mm * mm;
    }
    sums[5] += mass * value;
  }
};

/// The lower triangle of the normal equations, whose last row is their right-hand side.
struct NormalEquations {
  static constexpr int size = (unknowns + 1) * (unknowns + 2) / 2;

  Lattice lattice;
  IndexMap map;
  const float* mean;
  const float* mean_weights;
  const float* weighted;
  const float* weights;
  Indices voxel_mm;
  Indices centre;
  float per_radius;
  float level;

  KOKKOS_INLINE_FUNCTION void operator()(Index j, const Indices& at,
                                         std::array<float, size>& sums) const {
    if (!(mean[j] > 0.02F * level)) return;
    Indices slope{};
    Indices arm{};
    Index stride = 1;
    for (int axis = 0; axis < 3; stride *= lattice.shape[axis++]) {
      if (lattice.shape[axis] == 1) continue;
      if (at[axis] < 1 || at[axis] > static_cast<float>(lattice.shape[axis] - 2) ||
          !(mean_weights[j - stride] > 0 && mean_weights[j + stride] > 0))
        return;
      slope[axis] = (mean[j + stride] - mean[j - stride]) / (2 * voxel_mm[axis] * level);
      arm[axis] = (at[axis] - centre[axis]) * voxel_mm[axis] * per_radius;
    }
    float value = 0;
    float own = 0;
    lattice.around(map(at), [&](int voxel, float part) {
      value += part * weighted[voxel];
      own += part * weights[voxel];
    });
    if (!(own > 0)) return;
    // One over the variance of the difference.
    const float weight = own * mean_weights[j] / (own + mean_weights[j]) / (mean[j] / level + 0.3F);
    const std::array<float, unknowns + 1> row{slope[0],
                                              slope[1],
                                              slope[2],
                                              arm[1] * slope[2] - arm[2] * slope[1],
                                              arm[2] * slope[0] - arm[0] * slope[2],
                                              arm[0] * slope[1] - arm[1] * slope[0],
                                              mean[j] / level,
                                              value / (own * level)};
    for (int i = 0, n = 0; i <= unknowns; ++i) {
      for (int k = 0; k <= i; ++k) sums[n++] += weight * row[i] * row[k];
    }
  }
};

/// By elimination. A little damping holds what the image says nothing of.
std::array<double, unknowns> solved(const std::array<double, NormalEquations::size>& sums) {
  const auto at = [&](int i, int k) {
    return sums[std::max(i, k) * (std::max(i, k) + 1) / 2 + std::min(i, k)];
  };
  std::array<std::array<double, unknowns + 1>, unknowns> rows{};
  for (int i = 0; i < unknowns; ++i) {
    for (int k = 0; k <= unknowns; ++k) rows[i][k] = at(i, k);
    rows[i][i] += 1e-4 * (at(0, 0) + at(1, 1) + at(2, 2)) + 1e-300;
  }
  for (int i = 0; i < unknowns; ++i) {
    for (int other = 0; other < unknowns; ++other) {
      const double factor = other == i ? 0 : rows[other][i] / rows[i][i];
      for (int k = 0; k <= unknowns; ++k) rows[other][k] -= factor * rows[i][k];
    }
  }
  std::array<double, unknowns> result{};
  for (int i = 0; i < unknowns; ++i) result[i] = rows[i][unknowns] / rows[i][i];
  return result;
}

Indices narrowed(const Point& point) {
  return {static_cast<float>(point[0]), static_cast<float>(point[1]), static_cast<float>(point[2])};
}

/// to = a / b, or 0 where that is not known.
void divide_images(Place place, const float* a, const float* b, const Vector<float>& to) {
  parallel_for(
      place, "pet::registration::divide", static_cast<Index>(to.size()),
      KOKKOS_LAMBDA(Index j) { to(j) = b[j] > 0 ? a[j] / b[j] : 0; });
}

}  // namespace

Registration::Registration(Place place, const Grid& grid, std::span<const float> sensitivity,
                           double fwhm_mm)
    : place_(place),
      grid_(grid),
      fwhm_mm_(fwhm_mm),
      blur_(grid, {fwhm_mm, fwhm_mm, fwhm_mm}, place) {
  const auto held = [&](const std::vector<float>& values) {
    return Array<float>(memory_of(place), "pet::registration::image", values);
  };
  const float top = std::ranges::max(sensitivity);
  std::vector<float> values(grid.voxels());
  std::ranges::transform(sensitivity, values.begin(),
                         [&](float own) { return own > 0.05F * top ? 1.0F : 0.0F; });
  seen_ = held(values);
  gains_ = held(values);
  blur_.apply(gains_.span());
  const std::vector<float> cover = gains_.to_vector();
  const float whole = std::ranges::max(cover);
  for (std::size_t j = 0; j < values.size(); ++j)
    values[j] *= sensitivity[j] / top * std::pow(cover[j] / whole, 16.0F);
  weights_ = held(values);
  divide_images(place, weights_.data(), gains_.data(), view(gains_.span()));
  std::ranges::fill(values, 0);
  sums_ = held(values);
  sum_weights_ = held(values);
  mean_ = held(values);
}

Array<float> Registration::smoothed(std::span<const float> image) const {
  Array<float> result(memory_of(place_), "pet::registration::smoothed", grid_.voxels());
  multiply_images(place_, 1, image, seen_.span(), result.span());
  blur_.apply(result.span());
  multiply_images(place_, 1, result.span(), gains_.span(), result.span());
  return result;
}

void Registration::learn(const Array<float>& image, const Pose& pose, float fading) {
  const Warp warp(place_, {grid_, grid_}, std::array{WeightedPose{pose, 1}});
  combine_images(place_, 0, fading, sums_.span(), sums_.span());
  combine_images(place_, 0, fading, sum_weights_.span(), sum_weights_.span());
  warp.add_pulled(image.span(), 1, sums_.span());
  warp.add_pulled(weights_.span(), 1, sum_weights_.span());
  divide_images(place_, sums_.data(), sum_weights_.data(), view(mean_.span()));
  const auto sums =
      sum_by_rows<6>(place_, Lattice(grid_.shape),
                     Moments{sums_.data(), sum_weights_.data(), narrowed(grid_.voxel_mm)});
  if (!(sums[0] > 0)) return;
  const Point middle = moved({}, 1 / sums[0], {sums[1], sums[2], sums[3]});
  centre_mm_ = moved(grid_.origin_mm, 1, middle);
  radius_mm_ = std::sqrt(std::max(sums[4] / sums[0] - dot(middle, middle), 1.0));
  level_ = static_cast<float>(sums[5] / sums[0]);
}

Point Registration::centre_of(const Array<float>& image) const {
  const auto sums =
      sum_by_rows<6>(place_, Lattice(grid_.shape),
                     Moments{image.data(), weights_.data(), narrowed(grid_.voxel_mm)});
  return moved(grid_.origin_mm, sums[0] > 0 ? 1 / sums[0] : 0, {sums[1], sums[2], sums[3]});
}

Pose Registration::pose_of(const Array<float>& image, Pose guess) const {
  const Lattice lattice(grid_.shape);
  const Indices centre = IndexMap::of({}, {}, grid_)(narrowed(centre_mm_));
  for (int step = 0; step < 40 && level_ > 0; ++step) {
    const auto x = solved(sum_by_rows<NormalEquations::size>(
        place_, lattice,
        NormalEquations{lattice, IndexMap::of(grid_, guess, grid_), mean_.data(),
                        sum_weights_.data(), image.data(), weights_.data(),
                        narrowed(grid_.voxel_mm), centre, static_cast<float>(1 / radius_mm_),
                        level_}));
    if (!(x[6] > 0)) break;
    // The image at guess(p) is scale * mean(change(p)). The gradient holds for only so far.
    const Point shift{x[0], x[1], x[2]};
    const Point turn{x[3], x[4], x[5]};
    const double length = std::hypot(norm(shift), norm(turn)) / x[6];
    const double factor = std::min(1.0, fwhm_mm_ / 2 / (length + 1e-30)) / x[6];
    const Pose change = Pose::about(moved({}, factor / radius_mm_, turn))
                            .taking(centre_mm_, moved(centre_mm_, factor, shift));
    guess = guess.after(change.inverse());
    if (length < 1e-3 * fwhm_mm_) break;
  }
  return guess;
}

}  // namespace recko::pet
