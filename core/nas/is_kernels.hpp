#pragma once

#include <array>
#include <span>

#include "core/device/runtime.hpp"
#include "core/nas/problem.hpp"

namespace recko::nas {

using Keys = std::span<std::uint32_t>;
using ConstKeys = std::span<const std::uint32_t>;

/// Keys `first` and on, below 2^bits: each is the mean of four draws.
void make_keys(Place place, std::uint64_t seed, Index first, int bits, Keys keys);

/// keys[index] = value, if there is such a key.
void set_key(Place place, Index index, std::uint32_t value, Keys keys);

/// to[j] = from[indices[j]], or 0 if there is no such element.
void pick(Place place, ConstKeys from, const std::array<Index, IsSize::checks>& indices, Keys to);

/// The size of the table that group_keys() works in.
Index grouping_table_size(Index keys, Index buckets);

/// Orders keys by their bucket, key >> shift. `starts` gets where each bucket starts.
void group_keys(Place place, ConstKeys keys, int shift, Keys table, Keys starts, Keys grouped);

/// Puts each key v at ranks[v] - first_rank and after, and so uses the ranks up. Returns how many
/// keys have no such place, or lie outside [lowest, end).
Index place_keys(Place place, ConstKeys keys, Index lowest, Index end, Index first_rank, Keys ranks,
                 Keys sorted);

/// How many keys are less than the one before them.
Index count_descents(Place place, ConstKeys keys);

Index sum_keys(Place place, ConstKeys keys);

}  // namespace recko::nas
