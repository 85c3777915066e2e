#pragma once

// Reads and checks what [data] names, whether the counts are bins or events.

#include "app/run/job.hpp"
#include "core/pet/corrections/attenuation.hpp"
#include "io/pet/formats.hpp"

namespace recko::pet {

/// Refuses NaN and infinity. Negative values are refused too, unless the deck says to clip them.
/// `place` names the value at an index.
void check_counts(const Context& context, const std::string& name, std::span<float> values,
                  const std::function<std::string(Index)>& place);

/// Values for each bin, as their file has them.
struct BinTable {
  std::string key;
  std::string name;
  io::Bins bins;
};

/// The table of a key of [data]. A normalisation comes as efficiencies.
BinTable table_from(const Context& context, const std::string& key);

/// Whether the key names a file.
bool names_table(const io::Deck& deck, const std::string& key);

inline constexpr std::array factor_keys{"data.multiplicative", "data.normalisation"};
inline constexpr std::array term_keys{"data.additive", "data.randoms", "data.scatter"};

/// For each crystal, from the scanner's table and the deck. Empty if all are 1.
std::vector<float> efficiencies_from(const io::Deck& deck, const Geometry& geometry);

std::optional<MuMap> mu_map_from(const Context& context, const Grid& grid,
                                 const std::string& model);

}  // namespace recko::pet
