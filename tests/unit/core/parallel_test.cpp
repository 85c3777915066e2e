#include <gtest/gtest.h>

#include "core/device/gpu_status.hpp"
#include "core/parallel/partition.hpp"
#include "core/parallel/sharing.hpp"
#include "tests/unit/support.hpp"

namespace recko {
namespace {

using Cuts = std::vector<Index>;
using Weights = std::vector<double>;

TEST(Parallel, PartitionFollowsCostsAndWeights) {
  const std::vector<float> costs{6, 1, 1, 1, 1, 1, 1};
  EXPECT_EQ(partition(costs, 2), (Cuts{0, 1, 7}));
  EXPECT_EQ(partition(costs, Weights{3, 0, 1}), (Cuts{0, 4, 4, 7}));
  EXPECT_EQ(partition(costs, Weights{0, 1, 0}), (Cuts{0, 0, 7, 7}));
  EXPECT_EQ(partition({}, 2), (Cuts{0, 0, 0}));
}

// The end-to-end tests also run this on three ranks.
TEST(Parallel, LongMessagesGoInParts) {
  Communicator short_messages = world();
  short_messages.longest_message = 7;
  std::vector<float> values(100);
  for (int i = 0; i < 100; ++i) values[i] = static_cast<float>(i * (world().rank() + 1));
  short_messages.sum(values);
  const int ranks = world().size() * (world().size() + 1) / 2;
  for (int i = 0; i < 100; ++i) EXPECT_EQ(values[i], i * ranks);
  std::string text = world().is_root() ? "longer than seven bytes" : "";
  short_messages.broadcast(text);
  EXPECT_EQ(text, "longer than seven bytes");
}

TEST(Parallel, NearlyEqualSpeedsGetEqualWeights) {
  EXPECT_EQ(weights_from_speeds({100, 91, 108}), (Weights{1, 1, 1}));
  EXPECT_EQ(weights_from_speeds({48, 104, 96, 52}), (Weights{0.5, 1, 1, 0.5}));
}

TEST(Parallel, RanksShareOutTheCoresOfTheirHost) {
  const std::vector<int> four{0, 1, 2, 3};
  const auto shares = share_out({{"a", four, {}},
                                 {"a", four, {}},
                                 {"b", four, {}},
                                 {"c", {0}, {}},
                                 {"c", {0}, {}},
                                 {"d", four, {}, 5}},
                                0);
  const std::vector threads{2, 2, 4, 1, 1, 5};
  for (std::size_t rank = 0; rank < shares.size(); ++rank) {
    EXPECT_EQ(shares[rank].threads, threads[rank]) << rank;
    EXPECT_EQ(shares[rank].oversubscribed, rank >= 3) << rank;
  }
}

TEST(Parallel, RanksShareAGpuOnlyWhenNoneIsFree) {
  const Offer both{"a", {0}, {"p", "q"}};
  const auto gpus = [](const std::vector<Allotment>& shares) {
    std::string text;
    for (const Allotment& share : shares) text += share.gpu + std::to_string(share.ranks_on_gpu);
    return text;
  };
  EXPECT_EQ(gpus(share_out({both, both, both, {"b", {0}, {"p"}}}, 8)), "p2q1p2p1");
  EXPECT_EQ(gpus(share_out({both, both}, 1)), "p2p2");
  EXPECT_EQ(gpus(share_out({both, both}, 0)), "00");
  EXPECT_EQ(gpus(share_out({{"a", {0}, {"q"}}, {"a", {0}, {"p"}}}, 8)), "q1p1");
}

TEST(Parallel, GpusArePassedOverByWhatNvmlSays) {
  const char* library = std::getenv("RECKO_FAKE_NVML");
  if (library == nullptr) GTEST_SKIP() << "RECKO_FAKE_NVML is not set; run this through ctest";
  const auto busy = read_gpu_status("0000:0A:00.0", library);
  const auto idle = read_gpu_status("0000:0B:00.0", library);
  EXPECT_FALSE(read_gpu_status("0000:0C:00.0", library));
  EXPECT_FALSE(read_gpu_status("0000:0A:00.0", "no-such-library.so"));
  EXPECT_FALSE(objection(busy, {85, 1000, 40, 90}));
  EXPECT_EQ(objection(busy, {80, {}, {}, {}}),
            "its temperature in C is 85, and devices.max_temp_allowed is 80");
  EXPECT_EQ(objection(busy, {{}, 2000, {}, {}}),
            "its free memory in MB is 1000, and devices.min_free_mem_req is 2000");
  EXPECT_TRUE(objection(busy, {{}, {}, 39, {}}));
  EXPECT_TRUE(objection(busy, {{}, {}, {}, 89}));
  EXPECT_FALSE(objection(idle, {{}, 2000, 0, 0}));
  EXPECT_TRUE(objection(idle, {80, {}, {}, {}}));
  EXPECT_FALSE(objection({}, {}));
}

TEST(Parallel, MigSlicesOfOneBoardAreDifferentGpus) {
  std::array<std::byte, 16> uuid{};
  for (std::size_t i = 0; i < uuid.size(); ++i) uuid[i] = static_cast<std::byte>(i);
  const std::string board = "0000:0A:00.0";
  const std::string product = "NVIDIA A100-SXM4-40GB MIG 1g.5gb";
  EXPECT_EQ(gpu_identity("NVIDIA A100-SXM4-40GB", board, uuid), board);
  const std::string first = gpu_identity(product, board, uuid);
  EXPECT_EQ(first, "MIG-00010203-0405-0607-0809-0a0b0c0d0e0f");
  uuid[15] = std::byte{0xff};
  const std::string second = gpu_identity(product, board, uuid);
  for (const Allotment& share : share_out({{"a", {0}, {first}}, {"a", {1}, {second}}}, 8))
    EXPECT_EQ(share.ranks_on_gpu, 1);

  const char* library = std::getenv("RECKO_FAKE_NVML");
  if (library == nullptr) GTEST_SKIP() << "RECKO_FAKE_NVML is not set; run this through ctest";
  const GpuStatus slice = read_gpu_status(first, library).value_or(GpuStatus());
  EXPECT_EQ(slice.free_mb, 500);
  EXPECT_EQ(slice.temperature_c, 85);
}

}  // namespace
}  // namespace recko
