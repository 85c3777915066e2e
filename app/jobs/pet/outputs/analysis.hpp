#pragma once

#include <map>

#include "app/jobs/pet/settings/settings.hpp"
#include "core/base/hash.hpp"
#include "io/pet/common/contents.hpp"

namespace recko::pet {

/// Each list is [iteration][frame], or for "_mm" names [iteration][frame][axis]. Its name is its
/// path under /history.
using History = std::map<std::string, std::vector<double>>;

/// The values in a list for one frame of one iteration.
Index history_width(const std::string& name);

/// What [regions] and [analysis] ask to be measured after each iteration.
class Analysis {
 public:
  /// `simulated` says that a phantom will be given to measure().
  Analysis(const Settings& settings, const Grid& grid, Index frames, bool simulated);

  bool wanted() const { return !regions_.empty() || !truth_.empty() || simulated_; }

  /// It changes with anything that changes what is measured.
  Hash identity() const;

  /// Appends the values of an iteration, which `before` others came before. Those that a restart's
  /// checkpoint does not have are NaN.
  void measure(std::span<const float> images, std::span<const float> phantom, Index before,
               History& history) const;

  /// The last values, with headings. It is empty if there are no regions.
  std::vector<std::vector<std::string>> table(const History& history) const;

  /// The same in full, with a row for each region and frame of the image.
  std::string csv(const History& history, const io::Image& image) const;

 private:
  struct Region {
    std::string name;
    std::vector<Index> voxels;
    bool point;
    Index background = -1;
    std::optional<double> true_ratio;
  };

  Grid grid_;
  Index frames_;
  bool simulated_;
  std::vector<float> truth_;
  std::vector<Region> regions_;
};

}  // namespace recko::pet
