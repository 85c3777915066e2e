#include "io/interfile.hpp"

#include <fmt/ranges.h>

#include <numbers>

#include "core/base/error.hpp"
#include "io/recko_file.hpp"
#include "io/text.hpp"

namespace recko::io {
namespace {

constexpr double degree = std::numbers::pi / 180;

std::string indexed(const char* key, int axis) { return fmt::format("{} [{}]", key, axis); }

/// Returns the axis that holds the views.
int check_sinogram_axes(const InterfileHeader& header) {
  const auto label = [&](int axis) { return header.word(indexed("matrix axis label", axis)); };
  if (header.has("%sms-mi version number") || label(1) == "bin") {
    header.refuse("matrix axis label [1]",
                  "shows Siemens' dialect of Interfile; convert the file to STIR's");
  }
  if (header.integer("matrix size [5]", 1) != 1 && label(5) != "timing positions")
    header.refuse("matrix axis label [5]", "must be timing positions");
  if (label(1) != "tangential coordinate")
    header.refuse("matrix axis label [1]", "must be tangential coordinate");
  if (label(4) != "segment") header.refuse("matrix axis label [4]", "must be segment");
  if (label(3) == "view" && label(2) == "axial coordinate") return 3;
  if (label(2) == "view" && label(3) == "axial coordinate") return 2;
  header.refuse("matrix axis label [2]",
                "and [3] must be view and axial coordinate, in either order");
}

std::vector<pet::Sinogram::Segment> read_segments(const InterfileHeader& header, int axial_axis) {
  const Index count = header.integer("matrix size [4]");
  const auto list = [&](const std::string& key) {
    auto values = header.integers(key);
    if (std::ssize(values) != count)
      header.refuse(key, fmt::format("has {} values for {} segments", values.size(), count));
    return values;
  };
  const auto low = list("minimum ring difference per segment");
  const auto high = list("maximum ring difference per segment");
  const auto axial = list(indexed("matrix size", axial_axis));
  std::vector<pet::Sinogram::Segment> segments(count);
  for (Index i = 0; i < count; ++i) segments[i] = {low[i], high[i], axial[i]};
  return segments;
}

void read_timing(const InterfileHeader& header, pet::Sinogram& g) {
  g.tof_bins = header.integer("matrix size [5]", 1);
  if (g.tof_bins == 1) return;
  const auto either = [&](const char* now, const char* formerly) {
    return header.real(header.has(now) ? now : formerly, 0.0);
  };
  g.tof_bin_ps =
      header.real(header.has("%TOF mashing factor") ? "%TOF mashing factor" : "TOF mashing factor",
                  1.0) *
      either("size of unmashed TOF time bins (ps)", "size of timing bin (ps)");
  g.tof_fwhm_ps = either("TOF timing resolution (ps)", "timing resolution (ps)");
}

/// Puts the time-of-flight bins in ascending order.
std::vector<float> in_tof_order(const InterfileHeader& header, const pet::Sinogram& g,
                                std::vector<float> values) {
  const std::string key = "TOF bin order";
  if (g.tof_bins == 1 || !header.has(key)) return values;
  const std::vector<Index> order = header.integers(key);
  std::vector<Index> sorted = order;
  std::ranges::sort(sorted);
  if (std::ssize(order) != g.tof_bins || sorted.back() - sorted.front() != g.tof_bins - 1 ||
      std::ranges::adjacent_find(sorted) != sorted.end()) {
    header.refuse(key, fmt::format("must list each of the {} bins once", g.tof_bins));
  }
  std::vector<float> result(values.size());
  for (Index i = 0; i < g.tof_bins; ++i)
    std::copy_n(&values[i * g.lines()], g.lines(),
                &result[(order[i] - sorted.front()) * g.lines()]);
  return result;
}

/// Text that can neither end a comment nor continue it into the next line.
std::string as_remark(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == '\\'; }, ' ');
  return text;
}

