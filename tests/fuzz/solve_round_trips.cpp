#include <gtest/gtest.h>

#include "core/base/status.hpp"
#include "tests/fuzz/solve_samples.hpp"
#include "tests/fuzz/target.hpp"

namespace recko::fuzz {
namespace {

TEST(RoundTrip, RealAndComplexSystems) {
  for (int seed = 0; seed < 12; ++seed) {
    for (const std::string name : {"x.mtx", "x.rb", "x.mat", "x.h5"}) {
      SCOPED_TRACE(fmt::format("{}, seed {}", name, seed));
      Dice dice(seed);
      const SparseMatrix a = random_system(dice, 1 + seed % 2);
      const std::string file = written(io::write_sparse, name, a);
      if (name == "x.mtx" || name == "x.rb") save(name, dice.saved(load(file)));
      const SparseMatrix b = io::read_sparse(file);
      EXPECT_EQ(std::tie(a.columns, a.starts, a.indices, a.values.data),
                std::tie(b.columns, b.starts, b.indices, b.values.data));
    }
  }
}

TEST(RoundTrip, FresnelTables) {
  for (int seed = 0; seed < 50; ++seed) {
    Dice dice(seed);
    const RandomFresnel made(dice);
    SCOPED_TRACE(made.lines);
    const microwave::Measurement read = io::read_fresnel(save("x.txt", dice.saved(made.lines)), {});
    ASSERT_EQ(read.frequencies.size(), 1);
    const microwave::Fields& fields = read.frequencies[0];
    EXPECT_EQ(std::ranges::count_if(fields.incident, microwave::is_measured),
              std::ssize(made.fields));
    for (const auto& [place, both] : made.fields)
      EXPECT_EQ((std::array{fields.scattered.at(place), fields.incident.at(place)}), both);
  }
}

TEST(RoundTrip, AFresnelTableMayHaveMoreColumnsButNoBadFirstRow) {
  const std::string heading = "note,tx,rx,GHz,tot re,tot im,inc re,inc im\n";
  const std::string row = "b,1,14,2,0.5,0,0.25,0\n";
  EXPECT_EQ(io::read_fresnel(save("x.csv", heading + row), {}).frequencies.at(0).scattered.at(468),
            0.25);
  EXPECT_THROW(io::read_fresnel(save("x.csv", ",13,2,0.5,0,0.25,0\n" + row.substr(2)), {}), Error);
}

}  // namespace
}  // namespace recko::fuzz
