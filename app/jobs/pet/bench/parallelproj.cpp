#include "app/jobs/pet/bench/parallelproj.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <numeric>

#include "core/base/vectors.hpp"

namespace recko::bench {
namespace {

void* open_library(const char* variable, const std::string& file) {
  const char* named = std::getenv(variable);
  const char* conda = std::getenv("CONDA_PREFIX");
  if (named != nullptr) return dlopen(named, RTLD_NOW);
  void* found = conda != nullptr ? dlopen((conda + ("/lib/" + file)).c_str(), RTLD_NOW) : nullptr;
  return found != nullptr ? found : dlopen(file.c_str(), RTLD_NOW);
}

void* joseph(Place place, const char* way, bool timed) {
  static void* const for_host = open_library("RECKO_PARALLELPROJ", "libparallelproj_c.so");
  static void* const for_gpu =
      gpu_in_use() ? open_library("RECKO_PARALLELPROJ_CUDA", "libparallelproj_cuda.so") : nullptr;
  void* library = place == Place::device ? for_gpu : for_host;
  const std::string name = fmt::format("joseph3d_{}{}{}", way, timed ? "_tof_lm" : "",
                                       place == Place::device ? "_cuda_kernel" : "");
  return library != nullptr ? dlsym(library, name.c_str()) : nullptr;
}

template <class... Arguments>
void run(Place place, void* function, Index lines, int block, Arguments... arguments) {
  if (place == Place::host) return reinterpret_cast<void (*)(Arguments...)>(function)(arguments...);
  std::array<void*, sizeof...(arguments)> addresses{static_cast<void*>(&arguments)...};
  launch_foreign_kernel(function, lines, block, addresses.data());
  fence(place);
}

}  // namespace

bool Parallelproj::available(Place place) {
  return joseph(place, "fwd", true) != nullptr && joseph(place, "back", true) != nullptr;
}

Parallelproj::Parallelproj(Place place, const Grid& grid, std::span<const float> image,
                           bool z_fastest)
    : place_(place),
      axes_(z_fastest ? std::array{0, 1, 2} : std::array{2, 1, 0}),
      back_(memory_of(place), "bench::parallelproj", grid.voxels()),
      host_sizes_(8) {
  std::array<int, 3> shape{};
  for (int i = 0; i < 3; ++i) {
    host_sizes_[i] = static_cast<float>(grid.origin_mm[axes_[i]]);
    host_sizes_[3 + i] = static_cast<float>(grid.voxel_mm[axes_[i]]);
    shape[i] = static_cast<int>(grid.shape[axes_[i]]);
  }
  std::vector<float> turned(image.size());
  for (Index voxel = 0; voxel < grid.voxels(); ++voxel) {
    const Shape at = grid.indices(voxel);
    turned[(at[axes_[0]] * shape[1] + at[axes_[1]]) * shape[2] + at[axes_[2]]] = image[voxel];
  }
  image_ = {back_.memory(), "bench::parallelproj", turned};
  sizes_ = {back_.memory(), "bench::parallelproj", host_sizes_};
  shape_ = {back_.memory(), "bench::parallelproj", shape};
}

void Parallelproj::set_lines(std::span<const pet::Line> lines) {
  std::vector<float> points(3 * lines.size());
  for (const auto& [end, array] :
       {std::pair{&pet::Line::from, &starts_}, {&pet::Line::to, &ends_}}) {
    for (std::size_t i = 0; i < points.size(); ++i)
      points[i] = static_cast<float>((lines[i / 3].*end)[axes_[i % 3]]);
    *array = {back_.memory(), "bench::parallelproj", points};
  }
}

void Parallelproj::set_times(std::span<const short> tof_mm, double fwhm_mm) {
  bins_ = {back_.memory(), "bench::parallelproj", tof_mm};
  host_sizes_[6] = static_cast<float>(fwhm_mm / fwhm_per_sigma);
  sizes_.assign(host_sizes_);
}

void Parallelproj::call(const char* way, const float* image, const float* values) const {
  const long long lines = starts_.size() / 3;
  const auto with = [&](auto... more) {
    run(place_, joseph(place_, way, sizeof...(more) > 0), lines, block, starts_.data(),
        ends_.data(), image, sizes_.data(), sizes_.data() + 3, values, lines, shape_.data(),
        more...);
  };
  constexpr unsigned char same_for_all = 0;
  bins_.size() == 0 ? with()
                    : with(1.0F, sizes_.data() + 6, sizes_.data() + 7, 3.5F, bins_.data(),
                           same_for_all, same_for_all);
}

void Parallelproj::back(std::span<const float> weights) {
  if (place_ == Place::device) {
    back_.zero();
  } else {
    for_each_range("bench::parallelproj::zero", back_.size(), [&](Index begin, Index end) {
      std::fill(back_.data() + begin, back_.data() + end, 0.0F);
    });
  }
  call("back", back_.data(), weights.data());
}

double Parallelproj::product_with_image() const {
  const std::vector<float> back = back_.to_vector();
  return std::inner_product(back.begin(), back.end(), image_.to_vector().begin(), 0.0);
}

}  // namespace recko::bench
