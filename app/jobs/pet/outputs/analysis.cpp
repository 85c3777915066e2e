#include "app/jobs/pet/outputs/analysis.hpp"

#include <fmt/ranges.h>

#include "app/jobs/pet/scan/setup.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/pet/image/regions.hpp"
#include "io/files/text.hpp"

namespace recko::pet {
namespace {

std::vector<Index> voxels_from(const Settings& settings, const RegionSettings& keys,
                               const Grid& grid) {
  std::vector<Index> voxels;
  if (keys.mask) {
    refuse_any({keys.radius_mm, keys.length_mm, keys.centre_mm},
               "cannot be used together with a mask");
    const std::vector<float> mask = image_from(settings, keys.mask, grid).values;
    for (Index voxel = 0; voxel < grid.voxels(); ++voxel) {
      if (mask[voxel] > 0) voxels.push_back(voxel);
    }
  } else {
    voxels = voxels_within(grid, keys.centre_mm.value_or({}), *keys.radius_mm,
                           keys.length_mm.optional());
  }
  if (voxels.empty())
    keys.refuse("holds the centre of no voxel of the image, which is " + format_grid(grid));
  return voxels;
}

/// A spreadsheet would take a name such as -x or 1e5 for a formula or a number.
std::string csv_text(const std::string& name) {
  std::string text = name.find_first_of("=+-@.0123456789 \t\r") == 0 ? "\"'" : "\"";
  for (const char c : name) text.append(c == '"' ? 2 : 1, c);
  return text + '"';
}

}  // namespace

Index history_width(const std::string& name) { return name.ends_with("_mm") ? 3 : 1; }

Analysis::Analysis(const Settings& settings, const Grid& grid, Index frames, bool simulated)
    : grid_(grid), frames_(frames), simulated_(simulated) {
  if (settings.truth) {
    truth_ = image_from(settings, settings.truth, grid, frames).values;
    if (std::ranges::max(truth_) == 0)
      fail(Status::data, "{}: the true image is all zero", *settings.truth);
  }
  std::vector<std::string> names(settings.regions.size());
  std::ranges::transform(settings.regions, names.begin(), &RegionSettings::label);
  for (const RegionSettings& keys : settings.regions) {
    Region region{keys.label, voxels_from(settings, keys, grid), keys.point.value_or(false), -1,
                  keys.true_ratio.optional()};
    if (const auto& other = keys.background) {
      region.background = std::ranges::find(names, *other) - names.begin();
      if (*other == keys.label) other.refuse("must be another region");
      if (region.background == std::ssize(names))
        other.refuse(fmt::format("is not a region; did you mean {}?", io::nearest(*other, names)));
      if (region.true_ratio == 1) keys.true_ratio.refuse("cannot be 1, which is no contrast");
    } else if (region.true_ratio) {
      keys.true_ratio.refuse("needs a background");
    }
    regions_.push_back(std::move(region));
  }
}

Hash Analysis::identity() const {
  Hash hash;
  for (const Region& region : regions_)
    hash.add(region.name)
        .add(region.voxels)
        .add(region.point)
        .add(region.background)
        .add(region.true_ratio.value_or(-1));
  return hash.add(truth_);
}

void Analysis::measure(std::span<const float> images, std::span<const float> phantom, Index before,
                       History& history) const {
  const Index voxels = grid_.voxels();
  const std::span<const float> truths = truth_.empty() ? phantom : truth_;
  for (Index frame = 0; frame < frames_; ++frame) {
    const auto add = [&](const std::string& name, std::span<const double> values) {
      history[name].resize((before * frames_ + frame) * std::ssize(values), NAN);
      history[name].insert(history[name].end(), values.begin(), values.end());
    };
    const auto image = images.subspan(frame * voxels, voxels);
    const auto truth =
        truths.empty() ? truths : truths.subspan(frame * voxels % std::ssize(truths), voxels);
    if (!truth.empty()) add("error", std::array{relative_error(image, truth)});
    for (const Region& region : regions_) {
      const std::string path = "regions/" + region.name;
      const RegionValues values = measure_region(image, region.voxels);
      add(path + "/mean", std::array{values.mean});
      add(path + "/deviation", std::array{values.deviation});
      if (region.point) {
        const Peak peak = measure_peak(grid_, image, region.voxels);
        add(path + "/position_mm", peak.position_mm);
        add(path + "/fwhm_mm", peak.fwhm_mm);
      }
      if (region.background < 0) continue;
      const auto ratio = [&](std::span<const float> of) {
        return measure_region(of, region.voxels).mean /
               measure_region(of, regions_[region.background].voxels).mean;
      };
      add(path + "/ratio", std::array{ratio(image)});
      if (!region.true_ratio && truth.empty()) continue;
      add(path + "/contrast_recovery",
          std::array{(ratio(image) - 1) /
                     ((region.true_ratio ? *region.true_ratio : ratio(truth)) - 1)});
    }
  }
}

std::vector<std::vector<std::string>> Analysis::table(const History& history) const {
  if (regions_.empty()) return {};
  constexpr std::array columns{std::pair{"mean", "mean"},
                               std::pair{"deviation", "deviation"},
                               std::pair{"ratio", "over background"},
                               std::pair{"contrast_recovery", "contrast recovery"},
                               std::pair{"position_mm", "peak (mm)"},
                               std::pair{"fwhm_mm", "FWHM (mm)"}};
  std::vector<std::vector<std::string>> rows{{frames_ > 1 ? "region, frame" : "region", "voxels"}};
  for (const Region& region : regions_) {
    for (Index frame = 0; frame < frames_; ++frame)
      rows.push_back({region.name + (frames_ > 1 ? fmt::format(", {}", frame) : ""),
                      format_count(std::ssize(region.voxels))});
  }
  for (const auto& [key, heading] : columns) {
    std::vector<std::string> cells;
    for (const Region& region : regions_) {
      const auto found = history.find(fmt::format("regions/{}/{}", region.name, key));
      const Index width = history_width(key);
      for (Index frame = 0; frame < frames_; ++frame) {
        if (found == history.end()) {
          cells.emplace_back();
          continue;
        }
        const auto values = std::span(found->second).last((frames_ - frame) * width).first(width);
        cells.push_back(width == 1 ? fmt::format("{:.5g}", values[0])
                                   : fmt::format("{:.2f}", fmt::join(values, ", ")));
      }
    }
    if (std::ranges::count(cells, "") == std::ssize(cells)) continue;
    rows[0].emplace_back(heading);
    for (std::size_t i = 0; i < cells.size(); ++i) rows[i + 1].push_back(cells[i]);
  }
  return rows;
}

std::string Analysis::csv(const History& history, const io::Image& image) const {
  std::string text =
      "region,frame,start_s,duration_s,voxels,volume_ml,units,mean,deviation,over_background,"
      "contrast_recovery,peak_x_mm,peak_y_mm,peak_z_mm,fwhm_x_mm,fwhm_y_mm,fwhm_z_mm\r\n";
  const std::vector<Frame>& times = image.notes.scan.frames;
  const double voxel_ml = grid_.voxel_mm[0] * grid_.voxel_mm[1] * grid_.voxel_mm[2] / 1000;
  for (const Region& region : regions_) {
    for (Index frame = 0; frame < frames_; ++frame) {
      text += fmt::format(
          "{},{},{},{},{:.9g},{}", csv_text(region.name), frame,
          times.empty() ? "," : fmt::format("{},{}", times[frame].start_s, times[frame].duration_s),
          region.voxels.size(), voxel_ml * static_cast<double>(region.voxels.size()), image.units);
      for (const char* key :
           {"mean", "deviation", "ratio", "contrast_recovery", "position_mm", "fwhm_mm"}) {
        const auto found = history.find(fmt::format("regions/{}/{}", region.name, key));
        for (Index k = 0, width = history_width(key); k < width; ++k) {
          const double value =
              found == history.end() ? NAN : found->second.end()[(frame - frames_) * width + k];
          text += std::isfinite(value) ? fmt::format(",{:.9g}", value) : ",";
        }
      }
      text += "\r\n";
    }
  }
  return text;
}

}  // namespace recko::pet
