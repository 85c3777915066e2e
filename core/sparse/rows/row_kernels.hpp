#pragma once

// One coded row times an image, and its transpose, on one CPU core. C is a Coded type. Row values
// are Octets in which element i belongs to lane i mod C::lanes. The loops are kept out of line,
// where the compiler has registers enough for them.

#include <algorithm>
#include <array>

#include "core/sparse/rows/coded_rows.hpp"
#include "core/sparse/rows/octet.hpp"

namespace recko {

/// Pulls the next row from memory a line at a time, while this one is worked on. Without it the
/// memory would sit idle throughout each back product.
struct ReadAhead {
  const void* start = nullptr;
  Index stride = 0;
  Index done = 0;

  /// Called once for every four blocks.
  void step() {
    prefetch(start, done);
    done += stride;
  }
};

/// Walks along a part of a row.
template <class C>
class BlockReader {
 public:
  explicit BlockReader(const Part& part)
      : headers_(part.headers),
        values_(static_cast<const typename C::Value*>(part.values())),
        filled_(C::block == 8 && sizeof(*values_) == 2 && part.entries == 8 * part.blocks) {}

  /// Calls visit(k, first_cell, values) for the next blocks, with k = 0, 1, 2, 3, 0, ... The values
  /// are an Octet with zeros for absent cells, or a float for a single entry.
  template <class Visit>
  [[gnu::always_inline]] void read(Index count, ReadAhead& ahead, const Visit& visit) {
    filled_ ? read_as<true>(count, ahead, visit) : read_as<false>(count, ahead, visit);
  }

 private:
  template <bool Filled, class Visit>
  [[gnu::always_inline]] void read_as(Index count, ReadAhead& read_ahead, const Visit& visit) {
    ReadAhead ahead = read_ahead;  // Local copies stay in registers.
    const auto* values = values_;
    const auto one = [&](int k, std::uint32_t header) {
      if constexpr (C::block == 1) {
        visit(k, Index{header}, to_float(*values++));
      } else {
        visit(k, Index{header >> 8U} * 8,
              Filled ? load(values) : expand(load(values), header & 0xffU));
        values += Filled ? 8 : std::popcount(header & 0xffU);
      }
    };
    const std::uint32_t* at = headers_;
    const std::uint32_t* end = at + count;
    for (; end - at >= 4; at += 4) {
      ahead.step();
      // Hardened CPUs make loads wait for the addresses of earlier stores, so headers come first.
      const auto [a, b, c, d] = std::array{at[0], at[1], at[2], at[3]};
      one(0, a);
      one(1, b);
      one(2, c);
      one(3, d);
    }
    for (; at != end; ++at) one(0, *at);
    headers_ = end;
    values_ = values;
    read_ahead = ahead;
  }

