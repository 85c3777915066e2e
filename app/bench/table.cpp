#include "app/bench/table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/error.hpp"

namespace recko::bench {
namespace {

constexpr const char* row_format = "{:<33}{:>11}{:>10}{:>9}{:>11}{:>9}{:>8}  {}\n";

std::string or_dash(std::optional<double> value, const char* format, double factor = 1) {
  return value ? fmt::format(fmt::runtime(format), factor * *value) : "-";
}

}  // namespace

bool Table::wants(const std::string& name) {
  if (std::ranges::count(offered_, name) == 0) offered_.push_back(name);
  return wanted_.empty() || std::ranges::count(wanted_, name) > 0;
}

/// Every name is offered, whether or not an earlier one is wanted.
bool Table::wants_any(const std::vector<std::string>& names) {
  return std::ranges::count_if(names, [&](const auto& name) { return wants(name); }) > 0;
}

void Table::print_heading(const std::string& title) const {
  if (!speaks_) return;
  fmt::print("\n{}\n", title);
  fmt::print(row_format, "case", "ms", "GB moved", "GB held", "bandwidth", "error", "speed",
             "against");
}

const Result* Table::find(const std::string& name) const {
  const auto found = std::ranges::find(results_, name, &Result::name);
  return found == results_.end() ? nullptr : &*found;
}

std::optional<double> Table::speed_ratio(const Result& result) const {
  const Result* other = find(result.versus);
  return other == nullptr ? std::nullopt : std::optional(other->ms / result.ms);
}

std::optional<double> Table::bandwidth_share(const Result& result) const {
  const Result* read = find("read");
  if (read == nullptr || result.bytes_moved == 0) return std::nullopt;
  return result.bytes_moved / result.ms / (read->bytes_moved / read->ms);
}

void Table::add(const Result& result) {
  results_.push_back(result);
  if (!speaks_) return;
  const auto ratio = speed_ratio(result);
  fmt::print(row_format, result.name, or_dash(result.ms, "{:.3f}"),
             or_dash(result.bytes_moved, "{:.3f}", 1e-9),
             or_dash(result.bytes_held, "{:.3f}", 1e-9),
             or_dash(bandwidth_share(result), "{:.0f}%", 100), or_dash(result.error, "{:.1e}"),
             or_dash(ratio, "{:.2f}x"), ratio ? result.versus : "");
  for (const auto& [name, value] : result.figures) fmt::print("    {} {:.4g}\n", name, value);
  std::fflush(stdout);
}

std::string Table::to_json(const std::string& size, const std::string& hardware) const {
  nlohmann::ordered_json cases = nlohmann::ordered_json::object();
  for (const Result& result : results_) {
    auto& entry = cases[result.name];
    entry = {
        {"ms", result.ms}, {"bytes_moved", result.bytes_moved}, {"bytes_held", result.bytes_held}};
    if (const auto share = bandwidth_share(result)) entry["bandwidth_share"] = *share;
    for (const auto& [name, value] : result.figures) entry[name] = value;
    if (result.error) entry["error"] = *result.error;
    if (const auto ratio = speed_ratio(result))
      entry.update({{"against", result.versus}, {"speed", *ratio}});
  }
  const nlohmann::ordered_json all{
      {"format_version", 1}, {"size", size}, {"hardware", hardware}, {"cases", cases}};
  return all.dump(2) + "\n";
}

void Table::check() const {
  for (const std::string& name : wanted_) {
    if (std::ranges::count(offered_, name) == 0) {
      fail(Status::usage, "there is no case {}; the cases are {}", name, fmt::join(offered_, ", "));
    }
  }
  for (const Result& result : results_) {
    if (result.error && !(*result.error <= result.tolerance)) {
      fail(Status::numerical, "{} has an error of {:.1e}, more than {:.0e}", result.name,
           *result.error, result.tolerance);
    }
  }
}

}  // namespace recko::bench
