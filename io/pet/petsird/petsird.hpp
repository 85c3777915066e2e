#pragma once

// PETSIRD 0.12, binary. Its crystals are numbered by the type of their module, by the module, and
// by the element. A detection bin is a crystal and a bin of energy.

#include "io/pet/common/format.hpp"
#include "io/pet/petsird/yardl.hpp"

namespace recko::io {

struct ModuleType {
  Index first_crystal;
  Index modules;
  Index elements;  ///< In a module.
  Index energies;

  Index crystals() const { return modules * elements; }
  Index bins() const { return crystals() * energies; }
};

/// The description of efficiencies whose calibration leaves the solid angles to recko.
inline constexpr const char* petsird_lacks_solid_angles = "recko: crystals, without solid angles";

struct PetsirdHeader {
  /// Reads up to the first time block.
  explicit PetsirdHeader(YardlReader& file);

  std::vector<ModuleType> types;
  pet::CrystalTable table;
  pet::EventHeader events;
  /// [first type][second type][bin]: the middles of the bins of time of flight.
  std::vector<std::vector<std::vector<float>>> tof_ps;
  bool has_tof = false;
  std::map<Index, Index> signal_types;  ///< By their ids.
};

/// Whether a RigidTransformation moves nothing.
bool is_at_rest(const Json& transform);

/// Also gives the types, but for their energies.
pet::CrystalTable petsird_crystals(const YardlReader& file, const Json& geometry,
                                   std::vector<ModuleType>& types);

/// Into the header's table and events.
void read_petsird_efficiencies(const YardlReader& file, const Json& given, PetsirdHeader& header);

void write_petsird(Outputs& outputs, const Location& to, const pet::Events& events,
                   const pet::Geometry& geometry);

}  // namespace recko::io
