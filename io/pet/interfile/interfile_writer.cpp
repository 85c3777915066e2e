#include <fmt/ranges.h>

#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/hdf5/recko_file.hpp"
#include "io/pet/interfile/interfile.hpp"

namespace recko::io {
namespace {

/// Text that can neither end a comment nor continue it into the next line.
std::string as_remark(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == '\\'; }, ' ');
  return text;
}

void write_pair(Outputs& outputs, const Path& path, const char* type, const std::string& body,
                std::span<const float> values) {
  const Path data = interfile_data_file(path);
  OutputFile(outputs.add(data)).write(values);
  OutputFile(outputs.add(path))
      .write(fmt::format("!INTERFILE :=\n; {}\n!imaging modality := "
                         "PT\nname of data file := {}\n"
                         "!GENERAL DATA :=\n!GENERAL IMAGE DATA :=\n!type of data := "
                         "PET\nimagedata byte order := LITTLEENDIAN\n"
                         "!PET STUDY (General) :=\n!PET data type := {}\n!number format := "
                         "float\n!number of bytes per pixel := 4\n"
                         "{}number of time frames := 1\n!END OF INTERFILE :=\n",
                         written_by(), data.filename().string(), type, body));
}

}  // namespace

Path interfile_data_file(const Path& header) {
  Path data =
      Path(header).replace_extension(lower_case(header.string()).ends_with('v') ? ".v" : ".s");
  const std::string name = data.filename();
  // Readers trim a value, cut it at a comment, and in STIR expand ${NAME}.
  if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }) || name.starts_with(' ') ||
      (' ' + name).find(" ;") != std::string::npos || name.find("${") != std::string::npos) {
    fail(Status::usage,
         "{}: an Interfile header cannot name this file, whose name must not start with a space or "
         "\";\", nor have \" ;\", \"${{\", a tab or a line break",
         excerpt(name));
  }
  return data;
}

void write_interfile_image(Outputs& outputs, const Location& to, const Image& image) {
  const Grid& grid = image.grid;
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
  if (!image.units.empty())
    body += fmt::format("quantification units := 1\n; values are in {}\n", as_remark(image.units));
  write_pair(outputs, to.path, "Image", body, image.values);
}

void write_interfile_sinogram(Outputs& outputs, const Location& to, const Bins& bins) {
  if (!std::holds_alternative<pet::Sinogram>(bins.geometry)) {
    fail(
        Status::usage,
        "{}: these counts are not known to be a sinogram; recko convert takes a header with --like",
        to.text());
  }
  const auto& g = std::get<pet::Sinogram>(bins.geometry);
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
      g.view_offset_rad / interfile_degree, g.tangential_positions);
  if (g.tof_bins > 1) {
    body += fmt::format(
        "Maximum number of (unmashed) TOF time bins := {}\nSize of unmashed TOF time bins (ps) := "
        "{:.15g}\nTOF timing resolution (ps) := {:.15g}\n",
        g.tof_bins, g.tof_bin_ps, g.tof_fwhm_ps);
  }
  if (g.has_blocks())
    body += fmt::format(
        "{} := BlocksOnCylindrical\n{} := {}\nNumber of blocks per bucket in axial direction := "
        "{}\n",
        interfile_shape, interfile_bucket, g.blocks.in_bucket, g.rings / g.blocks.crystals[1]);
  for (int k = 0; k < 2 && g.has_blocks(); ++k) {
    const auto& [crystals, near, far] = interfile_blocks[k];
    body +=
        fmt::format("{} := {}\n{} := {:.15g}\n{} := {:.15g}\n", crystals, g.blocks.crystals[k],
                    near, g.blocks.crystal_pitch_mm[k] / 10, far, g.blocks.block_pitch_mm[k] / 10);
  }
  body += "End scanner parameters :=\n";
  if (g.arc_corrected)
    body += fmt::format("effective central bin size (cm) := {:.15g}\n", g.bin_size_mm / 10);
  write_pair(outputs, to.path, "Emission", body, bins.values);
}

}  // namespace recko::io
