#include "core/nas/cg_matrix.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/parallel/partition.hpp"

namespace recko::nas {
namespace {
constexpr double condition = 0.1;  // Part of the benchmark's definition.
}

CgMatrix::CgMatrix(const Problem& problem)
    : size_(problem.cg()), vectors_(size_.rows), users_(size_.rows) {
  draw_vectors(problem.seed);
  const double ratio = std::pow(condition, 1.0 / static_cast<double>(size_.rows));
  double scale = 1;
  for (std::int32_t i = 0; i < size_.rows; ++i, scale *= ratio) {
    for (const Entry& entry : vectors_[i]) users_[entry.index].push_back({i, scale * entry.value});
  }
}

/// Candidate c is draws 2c + 2 and 2c + 3, so threads make candidates side by side. Which vector
/// gets one depends on how many before it were dropped, so they are dealt out in order.
void CgMatrix::draw_vectors(std::uint64_t seed) {
  const int shift = Stream::bits - static_cast<int>(std::bit_width(std::uint64_t(size_.rows - 1)));
  std::vector<Entry> batch(Index{1} << 15);
  Index dealt = 0;
  const auto next = [&] {
    if (dealt % std::ssize(batch) == 0) {
      for_each_range("nas::cg::draw", std::ssize(batch), [&](Index begin, Index end) {
        Stream stream(seed, 1 + 2 * (dealt + begin));
        for (Index c = begin; c < end; ++c) {
          batch[c].value = static_cast<double>(stream.next()) * 0x1p-46;
          batch[c].index = static_cast<std::int32_t>(stream.next() >> shift);
        }
      });
    }
    return batch[dealt++ % std::ssize(batch)];
  };
  for (std::int32_t i = 0; i < size_.rows; ++i) {
    std::vector<Entry>& v = vectors_[i];
    v.reserve(size_.vector_entries + 1);
    const auto at = [&](std::int32_t index) { return std::ranges::find(v, index, &Entry::index); };
    while (std::ssize(v) < size_.vector_entries) {
      const Entry entry = next();
      if (entry.index < size_.rows && at(entry.index) == v.end()) v.push_back(entry);
    }
    if (at(i) == v.end()) v.push_back({i, 0});
    at(i)->value = 0.5;
  }
}

template <class Add>
void CgMatrix::for_each_term(Index row, const Add& add) const {
  for (const Entry& user : users_[row]) {
    for (const Entry& entry : vectors_[user.index]) add(entry.index, user.value * entry.value);
  }
  add(row, condition - size_.shift);
}

std::vector<Index> CgMatrix::cuts(int parts) const {
  std::vector<float> costs(users_.size());
  for (std::size_t row = 0; row < costs.size(); ++row)
    costs[row] = static_cast<float>(users_[row].size());
  return partition(costs, parts);
}

CsrOf<double> CgMatrix::rows(Index begin, Index end) const {
  CsrOf<double> matrix{size_.rows, {Memory::host, "nas::cg::starts", end - begin + 1}, {}, {}};
  const auto starts = matrix.starts.span();
  starts[0] = 0;
  for_each_range("nas::cg::count", end - begin, [&](Index first, Index last) {
    std::vector<std::int32_t> seen_in(size_.rows, -1);
    for (Index i = first; i < last; ++i) {
      Index length = 0;
      for_each_term(begin + i, [&](Index column, double /*term*/) {
        length += std::exchange(seen_in[column], static_cast<std::int32_t>(i)) != i ? 1 : 0;
      });
      starts[i + 1] = length;
    }
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  matrix.indices = {Memory::host, "nas::cg::indices", starts.back()};
  matrix.values = {Memory::host, "nas::cg::values", starts.back()};
  for_each_range("nas::cg::assemble", end - begin, [&](Index first, Index last) {
    std::vector<double> dense(size_.rows, 0);
    std::vector<std::uint64_t> present(divide_up(size_.rows, 64), 0);  // A bit for each column.
    for (Index i = first; i < last; ++i) {
      for_each_term(begin + i, [&](Index column, double term) {
        dense[column] += term;
        present[column / 64] |= std::uint64_t{1} << (column % 64);
      });
      Index at = starts[i];
      for (Index word = 0; at < starts[i + 1]; ++word) {
        for (std::uint64_t& bits = present[word]; bits != 0; bits &= bits - 1, ++at) {
          const Index column = 64 * word + std::countr_zero(bits);
          matrix.indices.span()[at] = static_cast<std::int32_t>(column);
          matrix.values.span()[at] = std::exchange(dense[column], 0);
        }
      }
    }
  });
  return matrix;
}

}  // namespace recko::nas
