#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/pet/interfile/interfile.hpp"

namespace recko::io {
namespace {

/// Returns the axis that holds the views.
int check_sinogram_axes(const InterfileHeader& header) {
  const auto label = [&](int axis) { return header.word(indexed("matrix axis label", axis)); };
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

/// 0 if it is not known.
double known_value(const InterfileHeader& header, const std::string& key) {
  const double value = scanner_value(header, key);
  return std::isnan(value) ? 0 : value;
}

/// A sinogram that merges pairs keeps its bins, but not their lines.
void read_blocks(const InterfileHeader& header, pet::Sinogram& g) {
  g.blocks.in_bucket = header.integer(interfile_bucket, 0);
  for (int k = 0; k < 2; ++k) {
    g.blocks.crystals[k] = header.integer(interfile_blocks[k][0], 0);
    g.blocks.crystal_pitch_mm[k] = 10 * header.real(interfile_blocks[k][1], 0.0);
    g.blocks.block_pitch_mm[k] = 10 * header.real(interfile_blocks[k][2], 0.0);
  }
  if (g.has_blocks() && g.valid() && g.has_lengths()) return;
  g.blocks = {};
  g.radius_mm = 0;
}

void read_timing(const InterfileHeader& header, pet::Sinogram& g) {
  g.tof_bins = header.integer("matrix size [5]", 1);
  if (g.tof_bins == 1) return;
  const auto either = [&](const char* now, const char* formerly) {
    return header.real(header.spelling({now, formerly}), 0.0);
  };
  const std::string mashing = header.spelling({"TOF mashing factor", "%TOF mashing factor"});
  const double factor = header.real(mashing, 1.0);
  const double unmashed =
      either("maximum number of (unmashed) TOF time bins", "number of TOF time bins");
  if (factor < 1) header.refuse(mashing, "must be at least 1");
  if (unmashed > 0 && std::floor(unmashed / factor) != static_cast<double>(g.tof_bins)) {
    header.refuse(mashing,
                  fmt::format("must turn the scanner's {} TOF time bins into the data's {}",
                              unmashed, g.tof_bins));
  }
  const auto of_scanner = [&](const char* now, const char* formerly) {
    return either(now, formerly) != 0 ? either(now, formerly) : known_value(header, now);
  };
  g.tof_bin_ps =
      factor * of_scanner("size of unmashed TOF time bins (ps)", "size of timing bin (ps)");
  g.tof_fwhm_ps = of_scanner("TOF timing resolution (ps)", "timing resolution (ps)");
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
  for (Index i = 0; i < std::ssize(values) / g.lines(); ++i)
    std::copy_n(&values[i * g.lines()], g.lines(),
                &result[(i - i % g.tof_bins + order[i % g.tof_bins] - sorted.front()) * g.lines()]);
  return result;
}

bool is_arc_corrected(const InterfileHeader& header) {
  const std::string key = "applied corrections";
  std::string list = header.word(key);
  std::erase_if(list, [](char c) { return c == '{' || c == '}' || c == ' ' || c == '_'; });
  for (const std::string_view item : split(list, ',')) {
    if (item == "arccorrection" || item == "arccorrected") return true;
  }
  if (list.find("arc") != std::string::npos)
    header.refuse(key, "must have \"arc correction\", or else not speak of it");
  return !header.has(key);
}

/// STIR takes a depth that is negative or left out from its table of the scanner that is named.
void require_depth(const InterfileHeader& header, const std::string& key) {
  if (!std::isnan(scanner_value(header, key))) return;
  if (header.real(key, 0.0) < 0) header.refuse(key, "must not be negative");
  for (const char* naming : {"originating system", "scanner type"}) {
    const std::string name = header.word(naming);
    if (header.has(key) || name.empty() || name == "unknown" || name == "userdefined") continue;
    header.refuse(key, fmt::format("is missing, and recko does not know that of the scanner {}; "
                                   "add the key",
                                   excerpt(header.text(naming))));
  }
}

bool is_sinogram(const InterfileHeader& header) {
  const std::string first_axis = header.word("matrix axis label [1]");
  return header.has("minimum ring difference per segment") || first_axis == "tangential coordinate";
}

/// Lengths that the header leaves out are 0.
pet::Sinogram read_sinogram_geometry(const InterfileHeader& header) {
  const int view_axis = check_sinogram_axes(header);
  const std::string shape = header.word(interfile_shape);
  const auto mm = [&](const char* key) { return 10 * known_value(header, key); };
  const auto count = [&](const char* key) {
    return std::max<Index>(
        0, header.integer(key, static_cast<Index>(std::min(1e9, known_value(header, key)))));
  };
  const char* const depth = "average depth of interaction (cm)";

  pet::Sinogram g;
  g.segments = read_segments(header, 5 - view_axis);
  g.views = header.integer(indexed("matrix size", view_axis));
  g.tangential_positions = header.integer("matrix size [1]");
  g.view_is_slower = view_axis == 3;
  g.rings = count("number of rings");
  g.crystals_per_ring = count("number of detectors per ring");
  if (mm("inner ring diameter (cm)") > 0) {
    g.radius_mm = mm("inner ring diameter (cm)") / 2 + mm(depth);
  }
  g.ring_spacing_mm = mm("distance between rings (cm)");
  g.view_offset_rad = known_value(header, "view offset (degrees)") * interfile_degree;
  g.arc_corrected = is_arc_corrected(header);
  g.bin_size_mm = 10 * std::max(0.0, header.real("effective central bin size (cm)", 0.0));
  if (g.bin_size_mm == 0) g.bin_size_mm = mm("default bin size (cm)");
  if (shape == "blocksoncylindrical") {
    read_blocks(header, g);
  } else if (!shape.empty() && shape != "cylindrical") {
    g.radius_mm = 0;
  }
  if (g.has_lengths()) require_depth(header, depth);
  read_timing(header, g);
  if (!g.valid())
    header.refuse("matrix size [1]",
                  "and the other sizes and ring differences do not describe a possible sinogram");
  return g;
}

Bins read_interfile_sinogram(const InterfileHeader& header) {
  const pet::Sinogram sinogram = read_sinogram_geometry(header);
  return {in_tof_order(header, sinogram, header.read_data(sinogram.rows(), sinogram.rows())),
          header.frames(), header.frames() > 1, sinogram};
}

}  // namespace

extern const Format interfile_sinogram_format{
    .name = "Interfile sinogram",
    .content = Content::bins,
    .endings = ".hs",
    .recognises = [](auto& start) { return start.interfile && is_sinogram(*start.interfile); },
    .read_bins = [](auto& in, auto&) { return read_interfile_sinogram(InterfileHeader(in.path)); },
    .read_geometry =
        [](auto& path) { return pet::Geometry(read_sinogram_geometry(InterfileHeader(path))); },
    .read_notes = [](auto& in) { return InterfileHeader(in.path).notes(); },
    .write_bins = write_interfile_sinogram,
    .data_file = [](auto& path) { return InterfileHeader(path).data_path(); },
    .written_data_file = interfile_data_file,
    .one_frame = true};

}  // namespace recko::io
