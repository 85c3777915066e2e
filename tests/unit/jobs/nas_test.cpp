#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "core/nas/cg_matrix.hpp"
#include "core/nas/dt_graph.hpp"
#include "core/nas/dt_kernels.hpp"
#include "core/nas/is.hpp"
#include "tests/unit/support.hpp"

namespace recko::nas {
namespace {

Place test_place() { return has_device() ? Place::device : Place::host; }

TEST(Nas, AJumpLandsWhereSingleDrawsDo) {
  Stream stream(official_seed, 0);
  EXPECT_EQ(stream.next(), 55909509111989U);
  for (Index k = 1; k < 300; ++k) EXPECT_EQ(Stream(official_seed, k).next(), stream.next());
  EXPECT_EQ(Stream(official_seed, 999999).next(), 50447193586593U);
}

TEST(Nas, APerturbedResultFailsVerification) {
  const Problem cg{Name::cg, Class::a};
  constexpr double zeta = 17.130235054029;
  EXPECT_EQ(verify(cg, zeta * (1 + 0.9e-10)), Verdict::successful);
  EXPECT_EQ(verify(cg, zeta * (1 + 1.1e-10)), Verdict::unsuccessful);
  EXPECT_EQ(verify(cg, zeta * (1 - 1.1e-10)), Verdict::unsuccessful);
  EXPECT_EQ(verify(cg, std::nan("")), Verdict::unsuccessful);
  EXPECT_EQ(verify({Name::is, Class::c}, 50), Verdict::successful);
  EXPECT_EQ(verify({Name::is, Class::c}, 49), Verdict::unsuccessful);
  EXPECT_EQ(verify({Name::dt, Class::b, Graph::wh}, 7877279917), Verdict::successful);
  EXPECT_EQ(verify({Name::dt, Class::b, Graph::wh}, 7877279918), Verdict::unsuccessful);
  EXPECT_EQ(verify({Name::dt, Class::c, Graph::wh}, 7877279917), Verdict::not_performed);
}

TEST(Nas, TheMatrixOfClassSHasItsKnownEntries) {
  const CsrOf<double> matrix = CgMatrix({Name::cg, Class::s}).rows(0, 1400);
  EXPECT_EQ(matrix.entries(), 78148);
  const auto values = matrix.values.span();
  EXPECT_NEAR(std::accumulate(values.begin(), values.end(), 0.0), -4796.5593210, 1e-7);
}

TEST(Nas, OneChangedKeyOrRankIsNoticed) {
  const Communicator alone;
  const auto set = [](Keys array, Index index, std::uint32_t value) {
    set_key(test_place(), index, value, array);
  };
  IntegerSort sort({Name::is, Class::s}, {alone, test_place()});
  EXPECT_EQ(sort.iterate(1), 5);
  EXPECT_EQ(sort.inspect(), "");

  EXPECT_EQ(sort.iterate(2), 10);
  set(sort.ranks(), 1000, 0);  // None of the five checks looks at this one.
  EXPECT_NE(sort.inspect().find("out of order"), std::string::npos);

  set(sort.keys(), 0, 0);  // It was 1585, so it now lies below three more of the five.
  EXPECT_EQ(sort.iterate(3), 12);
}

TEST(Nas, GraphsHaveTheirOfficialSizes) {
  const FlowGraph black({Name::dt, Class::w, Graph::bh});
  EXPECT_EQ(black.nodes.size(), 11U);
  EXPECT_EQ(black.nodes[10].inputs, (std::vector{8, 9}));
  EXPECT_EQ(black.nodes[0].length, 4 * 14018);
  EXPECT_EQ(FlowGraph({Name::dt, Class::c, Graph::wh}).arcs(), 84);
  const FlowGraph shuffle({Name::dt, Class::c, Graph::sh});
  EXPECT_EQ(shuffle.nodes.size(), 448U);
  EXPECT_EQ(shuffle.arcs(), 768);
  // Two layers are never held in full.
  EXPECT_EQ(FlowSchedule(shuffle, 0, 1).slots, 66);
}

/// The comparator's recurrence, one record after another, for arrays of one length.
std::vector<double> merged_serially(std::vector<double> a, const std::vector<double>& b, double w) {
  const auto delta = [&](Index t) {
    double sum = 0;
    for (Index j = 4 * t; j < 4 * t + 4; ++j) sum += (a[j] - b[j]) * (a[j] - b[j]);
    return sum;
  };
  for (Index t = 1; t < std::ssize(a) / 4 - 1; ++t) {
    Index k = delta(t + 1) < delta(t) ? 1 : 0;
    if (delta(t - 1) < std::min(delta(t), delta(t + 1))) k = -1;
    for (Index j = 4 * t; j < 4 * t + 4; ++j) a[j] = w * b[j + 4 * k];
  }
  return a;
}

// With small whole numbers and w = 3/4 all arithmetic is exact, and ties are common.
TEST(Nas, TheParallelComparatorFollowsTheRecurrence) {
  Random random(5, 0);
  const Memory memory = memory_of(test_place());
  for (const Index records : {3, 256, 257, 1001}) {
    std::vector<double> a(4 * records), b(a.size());
    for (auto* array : {&a, &b})
      std::ranges::generate(*array, [&] { return static_cast<double>(random.below(4)); });
    const Array<double> own(memory, "a", a), input(memory, "b", b),
        merged(memory, "c", 4 * records);
    const Array<std::uint8_t> work(memory, "work", records);
    merge_input(test_place(), own.span(), input.span(), 0.75, 0, work.span(), merged.span());
    EXPECT_EQ(merged.to_vector(), merged_serially(a, b, 0.75)) << records;
  }
}

}  // namespace
}  // namespace recko::nas
