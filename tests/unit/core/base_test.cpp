#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "core/base/format.hpp"
#include "core/base/hash.hpp"
#include "core/device/array.hpp"
#include "core/device/bandwidth.hpp"
#include "core/sparse/rows/values.hpp"
#include "io/files/memory.hpp"
#include "io/files/text.hpp"
#include "tests/unit/support.hpp"

namespace recko {
namespace {

TEST(Base, FormatsNumbersForPeople) {
  EXPECT_EQ(format_count(1603498863), "1,603,498,863");
  EXPECT_EQ(format_count(-123), "-123");
  EXPECT_EQ(format_bytes(12838607884), "12.8 GB");
  EXPECT_EQ(format_bytes(999999), "1 MB");
  EXPECT_EQ(format_seconds(3723), "1:02:03");
}

TEST(Base, ScrambleIsSplitMix64) { EXPECT_EQ(scramble(0x9e3779b97f4a7c15U), 0xe220a8397b1dcdafU); }

TEST(Base, ParsesOnlyWholeNumbers) {
  EXPECT_EQ(io::parse_real("+1.5D-2"), 0.015);
  EXPECT_EQ(io::parse_integer("+12"), 12);
  for (const char* text : {"", "1.5x", "1,5", "+-1", "1d", "1 2"})
    EXPECT_FALSE(io::parse_real(text)) << text;
  EXPECT_FALSE(io::parse_integer("99999999999999999999"));
}

TEST(Base, PoissonDrawsFollowTheirDistribution) {
  constexpr int draws = 40000;
  for (const double mean : {0.05, 1.0, 7.3, 450.0, 3e5}) {
    double sum = 0;
    double squares = 0;
    int zeros = 0;
    for (int i = 0; i < draws; ++i) {
      const double k = Random(5, i).poisson(mean);
      sum += k - mean;
      squares += (k - mean) * (k - mean);
      zeros += k == 0 ? 1 : 0;
    }
    // Each within four standard errors.
    EXPECT_NEAR(sum / draws, 0, 4 * std::sqrt(mean / draws)) << mean;
    EXPECT_NEAR(squares / draws, mean, 4 * std::sqrt((mean + 2 * mean * mean) / draws)) << mean;
    EXPECT_NEAR(zeros, draws * std::exp(-mean), 4 * std::sqrt(draws * std::exp(-mean))) << mean;
  }
}

TEST(Base, ShortValuesKeepElevenBitsOverNineteenDecades) {
  for (int step = 0; step < 1860; ++step) {
    const auto value = static_cast<float>(0x1.fffffp23 * std::pow(10.0, -0.01 * step));
    EXPECT_NEAR(to_float(to_short(value)) / value, 1, 0x1p-11) << value;
  }
  EXPECT_EQ(to_float(to_short(0)), 0);
  EXPECT_EQ(to_float(to_short(1e-20F)), 0);
}

TEST(Base, TheBandwidthProbeReadsEveryWord) {
  for (const std::uint32_t size : {1U, 511U, 70001U}) {
    const Array<std::uint32_t> words(gpu_in_use() ? Memory::device : Memory::host, "words",
                                     std::vector<std::uint32_t>(size, 3));
    EXPECT_EQ(
        read_in_parallel(gpu_in_use() ? Place::device : Place::host, std::as_bytes(words.span())),
        3 * size);
  }
}

TEST(Base, AControlGroupLimitsTheMemory) {
  const io::Path root = io::Path(testing::TempDir()) / ("recko-cgroup-" + std::to_string(getpid()));
  const auto write = [&](const char* name, const char* text) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:   8000 kB\n");
  EXPECT_EQ(io::available_memory(root), 8192000);
  write("proc/self/cgroup", "0::/slurm/job/step\n");
  write("sys/fs/cgroup/slurm/job/step/memory.max", "max\n");
  write("sys/fs/cgroup/slurm/job/memory.max", "5000\n");
  write("sys/fs/cgroup/slurm/job/memory.stat", "anon 1000\nfile 3000\n");
  EXPECT_EQ(io::available_memory(root), 4000);
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace recko
