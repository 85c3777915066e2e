#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/fuzz/pet_samples.hpp"

namespace recko::fuzz {
namespace {

constexpr int pet_seeds = 12;

TEST(RoundTrip, Images) {
  for (int seed = 0; seed < pet_seeds; ++seed) {
    for (const std::string name : {"an image é.hv", "x.nii", "x.nii.gz", "x.h5"}) {
      SCOPED_TRACE(fmt::format("{}, seed {}", name, seed));
      Dice dice(seed);
      io::Image image = random_image(dice);
      image.units = "Bq\nmatrix size [1] := 9\\";
      const std::string file = written(io::write_image, name, image);
      if (name.ends_with(".hv")) save(name, dice.saved(load(file)));
      const io::Image again = io::read_image(file);
      EXPECT_EQ(again.values, image.values);
      EXPECT_EQ(again.grid.shape, image.grid.shape);
      EXPECT_EQ(again.grid.voxel_mm, image.grid.voxel_mm);
      EXPECT_EQ(again.grid.origin_mm, image.grid.origin_mm);
    }
  }
}

TEST(RoundTrip, Sinograms) {
  for (int seed = 0; seed < pet_seeds; ++seed) {
    for (const std::string name : {"x.hs", "x.h5"}) {
      SCOPED_TRACE(fmt::format("{}, seed {}", name, seed));
      Dice dice(seed);
      const io::Bins bins = random_sinogram(dice);
      const io::Bins again = io::read_bins(written(io::write_bins, name, bins));
      EXPECT_EQ(again.values, bins.values);
      const auto& a = std::get<pet::Sinogram>(bins.geometry);
      const auto& b = std::get<pet::Sinogram>(again.geometry);
      const auto exact = [](const pet::Sinogram& g) {
        return std::tie(g.segments, g.views, g.tangential_positions, g.view_is_slower, g.rings,
                        g.crystals_per_ring, g.arc_corrected, g.tof_bins, g.tof_bin_ps,
                        g.tof_fwhm_ps);
      };
      EXPECT_TRUE(exact(a) == exact(b));
      // Headers have 15 digits.
      for (const auto length : {&pet::Sinogram::radius_mm, &pet::Sinogram::ring_spacing_mm,
                                &pet::Sinogram::bin_size_mm}) {
        EXPECT_NEAR(b.*length / a.*length, 1, 1e-14);
      }
    }
  }
}

std::vector<std::tuple<Index, Index, float>> entries_of(const io::Matrix& matrix) {
  std::vector<std::tuple<Index, Index, float>> all{
      {matrix.rows->rows(), matrix.rows->columns(), 0}};
  io::for_each_stretch(*matrix.rows, [&](Index first, const RowBuffer& rows) {
    for (Index i = 0; i < rows.rows(); ++i) {
      const RowEntries row = rows.row(i);
      for (std::size_t k = 0; k < row.values.size(); ++k)
        all.emplace_back(first + i, row.columns[k], row.values[k]);
    }
  });
  return all;
}

TEST(RoundTrip, SystemMatrices) {
  for (int seed = 0; seed < pet_seeds; ++seed) {
    for (const std::string name : {"x.csr4", "x.mtx", "x.h5"}) {
      Dice dice(seed);
      const io::Matrix matrix = random_matrix(dice);
      const std::string file = written(io::write_matrix, name, matrix);
      if (name.ends_with(".mtx")) save(name, dice.saved(load(file)));
      EXPECT_EQ(entries_of(io::read_matrix(file)), entries_of(matrix)) << name << ", seed " << seed;
    }
  }
}

TEST(RoundTrip, EventsInSafirAndCastor) {
  const pet::CrystalTable table = sample_rings(5, 300);
  for (int seed = 0; seed < pet_seeds; ++seed) {
    Dice dice(seed);
    pet::Events events;
    std::vector<std::uint64_t> words;
    std::vector<std::uint32_t> records;
    std::uint32_t ms = 0;
    for (Index count = dice.between(1, 50); count > 0; --count) {
      const std::uint64_t a = events.first.emplace_back(dice.below(table.size()));
      const std::uint64_t b = events.second.emplace_back(dice.below(table.size()));
      events.time_s.push_back((ms += dice.below(9)) / 1000.0);
      words.push_back(std::uint64_t{1} << 63U | ms);
      words.push_back(a / 300 | b / 300 << 8U | a % 300 << 16U | b % 300 << 32U);
      records.insert(records.end(), {ms, events.first.back(), events.second.back()});
    }
    save("x.cdf", bytes_of(records));
    const std::string header = fmt::format(
        "Data filename: x.cdf\nData mode: list-mode\nNumber of events: {}\n", events.size());
    for (const io::Path& file :
         {save("x.safir", safir_file(words)), save("x.cdh", dice.saved(header))}) {
      const pet::Events again = io::read_events(file.string(), &table);
      EXPECT_EQ(std::tie(again.first, again.second, again.time_s),
                std::tie(events.first, events.second, events.time_s))
          << file << ", seed " << seed;
    }
  }
}

}  // namespace
}  // namespace recko::fuzz
