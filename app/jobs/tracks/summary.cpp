#include "app/jobs/tracks/summary.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "core/base/format.hpp"

namespace recko::tracks {

void Summary::Distribution::add(double value) {
  if (!std::isfinite(value)) return;
  ++count;
  sum += value;
  squares += value * value;
  const double bin = (value - range.low) * (bins / (range.high - range.low));
  if (bin < 0) ++under;
  if (bin >= 0 && bin < bins) ++counts[static_cast<int>(bin)];
}

double Summary::Distribution::mean() const { return sum / static_cast<double>(count); }

double Summary::Distribution::width() const {
  return std::sqrt(std::max(0.0, squares / static_cast<double>(count) - mean() * mean()));
}

double Summary::Distribution::quantile(double share) const {
  double left = share * static_cast<double>(count) - under;
  for (int i = 0; i < bins && left > 0; left -= counts[i++]) {
    if (left <= counts[i]) return std::lerp(range.low, range.high, (i + left / counts[i]) / bins);
  }
  return NAN;
}

io::Series Summary::Distribution::density() const {
  io::Series series{name, {}, {}, io::Series::Style::line_and_points};
  const int points = count < 5000 ? 25 : 50, merged = bins / points;
  const double step = (range.high - range.low) / points;
  for (Index i = 0; i < points; ++i) {
    const auto part = std::span(counts).subspan(i * merged, merged);
    series.x.push_back(range.low + (static_cast<double>(i) + 0.5) * step);
    series.y.push_back(std::accumulate(part.begin(), part.end(), 0.0) /
                       (step * static_cast<double>(std::max<Index>(count, 1))));
  }
  return series;
}

void Summary::add(const io::RowBlock& block) {
  for (const double malformed : block.reals("/per_event/malformed")) {
    if (malformed == 0 && first_good_ < 0) first_good_ = events_;
    ++events_;
  }
  const auto chi2 = block.reals("/tracks/chi2"), ndof = block.reals("/tracks/ndof");
  for (std::size_t i = 0; i < chi2.size(); ++i) chi2_.add(chi2[i] / ndof[i]);
  for (const auto& column : block.columns()) {
    const std::string name = column.name.substr(column.name.rfind('/') + 1);
    if (column.name.starts_with("/per_event/") && name != "id") {
      const auto counts = block.reals(column.name);
      totals_[name] += std::llround(std::accumulate(counts.begin(), counts.end(), 0.0));
    } else if (name.find("pull_") != std::string::npos) {
      auto pull = std::ranges::find(pulls_, name, &Distribution::name);
      if (pull == pulls_.end()) pull = pulls_.insert(pull, {name, {-5, 5}});
      for (const double value : block.reals(column.name)) pull->add(value);
    }
  }
}

Index Summary::total(const std::string& column) const {
  return totals_.contains(column) ? totals_.at(column) : 0;
}

std::vector<std::pair<std::string, double>> Summary::rates() const {
  std::vector<std::pair<std::string, double>> found;
  const auto add_rate = [&](const char* name, const char* part, const char* whole) {
    if (totals_.contains(part) && total(whole) > 0)
      found.emplace_back(name,
                         static_cast<double>(total(part)) / static_cast<double>(total(whole)));
  };
  add_rate("efficiency", "found", "findable");
  add_rate("fake_rate", "fakes", "tracks");
  add_rate("clone_rate", "clones", "tracks");
  return found;
}

void Summary::print(Console& console) const {
  const auto count = [&](const char* column) { return format_count(total(column)); };
  console.say(
      "events: {}, with {} hits{}", format_count(events_), count("hits"),
      total("malformed") > 0 ? fmt::format("; {} malformed and skipped", count("malformed")) : "");
  const double median = chi2_.quantile(0.5);
  console.say("tracks: {}{}", count("tracks"),
              median > 0 ? fmt::format(", with a median chi2 / ndof of {:.3f}", median) : "");
  if (totals_.contains("same_z")) {
    console.say("particles left out: {} with under 3 hits, {} with two hits at one z",
                count("too_few_hits"), count("same_z"));
  }
  if (totals_.contains("findable")) {
    console.say("particles: {} findable, {} of them found; {} fakes, {} clones", count("findable"),
                count("found"), count("fakes"), count("clones"));
  }
  for (const auto& [name, value] : rates()) console.say("{}: {:.2f}%", name, 100 * value);
  for (const Distribution& pull : pulls_) {
    if (pull.count == 0) continue;
    console.say("{}: mean {:.3f}, width {:.3f}, width of the central 68% {}", pull.name,
                pull.mean(), pull.width(),
                pull.core() >= 0 ? fmt::format("{:.3f}", pull.core()) : "beyond +-5");
  }
}

void Summary::write(io::Hdf5File& file) const {
  file.set("/summary", "events", events_);
  for (const auto& [name, value] : totals_) file.set("/summary", name, value);
  for (const auto& [name, value] : rates()) file.set("/summary", name, value);
  for (const Distribution& pull : pulls_) {
    if (pull.count == 0) continue;
    file.set("/summary", pull.name + "_mean", pull.mean());
    file.set("/summary", pull.name + "_width", pull.width());
    file.set("/summary", pull.name + "_core_width", pull.core());
  }
}

io::Chart Summary::chart() const {
  io::Chart chart{"Pulls of all events", "(fit - truth) / error", "density"};
  for (const Distribution& pull : pulls_) {
    if (pull.count > 0 && !pull.name.starts_with("downstream"))
      chart.series.push_back(pull.density());
  }
  if (chart.series.empty()) return {"Fits of all events", chi2_.name, "density", {chi2_.density()}};
  io::Series normal{"normal", chart.series[0].x, {}};
  for (const double x : normal.x)
    normal.y.push_back(std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi));
  chart.series.push_back(normal);
  return chart;
}

}  // namespace recko::tracks
