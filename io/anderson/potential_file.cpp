#include "io/anderson/potential_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "io/hdf5/recko_file.hpp"

namespace recko::io {
namespace {

void require_a_finite_one(const Potentials& all) {
  const auto finite = [](double v) { return std::isfinite(v); };
  for (Index i = 0; i < all.count; ++i) {
    if (std::ranges::all_of(all.at(i), finite)) return;
  }
  const Index at = std::ranges::find_if_not(all.values, finite) - all.values.begin();
  fail(Status::data, "{}: a potential must be finite, but it is {} at [z][y][x] = [{}][{}][{}]{}",
       all.name, all.values[at], at / (all.points * all.points), at / all.points % all.points,
       at % all.points, all.count > 1 ? " of the first, and no other is finite either" : "");
}

}  // namespace

Potentials read_potentials(const std::string& location) {
  const Location where(location);
  const Hdf5File file(InputFile(where.path).name(), Hdf5File::Mode::read);
  std::string dataset = where.object_or("/potential");
  if (where.object.empty() && !file.has(dataset)) {
    if (const auto all = file.datasets(); all.size() == 1) dataset = all[0];
  }
  const std::string name = file.name() + ":" + dataset;
  const Dimensions shape = file.dimensions(dataset);
  const bool cubic = (shape.size() == 3 || shape.size() == 4) && std::ranges::min(shape) > 0 &&
                     std::count(shape.end() - 3, shape.end(), shape.back()) == 3;
  if (!cubic) {
    fail(Status::data,
         "{}: a potential is a cube [z][y][x], or a stack of them [realisation][z][y][x], but this "
         "has the shape [{}]",
         name, fmt::join(shape, "]["));
  }
  if (shape.back() % 2 != 0)
    fail(Status::data, "{}: it has {} points along a side, which must be even", name, shape.back());

  std::optional<double> length;
  if (file.numbers(dataset, "length")) {
    length = read_reals(file, dataset, "length", 1)[0];
    if (!(*length >= 1e-12 && *length <= 1e12))
      fail(Status::data, "{}: its length must be from 1e-12 to 1e12, not {}", name, *length);
  }
  Potentials all{name, shape.back(), shape.size() == 4 ? shape[0] : 1, length,
                 file.read<double>(dataset)};
  require_a_finite_one(all);
  return all;
}

}  // namespace recko::io