  const std::uint32_t* headers_;
  const typename C::Value* values_;
  bool filled_;
};

/// The values for Octet `k` of a block's part of the image, each repeated for all lanes.
template <int Lanes>
inline Octet for_lanes(Octet values, int k) {
  if constexpr (Lanes == 1) return values;
  return permute(values, (OctetBits{0, 1, 2, 3, 4, 5, 6, 7} + 8 * k) / Lanes);
}

/// The lanes of one cell, in a vector of their own width.
template <int Lanes>
struct Cell {
  typedef float Type __attribute__((vector_size(4 * Lanes), aligned(4)));  // NOLINT(*-use-using)
};
template <>
struct Cell<1> {
  using Type = float;
};

/// Adds up the elements of each lane, and gives them all the sum.
template <int Lanes>
inline Octet sum_by_lane(Octet octet) {
#pragma GCC unroll 3
  for (int twist = 4; twist >= Lanes; twist /= 2) octet += twisted(octet, twist);
  return octet;
}

template <class C>
[[gnu::noinline]] Octet stretch_product(BlockReader<C>& reader, Index count, const float* image,
                                        ReadAhead& ahead) {
  if constexpr (C::block == 8) {
    std::array<Octet, 4> sums{};
    reader.read(count, ahead, [&](int k, Index cell, Octet block) {
#pragma GCC unroll 8
      for (int i = 0; i < C::lanes; ++i) {
        sums[(k + i) % 4] +=
            for_lanes<C::lanes>(block, i) * load(image + cell * C::lanes + Index{8} * i);
      }
    });
    return sum_by_lane<C::lanes>((sums[0] + sums[1]) + (sums[2] + sums[3]));
  } else {
    using Lanes = typename Cell<C::lanes>::Type;
    Lanes even{};
    Lanes odd{};
    reader.read(count, ahead, [&](int k, Index cell, float value) {
      Lanes lanes;
      std::memcpy(&lanes, image + cell * C::lanes, sizeof(lanes));
      (k % 2 == 0 ? even : odd) += value * lanes;
    });
    even += odd;
    if constexpr (C::lanes == 1) return Octet{} + even;
    Octet sum{};
    std::memcpy(&sum, &even, sizeof(even));
    return sum_by_lane<C::lanes>(sum);
  }
}

using WideOctet = double __attribute__((vector_size(64), aligned(8)));

/// The row's sums. Stretches are added in double precision, so long rows lose no accuracy.
template <class C>
inline Octet row_product(std::span<const Part> parts, const float* image, ReadAhead& ahead) {
  constexpr Index stretch = 1024;  // A tuning choice.
  Octet total{};
  for (const Part& part : parts) {
    BlockReader<C> reader(part);
    Octet sum = stretch_product(reader, std::min<Index>(stretch, part.blocks), image, ahead);
    if (part.blocks > stretch) {
      WideOctet wide = __builtin_convertvector(sum, WideOctet);
      for (Index left = part.blocks - stretch; left > 0; left -= stretch) {
        wide += __builtin_convertvector(
            stretch_product(reader, std::min(stretch, left), image, ahead), WideOctet);
      }
      sum = __builtin_convertvector(wide, Octet);
    }
    total += C::lanes > 1 ? twisted(sum, part.twist) : sum;
  }
  return total;
}

/// image += row^T weights
template <class C>
[[gnu::noinline]] void add_row(std::span<const Part> parts, Octet row_weights, float* image,
                               ReadAhead& ahead) {
  for (const Part& part : parts) {
    const Octet weights = C::lanes > 1 ? twisted(row_weights, part.twist) : row_weights;
    BlockReader<C>(part).read(part.blocks, ahead, [=](int, Index cell, auto values) {
      float* to = image + cell * C::lanes;
      if constexpr (C::block == 8) {
#pragma GCC unroll 8
        for (int i = 0; i < C::lanes; ++i, to += 8)
          store(to, load(to) + for_lanes<C::lanes>(values, i) * weights);
      } else if constexpr (C::lanes == 8) {
        store(to, load(to) + values * weights);
      } else {
        for (int i = 0; i < C::lanes; ++i) to[i] += values * weights[i];
      }
    });
  }
}

/// A row of one part and one lane spends half of its instructions on unpacking blocks. These two
/// share that work: the forward product leaves the blocks in `unpacked` for the back product.
template <class C>
[[gnu::noinline]] float unpacking_product(const Part& part, const float* image, Octet* unpacked,
                                          ReadAhead& ahead) {
  std::array<Octet, 4> sums{};
  BlockReader<C>(part).read(part.blocks, ahead, [&](int k, Index cell, Octet block) {
    *unpacked++ = block;
    sums[k] += block * load(image + cell);
  });
  return sum_by_lane<1>((sums[0] + sums[1]) + (sums[2] + sums[3]))[0];
}

[[gnu::noinline]] inline void add_unpacked(const Part& part, const Octet* unpacked, float weight,
                                           float* image, ReadAhead& read_ahead) {
  ReadAhead ahead = read_ahead;
  const auto one = [&](std::uint32_t header) {
    float* to = image + Index{header >> 8U} * 8;
    store(to, load(to) + *unpacked++ * weight);
  };
  const std::uint32_t* at = part.headers;
  const std::uint32_t* end = at + part.blocks;
  for (; end - at >= 4; at += 4) {
    ahead.step();
    for (const std::uint32_t header : std::array{at[0], at[1], at[2], at[3]}) one(header);
  }
  for (; at != end; ++at) one(*at);
  read_ahead = ahead;
}

/// add_row() in double precision, for sums whose rounding would bias every iteration alike.
template <class C>
[[gnu::noinline]] void add_row_exactly(std::span<const Part> parts, const WideOctet& row_weights,
                                       double* image) {
  ReadAhead none{image};
  for (const Part& part : parts) {
    WideOctet weights;
    for (int i = 0; i < 8; ++i) weights[i] = row_weights[i ^ part.twist];
    BlockReader<C>(part).read(part.blocks, none, [&](int, Index cell, auto values) {
      double* to = image + cell * C::lanes;
      if constexpr (C::block == 8) {
#pragma GCC unroll 8
        for (int i = 0; i < C::lanes; ++i) {
          reinterpret_cast<WideOctet*>(to)[i] +=
              __builtin_convertvector(for_lanes<C::lanes>(values, i), WideOctet) * weights;
        }
      } else {
        for (int i = 0; i < C::lanes; ++i) to[i] += values * weights[i];
      }
    });
  }
}

/// A row's lanes, repeated to fill an Octet.
template <int Lanes>
inline Octet repeated(const float* lanes) {
  Octet octet{};
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) octet[i] = lanes[i % Lanes];
  return octet;
}

}  // namespace recko
