#include "core/parallel/harvest.hpp"

#include <cmath>
#include <span>

#include "core/base/error.hpp"

namespace recko {
namespace {

// A task is three numbers: the halves of its seed, which a double cannot hold, and its length.
constexpr Index seed_half = Index{1} << 32;

}  // namespace

Harvest::Harvest(const Arrays& arrays) {
  const auto require = [](bool good) {
    if (!good) fail(Status::data, "its list of finished seeds does not fit its results");
  };
  require(arrays.contains("tasks") && arrays.contains("results"));
  const std::vector<double>& tasks = arrays.at("tasks");
  std::span<const double> rest = arrays.at("results");
  require(tasks.size() % 3 == 0);
  for (std::size_t i = 0; i < tasks.size(); i += 3) {
    require(std::abs(tasks[i]) < 0x1p31 && std::abs(tasks[i + 1]) < 0x1p32 && tasks[i + 2] >= 0 &&
            tasks[i + 2] <= static_cast<double>(rest.size()));
    const auto result = rest.first(static_cast<std::size_t>(tasks[i + 2]));
    add(static_cast<Index>(tasks[i]) * seed_half + static_cast<Index>(tasks[i + 1]),
        {result.begin(), result.end()});
    rest = rest.subspan(result.size());
  }
  require(rest.empty());
}

Harvest::Arrays Harvest::arrays() const {
  Arrays all;
  std::vector<double>& tasks = all["tasks"];
  std::vector<double>& results = all["results"];
  results.reserve(static_cast<std::size_t>(bytes()) / sizeof(double));
  for (const auto& [seed, result] : results_) {
    for (const Index number : {seed / seed_half, seed % seed_half, std::ssize(result)})
      tasks.push_back(static_cast<double>(number));
    results.insert(results.end(), result.begin(), result.end());
  }
  return all;
}

double Harvest::bytes() const {
  double sum = 0;
  for (const auto& [seed, result] : results_) sum += static_cast<double>(result.size());
  return sum * sizeof(double);
}

Index Harvest::add(Harvest other) {
  const Index before = size();
  results_.merge(other.results_);
  return size() - before;
}

}  // namespace recko
