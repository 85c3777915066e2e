#include "app/jobs/pet/outputs/analysis.hpp"

#include <fmt/ranges.h>

#include "app/jobs/pet/inputs/setup.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/pet/image/regions.hpp"
#include "io/files/text.hpp"

namespace recko::pet {
namespace {

std::vector<Index> voxels_from(const io::Deck& deck, const std::string& section, const Grid& grid) {
  std::vector<Index> voxels;
  if (deck.given(section + ".mask")) {
    for (const char* key : {".radius_mm", ".length_mm", ".centre_mm"}) {
      if (deck.given(section + key))
        deck.refuse(section + key, "cannot be used together with a mask");
    }
    const std::vector<float> mask = image_from(deck, section + ".mask", grid).values;
    for (Index voxel = 0; voxel < grid.voxels(); ++voxel) {
      if (mask[voxel] > 0) voxels.push_back(voxel);
    }
  } else {
    const Point centre =
        to_point(deck.find<std::vector<double>>(section + ".centre_mm").value_or(to_list({})));
    voxels = voxels_within(grid, centre, deck.get<double>(section + ".radius_mm"),
                           deck.find<double>(section + ".length_mm"));
  }
  if (voxels.empty())
    deck.refuse(section,
                "holds the centre of no voxel of the image, which is " + format_grid(grid));
  return voxels;
}

}  // namespace

Index history_width(const std::string& name) { return name.ends_with("_mm") ? 3 : 1; }

Analysis::Analysis(const io::Deck& deck, const Grid& grid, Index frames, bool simulated)
    : grid_(grid), frames_(frames), simulated_(simulated) {
  if (deck.given("analysis.truth")) {
    truth_ = image_from(deck, "analysis.truth", grid, frames).values;
    if (std::ranges::max(truth_) == 0)
      fail(Status::data, "{}: the true image is all zero", deck.get<std::string>("analysis.truth"));
  }
  const auto names = deck.names_in("regions");
  for (const std::string& name : names) {
    const std::string section = "regions." + name;
    Region region{name, voxels_from(deck, section, grid),
                  deck.find<bool>(section + ".point").value_or(false), -1,
                  deck.find<double>(section + ".true_ratio")};
    if (const auto other = deck.find<std::string>(section + ".background")) {
      region.background = std::ranges::find(names, *other) - names.begin();
      if (*other == name) deck.refuse(section + ".background", "must be another region");
      if (region.background == std::ssize(names))
        deck.refuse(section + ".background",
                    fmt::format("is not a region; did you mean {}?", io::nearest(*other, names)));
      if (!region.true_ratio && truth_.empty() && !simulated)
        deck.refuse(section + ".background", "needs true_ratio beside it, or else analysis.truth");
      if (region.true_ratio == 1)
        deck.refuse(section + ".true_ratio", "cannot be 1, which is no contrast");
    } else if (region.true_ratio) {
      deck.refuse(section + ".true_ratio", "needs a background");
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
    const auto add = [&](const std::string& name, const std::vector<double>& values) {
      history[name].resize((before * frames_ + frame) * std::ssize(values), NAN);
      history[name].insert(history[name].end(), values.begin(), values.end());
    };
    const auto image = images.subspan(frame * voxels, voxels);
    const auto truth =
        truths.empty() ? truths : truths.subspan(frame * voxels % std::ssize(truths), voxels);
    if (!truth.empty()) add("error", {relative_error(image, truth)});
    for (const Region& region : regions_) {
      const std::string path = "regions/" + region.name;
      const RegionValues values = measure_region(image, region.voxels);
      add(path + "/mean", {values.mean});
      add(path + "/deviation", {values.deviation});
      if (region.point) {
        const Peak peak = measure_peak(grid_, image, region.voxels);
        add(path + "/position_mm", to_list(peak.position_mm));
        add(path + "/fwhm_mm", to_list(peak.fwhm_mm));
      }
      if (region.background < 0) continue;
      const auto ratio = [&](std::span<const float> of) {
        return measure_region(of, region.voxels).mean /
               measure_region(of, regions_[region.background].voxels).mean;
      };
      add(path + "/contrast_recovery",
          {(ratio(image) - 1) / ((region.true_ratio ? *region.true_ratio : ratio(truth)) - 1)});
    }
  }
}

std::vector<std::vector<std::string>> Analysis::table(const History& history) const {
  if (regions_.empty()) return {};
  constexpr std::array columns{std::pair{"mean", "mean"}, std::pair{"deviation", "deviation"},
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

}  // namespace recko::pet
