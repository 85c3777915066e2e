#include <gtest/gtest.h>
#include <sys/resource.h>

#include "tests/fuzz/dice.hpp"
#include "tests/fuzz/target.hpp"

namespace recko::fuzz {
namespace {

void mutate(std::string& bytes, Dice& dice) {
  const Index size = std::ssize(bytes);
  const Index at = dice.below(size + 1);
  const Index length = std::min(dice.between(1, 24), size - at);
  const std::size_t number = std::min(bytes.find_first_of("0123456789", at), bytes.size());
  switch (dice.below(7)) {
    case 0:
      bytes.erase(at, dice.below(8) == 0 ? size : length);
      break;
    case 1:
      bytes.insert(dice.below(size + 1), bytes.substr(at, length));
      break;
    case 2:
      bytes.insert(
          at, dice.one_of({"\n", "\r", "\"", "[", "{", "}", ",", ";", "#", "\\", "-", "\xff"}));
      break;
    case 3:
      bytes.replace(number, bytes.find_first_not_of("0123456789.", number) - number,
                    dice.one_of({"0", "-1", "1e308", "nan", "0.5", "65536", "2147483647",
                                 "4294967296", "9223372036854775807", "99999999999999999999", ""}));
      break;
    case 4:
      bytes.replace(at / 4 * 4, 4,
                    dice.one_of({"\xff\xff\xff\xff", "\xff\xff\xff\x7f", "\x01\x01\x01\x01"}));
      break;
    default:
      if (at < size) bytes[at] = static_cast<char>(bytes[at] ^ (1 << dice.below(8)));
  }
}

#if !RECKO_SANITIZED
Index peak_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024 * usage.ru_maxrss;
}
#endif

class Mutations : public testing::TestWithParam<Target> {};

TEST_P(Mutations, AreReadSoundlyOrRefused) {
  constexpr int rounds = 600;
  const std::vector<std::string> samples = GetParam().samples();
  for (const std::string& sample : samples) ASSERT_NO_THROW(GetParam().read(sample)) << sample;
  int accepted = 0;
  for (int seed = 0; seed < rounds; ++seed) {
    Dice dice(seed);
    std::string bytes = samples[seed % samples.size()];
    for (Index count = dice.between(1, 3); count > 0; --count) mutate(bytes, dice);
    ASSERT_NO_THROW(accepted += accepts(GetParam(), bytes) ? 1 : 0)
        << "seed " << seed << ": " << testing::PrintToString(bytes);
  }
  // Both the checks and what lies behind them have been reached.
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, rounds);
#if !RECKO_SANITIZED
  EXPECT_LT(peak_bytes(), 200'000'000);
#endif
}

INSTANTIATE_TEST_SUITE_P(Readers, Mutations, testing::ValuesIn(all_targets()),
                         [](const auto& test) { return std::string(test.param.name); });

}  // namespace

void PrintTo(const Target& target, std::ostream* out) { *out << target.name; }

}  // namespace recko::fuzz
