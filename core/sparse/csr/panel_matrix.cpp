#include "core/sparse/csr/panel_matrix.hpp"

#include <algorithm>
#include <array>

#include "core/base/error.hpp"
#include "core/parallel/partition.hpp"
#include "core/sparse/csr/panel_kernels.hpp"

namespace recko {
namespace {

constexpr Index slice_rows = PanelMatrix::slice_rows;
constexpr Index step_entries = PanelMatrix::step_entries;

/// The entries of one row in one panel.
struct RowPart {
  Index first;
  std::int32_t length;
  std::int32_t row;
};

void require_rising_columns(const CsrOf<double>& matrix) {
  for_each_range("sparse::panels::check", matrix.rows(), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      const std::int32_t* first = matrix.indices.data() + matrix.starts.span()[row];
      const std::int32_t* last = matrix.indices.data() + matrix.starts.span()[row + 1];
      if (first != last &&
          (!std::is_sorted(first, last) || *first < 0 || last[-1] >= matrix.columns))
        fail(Status::internal, "the columns of row {} do not rise within the matrix", row);
    }
  });
}

std::vector<RowPart> parts_in(const CsrOf<double>& matrix, Index first_column, Index end_column) {
  std::vector<RowPart> parts(matrix.rows());
  const std::int32_t* indices = matrix.indices.data();
  for_each_range("sparse::panels::cut", matrix.rows(), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      const std::int32_t* last = indices + matrix.starts.span()[row + 1];
      const auto* from = std::lower_bound(indices + matrix.starts.span()[row], last, first_column);
      const auto* to = std::lower_bound(from, last, end_column);
      parts[row] = {from - indices, static_cast<std::int32_t>(to - from),
                    static_cast<std::int32_t>(row)};
    }
  });
  std::erase_if(parts, [](const RowPart& part) { return part.length == 0; });
  return parts;
}

/// Cuts each panel into tiles of even loads, and gives the parts of each slice, 32 at a time.
std::vector<RowPart> arrange_slices(const CsrOf<double>& matrix, Index width, int tiles_in_panel,
                                    std::vector<PanelMatrix::Tile>& tiles) {
  std::vector<RowPart> slices;
  for (Index first = 0; first < matrix.columns; first += width) {
    const Index columns = std::min(width, matrix.columns - first);
    std::vector<RowPart> parts = parts_in(matrix, first, first + columns);
    std::vector<float> costs(parts.size());
    std::ranges::transform(parts, costs.begin(), &RowPart::length);
    const std::vector<Index> cuts = partition(costs, tiles_in_panel);
    for (int tile = 0; tile < tiles_in_panel; ++tile) {
      const auto own = std::span(parts).subspan(cuts[tile], cuts[tile + 1] - cuts[tile]);
      std::ranges::sort(own, {}, [](const RowPart& p) { return std::pair(-p.length, p.row); });
      tiles.push_back({static_cast<std::int32_t>(first), static_cast<std::int32_t>(columns),
                       narrow<std::int32_t>(std::ssize(slices) / slice_rows, "a matrix in panels"),
                       static_cast<std::int32_t>(divide_up(std::ssize(own), slice_rows)),
                       first / width * matrix.rows()});
      slices.insert(slices.end(), own.begin(), own.end());
      slices.resize(round_up(std::ssize(slices), slice_rows), {0, 0, -1});
    }
  }
  return slices;
}

/// A short row's zeros repeat its last column, so that they bring in no other element of x.
void fill_slice(const CsrOf<double>& matrix, std::span<const RowPart> parts, Index slice,
                PanelMatrix::Storage& to) {
  const Index first_step = to.steps.span()[slice];
  const Index length = 2 * (to.steps.span()[slice + 1] - first_step);
  const Index first_column =
      matrix.indices.span()[parts[0].first] / to.panel_columns * to.panel_columns;
  for (Index lane = 0; lane < slice_rows; ++lane) {
    const RowPart& part = parts[lane];
    to.rows.span()[slice * slice_rows + lane] = part.row;
    std::uint16_t index = 0;
    for (Index k = 0; k < length; ++k) {
      const Index at = (first_step + k / 2) * step_entries + 2 * lane + k % 2;
      if (k < part.length)
        index = static_cast<std::uint16_t>(matrix.indices.span()[part.first + k] - first_column);
      to.indices.span()[at] = index;
      to.values.span()[at] = k < part.length ? matrix.values.span()[part.first + k] : 0;
    }
  }
}

template <class T>
void move_to_device(Array<T>& array) {
  array = {Memory::device, "sparse::panels::matrix", array.span()};
}

