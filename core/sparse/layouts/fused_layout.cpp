#include "core/sparse/layouts/fused_layout.hpp"

#include <numeric>

#include "core/device/bandwidth.hpp"
#include "core/sparse/rows/row_kernels.hpp"
#include "core/sparse/rows/row_order.hpp"

namespace recko {
namespace {

/// Short rows go through each stage a few at a time, so that their waits overlap.
constexpr Index rows_in_batch = 16;

template <class C>
const char* end_of(const Part& part) {
  return static_cast<const char*>(part.values()) + part.entries * sizeof(typename C::Value);
}

/// Calls body(begin, end, ahead) for batches of rows. `ahead` fetches the next batch in the course
/// of `sweeps` over this one.
template <class C, class Body>
void for_each_row_batch(const CodedRows& coded, int sweeps, const Body& body) {
  const Index rows = std::ssize(coded.rows);
  for (Index begin = 0, end = 0; begin < rows; begin = end) {
    Index blocks = 0;
    for (; end < rows && end - begin < rows_in_batch && blocks < 256; ++end) {
      for (const Part& part : coded.parts_of(end)) blocks += part.blocks;
    }
    const auto next = coded.parts_of(std::min(end, rows - 1));
    const auto* start = reinterpret_cast<const char*>(next.front().headers);
    const Index bytes = (end_of<C>(next.back()) - start) * (end - begin);
    const Index stride = std::min<Index>(64, divide_up(bytes, blocks / 4 * sweeps + 1));
    body(begin, end, ReadAhead{start, stride});
  }
}

template <class C>
void forward_rows(const CodedRows& coded, Index begin, Index end, const float* image, float* sums,
                  ReadAhead& ahead) {
  for (Index row = begin; row < end; ++row, sums += C::lanes) {
    const Octet sum = row_product<C>(coded.parts_of(row), image, ahead);
    std::memcpy(sums, &sum, sizeof(float) * C::lanes);
  }
}

template <class C>
void back_rows(const CodedRows& coded, Index begin, Index end, const float* weights, float* image,
               ReadAhead& ahead) {
  for (Index row = begin; row < end; ++row, weights += C::lanes) {
    add_row<C>(coded.parts_of(row), repeated<C::lanes>(weights), image, ahead);
  }
}

constexpr std::size_t most_unpacked_blocks = 2048;  // A tuning choice.

template <class C>
bool is_worth_unpacking(const Part& part) {
  const bool packed = sizeof(typename C::Value) == 4 || part.entries < 8 * part.blocks;
  return C::block == 8 && C::lanes == 1 && packed && part.blocks <= most_unpacked_blocks;
}

/// With `sample`, the two halves of every 16th batch are timed.
template <class C>
void fused_rows(const CodedRows& coded, Index first_row, const float* image, const RowRule& rule,
                float* result, PhaseTimes* sample) {
  Stopwatch watch;
  Index batch = 0;
  std::array<float, rows_in_batch * C::lanes> values{};
  std::array<Octet, most_unpacked_blocks> unpacked;
  for_each_row_batch<C>(coded, 2, [&](Index begin, Index end, ReadAhead ahead) {
    const bool timed = sample != nullptr && batch++ % 16 == 0;
    if (timed) watch.lap();
    const Part& part = coded.parts_of(begin).front();
    const bool unpacks = end == begin + 1 && is_worth_unpacking<C>(part);
    if constexpr (C::block == 8 && C::lanes == 1) {
      if (unpacks) values[0] = unpacking_product<C>(part, image, unpacked.data(), ahead);
    }
    if (!unpacks) forward_rows<C>(coded, begin, end, image, values.data(), ahead);
    rule.apply_to_rows(first_row + begin, std::span(values).first((end - begin) * C::lanes));
    if (timed) (*sample)[Phase::forward] += watch.lap();
    unpacks ? add_unpacked(part, unpacked.data(), values[0], result, ahead)
            : back_rows<C>(coded, begin, end, values.data(), result, ahead);
    if (timed) (*sample)[Phase::back] += watch.lap();
  });
}

}  // namespace

FusedLayout::FusedLayout(const LayoutShape& shape)
    : Layout(shape), shares_(shape.subsets, std::vector<Share>(host_threads())) {}

/// A small image stays in the cache in any order, and short rows are best read one after another.
bool FusedLayout::wants_ends(double row_bytes) const {
  return shape_.image_size() > 100000 && row_bytes > 1024;  // Both are tuning choices.
}

void FusedLayout::add_piece(int subset, std::vector<CodedRows> piece, PhaseTimes& times) {
  const Stopwatch watch;
  for_each_thread("sparse::fused::order", [&](int thread) {
    if (!piece[thread].ends.empty()) piece[thread] = in_near_order(piece[thread]);
  });
  times[Phase::build] += watch.seconds();
  record_rows(subset, piece);
  Index first_row = 0;
  for (std::size_t thread = 0; thread < piece.size(); ++thread) {
    const Index count = std::ssize(piece[thread].rows);
    shares_[subset][thread] = {std::move(piece[thread]), first_row};
    first_row += count;
  }
}

void FusedLayout::finish(PhaseTimes& /*times*/) { images_ = ThreadImages(shape_.image_size()); }

void FusedLayout::forward(int subset, std::span<const float> image, std::span<float> sums) {
  for_each_thread("sparse::fused::forward", [&](int thread) {
    [[maybe_unused]] const FlushDenormals flush;
    const Share& share = shares_[subset][thread];
    with_coding(shape_.coding, [&]<class C>(C) {
      for_each_row_batch<C>(share.coded, 1, [&](Index begin, Index end, ReadAhead ahead) {
        forward_rows<C>(share.coded, begin, end, image.data(),
                        &sums[(share.first_row + begin) * C::lanes], ahead);
      });
    });
  });
}

void FusedLayout::back(int subset, std::span<const float> weights, std::span<float> image) {
  for_each_thread("sparse::fused::back", [&](int thread) {
    [[maybe_unused]] const FlushDenormals flush;
    const Share& share = shares_[subset][thread];
    with_coding(shape_.coding, [&]<class C>(C) {
      for_each_row_batch<C>(share.coded, 1, [&](Index begin, Index end, ReadAhead ahead) {
        back_rows<C>(share.coded, begin, end, &weights[(share.first_row + begin) * C::lanes],
                     images_.of(thread), ahead);
      });
    });
  });
  images_.sum_into(image);
}

void FusedLayout::round_trip(int subset, std::span<const float> image, const RowRule& rule,
                             std::span<float> result, Probe& probe) {
  std::vector<PhaseTimes> samples(host_threads());
  for_each_thread("sparse::fused::round_trip", [&](int thread) {
    [[maybe_unused]] const FlushDenormals flush;
    const Share& share = shares_[subset][thread];
    with_coding(shape_.coding, [&]<class C>(C) {
      fused_rows<C>(share.coded, share.first_row, image.data(), rule, images_.of(thread),
                    probe.times() != nullptr ? &samples[thread] : nullptr);
    });
  });
  for (std::size_t thread = 1; thread < samples.size(); ++thread) samples[0] += samples[thread];
  probe.mark(samples[0]);
  images_.sum_into(result);
  probe.mark(Place::host, Phase::reduce);
}

Index FusedLayout::bytes_held() const {
  Index bytes = 0;
  for (const Arena& arena : arenas_) {
    for (const auto stretch : arena.contents()) bytes += std::ssize(stretch);
  }
  return bytes;
}

std::uint64_t FusedLayout::read_once() const {
  std::vector<std::uint64_t> sums(arenas_.size());
  for_each_thread("sparse::fused::read_once", [&](int thread) {
    for (const auto stretch : arenas_[thread].contents()) sums[thread] += read_on_thread(stretch);
  });
  return std::accumulate(sums.begin(), sums.end(), std::uint64_t{0});
}

}  // namespace recko
