#include "app/jobs/pet/bench/parallelproj.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <numeric>
#include <string>

#include "core/device/runtime.hpp"

namespace recko::bench {
namespace {

/// Both of its functions take: starts, ends, image, origin, voxel size, line values, lines, shape.
using Joseph = void (*)(const float*, const float*, const float*, const float*, const float*,
                        const float*, long long, const int*);

Joseph joseph(const char* name) {
  static void* const library = [] {
    const char* named = std::getenv("RECKO_PARALLELPROJ");
    const char* conda = std::getenv("CONDA_PREFIX");
    const std::string file = "libparallelproj_c.so";
    if (named != nullptr) return dlopen(named, RTLD_NOW);
    void* found = conda != nullptr ? dlopen((conda + ("/lib/" + file)).c_str(), RTLD_NOW) : nullptr;
    return found != nullptr ? found : dlopen(file.c_str(), RTLD_NOW);
  }();
  return library != nullptr ? reinterpret_cast<Joseph>(dlsym(library, name)) : nullptr;
}

}  // namespace

bool Parallelproj::available() {
  return joseph("joseph3d_fwd") != nullptr && joseph("joseph3d_back") != nullptr;
}

Parallelproj::Parallelproj(std::span<const pet::Line> lines, const Grid& grid,
                           std::span<const float> image, bool z_fastest)
    : image_(image.size()), back_(image.size()) {
  const std::array axes = z_fastest ? std::array{0, 1, 2} : std::array{2, 1, 0};
  for (const pet::Line& line : lines) {
    for (const int axis : axes) {
      starts_.push_back(static_cast<float>(line.from[axis]));
      ends_.push_back(static_cast<float>(line.to[axis]));
    }
  }
  for (int i = 0; i < 3; ++i) {
    origin_[i] = static_cast<float>(grid.origin_mm[axes[i]]);
    voxel_[i] = static_cast<float>(grid.voxel_mm[axes[i]]);
    shape_[i] = static_cast<int>(grid.shape[axes[i]]);
  }
  for (Index voxel = 0; voxel < grid.voxels(); ++voxel) {
    const Shape at = grid.indices(voxel);
    image_[(at[axes[0]] * shape_[1] + at[axes[1]]) * shape_[2] + at[axes[2]]] = image[voxel];
  }
}

void Parallelproj::forward(std::span<float> sums) const {
  joseph("joseph3d_fwd")(starts_.data(), ends_.data(), image_.data(), origin_.data(), voxel_.data(),
                         sums.data(), std::ssize(sums), shape_.data());
}

void Parallelproj::back(std::span<const float> weights) {
  for_each_range("bench::parallelproj::zero", std::ssize(back_), [&](Index begin, Index end) {
    std::fill(back_.begin() + begin, back_.begin() + end, 0.0F);
  });
  joseph("joseph3d_back")(starts_.data(), ends_.data(), back_.data(), origin_.data(), voxel_.data(),
                          weights.data(), std::ssize(weights), shape_.data());
}

double Parallelproj::product_with_image() const {
  return std::inner_product(back_.begin(), back_.end(), image_.begin(), 0.0);
}

}  // namespace recko::bench