void write_pair(Outputs& outputs, const Path& path, const char* data_ending, const char* type,
                const std::string& body, std::span<const float> values) {
  const Path data = Path(path).replace_extension(data_ending);
  const std::string name = data.filename();
  // Readers trim a value, cut it at a comment, and in STIR expand ${NAME}.
  if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }) || name.starts_with(' ') ||
      (' ' + name).find(" ;") != std::string::npos || name.find("${") != std::string::npos) {
    fail(Status::usage,
         "{}: an Interfile header cannot name this file, whose name must not start with a space or "
         "\";\", nor have \" ;\", \"${{\", a tab or a line break",
         excerpt(name));
  }
  OutputFile(outputs.add(data)).write(values);
  OutputFile(outputs.add(path))
      .write(fmt::format("!INTERFILE :=\n; recko {}, format version {}\n!imaging modality := "
                         "PT\nname of data file := {}\n"
                         "!GENERAL DATA :=\n!GENERAL IMAGE DATA :=\n!type of data := "
                         "PET\nimagedata byte order := LITTLEENDIAN\n"
                         "!PET STUDY (General) :=\n!PET data type := {}\n!number format := "
                         "float\n!number of bytes per pixel := 4\n"
                         "{}number of time frames := 1\n!END OF INTERFILE :=\n",
                         program_version(), format_version, name, type, body));
}

}  // namespace

bool is_sinogram(const InterfileHeader& header) {
  const std::string first_axis = header.word("matrix axis label [1]");
  return header.has("minimum ring difference per segment") ||
         first_axis == "tangential coordinate" || first_axis == "bin";
}

Grid read_interfile_grid(const InterfileHeader& header) {
  Grid grid;
  for (int axis = 0; axis < 3; ++axis) {
    const std::string size = indexed("matrix size", axis + 1);
    const std::string spacing = indexed("scaling factor (mm/pixel)", axis + 1);
    grid.shape[axis] = header.integer(size);
    grid.voxel_mm[axis] = header.real(spacing);
    if (grid.shape[axis] < 1) header.refuse(size, "must be at least 1");
    if (grid.voxel_mm[axis] <= 0) header.refuse(spacing, "must be positive");
    // STIR puts the axis through voxel n/2, and counts the z offset from the centred position.
    const std::string offset = indexed("first pixel offset (mm)", axis + 1);
    const double half = static_cast<double>(grid.shape[axis] - 1) / 2;
    grid.origin_mm[axis] = axis < 2 ? header.real(offset, -std::ceil(half) * grid.voxel_mm[axis])
                                    : header.real(offset, 0.0) - half * grid.voxel_mm[axis];
  }
  if (!grid.valid())
    header.refuse("matrix size [1]",
                  fmt::format("and the others give more than {} voxels", max_voxels));
  return grid;
}

Image read_interfile_image(const InterfileHeader& header) {
  const Grid grid = read_interfile_grid(header);
  return {grid, header.read_data(grid.voxels(), grid.shape[0] * grid.shape[1])};
}

pet::Sinogram read_sinogram_geometry(const InterfileHeader& header) {
  const int view_axis = check_sinogram_axes(header);
  const std::string shape_key = "scanner geometry (BlocksOnCylindrical/Cylindrical/Generic)";
  const bool cylindrical = !header.has(shape_key) || header.word(shape_key) == "cylindrical";
  const auto mm = [&](const char* key) { return 10 * std::max(0.0, header.real(key, 0.0)); };
  const std::string corrections = header.word("applied corrections");

  pet::Sinogram g;
  g.segments = read_segments(header, 5 - view_axis);
  g.views = header.integer(indexed("matrix size", view_axis));
  g.tangential_positions = header.integer("matrix size [1]");
  g.view_is_slower = view_axis == 3;
  g.rings = std::max<Index>(0, header.integer("number of rings", 0));
  g.crystals_per_ring = std::max<Index>(0, header.integer("number of detectors per ring", 0));
  if (cylindrical && mm("inner ring diameter (cm)") > 0) {
    g.radius_mm = mm("inner ring diameter (cm)") / 2 + mm("average depth of interaction (cm)");
  }
  g.ring_spacing_mm = mm("distance between rings (cm)");
  g.view_offset_rad = header.real("view offset (degrees)", 0.0) * degree;
  g.arc_corrected = corrections.empty() || corrections.find("arc correct") != std::string::npos;
  g.bin_size_mm =
      mm(header.has("effective central bin size (cm)") ? "effective central bin size (cm)"
                                                       : "default bin size (cm)");
  read_timing(header, g);
  if (!g.valid())
    header.refuse("matrix size [1]",
                  "and the other sizes and ring differences do not describe a possible sinogram");
  return g;
}

Bins read_interfile_sinogram(const InterfileHeader& header) {
  const pet::Sinogram sinogram = read_sinogram_geometry(header);
  return {in_tof_order(header, sinogram, header.read_data(sinogram.rows(), sinogram.rows())), 1,
          false, sinogram};
}

