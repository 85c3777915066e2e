#pragma once

// The kinds of layout: when each pays, what it will hold, and how one is made.

#include "core/sparse/layouts/survey.hpp"

namespace recko {

enum class LayoutKind { fused, tiled, sliced, sliced_without_transpose, plain, matrix_free };

constexpr bool is_for_host(LayoutKind kind) {
  return kind == LayoutKind::fused || kind == LayoutKind::tiled;
}

/// Blocks of 8 cost about as much as this many single entries, in bytes and in instructions.
inline constexpr double entries_that_pay_for_a_block = 2.25;

/// Whether entries have so few neighbours, in so large an image, that a CPU should tile them.
inline bool is_scattered(double entries_per_block, const LayoutShape& shape) {
  return entries_per_block < 1.2 && shape.image_size() > 250000;  // Both are tuning choices.
}

/// The bytes that a layout will hold for `rows` rows of `expected` entries in all.
double layout_bytes(LayoutKind kind, const LayoutShape& shape, const Survey::Rates& rates,
                    double rows, double expected);

/// The bytes of coded rows for each expected entry.
double coded_bytes(const Coding& coding, const Survey::Rates& rates);

/// For every kind but matrix_free, which is no Layout.
std::unique_ptr<Layout> make_layout(LayoutKind kind, const LayoutShape& shape, Place place);

}  // namespace recko
