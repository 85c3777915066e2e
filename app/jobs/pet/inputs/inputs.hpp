#pragma once

#include <future>

#include "app/jobs/pet/scan/scan.hpp"

namespace recko::pet {

/// The geometry, grid, matrix and measurements that a deck describes, checked against each other.
/// The matrix is only opened: its entries are read or computed later.
class Inputs {
 public:
  /// What a job needs of [data]. The counts always give their geometry.
  /// The physics are the mu map, the efficiencies and the calibration, with nothing for each bin.
  enum class Needs { geometry, physics, corrections, counts };

  Inputs(const Run& run, Needs needs);
  Inputs(const Inputs&) = delete;
  Inputs& operator=(const Inputs&) = delete;
  ~Inputs() = default;

  const Scan& scan() const { return scan_; }
  const Grid& grid() const { return scan_.grid; }

  /// These three are not for Needs::geometry, nor the first for Needs::physics.
  Data& data() const { return *data_; }
  const Calibration& calibration() const { return scan_.calibration; }
  std::string units() const { return units_of(scan_.calibration, scan_.model); }

  /// For a checkpoint: the geometry, the matrix as far as is cheap to tell, and the data.
  std::map<std::string, std::string> identity() const;

  /// By which a stored sensitivity is of the same factors. It is the same for events and bins, and
  /// for a mu map in any format.
  const std::string& factor_mark() const { return factor_mark_.get(); }

  /// Whether a mark is that, or one that an older result would have for the same factors.
  bool has_factors(const Settings& settings, const std::string& mark) const;

 private:
  struct Counts {
    std::optional<io::Bins> bins;
    std::optional<EventFile> events;
    std::optional<Events> normalisation;
    Geometry order;  ///< That the file of the bins gives.
  };

  Geometry find_geometry(const Run& run, Needs needs, Counts& counts);
  Geometry read_events(const Run& run, Geometry geometry, Counts& counts);
  void place_lines(const Run& run, const Counts& counts);
  void build_model(const Run& run, ModelKind kind);
  void read_physics(const Run& run, const Events* events);
  void read_data(const Run& run, Needs needs, Counts& counts);
  void identify(const Settings& settings);
  std::string rounded_mark(Hash rounded) const;

  Scan scan_;
  std::unique_ptr<RowSource> untimed_;  // The model, if time of flight weights it.
  std::unique_ptr<Data> data_;
  std::map<std::string, std::string> identity_;  // Taken before anything changes the data.
  std::shared_future<std::string> exact_mark_;
  std::shared_future<std::string> factor_mark_;
};

/// The parts of a run's identity that its sensitivity depends on.
inline const std::array<std::string, 3> sensitivity_parts{"geometry", "matrix", "factors"};

/// The sensitivity that the deck names. One from a result is checked against what that was for.
std::vector<float> stored_sensitivity(const Run& run, const Inputs& inputs);

}  // namespace recko::pet
