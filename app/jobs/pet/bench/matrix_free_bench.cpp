#include <fmt/format.h>

#include <numbers>
#include <numeric>

#include "app/jobs/pet/bench/decays.hpp"
#include "app/jobs/pet/bench/parallelproj.hpp"
#include "app/jobs/pet/bench/pet_bench.hpp"
#include "app/jobs/pet/bench/trial.hpp"
#include "core/base/format.hpp"
#include "core/base/vectors.hpp"
#include "core/device/random.hpp"
#include "core/pet/data/event_rows.hpp"
#include "core/pet/models/derived_rows.hpp"
#include "core/pet/models/models.hpp"
#include "core/pet/scanner/scanners.hpp"
#include "core/pet/tracing/matrix_free.hpp"

namespace recko::bench {
namespace {

constexpr double whole_grid_mm = 1e4;
constexpr double tof_fwhm_ps = 400;

/// Smooth, so that exact chords and Joseph's interpolation nearly agree, and with no symmetry.
std::vector<float> smooth_image(const Grid& grid) {
  std::vector<float> image(grid.voxels());
  for (Index voxel = 0; voxel < grid.voxels(); ++voxel) {
    const Point way = difference(grid.centre(grid.indices(voxel)), {40, -25, 15});
    image[voxel] = static_cast<float>(
        std::exp(-(way[0] * way[0] / 4 + way[1] * way[1] / 2 + way[2] * way[2]) / 5000));
  }
  return image;
}

/// Some rows of a matrix, with no mirrors used, and what their products must be.
class LineSet {
 public:
  LineSet(const RowSource& matrix, const Grid& grid, std::vector<Index> rows)
      : matrix_(matrix),
        grid_(grid),
        rows_(std::move(rows)),
        image_(smooth_image(grid)),
        weights_(rows_.size()) {
    Random random(5, 0);
    for (float& weight : weights_) weight = static_cast<float>(2 * random.uniform());
    RowBuffer buffer;
    for (std::size_t i = 0; i < rows_.size(); i += sample_step) {
      buffer.clear();
      matrix.read(std::span(&rows_[i], 1), buffer);
      const auto [columns, values] = buffer.all();
      double& sum = sample_.emplace_back();
      for (std::size_t k = 0; k < columns.size(); ++k)
        sum += double{values[k]} * image_[columns[k]];
    }
  }

  /// The peer gets its best time over both orders of the image, and of the orders of the lines.
  void run_peer(const std::string& name, const std::function<pet::Line(Index)>& line_of,
                const std::vector<std::vector<Index>>& orders, Table& table) const {
    const bool forward_wanted = table.wants(name + "-forward");
    if ((!table.wants(name + "-back") && !forward_wanted) || !Parallelproj::available(Place::host))
      return;
    Result forward{name + "-forward", 1e30, 0, 0, 0, 0.05, ""};
    Result back{name + "-back", 1e30, 0, 0, 0, 1e-3, ""};
    for (const std::vector<Index>& order : orders) {
      std::vector<pet::Line> lines(order.size());
      std::ranges::transform(order, lines.begin(), [&](Index i) { return line_of(rows_[i]); });
      std::vector<float> weights(order.size());
      std::ranges::transform(order, weights.begin(), [&](Index i) { return weights_[i]; });
      for (const bool z_fastest : {false, true}) {
        Parallelproj peer(Place::host, grid_, image_, z_fastest);
        peer.set_lines(lines);
        std::vector<float> sums(order.size());
        std::vector<float> in_order(order.size());
        Stopwatch watch;
        peer.forward(sums);
        forward.ms = std::min(forward.ms, 1e3 * watch.lap());
        peer.back(weights);
        back.ms = std::min(back.ms, 1e3 * watch.lap());
        for (std::size_t i = 0; i < order.size(); ++i) in_order[order[i]] = sums[i];
        forward.error = forward_error(in_order);
        back.error = adjoint_error(in_order, peer.product_with_image());
      }
    }
    table.add(forward);
    table.add(back);
  }

