#include "app/jobs/pet/scan/setup.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/pet/corrections/hounsfield.hpp"
#include "core/pet/image/resample.hpp"
#include "io/files/text.hpp"
#include "io/pet/formats.hpp"

namespace recko::pet {
namespace {

void refuse_standard_space(const io::Location& location, const io::Format& format,
                           const char* what) {
  if (format.is_in_standard_space != nullptr && format.is_in_standard_space(location.path)) {
    fail(Status::data,
         "{}: its sform and qform place it only in a standard space, such as MNI's; {} must "
         "be in the scanner's",
         location.text(), what);
  }
}

/// Refuses a mu map whose own header contradicts the way in which it would be used.
void check_mu_header(const Settings& settings, const io::Location& location,
                     const io::Format& format, const io::Image& image) {
  refuse_standard_space(location, format, "a mu map");
  const std::string units = io::lower_case(image.units);
  const std::string& assumed = *settings.data.attenuation_units;
  if ((units == "1/cm" || units == "1/mm") && units != assumed) {
    fail(Status::data, R"({}: it says that it is in {}, but data.attenuation_units is "{}")",
         location.text(), units, assumed);
  }
}

/// To 1/cm. Values that are not finite stay so.
void convert_ct(const DataSettings& keys, io::Image& image) {
  const double own_kvp = image.notes.scan.ct_kvp;
  const bool has_kvp = own_kvp >= 80 && own_kvp <= 140;
  refuse_any({keys.attenuation_units}, "does not apply to a CT");
  const HounsfieldScale scale(has_kvp ? keys.ct_kvp.value_or(own_kvp) : *keys.ct_kvp);
  if (const float least = std::ranges::min(image.values); least > -500)
    fail(Status::data,
         "{}: its lowest value is {:g}, but air has -1000 Hounsfield units; has it lost its "
         "offset, or is it a mu map?",
         *keys.ct, least);
  for (float& value : image.values) value = std::isfinite(value) ? 10 * scale(value) : value;
}

/// DICOM's origin is anywhere along the bed, so a series that is not about it says nothing of where
/// the scanner's centre is.
void require_isocentre(const Settings& settings, const io::Location& location, const Grid& grid) {
  constexpr double furthest_mm = 20;
  if (settings.image.isocentre_mm ||
      (std::abs(grid.middle(2)) <= furthest_mm && !settings.header.is_off_its_ct))
    return;
  settings.image.isocentre_mm.refuse(
      fmt::format("is needed, to say where the scanner's centre is in the coordinates of {}, whose "
                  "middle is at [{:.6g}, {:.6g}, {:.6g}]",
                  location.text(), 0 - grid.middle(0), 0 - grid.middle(1), grid.middle(2)));
}

/// Nothing for an image that is in the scanner's. A header's position does not turn what recko
/// itself wrote in those.
std::optional<PatientAxes> axes_of_image(const Settings& settings, const io::Location& location,
                                         const io::Image& image) {
  const io::Format& format = io::format_of(location.path);
  const auto& key = settings.image.patient_position;
  auto axes = patient_axes_of(settings);
  if (format.is_dicom && !key.is(ImageSettings::Position::none)) {
    if (!axes)
      axes = PatientAxes::of(image.notes.scan.position, settings.image.isocentre_mm.value_or({}));
    if (!axes)
      key.refuse(fmt::format("is needed, because {} gives none of HFS, HFP, FFS and FFP",
                             location.text()));
    require_isocentre(settings, location, image.grid);
  }
  return format.has_affine && (image.patient_axes || key) ? axes : std::nullopt;
}

io::Image in_scanner_axes(const Settings& settings, const io::Location& location, io::Image image) {
  if (const auto axes = axes_of_image(settings, location, image))
    return axes->to_scanner(std::move(image));
  image.patient_axes = false;
  return image;
}

}  // namespace

std::optional<PatientAxes> patient_axes_of(const Settings& settings) {
  const ImageSettings& keys = settings.image;
  const Point isocentre_mm = keys.isocentre_mm.value_or({});
  const std::string& own =
      (settings.header.position.empty() ? settings.ct_header : settings.header).position;
  auto axes = PatientAxes::of(own, isocentre_mm);
  if (keys.patient_position)
    axes = PatientAxes{static_cast<std::size_t>(*keys.patient_position), isocentre_mm};
  if (keys.patient_position.is(ImageSettings::Position::none)) axes.reset();
  if (!axes) refuse_any({keys.isocentre_mm}, "needs image.patient_position");
  return axes;
}

Grid grid_like(const Settings& settings) {
  const io::Location location(*settings.image.like);
  const io::Format& format = io::format_of(location.path);
  if (!format.has_affine) return io::read_grid(location);
  return in_scanner_axes(settings, location, io::read_image(location)).grid;
}

io::Image any_image_from(const Settings& settings, const File& key, const Grid& usual,
                         const std::string& dataset) {
  io::Location location(*key);
  const io::Format& format = io::format_of(location.path);
  if (io::is_hdf5(location.path) && location.object.empty() && !dataset.empty() &&
      io::Hdf5File(location.path, io::Hdf5File::Mode::read).has(dataset))
    location.object = dataset;
  const bool is_mu_map = key.name() == settings.data.attenuation.name();
  io::Image image = io::read_image(location, usual);
  const bool is_ct = key.name() == settings.data.ct.name();
  if (is_mu_map || is_ct) check_mu_header(settings, location, format, image);
  if (is_ct) convert_ct(settings.data, image);
  const bool hounsfield = is_mu_map && std::ranges::count_if(image.values, [](float value) {
                                         return value < -100;
                                       }) > 0;
  if (settings.data.clips() && !hounsfield) {
    std::ranges::replace_if(
        image.values, [](float value) { return value < 0 && std::isfinite(value); }, 0);
  }
  if (const Index bad = io::first_bad_value(image.values); bad >= 0) {
    fail(Status::data, "{}: voxel {} {}{}", location.text(), bad,
         io::describe_bad_value(image.values[bad]),
         hounsfield              ? "; is the map in Hounsfield units? data.ct takes those"
         : image.values[bad] < 0 ? R"(; data.negative_counts = "clip" would set it to 0)"
                                 : "");
  }
  return in_scanner_axes(settings, location, std::move(image));
}

std::vector<float> anatomy_from(const Settings& settings, const File& key, const Grid& grid) {
  const io::Location location(*key);
  refuse_standard_space(location, io::format_of(location.path), "the anatomy");
  io::Image image = io::read_image(location, grid);
  if (image.frames() != 1)
    fail(Status::data, "{}: it has {} frames, and not 1", location.text(), image.frames());
  if (!image.has_spacing && image.grid.shape != grid.shape)
    fail(Status::data, "{}: it gives no size of its voxels, and has another shape than the image",
         location.text());
  image = in_scanner_axes(settings, location, std::move(image));
  std::vector<float> known(image.values.size());
  for (std::size_t j = 0; j < known.size(); ++j) {
    known[j] = std::isfinite(image.values[j]) ? 1 : 0;
    if (known[j] == 0) image.values[j] = 0;
  }
  const Grid& own = image.has_spacing ? image.grid : grid;
  std::vector<float> values = resampled(own, image.values, grid);
  known = resampled(own, known, grid);
  float low = INFINITY;
  float high = -INFINITY;
  for (std::size_t j = 0; j < values.size(); ++j) {
    values[j] = known[j] > 0.01F ? values[j] / known[j] : NAN;
    low = std::fmin(low, values[j]);
    high = std::fmax(high, values[j]);
  }
  if (!(high - low > 1e-5F * std::abs(high)))
    fail(Status::data, "{}: it shows nothing within the image; it is {}, and the image {}",
         location.text(), format_grid(image.grid), format_grid(grid));
  return values;
}

DisplacementField field_from(const Settings& settings, const std::string& name, const Grid& grid) {
  const io::Location location(name);
  const io::Format& format = io::format_of(location.path);
  refuse_standard_space(location, format, "a displacement field");
  io::Image image = format.read_field != nullptr ? format.read_field(location.path)
                                                 : io::read_image(location, grid);
  if (image.frames() != 3)
    fail(Status::data, "{}: a displacement field has 3 values for each voxel, not {}", name,
         image.frames());
  if (!image.has_spacing && image.grid.shape != grid.shape)
    fail(Status::data, "{}: it has no voxel size, and its shape is not the image's", name);
  if (const auto axes = axes_of_image(settings, location, image)) {
    image = axes->to_scanner(std::move(image));
    for (Index i = 0; i < std::ssize(image.values); ++i)
      image.values[i] *= axes->is_reversed(static_cast<int>(i / image.grid.voxels())) ? -1 : 1;
  }
  DisplacementField field{image.has_spacing ? image.grid : grid, std::move(image.values)};
  if (!std::ranges::all_of(field.mm, [](float mm) { return std::abs(mm) < 100; }))
    fail(Status::data,
         "{}: a displacement is over 100 mm, or is no number; does it hold places instead?", name);
  for (int axis = 0; axis < 3; ++axis) {
    if (2 * std::abs(field.grid.middle(axis) - grid.middle(axis)) >=
        std::max(field.grid.extent(axis), grid.extent(axis)))
      fail(Status::data, "{}: the field, {}, lies mostly outside the image, {}", name,
           format_grid(field.grid), format_grid(grid));
  }
  return field;
}

io::Image image_from(const Settings& settings, const File& key, const Grid& grid, Index frames,
                     const std::string& dataset) {
  const std::string& name = *key;
  io::Image image = any_image_from(settings, key, grid, dataset);
  if (image.has_spacing ? !grid.matches(image.grid) : grid.shape != image.grid.shape) {
    fail(Status::data, "{}: it is {}, but the image is {}", name, format_grid(image.grid),
         format_grid(grid));
  }
  if (image.frames() != 1 && image.frames() != frames) {
    fail(Status::data, "{}: it has {} frames, but {} takes 1{}", name, image.frames(), key.name(),
         frames > 1 ? fmt::format(" or {}", frames) : "");
  }
  return image;
}

}  // namespace recko::pet
