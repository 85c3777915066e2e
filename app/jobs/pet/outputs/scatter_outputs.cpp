#include "app/jobs/pet/outputs/scatter_outputs.hpp"

#include <fmt/ranges.h>

namespace recko::pet {
namespace {

constexpr std::array profile_names{"prompts", "randoms", "scatter"};

std::vector<double> profile_places(double end_mm) {
  std::vector<double> places(FrameScatter::profile_bins);
  for (int i = 0; i < FrameScatter::profile_bins; ++i)
    places[i] = (i + 0.5) * end_mm / FrameScatter::profile_bins;
  return places;
}

}  // namespace

void ScatterResults::write(io::Hdf5File& file) const {
  if (frames.empty()) return;
  const auto write_rows = [&](const std::string& name, const auto& row_of) {
    std::vector<double> values;
    for (const FrameScatter& frame : frames)
      std::ranges::copy(row_of(frame), std::back_inserter(values));
    io::Dimensions extents{std::ssize(frames), std::ssize(values) / std::ssize(frames)};
    if (extents[1] == 1) extents.pop_back();
    file.write<double>(name, values, extents);
  };
  write_rows("/scatter_fraction",
             [](const FrameScatter& frame) { return std::array{frame.fraction}; });
  write_rows("/scatter/rounds", [](const FrameScatter& frame) { return std::array{frame.rounds}; });
  write_rows("/scatter/scales", [](const FrameScatter& frame) { return frame.scales; });
  file.write("/scatter/distance_mm", profile_places(profile_mm));
  for (int k = 0; k < 3; ++k)
    write_rows(std::string("/scatter/") + profile_names[k],
               [&](const FrameScatter& frame) { return frame.profiles[k]; });
}

void ScatterResults::add_to(io::HtmlPage& page, std::span<const Index> shown) const {
  if (frames.empty()) return;
  page.add_heading("Scatter");
  std::vector<std::vector<std::string>> table{
      {"frame", "scatter fraction", "rounds", "in the tails", "scales along z"}};
  for (const FrameScatter& frame : frames)
    table.push_back({fmt::format("{}", table.size() - 1),
                     fmt::format("{:.1f}%", 100 * frame.fraction), fmt::format("{}", frame.rounds),
                     fmt::format("{:.0f}%", 100 * frame.in_tails),
                     fmt::format("{:.2f}", fmt::join(frame.scales, ", "))});
  page.add_table(table);
  page.add_paragraph(
      "Beside the body, randoms and scatter together should meet the prompts, so their ratio is "
      "1.");
  for (const Index frame : shown) {
    const auto& [prompts, randoms, scatter] = frames[frame].profiles;
    std::vector<double> both(scatter.size());
    std::ranges::transform(randoms, scatter, both.begin(), std::plus());
    const std::vector<double> places = profile_places(profile_mm);
    page.add_plot(fmt::format("Counts of frame {}", frame),
                  "distance of the line from the axis (mm)",
                  {{"prompts", {prompts.begin(), prompts.end()}, places},
                   {"randoms", {randoms.begin(), randoms.end()}, places},
                   {"randoms and scatter", both, places}});
    std::ranges::transform(both, prompts, both.begin(), std::divides());
    page.add_plot("Randoms and scatter over the prompts", "distance of the line from the axis (mm)",
                  {{"", both, places}}, true);
  }
}

}  // namespace recko::pet
