#include "core/sparse/layouts/tiled_layout.hpp"

#include <algorithm>
#include <numeric>

#include "core/sparse/rows/octet.hpp"

namespace recko {
namespace {

using Panel = TiledLayout::Panel;

/// A tile of the image stays in the first cache, and a panel's sums in the second.
constexpr Index tile_floats = 4096;
constexpr Index panel_floats = 16384;

template <class C>
Panel make_panel(const CodedRows& coded, Index begin, Index end, Index first_row, Index cells) {
  using Value = typename C::Value;
  constexpr std::uint32_t tile = tile_floats / C::lanes;
  const auto parts =
      std::span(coded.parts)
          .subspan(coded.first_part[begin], coded.first_part[end] - coded.first_part[begin]);
  Panel panel;
  for (Index row = begin; row < end; ++row) {
    for (const Part& part : coded.parts_of(row))
      panel.parts.emplace_back(first_row + row, part.twist);
  }
  std::vector<Index>& next = panel.tile_ends;
  next.resize(divide_up(cells, tile) + 1);
  for (const Part& part : parts) {
    for (std::uint32_t i = 0; i < part.entries; ++i) ++next[part.headers[i] / tile + 1];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  panel.places = {Memory::host, "sparse::tiled::places", next.back()};
  panel.values = {Memory::host, "sparse::tiled::values", next.back() * Index{sizeof(Value)}};
  next.pop_back();
  for (std::uint32_t k = 0; k < parts.size(); ++k) {
    for (std::uint32_t i = 0; i < parts[k].entries; ++i) {
      const Index at = next[parts[k].headers[i] / tile]++;
      panel.places.data()[at] = k << 16U | parts[k].headers[i] % tile;
      reinterpret_cast<Value*>(panel.values.data())[at] =
          static_cast<const Value*>(parts[k].values())[i];
    }
  }
  return panel;
}

/// Calls visit(part * lanes, cell * lanes, value) for a panel's entries.
template <class C, class Visit>
[[gnu::noinline]] void for_each_entry(const Panel& panel, const float* image, Visit visit) {
  const std::uint32_t* places = panel.places.data();
  const auto* values = reinterpret_cast<const typename C::Value*>(panel.values.data());
  Index at = 0;
  Index tile = 0;
  const auto one = [&](std::uint32_t place, float value) {
    visit(Index{place >> 16U} * C::lanes, tile + Index{place & 0xffffU} * C::lanes, value);
  };
  for (const Index end : panel.tile_ends) {
    // The entries further on, and the next tile, are fetched meanwhile.
    for (Index next = 0; at + 16 <= end; at += 16, next = std::min(next + 16, tile_floats)) {
      prefetch(places, 4 * at + 2048);
      prefetch(values, Index{sizeof(*values)} * at + 2048);
      prefetch(image, 4 * (tile + tile_floats + next));
// Neighbouring entries often share a row, and would wait for each other's sums.
#pragma GCC unroll 4
      for (Index i = at; i < at + 4; ++i) {
        const auto [a, b, c, d] =
            std::array{places[i], places[i + 4], places[i + 8], places[i + 12]};
        one(a, to_float(values[i]));
        one(b, to_float(values[i + 4]));
        one(c, to_float(values[i + 8]));
        one(d, to_float(values[i + 12]));
      }
    }
    for (; at < end; ++at) one(places[at], to_float(values[at]));
    tile += tile_floats;
  }
}

/// Calls body(Coded<1, ...>{}).
template <class Body>
void with_single_entries(const Coding& coding, const Body& body) {
  with_coding(coding, [&]<class C>(C) {
    if constexpr (C::block == 1) body(C{});
  });
}

}  // namespace

TiledLayout::TiledLayout(const LayoutShape& shape) : Layout(shape), panels_(shape.subsets) {
  for (auto& threads : panels_) threads.resize(host_threads());
}

Layout::PieceLimit TiledLayout::piece_limit() const { return {.bytes = 5e8}; }

void TiledLayout::add_piece(int subset, std::vector<CodedRows> piece, PhaseTimes& times) {
  const Stopwatch watch;
  for_each_thread("sparse::tiled::sort", [&](int thread) {
    Index first_row = std::ssize(rows(subset));
    for (int before = 0; before < thread; ++before) first_row += std::ssize(piece[before].rows);
    const Index count = std::ssize(piece[thread].rows);
    const Index panels = divide_up(count, panel_floats / shape_.coding.lanes);
    with_single_entries(shape_.coding, [&]<class C>(C) {
      for (Index i = 0; i < panels; ++i) {
        panels_[subset][thread].push_back(make_panel<C>(
            piece[thread], count * i / panels, count * (i + 1) / panels, first_row, shape_.cells));
      }
    });
    arenas_[thread].reset();
  });
  record_rows(subset, piece);
  times[Phase::build] += watch.seconds();
}

void TiledLayout::finish(PhaseTimes& /*times*/) {
  arenas_.clear();
  images_ = ThreadImages(shape_.image_size());
}

void TiledLayout::forward(int subset, std::span<const float> image, std::span<float> sums) {
  std::ranges::fill(sums, 0.0F);
  for_each_thread("sparse::tiled::forward", [&](int thread) {
    [[maybe_unused]] const FlushDenormals flush;
    with_single_entries(shape_.coding, [&]<class C>(C) {
      std::vector<double> own;  // A row may be very long.
      for (const Panel& panel : panels_[subset][thread]) {
        own.assign(panel.parts.size() * C::lanes, 0);
        for_each_entry<C>(
            panel, image.data(),
            [to = own.data(), from = image.data()](Index part, Index cell, float value) {
              for (int i = 0; i < C::lanes; ++i) to[part + i] += value * from[cell + i];
            });
        for (Index k = 0; k < std::ssize(own); ++k) {
          const auto [row, twist] = panel.parts[k / C::lanes];
          sums[row * C::lanes + ((k % C::lanes) ^ twist)] += static_cast<float>(own[k]);
        }
      }
    });
  });
}

void TiledLayout::back(int subset, std::span<const float> weights, std::span<float> image) {
  for_each_thread("sparse::tiled::back", [&](int thread) {
    [[maybe_unused]] const FlushDenormals flush;
    with_single_entries(shape_.coding, [&]<class C>(C) {
      std::vector<float> own;
      for (const Panel& panel : panels_[subset][thread]) {
        own.resize(panel.parts.size() * C::lanes);
        for (Index k = 0; k < std::ssize(own); ++k) {
          const auto [row, twist] = panel.parts[k / C::lanes];
          own[k] = weights[row * C::lanes + ((k % C::lanes) ^ twist)];
        }
        for_each_entry<C>(
            panel, images_.of(thread),
            [to = images_.of(thread), from = own.data()](Index part, Index cell, float value) {
              for (int i = 0; i < C::lanes; ++i) to[cell + i] += value * from[part + i];
            });
      }
    });
  });
  images_.sum_into(image);
}

Index TiledLayout::bytes_held() const {
  Index bytes = 0;
  for (const auto& threads : panels_) {
    for (const auto& panels : threads) {
      for (const Panel& panel : panels) bytes += panel.places.bytes() + panel.values.bytes();
    }
  }
  return bytes;
}

}  // namespace recko
