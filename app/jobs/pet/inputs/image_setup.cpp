#include "app/jobs/pet/inputs/setup.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/sparse/rows/column_space.hpp"
#include "io/files/text.hpp"
#include "io/pet/formats.hpp"
#include "io/pet/images/nifti.hpp"

namespace recko::pet {
namespace {

/// Refuses a mu map whose own header contradicts the way in which it would be used.
void check_mu_header(const io::Deck& deck, const io::Location& location, io::Format format,
                     const io::Image& image) {
  if (format == io::Format::nifti && io::is_in_standard_space(location.path)) {
    fail(Status::data,
         "{}: its sform and qform place it only in a standard space, such as MNI's; a mu map must "
         "be in the scanner's",
         location.text());
  }
  const std::string units = io::lower_case(image.units);
  const auto assumed = deck.get<std::string>("data.attenuation_units");
  if ((units == "1/cm" || units == "1/mm") && units != assumed) {
    fail(Status::data, R"({}: it says that it is in {}, but data.attenuation_units is "{}")",
         location.text(), units, assumed);
  }
}

}  // namespace

io::Image turned_for(const io::Deck& deck, bool nifti, io::Image image) {
  const auto position = deck.find<std::string>("image.patient_position");
  if (!position || !nifti) return image;
  // The axes that point against the patient's right, front and head.
  const unsigned axes = *position == "hfs"   ? 7
                        : *position == "hfp" ? 4
                        : *position == "ffs" ? 2
                                             : 1;
  Grid& grid = image.grid;
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (((axes >> axis) & 1U) != 0) grid.origin_mm[axis] -= 2 * grid.middle(static_cast<int>(axis));
  }
  for (Index i = 0; i < std::ssize(image.values); ++i) {
    const Index other = i - i % grid.voxels() + mirror_voxel(grid.shape, i % grid.voxels(), axes);
    if (other < i) std::swap(image.values[i], image.values[other]);
  }
  return image;
}

io::Image any_image_from(const io::Deck& deck, const std::string& key, const Grid& usual,
                         const std::string& dataset) {
  io::Location location(deck.get<std::string>(key));
  const io::Format format = io::format_of(location.path);
  if (format == io::Format::hdf5 && location.object.empty() && !dataset.empty() &&
      io::Hdf5File(location.path, io::Hdf5File::Mode::read).has(dataset))
    location.object = dataset;
  io::Image image = io::read_image(location, usual);
  if (key == "data.attenuation") check_mu_header(deck, location, format, image);
  const bool hounsfield = key == "data.attenuation" && std::ranges::min(image.values) < -100;
  if (deck.get<std::string>("data.negative_counts") == "clip" && !hounsfield) {
    std::ranges::replace_if(
        image.values, [](float value) { return value < 0 && std::isfinite(value); }, 0);
  }
  if (const Index bad = io::first_bad_value(image.values); bad >= 0) {
    fail(Status::data, "{}: voxel {} {}{}", location.text(), bad,
         io::describe_bad_value(image.values[bad]),
         hounsfield              ? "; is the map in Hounsfield units?"
         : image.values[bad] < 0 ? R"(; data.negative_counts = "clip" would set it to 0)"
                                 : "");
  }
  return turned_for(deck, format == io::Format::nifti, std::move(image));
}

io::Image image_from(const io::Deck& deck, const std::string& key, const Grid& grid, Index frames,
                     const std::string& dataset) {
  const auto name = deck.get<std::string>(key);
  io::Image image = any_image_from(deck, key, grid, dataset);
  if (image.has_spacing ? !grid.matches(image.grid) : grid.shape != image.grid.shape) {
    fail(Status::data, "{}: it is {}, but the image is {}", name, format_grid(image.grid),
         format_grid(grid));
  }
  if (image.frames() != 1 && image.frames() != frames) {
    fail(Status::data, "{}: it has {} frames, but {} takes 1{}", name, image.frames(), key,
         frames > 1 ? fmt::format(" or {}", frames) : "");
  }
  return image;
}

Point widths_from(const io::Deck& deck, const std::string& key) {
  const auto widths = deck.find<std::vector<double>>(key).value_or(std::vector{0.0});
  if (widths.size() != 1 && widths.size() != 3) deck.refuse(key, "needs one value, or three");
  return widths.size() == 3 ? to_point(widths) : Point{widths[0], widths[0], widths[0]};
}

}  // namespace recko::pet
