#include "app/jobs/pet/outputs/motion_outputs.hpp"

#include "app/run/exports.hpp"
#include "io/pet/motion/pose_file.hpp"
#include "io/pictures/chart.hpp"

namespace recko::pet {
namespace {

const PoseTable* poses_of(const Data& data) {
  return data.motion && data.motion->table.size() > 0 ? &data.motion->table : nullptr;
}

/// As steps, within the frames. A long table is shown by some of its rows.
std::vector<io::Chart> pose_charts(const PoseTable& table, std::span<const Frame> frames) {
  std::vector<io::Chart> charts{{"Shift of the subject", "time (s)", "mm"},
                                {"Turn of the subject", "time (s)", "degrees"}};
  for (const char* axis : {"x", "y", "z"}) {
    charts[0].series.push_back({fmt::format("along {}", axis), {}, {}});
    charts[1].series.push_back({fmt::format("about {}", axis), {}, {}});
  }
  const Index first = table.at(frames.front().start_s);
  const Index last = table.at(frames.back().end_s());
  const Index stride = (last - first) / 2000 + 1;
  for (Index i = first; i <= last; i += stride) {
    const std::array values{table.poses[i].shift_mm,
                            moved({}, 180 / std::numbers::pi, table.poses[i].axis())};
    for (int k = 0; k < 6; ++k) {
      io::Series& series = charts[k / 3].series[k % 3];
      series.x.push_back(i == first ? frames.front().start_s : table.start_s[i]);
      series.x.push_back(i + stride > last ? frames.back().end_s() : table.start_s[i + stride]);
      series.y.insert(series.y.end(), 2, values[k / 3][k % 3]);
    }
  }
  return charts;
}

}  // namespace

bool is_of_poses(const Settings& settings, const std::string& name) {
  return settings.motion.is_rigid() &&
         (has_ending(name, "poses.csv") || has_ending(name, "poses.png"));
}

void export_poses(const Data& data, const std::string& name, io::Outputs& outputs) {
  const PoseTable& table = *poses_of(data);
  if (has_ending(name, ".png"))
    return io::write_charts(outputs.add(name), pose_charts(table, data.frames));
  io::OutputFile(outputs.add(name)).write(io::poses_as_csv(table));
}

void write_poses(const Data& data, io::Hdf5File& file) {
  if (const PoseTable* table = poses_of(data)) io::write_poses(file, *table);
}

void add_poses(const Data& data, io::HtmlPage& page) {
  const PoseTable* table = poses_of(data);
  if (table == nullptr) return;
  page.add_heading("Motion");
  for (const io::Chart& chart : pose_charts(*table, data.frames)) {
    std::vector<io::HtmlPage::Curve> curves;
    curves.reserve(chart.series.size());
    for (const io::Series& series : chart.series)
      curves.push_back({series.name, series.y, series.x});
    page.add_plot(fmt::format("{} ({})", chart.title, chart.y_label), chart.x_label, curves);
  }
}

}  // namespace recko::pet
