#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/base/types.hpp"

namespace recko {

/// The results of finished tasks, one for each seed. They are kept apart and merged in the order of
/// the seeds, so that no sum depends on who finished what, when, or in which run.
class Harvest {
 public:
  using Arrays = std::map<std::string, std::vector<double>>;

  Harvest() = default;

  /// From what arrays() gave. Fails if they do not fit together.
  explicit Harvest(const Arrays& arrays);

  /// For a checkpoint.
  Arrays arrays() const;

  Index size() const { return std::ssize(results_); }
  double bytes() const;
  bool contains(Index seed) const { return results_.contains(seed); }

  /// A seed that is here already keeps the result that it has.
  void add(Index seed, std::vector<double> result) {
    if (!contains(seed)) results_[seed] = std::move(result);
  }

  /// Takes in the results of another run, likewise. Returns how many were new.
  Index add(Harvest other);

  /// By rising seed.
  const std::map<Index, std::vector<double>>& results() const { return results_; }

 private:
  std::map<Index, std::vector<double>> results_;
};

}  // namespace recko
