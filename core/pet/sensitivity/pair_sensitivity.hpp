#pragma once

#include "core/parallel/communicator.hpp"
#include "core/pet/corrections/correction.hpp"
#include "core/pet/models/ray_matrix.hpp"
#include "core/pet/models/solid_angle.hpp"

namespace recko::pet {

/// A model of all pairs, and what multiplies its rows. All of it must outlive the sum.
struct PairModel {
  Projection projection;
  const PairLines& lines;
  const SolidAngle* solid_angle = nullptr;  ///< The one that the rows hold, if any.
  bool has_one_ray = false;  ///< Whether a row is that times the chords of the pair's line.
  std::span<const float> efficiencies{};  ///< Of the crystals; empty for 1.
  const Correction* tables = nullptr;     ///< Any other factors of a pair.
  const MuMap* map = nullptr;

  /// The efficiencies times the tables.
  float factor(Index a, Index b) const {
    const double more =
        tables != nullptr ? tables->at(0, {.bin = lines.row(a, b), .first = a, .second = b}) : 1;
    return (efficiencies.empty() ? 1 : efficiencies[a] * efficiencies[b]) *
           static_cast<float>(more);
  }
};

/// One way to add up A^T (efficiency * attenuation) over all pairs in coincidence.
class PairSum {
 public:
  virtual ~PairSum() = default;

  /// Adds the pairs of one of `pieces` even parts.
  virtual void add(Index piece, Index pieces) = 0;

  /// The sum so far, as a plain image.
  virtual std::vector<float> image() const = 0;
  virtual void set_image(std::span<const float> image) = 0;
};

/// Follows every pair's rays, with the scanner's mirrors.
std::unique_ptr<PairSum> sum_by_rays(const PairModel& model);

/// See column_work.hpp. Null unless rows have one ray, and the crystals stand in columns.
std::unique_ptr<PairSum> sum_by_columns(const PairModel& model, Place place);

/// That sum in portions, so that a run can stop between them. Ranks share each portion.
class PairSensitivity {
 public:
  PairSensitivity(const Communicator& world, const PairModel& model);

  Index portions() const { return portions_; }
  Index portions_done() const { return done_; }
  void add_portion();

  /// On the root, the sum of the portions that are done.
  std::vector<float> partial() const { return sum_->image(); }
  void resume(Index portions_done, std::span<const float> partial);

  /// Adds what is left. All ranks get the result.
  std::vector<float> finish();

  /// What it needs at most, on the host and on a GPU if it has one.
  static std::array<double, 2> bytes_needed(const PairModel& model, bool gpu);

 private:
  const Communicator& world_;
  std::unique_ptr<PairSum> sum_;
  Index portions_;
  Index done_ = 0;
};

/// The same for sum_by_columns(); nothing if that does not apply.
std::optional<std::array<double, 2>> bytes_for_columns(const PairModel& model, bool gpu);

}  // namespace recko::pet