  void run_recko(const std::string& name, const std::string& peer, Table& table) const {
    const bool forward_wanted = table.wants(name + "-forward");
    if (!table.wants(name + "-back") && !forward_wanted) return;
    const ColumnSpace space = pet::matrix_free_space(grid_.shape, {0}, 1);
    const Place place = pet::matrix_free_place(matrix_, gpu_in_use());
    const auto projector =
        pet::make_matrix_free({matrix_, nullptr, grid_, false}, space, {0}, 1, place);
    projector->set_rows(0, rows_);
    std::vector<float> folded(space.size());
    space.fold(FoldKind::image, image_, 0, folded);
    const Array<float> image(memory_of(place), "bench::image", folded);
    const Array<float> weights(memory_of(place), "bench::weights", weights_);
    const Array<float> sums(memory_of(place), "bench::sums", weights.size());
    const Array<float> back(memory_of(place), "bench::back", image.size());
    const double forward_ms = median_ms([&] {
      projector->forward(0, image.span(), sums.span());
      fence(place);
    });
    const double back_ms = median_ms([&] {
      projector->back(0, weights.span(), back.span());
      fence(place);
    });
    const std::vector<float> result = back.to_vector();
    const auto held = static_cast<double>(projector->bytes_held());
    table.add({name + "-forward", forward_ms, 0, held, forward_error(sums.to_vector()), 1e-5,
               peer + "-forward"});
    table.add({name + "-back", back_ms, 0, held,
               adjoint_error(sums.to_vector(),
                             std::inner_product(result.begin(), result.end(), folded.begin(), 0.0)),
               1e-5, peer + "-back"});
  }

 private:
  static constexpr std::size_t sample_step = 101;

  double forward_error(std::span<const float> sums) const {
    return distance(sums, sample_, sample_step);
  }

  /// (A^T w) . x = w . (A x). The weights all differ, so that rows out of order break this.
  double adjoint_error(std::span<const float> sums, double product) const {
    return std::abs(product / std::inner_product(sums.begin(), sums.end(), weights_.begin(), 0.0) -
                    1);
  }