/// A row's two entries share a register. Plain loads fill it, because many CPUs take twice as long
/// with the gather instructions that a compiler would choose.
void multiply_tile(const PanelMatrix::Storage& matrix, const PanelMatrix::Tile& tile,
                   const double* x, double* sums) {
  using Pair = double __attribute__((vector_size(16)));
  constexpr Index ahead = 8 * step_entries;  // A core's own prefetcher stops at each page.
  const double* panel = x + tile.first_column;
  const std::uint16_t* indices = matrix.indices.data();
  const double* values = matrix.values.data();
  const Index last = matrix.values.size() - step_entries;
  for (Index slice = tile.first_slice; slice < tile.first_slice + tile.slices; ++slice) {
    std::array<Pair, slice_rows> own{};
    for (Index step = matrix.steps.span()[slice]; step < matrix.steps.span()[slice + 1]; ++step) {
      const Index first = step * step_entries;
      const Index later = std::min(first + ahead, last);
#pragma GCC unroll 32
      for (Index lane = 0; lane < slice_rows; ++lane) {
        if (lane % 4 == 0) __builtin_prefetch(values + later + 2 * lane, 0, 2);
        if (lane % 16 == 0) __builtin_prefetch(indices + later + 2 * lane, 0, 2);
        const Index at = first + 2 * lane;
        own[lane] +=
            Pair{values[at], values[at + 1]} * Pair{panel[indices[at]], panel[indices[at + 1]]};
      }
    }
    for (Index lane = 0; lane < slice_rows; ++lane) {
      if (const std::int32_t row = matrix.rows.span()[slice * slice_rows + lane]; row >= 0)
        sums[tile.first_sum + row] = own[lane][0] + own[lane][1];
    }
  }
}

}  // namespace

PanelMatrix::Shape PanelMatrix::best_shape(Place place) {
  return runs_on_gpu(place) ? gpu_panel_shape() : Shape{16384, host_threads()};
}

PanelMatrix::PanelMatrix(Place place, const CsrOf<double>& matrix, const Shape& shape)
    : place_(place) {
  require_rising_columns(matrix);
  storage_.panels = divide_up(matrix.columns, std::min<Index>(shape.most_columns, 1 << 16));
  storage_.panel_columns = divide_up(matrix.columns, std::max<Index>(storage_.panels, 1));
  // A GPU runs all tiles at once. A CPU's threads go through the panels together.
  const Index tiles_in_panel =
      runs_on_gpu(place) ? shape.workers / std::clamp<Index>(storage_.panels, 1, shape.workers)
                         : shape.workers;
  std::vector<Tile> tiles;
  const std::vector<RowPart> parts =
      arrange_slices(matrix, storage_.panel_columns, static_cast<int>(tiles_in_panel), tiles);
  const Index slices = std::ssize(parts) / slice_rows;
  std::vector<Index> steps(slices + 1, 0);
  for (Index slice = 0; slice < slices; ++slice)
    steps[slice + 1] = steps[slice] + divide_up(parts[slice * slice_rows].length, 2);

  storage_.tiles = {Memory::host, "sparse::panels::tiles", tiles};
  storage_.steps = {Memory::host, "sparse::panels::steps", steps};
  storage_.rows = {Memory::host, "sparse::panels::rows", std::ssize(parts)};
  storage_.indices = {Memory::host, "sparse::panels::indices", steps.back() * step_entries};
  storage_.values = {Memory::host, "sparse::panels::values", steps.back() * step_entries};
  // On a CPU each thread is the first to touch the tiles that it will read.
  for_each_thread("sparse::panels::fill", [&](int thread) {
    for (std::size_t t = thread; t < tiles.size(); t += host_threads()) {
      for (Index slice = tiles[t].first_slice, n = 0; n < tiles[t].slices; ++slice, ++n)
        fill_slice(matrix, std::span(parts).subspan(slice * slice_rows), slice, storage_);
    }
  });
  if (runs_on_gpu(place)) {
    move_to_device(storage_.tiles);
    move_to_device(storage_.steps);
    move_to_device(storage_.rows);
    move_to_device(storage_.indices);
    move_to_device(storage_.values);
  }
  sums_ = {memory_of(place), "sparse::panels::sums", storage_.panels * matrix.rows()};
  sums_.zero();  // A row with no entry in a panel keeps this.
}

void PanelMatrix::apply(std::span<const double> x, double beta, std::span<double> y) {
  if (runs_on_gpu(place_)) {
    multiply_tiles_on_gpu(storage_, x, sums_.span());
  } else {
    for_each_thread("sparse::panels::product", [&](int thread) {
      for (Index t = thread; t < storage_.tiles.size(); t += host_threads())
        multiply_tile(storage_, storage_.tiles.span()[t], x.data(), sums_.data());
    });
  }
  add_panels(place_, sums_.span(), beta, y);
}

Index PanelMatrix::bytes_held() const {
  return storage_.tiles.bytes() + storage_.steps.bytes() + storage_.rows.bytes() +
         storage_.indices.bytes() + storage_.values.bytes() + sums_.bytes();
}

}  // namespace recko
