#include "app/jobs/pet/files/patient_axes.hpp"

#include "core/base/vectors.hpp"
#include "core/sparse/rows/column_space.hpp"
#include "io/files/text.hpp"

namespace recko::pet {
namespace {

void turn(std::size_t position, io::Image& image) {
  const unsigned axes = reversed_axes[position];
  Grid& grid = image.grid;
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (((axes >> axis) & 1U) != 0) grid.origin_mm[axis] -= 2 * grid.middle(static_cast<int>(axis));
  }
  for (Index i = 0; i < std::ssize(image.values); ++i) {
    const Index other = i - i % grid.voxels() + mirror_voxel(grid.shape, i % grid.voxels(), axes);
    if (other < i) std::swap(image.values[i], image.values[other]);
  }
}

}  // namespace

std::optional<PatientAxes> PatientAxes::of(const std::string& position, const Point& isocentre_mm) {
  const auto place = io::named<std::size_t>(position_names, position);
  return place ? std::optional(PatientAxes{*place, isocentre_mm}) : std::nullopt;
}

bool PatientAxes::is_reversed(int axis) const {
  return ((reversed_axes[position] >> static_cast<unsigned>(axis)) & 1U) != 0;
}

io::Image PatientAxes::from_scanner(io::Image image) const {
  turn(position, image);
  image.grid.origin_mm = moved(image.grid.origin_mm, 1, mirrored(isocentre_mm, 3));
  image.patient_axes = true;
  image.notes.scan.position = position_names[position];
  return image;
}

io::Image PatientAxes::to_scanner(io::Image image) const {
  image.grid.origin_mm = difference(image.grid.origin_mm, mirrored(isocentre_mm, 3));
  turn(position, image);
  image.patient_axes = false;
  return image;
}

}  // namespace recko::pet