  const RowSource& matrix_;
  Grid grid_;
  std::vector<Index> rows_;
  std::vector<float> image_;
  std::vector<float> weights_;
  std::vector<double> sample_;
};

std::vector<Index> in_turn(Index count) {
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

/// The small size has 3 views of every sixth segment, and the full size 12 views of all.
void run_sinogram(bool full_size, const Grid& grid, Table& table) {
  const pet::SinogramLines lines(pet::mmr_sinogram());
  const pet::Sinogram& g = lines.sinogram();
  std::vector<Index> rows;
  for (Index view = 10; view < g.views; view += full_size ? 21 : 84) {
    for (Index segment = 0; segment < std::ssize(g.segments); segment += full_size ? 1 : 6) {
      for (Index i = 0; i < g.segments[segment].axial_positions * g.tangential_positions; ++i) {
        rows.push_back(lines.row({segment, view, i / g.tangential_positions,
                                  i % g.tangential_positions - g.tangential_positions / 2}));
      }
    }
  }
  std::vector<Index> axial_first = in_turn(std::ssize(rows));
  std::vector<std::array<Index, 2>> keys(rows.size());
  std::ranges::transform(rows, keys.begin(), [&](Index row) {
    return std::array{lines.bin(row).view, lines.bin(row).tangential};
  });
  std::ranges::sort(axial_first, {}, [&](Index i) { return std::pair(keys[i], i); });
  table.print_heading(fmt::format("{} lines of an mMR sinogram; {}", format_count(std::ssize(rows)),
                                  format_grid(grid)));
  const auto matrix = pet::ray_model(lines, grid, whole_grid_mm);
  const LineSet set(*matrix, grid, rows);
  set.run_peer(
      "sinogram-parallelproj", [&](Index row) { return lines.line(row).value_or(pet::Line{}); },
      {in_turn(std::ssize(rows)), axial_first}, table);
  set.run_recko("sinogram-recko", "sinogram-parallelproj", table);
}

/// Decays in a cylinder 300 mm across, as long as the scanner. Each one's x goes into `x_mm`.
pet::Events cylinder_events(const pet::PairLines& lines, Index count, std::vector<double>& x_mm) {
  constexpr double turn = 2 * std::numbers::pi;
  const pet::Sinogram g = pet::mmr_sinogram();
  pet::Events events;
  Random random(4, 0);
  while (events.size() < count) {
    const Decay decay = Decay::draw(random, {150, 150, 260}, 0.75, g.radius_mm);
    const auto crystal = [&](const Point& hit) {
      const Index ring = std::llround(hit[2] / g.ring_spacing_mm + 31.5);
      return ring < 0 || ring >= g.rings
                 ? -1
                 : ring * 504 + modulo(std::llround(504 * std::atan2(hit[0], -hit[1]) / turn), 504);
    };
    const Index first = crystal(decay.hits[0]);
    const Index second = crystal(decay.hits[1]);
    if (first < 0 || second < 0 || !lines.in_coincidence(first, second)) continue;
    events.first.push_back(static_cast<std::uint32_t>(first));
    events.second.push_back(static_cast<std::uint32_t>(second));
    events.tof_ps.push_back(static_cast<float>(decay.tof_mm / pet::mm_per_ps));
    x_mm.push_back(decay.point[0]);
  }
  return events;
}

/// With a sensitivity of 1, an iteration leaves the sum of the image equal to the counts. These
/// rise with the x of their decay, which puts their centre 35 mm off the axis. Time of flight
/// brings the image's centre there at once; with the wrong sign it would stay near the axis.
void run_pass(const std::string& name, const pet::Projection& projection, bool timed,
              const pet::EventRows& rows, const std::vector<double>& x_mm, Table& table) {
  if (!table.wants(name)) return;
  std::vector<float> counts = rows.counts;
  double total = 0;
  double moment = 0;
  for (std::size_t row = 0; row < counts.size(); ++row) {
    const double x = x_mm[rows.events[row]];
    counts[row] *= static_cast<float>(1 + x / 160);
    total += counts[row];
    moment += counts[row] * x;
  }
  const Grid& grid = projection.grid;
  pet::Measurement data;
  data.counts = {counts, 1};
  data.groups = rows.groups;
  data.sensitivity.assign(grid.voxels(), 1);
  Trial trial(projection, data, {.layout = LayoutKind::matrix_free});
  const std::vector<float> image = trial.images();
  double image_moment = 0;
  for (Index voxel = 0; voxel < grid.voxels(); ++voxel)
    image_moment += image[voxel] * grid.centre(grid.indices(voxel))[0];
  const double miss = std::abs(image_moment / moment - 1);
  const bool misplaced = timed && miss > 0.05;  // Nearly a voxel.
  const double error =
      misplaced ? miss : std::abs(std::accumulate(image.begin(), image.end(), 0.0) / total - 1);
  table.add({name, trial.iteration_ms(), 0, static_cast<double>(trial.layout().bytes_held()), error,
             1e-5, ""});
}

void run_events(bool full_size, const Grid& grid, Table& table) {
  const pet::PairLines lines(pet::mmr());
  std::vector<double> x_mm;
  const pet::Events events = cylinder_events(lines, full_size ? 10000000 : 500000, x_mm);
  const pet::EventRows rows = pet::make_event_rows(events, lines, {events, {}}, 1);
  table.print_heading(
      fmt::format("{} events of the mMR, sorted as recko sorts them", format_count(events.size())));
  const auto base = pet::ray_model(lines, grid, whole_grid_mm);
  const auto origin = [&](Index row) {
    return pet::DerivedRows::Origin{rows.pairs[row], rows.tof_mm[row]};
  };
  const pet::DerivedRows plain(*base, lines, grid, std::ssize(rows.pairs), origin, std::nullopt);
  const pet::DerivedRows timed(*base, lines, grid, plain.rows(), origin,
                               pet::TofKernel(tof_fwhm_ps * pet::mm_per_ps, 0));
  const LineSet set(plain, grid, in_turn(plain.rows()));
  set.run_peer(
      "events-parallelproj",
      [&](Index row) { return lines.line(rows.pairs[row]).value_or(pet::Line{}); },
      {in_turn(plain.rows())}, table);
  set.run_recko("events-recko", "events-parallelproj", table);
  run_pass("events-recko-pass", {plain, nullptr, grid, false}, false, rows, x_mm, table);
  run_pass("events-recko-tof-pass", {timed, nullptr, grid, false}, true, rows, x_mm, table);
}

}  // namespace

void run_matrix_free_bench(const Setting& setting, Table& table) {
  const bool full_size = setting.full;
  if (!Parallelproj::available(Place::host))
    fmt::print("parallelproj is not here; RECKO_PARALLELPROJ may name its libparallelproj_c.so\n");
  const Grid grid = Grid::centred({344, 344, 127}, {2.08626, 2.08626, 2.03125});
  run_sinogram(full_size, grid, table);
  run_events(full_size, grid, table);
}

}  // namespace recko::bench
