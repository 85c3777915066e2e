#pragma once

// Any scanner, as a list of its crystals. It is plain data, shared with the file formats.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "core/base/grid.hpp"

namespace recko::pet {

inline bool is_length(double mm) { return mm >= 0 && mm <= 1e6; }

/// Of LSO at 511 keV.
inline constexpr double usual_attenuation_per_mm = 0.087;

inline constexpr Index max_crystals = Index{1} << 24;

struct Crystal {
  Point centre{};
  Point axis{};  ///< Along its depth, away from the patient; 0 stands for radial.
  double width_mm = 0;
  double height_mm = 0;
  double depth_mm = 0;  ///< Sizes that are not known are 0.
  double shift_mm = 0;  ///< From the centre along the axis, to where its lines end.
  double efficiency = 1;
  std::int32_t ring = -1;  ///< These three are what list-mode files call it; -1 if not known.
  std::int32_t number = -1;
  std::int32_t layer = 0;
  std::int32_t module = -1;
  bool turned = false;  ///< Whether its file gives the opposite of `axis`.

  bool operator==(const Crystal&) const = default;
  bool valid() const {
    const auto near = [](double mm) { return is_length(std::abs(mm)); };
    return std::ranges::all_of(centre, near) && std::ranges::all_of(axis, near) && near(shift_mm) &&
           is_length(width_mm) && is_length(height_mm) && is_length(depth_mm) && efficiency >= 0 &&
           efficiency < 1e15;
  }
};

/// The pair c1 < c2 is row c1 * crystals + c2.
struct CrystalTable {
  std::vector<Crystal> crystals;
  double attenuation_per_mm = usual_attenuation_per_mm;
  Index clusters = 0;  ///< The last so many crystals are not real, but the means of several.

  /// A pair is in coincidence if it passes all four.
  Index min_module_distance = 1;
  double min_angle_deg = 0;                  ///< Between its crystals, about the axis.
  double max_axial_mm = 1e6;                 ///< Between their centres.
  Index max_ring_difference = max_crystals;  ///< A layer's rings are its values of z, in order.

  /// Whether the angle is instead that between the crystals' directions, as in CASToR.
  bool angle_between_axes = false;
  bool angle_between_centres = false;  ///< And not between the ends of their lines.

  bool operator==(const CrystalTable&) const = default;
  Index size() const { return std::ssize(crystals); }
  Index rows() const { return size() * size(); }

  bool valid() const {
    return size() >= 2 && size() <= max_crystals &&
           std::ranges::all_of(crystals, &Crystal::valid) && attenuation_per_mm > 0 &&
           attenuation_per_mm < 1e3 && min_module_distance >= 0 && min_angle_deg >= 0 &&
           min_angle_deg <= 180 && is_length(max_axial_mm) && max_ring_difference >= 0;
  }
};

/// Finds crystals by ring, number in the ring, and layer.
class CrystalFinder {
 public:
  explicit CrystalFinder(const CrystalTable& table) : table_(&table) {
    for (Index i = 0; i < table.size(); ++i) {
      const Crystal& crystal = table.crystals[i];
      if (crystal.ring < 0 || crystal.number < 0) continue;
      const auto [other, is_new] =
          places_.try_emplace(key(crystal.ring, crystal.number, crystal.layer), i);
      if (!is_new && twins_[0] < 0) twins_ = {other->second, i};
    }
  }

  const CrystalTable& table() const { return *table_; }
  bool empty() const { return places_.empty(); }

  /// The first two crystals that have the same name, or -1.
  std::array<Index, 2> twins() const { return twins_; }

  /// -1 if there is none.
  Index find(Index ring, Index number, Index layer) const {
    const auto found = places_.find(key(ring, number, layer));
    return found == places_.end() ? -1 : found->second;
  }

 private:
  static Index key(Index ring, Index number, Index layer) {
    return (layer * max_crystals + ring) * max_crystals + number;
  }

  const CrystalTable* table_;
  std::unordered_map<Index, Index> places_;
  std::array<Index, 2> twins_{-1, -1};
};

}  // namespace recko::pet