void write_interfile_image(Outputs& outputs, const Path& path, const Grid& grid,
                           std::span<const float> values, const std::string& units) {
  std::string body = "process status := Reconstructed\nnumber of dimensions := 3\n";
  for (int axis = 0; axis < 3; ++axis) {
    body += fmt::format(
        "matrix axis label [{0}] := {1}\n!matrix size [{0}] := {2}\nscaling factor (mm/pixel) "
        "[{0}] := {3:.15g}\n",
        axis + 1, "xyz"[axis], grid.shape[axis], grid.voxel_mm[axis]);
  }
  const Point offset{grid.origin_mm[0], grid.origin_mm[1],
                     std::round(grid.middle(2) * 1e12) / 1e12 + 0.0};
  for (int axis = 0; axis < 3; ++axis)
    body += fmt::format("first pixel offset (mm) [{}] := {:.15g}\n", axis + 1, offset[axis]);
  if (!units.empty())
    body += fmt::format("quantification units := 1\n; values are in {}\n", as_remark(units));
  write_pair(outputs, path, ".v", "Image", body, values);
}

void write_interfile_sinogram(Outputs& outputs, const Path& path, const pet::Sinogram& g,
                              std::span<const float> values) {
  using Segment = pet::Sinogram::Segment;
  const auto list = [&](Index Segment::* field) {
    std::vector<Index> items(g.segments.size());
    for (std::size_t i = 0; i < items.size(); ++i) items[i] = g.segments[i].*field;
    return fmt::format("{{{}}}", fmt::join(items, ","));
  };
  const std::array axes{std::pair{"view", std::to_string(g.views)},
                        std::pair{"axial coordinate", list(&Segment::axial_positions)}};
  const auto& [slow_label, slow_size] = axes[g.view_is_slower ? 0 : 1];
  const auto& [fast_label, fast_size] = axes[g.view_is_slower ? 1 : 0];
  std::string body = fmt::format(
      "applied corrections := {{{}}}\nnumber of dimensions := {}\n"
      "matrix axis label [4] := segment\n!matrix size [4] := {}\n"
      "matrix axis label [3] := {}\n!matrix size [3] := {}\nmatrix axis label [2] := {}\n!matrix "
      "size [2] := {}\n"
      "matrix axis label [1] := tangential coordinate\n!matrix size [1] := {}\n"
      "minimum ring difference per segment := {}\nmaximum ring difference per segment := {}\n",
      g.arc_corrected ? "arc correction" : "None",
      g.tof_bins == 1 ? "4"
                      : fmt::format("5\nmatrix axis label [5] := timing positions\n!matrix size "
                                    "[5] := {}\nTOF mashing factor := 1",
                                    g.tof_bins),
      g.segments.size(), slow_label, slow_size, fast_label, fast_size, g.tangential_positions,
      list(&Segment::min_ring_difference), list(&Segment::max_ring_difference));
  body += fmt::format(
      "Scanner parameters :=\nScanner type := unknown\nNumber of rings := {0}\nNumber of detectors "
      "per ring := {1}\n"
      "Inner ring diameter (cm) := {2:.15g}\nAverage depth of interaction (cm) := 0\n"
      "Distance between rings (cm) := {3:.15g}\nDefault bin size (cm) := {4:.15g}\nView offset "
      "(degrees) := {5:.15g}\n"
      "Maximum number of non-arc-corrected bins := {6}\nDefault number of arc-corrected bins := "
      "{6}\n",
      g.rings, g.crystals_per_ring, g.radius_mm / 5, g.ring_spacing_mm / 10, g.bin_size_mm / 10,
      g.view_offset_rad / degree, g.tangential_positions);
  if (g.tof_bins > 1) {
    body += fmt::format(
        "Maximum number of (unmashed) TOF time bins := {}\nSize of unmashed TOF time bins (ps) := "
        "{:.15g}\nTOF timing resolution (ps) := {:.15g}\n",
        g.tof_bins, g.tof_bin_ps, g.tof_fwhm_ps);
  }
  body += "End scanner parameters :=\n";
  if (g.arc_corrected)
    body += fmt::format("effective central bin size (cm) := {:.15g}\n", g.bin_size_mm / 10);
  write_pair(outputs, path, ".s", "Emission", body, values);
}

}  // namespace recko::io
