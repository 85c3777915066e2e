#include "core/sparse/layouts/segments.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/sparse/layouts/slice.hpp"

namespace recko {
namespace {

std::uint32_t count_entries(const Coding& coding, const std::uint32_t* headers,
                            std::uint32_t blocks) {
  if (coding.block == 1) return blocks;
  std::uint32_t entries = 0;
  for (std::uint32_t i = 0; i < blocks; ++i) entries += std::popcount(headers[i] & 0xffU);
  return entries;
}

/// Appends `rest` in equal lengths that are short enough.
void append_cut(const Coding& coding, Index longest, Segment rest, Segments& out) {
  for (Index cuts = divide_up(rest.blocks, longest); cuts > 1; --cuts) {
    Segment first = rest;
    const Index burst = Index{units_in_warp(coding.block)} * steps_in_burst(coding.block);
    first.blocks = static_cast<std::uint32_t>(round_up(rest.blocks / cuts, burst));
    first.entries = count_entries(coding, first.headers, first.blocks);
    out.push_back(first);
    rest.headers += first.blocks;
    rest.values += Index{first.entries} * bytes_of(coding.values);
    rest.blocks -= first.blocks;
    rest.entries -= first.entries;
  }
  if (rest.blocks > 0) out.push_back(rest);
}

Segments joined(const std::vector<Segments>& lists) {
  std::vector<std::size_t> starts{0};
  for (const auto& list : lists) starts.push_back(starts.back() + list.size());
  Segments all(starts.back());
  for_each_thread("sparse::segments::join",
                  [&](int t) { std::ranges::copy(lists[t], all.data() + starts[t]); });
  return all;
}

/// Calls visit(number, part) for the parts of the host threads that fall to a worker.
template <class Visit>
void for_each_part(const std::vector<CodedRows>& piece, int worker, int workers,
                   const Visit& visit) {
  const Index begin = std::ssize(piece) * worker / workers;
  const Index end = std::ssize(piece) * (worker + 1) / workers;
  std::uint32_t number = 0;
  for (Index thread = 0; thread < end; ++thread) {
    if (thread < begin) {
      number += static_cast<std::uint32_t>(piece[thread].parts.size());
    } else {
      for (const Part& part : piece[thread].parts) visit(number++, part);
    }
  }
}

}  // namespace

Index longest_segment(const Coding& coding) { return coding.block == 8 ? 512 : 2048; }

Segments row_segments(const Coding& coding, const std::vector<CodedRows>& piece, Index first_row) {
  const unsigned shift = coding.block == 8 ? 8 : 0;
  const auto tile = static_cast<std::uint32_t>(tile_blocks(coding));
  const Index longest = longest_segment(coding);
  std::vector<Segments> lists(piece.size());
  for_each_thread("sparse::segments::cut", [&](int thread) {
    auto output = static_cast<std::uint32_t>(first_row);
    for (int before = 0; before < thread; ++before) output += piece[before].rows.size();
    const CodedRows& coded = piece[thread];
    Segments list;
    for (Index row = 0; row < std::ssize(coded.rows); ++row, ++output) {
      for (const Part& part : coded.parts_of(row)) {
        const auto* values = static_cast<const std::byte*>(part.values());
        const std::uint32_t twist = static_cast<std::uint32_t>(part.twist) << twist_shift;
        for (const auto *at = part.headers, *last = at + part.blocks; at != last;) {
          const std::uint32_t base = (*at >> shift) / tile * tile;
          const auto* end = std::find_if(
              at, last, [&](std::uint32_t header) { return (header >> shift) >= base + tile; });
          const auto blocks = static_cast<std::uint32_t>(end - at);
          const std::uint32_t entries = count_entries(coding, at, blocks);
          append_cut(coding, longest, {at, values, blocks, entries, base, base, output | twist},
                     list);
          values += Index{entries} * bytes_of(coding.values);
          at = end;
        }
      }
    }
    lists[thread] = std::move(list);
  });
  return joined(lists);
}

void Transposer::turn_counts_into_places(int workers) {
  starts_.resize(outputs_ + 1);
  for_each_range("sparse::transpose::total", outputs_, [&](Index begin, Index end) {
    std::fill(starts_.begin() + begin, starts_.begin() + end, Cursor{});
    for (int worker = 0; worker < workers; ++worker) {
      for (Index output = begin; output < end; ++output) {
        starts_[output].header += cursors_[worker][output].header;
        starts_[output].value += cursors_[worker][output].value;
      }
    }
  });
  Cursor total{};
  for (Cursor& start : starts_) {
    const Cursor count = &start == &starts_.back() ? Cursor{} : start;
    start = total;
    total.header += count.header;
    total.value += count.value;
  }
  for_each_range("sparse::transpose::place", outputs_, [&](Index begin, Index end) {
    for (Index output = begin; output < end; ++output) {
      Cursor next = starts_[output];
      for (int worker = 0; worker < workers; ++worker) {
        const Cursor count = cursors_[worker][output];
        cursors_[worker][output] = {next.header, next.value, next.value + count.value};
        next.header += count.header;
        next.value += count.value;
      }
    }
  });
}

template <class C>
void Transposer::sort(const std::vector<CodedRows>& piece, int workers) {
  using Value = typename C::Value;
  constexpr unsigned shift = C::block == 8 ? 8 : 0;
  constexpr std::uint32_t mask = (1U << shift) - 1;
  const auto entries_of = [](std::uint32_t header) -> unsigned {
    return C::block == 8 ? std::popcount(header & mask) : 1;
  };
  for_each_thread("sparse::transpose::count", [&](int worker) {
    if (worker >= workers) return;
    cursors_[worker].assign(outputs_, {});
    Cursor* cursors = cursors_[worker].data();
    for_each_part(piece, worker, workers, [&](std::uint32_t, const Part& part) {
      for (const std::uint32_t header : std::span(part.headers, part.blocks)) {
        cursors[header >> shift].header += 1;
        cursors[header >> shift].value += entries_of(header);
      }
    });
  });
  turn_counts_into_places(workers);
  for_each_thread("sparse::transpose::move", [&](int worker) {
    if (worker >= workers) return;
    Cursor* cursors = cursors_[worker].data();
    std::uint32_t* headers = headers_.data();
    auto* values = reinterpret_cast<Value*>(values_.data());
    for_each_part(piece, worker, workers, [&](std::uint32_t number, const Part& part) {
      const auto* from = static_cast<const Value*>(part.values());
      for (std::uint32_t i = 0; i < part.blocks; ++i) {
        const Cursor& later = cursors[part.headers[std::min(i + 12, part.blocks - 1)] >> shift];
        __builtin_prefetch(headers + later.header, 1);
        __builtin_prefetch(values + later.value + C::block - 1, 1);
        const std::uint32_t header = part.headers[i];
        const Cursor cursor = cursors[header >> shift];
        const unsigned entries = entries_of(header);
        headers[cursor.header] = number << shift | (header & mask);
        // A copy of fixed length is faster, as long as it stays within this worker's stretch.
        if (cursor.value + C::block <= cursor.value_end) {
          std::memcpy(values + cursor.value, from, C::block * sizeof(Value));
        } else {
          std::copy_n(from, entries, values + cursor.value);
        }
        cursors[header >> shift] = {cursor.header + 1, cursor.value + entries, cursor.value_end};
        from += entries;
      }
    });
  });
}

Segments Transposer::segments(const std::vector<CodedRows>& piece, Index first_part) {
  Index blocks = 0;
  Index entries = 0;
  for_each_part(piece, 0, 1, [&](std::uint32_t, const Part& part) {
    blocks += part.blocks;
    entries += part.entries;
  });
  narrow<std::uint32_t>(entries + 8, "a piece of the matrix");
  const Index width = bytes_of(coding_.values);
  headers_.make_room(Memory::host, "sparse::transpose::headers", blocks, blocks / 8);
  values_.make_room(Memory::host, "sparse::transpose::values", (entries + 8) * width,
                    entries / 8 * width);

  // A worker has a cursor for each output, so a small piece of a large image gets few workers.
  const auto workers = static_cast<int>(std::clamp<Index>(blocks / outputs_, 1, std::ssize(piece)));
  cursors_.resize(piece.size());
  with_coding({coding_.block, 1, coding_.values},
              [&]<class C>(C) { sort<Coded<C::block, 1, typename C::Value>>(piece, workers); });

  const Index longest = longest_segment(coding_);
  const Index threads = std::ssize(piece);
  std::vector<Segments> lists(threads);
  for_each_thread("sparse::transpose::cut", [&](int thread) {
    Segments list;
    for (Index at = outputs_ * thread / threads; at < outputs_ * (thread + 1) / threads; ++at) {
      const Cursor start = starts_[at];
      const Cursor end = starts_[at + 1];
      append_cut(coding_, longest,
                 {headers_.data() + start.header, values_.data() + start.value * width,
                  end.header - start.header, end.value - start.value,
                  static_cast<std::uint32_t>(first_part), 0, static_cast<std::uint32_t>(at)},
                 list);
    }
    lists[thread] = std::move(list);
  });
  return joined(lists);
}

}  // namespace recko
