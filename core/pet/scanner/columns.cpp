#include "core/pet/scanner/columns.hpp"

#include <map>

namespace recko::pet {
namespace {

/// Positions that agree to a micrometre are one.
Index rounded(double mm) { return std::llround(1e3 * mm + 0.123); }

template <class Alike>
void add_if_new(std::vector<Index>& crystals, Index crystal, const Alike& is_alike) {
  if (std::ranges::none_of(crystals, is_alike)) crystals.push_back(crystal);
}

template <class Test>
bool any_two(const std::vector<Index>& a, const std::vector<Index>& b, const Test& test) {
  return std::ranges::any_of(
      a, [&](Index i) { return std::ranges::any_of(b, [&](Index k) { return test(i, k); }); });
}

}  // namespace

bool Columns::may_meet(const PairLines& lines, Index a, Index b) const {
  return any_two(kinds[a], kinds[b],
                 [&](Index i, Index k) { return lines.far_enough_around(i, k); });
}

std::optional<Columns> columns_of(const PairLines& lines) {
  const Index count = lines.crystals() - lines.table().clusters;
  Columns columns;
  std::map<std::array<Index, 2>, Index> column_at;
  std::map<Index, Index> level_at;
  std::vector<std::array<Index, 2>> seats;
  for (Index i = 0; i < count; ++i) {
    const auto [x, y, z] = lines.end(i);
    const auto column = column_at.try_emplace({rounded(x), rounded(y)}, std::ssize(column_at));
    const auto level = level_at.try_emplace(rounded(z), std::ssize(level_at));
    if (column.second) columns.places.push_back({x, y});
    if (level.second) columns.levels_mm.push_back(z);
    seats.push_back({column.first->second, level.first->second});
  }
  const Index levels = std::ssize(level_at);
  if (levels < 4 || levels > 2048 || 2 * levels * std::ssize(column_at) > 3 * count)
    return std::nullopt;

  columns.crystals.assign(levels * std::ssize(column_at), -1);
  columns.kinds.resize(column_at.size());
  std::vector<std::vector<Index>> in_level(levels);
  for (Index i = 0; i < count; ++i) {
    const auto [column, level] = seats[i];
    if (columns.crystals[column * levels + level] >= 0) return std::nullopt;
    columns.crystals[column * levels + level] = static_cast<std::int32_t>(i);
    const LineEnd& own = lines.ends()[i];
    add_if_new(columns.kinds[column], i, [&](Index other) {
      return lines.heading(other) == own.heading && lines.ends()[other].module == own.module;
    });
    add_if_new(in_level[level], i, [&](Index other) {
      return lines.level(other) == own.level && lines.ring(other) == own.ring;
    });
  }
  const auto are_near = [&](Index i, Index k) { return lines.near_enough_along(i, k); };
  for (std::int32_t first = 0; first < levels; ++first) {
    for (std::int32_t second = 0; second < levels; ++second) {
      if (any_two(in_level[first], in_level[second], are_near))
        columns.level_pairs.push_back({first, second});
    }
  }
  return columns;
}

}  // namespace recko::pet
