// The shared parts that the NAS benchmarks rest on.

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "core/device/histogram.hpp"
#include "core/device/scan.hpp"
#include "core/parallel/exchange.hpp"
#include "core/sparse/csr/panel_matrix.hpp"
#include "tests/unit/support.hpp"

namespace recko {
namespace {

std::vector<Place> usable_places() {
  if (!has_device()) return {Place::host};
  return {Place::host, Place::device};
}

// Whole numbers make every sum exact. Column 0 is empty and x[0] is NaN, so padding must not touch
// it.
TEST(NasParts, PanelsMultiplyAsPlainRowsDo) {
  constexpr Index rows = 333, columns = 70001;
  Random random(1, 0);
  std::vector<double> x(columns), expected(rows, 0), values;
  std::ranges::generate(x, [&] { return static_cast<double>(random.below(100)); });
  x[0] = std::nan("");
  std::vector<Index> starts{0};
  std::vector<std::int32_t> indices;
  for (Index row = 0; row < rows; ++row) {
    const Index gap = row == 7 ? 1 : 30 * row + 100;  // One row is full, and a tenth are empty.
    for (Index j = columns - 1; row % 10 != 3 && j > 0;
         j -= 1 + static_cast<Index>(random.below(gap))) {
      indices.push_back(static_cast<std::int32_t>(j));
      values.push_back(static_cast<double>(random.below(9)) - 4);
      expected[row] += values.back() * x[j];
    }
    std::reverse(indices.begin() + starts.back(), indices.end());
    std::reverse(values.begin() + starts.back(), values.end());
    starts.push_back(std::ssize(values));
  }
  const CsrOf<double> matrix{columns,
                             {Memory::host, "starts", starts},
                             {Memory::host, "indices", indices},
                             {Memory::host, "values", values}};
  for (const Place place : usable_places()) {
    const PanelMatrix::Shape best = PanelMatrix::best_shape(place);
    const Index widest = place == Place::host ? columns : best.most_columns;
    for (const PanelMatrix::Shape shape : {best, {widest, 1}, {999, 5}}) {
      PanelMatrix panels(place, matrix, shape);
      const Array<double> own(memory_of(place), "x", x);
      const Array<double> y(memory_of(place), "y", std::vector(rows, std::nan("")));
      panels.apply(own.span(), 0, y.span());
      EXPECT_EQ(y.to_vector(), expected);
      panels.apply(own.span(), 1, y.span());
      EXPECT_EQ(y.to_vector()[7], 2 * expected[7]);
    }
  }
}

TEST(NasParts, TheScanAddsWhatComesBefore) {
  for (const Place place : usable_places()) {
    for (const Index size : {0, 1, 8, 100003}) {
      std::vector<std::uint32_t> values(size);
      std::iota(values.begin(), values.end(), 3);
      const Array<std::uint32_t> own(memory_of(place), "values", values);
      exclusive_scan(place, 5, own.span());
      std::exclusive_scan(values.begin(), values.end(), values.begin(), 5U);
      EXPECT_EQ(own.to_vector(), values);
    }
  }
}

// A third of the keys are equal, and some lie beyond the bins.
TEST(NasParts, BucketsCountAnyDistribution) {
  for (const Place place : usable_places()) {
    for (const Index bins : {1, 777, 40001, 1000003}) {
      Random random(2, bins);
      std::vector<std::uint32_t> keys(100003), expected(bins, 0);
      for (std::uint32_t& key : keys) {
        key = random.below(3) == 0 ? bins - 1 : random.below(bins + bins / 8 + 1);
        if (key < bins) expected[key] += 2;
      }
      const Array<std::uint32_t> own(memory_of(place), "keys", keys);
      Array<std::uint32_t> counts(memory_of(place), "counts", bins);
      counts.zero();
      Histogram histogram(place, bins, Counting::buckets);
      for (const auto part : {own.span().first(5), own.span().subspan(5), own.span()})
        histogram.add(part, counts.span());
      EXPECT_TRUE(counts.to_vector() == expected) << bins;
    }
  }
}

// The end-to-end tests also run this on three ranks. Without a GPU, the device's messages still
// pass through the staging buffer.
TEST(NasParts, RanksExchangeDataFromEitherPlace) {
  Communicator ranks = world();
  ranks.longest_message = 7;
  const Index me = ranks.rank();
  const Index size = ranks.size();
  for (const Place place : usable_places()) {
    Exchange exchange(ranks, place, false);
    std::vector<double> values(size), expected(size);
    std::vector<Index> cuts(size + 1), counts(size);
    std::iota(cuts.begin(), cuts.end(), 0);
    std::iota(values.begin(), values.end(), 100 * me);
    std::iota(counts.begin(), counts.end(), 100 * me);
    Array<double> own(memory_of(place), "own", values), got(memory_of(place), "got", size);
    std::vector<Exchange::Message> sends(size), receives(size);
    for (int r = 0; r < size; ++r) {
      sends[r] = {r, std::as_writable_bytes(own.span().subspan(r, 1))};
      receives[r] = {r, std::as_writable_bytes(got.span().subspan(r, 1))};
      expected[r] = static_cast<double>(Index{100} * r + me);
    }
    exchange.deliver(sends, receives);
    EXPECT_EQ(got.to_vector(), expected);
    EXPECT_TRUE(std::ranges::equal(exchange.trade(counts), expected));

    exchange.gather(cuts, own.span());
    for (int r = 0; r < size; ++r) EXPECT_EQ(own.to_vector()[r], 101 * r);
    exchange.sum(own.span());
    for (int r = 0; r < size; ++r) EXPECT_EQ(own.to_vector()[r], 101 * size * r);
  }
}

}  // namespace
}  // namespace recko
