#pragma once

#include <span>

#include "core/sparse/rows/projector.hpp"

namespace recko::pet {

/// Back projections and sensitivities are held multiplied by this. Only their ratio matters, and it
/// keeps the smallest entries of a matrix within the range of a float.
inline constexpr double back_gain = 0x1p40;

/// The middle of an EM update: from A x to multiplicative * counts / mean.
class PoissonRule final : public RowRule {
 public:
  PoissonRule(Place place, int lanes, const RowRatios& bins)
      : place_(place), lanes_(lanes), bins_(bins) {}

  void apply_to_rows(Index first, std::span<float> rows) const override;
  void apply_to_all(std::span<float> rows) const override;
  const RowRatios* ratios() const override { return &bins_; }

 private:
  Place place_;
  int lanes_;
  RowRatios bins_;
};

/// A sum for each of the 8 places in an octet, which later add up to a sum for each frame.
using OctetSums = std::array<double, 8>;

/// An image in a ColumnSpace, where the solver keeps it.
struct FoldedImage {
  Place place;
  int lanes;
  std::span<const std::uint8_t> fixed_by;
  std::span<float> values;
};

/// A folded image, times a share for each place in an octet.
struct Sensitivity {
  std::span<const float> values;
  OctetSums shares;
  OctetSums steps;  ///< The part of a whole update that each takes.
};

/// How many numbers update_image() adds the expected counts to.
Index tally_size(Place place, Index image_size);

/// x <- x (1 - step + step * back / sensitivity); voxels that the subset does not see are
/// multiplied by `unseen`. First it adds sensitivity * x to the tally. With no `back` it does only
/// that.
void update_image(const FoldedImage& image, std::span<const float> back,
                  const Sensitivity& sensitivity, double unseen, std::span<double> tally);

OctetSums sum_octets(Place place, std::span<const double> values);

/// The sum of (image - other)^power over voxels, for a power of 1 or 2. No `other` means 0.
OctetSums sum_voxels(const FoldedImage& image, std::span<const float> other, int power);

}  // namespace recko::pet
