#pragma once

#include "app/jobs/pet/outputs/analysis.hpp"
#include "io/hdf5/checkpoint.hpp"

namespace recko::pet {

/// What a reconstruction keeps of its iterations: their figures, and the images of some.
class Record {
 public:
  /// `simulated` says that a phantom will be given to observe().
  Record(const Settings& settings, const Grid& grid, Index frames, bool simulated);

  const Analysis& analysis() const { return analysis_; }
  const History& history() const { return history_; }
  std::span<const float> iterates() const { return iterates_; }
  std::span<const double> iterate_numbers() const { return iterate_numbers_; }

  /// The number of iterations, out of so many, whose images are kept.
  Index iterates_of(Index iterations) const { return every_ > 0 ? iterations / every_ : 0; }

  /// Appends an iteration's figure for each frame.
  void add(const std::string& name, std::span<const double> values);

  /// Whether observe() would use the images of this iteration, which is counted from 1.
  bool wants(Index iteration) const { return keeps(iteration) || analysis_.wanted(); }

  /// Keeps and measures the images as the deck asks, and returns a few words on them.
  std::string observe(Index iteration, std::span<const float> images,
                      std::span<const float> phantom);

  /// Only measures them.
  void measure(Index iteration, std::span<const float> images, std::span<const float> phantom);

  void save(io::State& state) const;

  /// It takes all the doubles that are left in the state, so others take theirs first. What was
  /// measured in other regions than today's is dropped.
  void restore(io::State& state);

 private:
  bool keeps(Index iteration) const { return every_ > 0 && iteration % every_ == 0; }

  Analysis analysis_;
  Index frames_;
  Index every_;
  std::vector<double> identity_;  // Of what is measured.
  History history_;
  std::vector<float> iterates_;
  std::vector<double> iterate_numbers_;
};

}  // namespace recko::pet
