#pragma once

#include "app/run/console.hpp"
#include "io/hdf5/row_file.hpp"
#include "io/pictures/chart.hpp"

namespace recko::tracks {

/// Totals, rates and pulls of a run, from its rows in their order.
class Summary {
 public:
  void add(const io::RowBlock& block);

  /// -1 if all are malformed.
  Index first_good_event() const { return first_good_; }

  void print(Console& console) const;

  /// As attributes of /summary.
  void write(io::Hdf5File& file) const;

  /// The pulls if the truth is known, and otherwise chi2.
  io::Chart chart() const;

 private:
  struct Distribution {
    static constexpr int bins = 2000;

    std::string name;
    io::Interval range;
    Index count = 0;
    double sum = 0, squares = 0;
    double under = 0;  ///< How many lie below the range.
    std::vector<double> counts = std::vector<double>(bins);

    void add(double value);
    double mean() const;
    double width() const;
    double quantile(double share) const;  ///< NaN beyond the range.

    /// Half the span of the central 68%, which a few wild tracks do not move.
    double core() const { return (quantile(0.8413) - quantile(0.1587)) / 2; }
    io::Series density() const;
  };

  Index total(const std::string& column) const;
  std::vector<std::pair<std::string, double>> rates() const;

  Index events_ = 0;
  Index first_good_ = -1;
  std::map<std::string, Index> totals_;  // Of the columns of /per_event.
  Distribution chi2_{"chi2 / ndof", {0, 10}};
  std::vector<Distribution> pulls_;
};

}  // namespace recko::tracks
