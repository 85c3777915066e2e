#include "core/sparse/layouts/bundle_set.hpp"

#include <bit>
#include <numeric>
#include <utility>

#include "core/sparse/rows/row_order.hpp"

namespace recko {
namespace {

/// With fewer, the slots would take much of the memory that a transpose does.
constexpr Index least_blocks_for_slot = 3;
constexpr Index most_slots_in_run = Index{1} << 23;
/// A piece is cut into this many clumps of rows, whatever the threads, which are bundled apart.
constexpr Index clumps = 8;

struct Candidate {
  Part* part;
  std::uint32_t number;
  RowEnds ends;

  std::span<const std::uint32_t> headers() const { return {part->headers, part->blocks}; }
  Index groups() const { return divide_up(part->blocks, blocks_in_group); }
  Index bytes() const { return round_up(4 * (blocks_in_group * groups() + part->entries), 32); }
};

struct Gathered {
  std::vector<Candidate> rows;
  std::vector<std::uint32_t> blocks;
};

float square_distance(const RowEnds& a, const RowEnds& b) {
  std::array<float, 2> sums{};
  for (int k = 0; k < 6; ++k) {
    sums[0] += (a[k] - b[k]) * (a[k] - b[k]);
    sums[1] += (a[k] - b[(k + 3) % 6]) * (a[k] - b[(k + 3) % 6]);
  }
  return std::min(sums[0], sums[1]);
}

/// Each bundle starts from the first row that is left, and takes the nearest for as long as they
/// fit.
std::vector<Gathered> gather_bundles(std::vector<Candidate> left, Index image_blocks) {
  constexpr Index most_tried = 128;
  constexpr int most_misses = 12;
  std::vector<Gathered> bundles;
  std::vector<std::uint32_t> taken_by(image_blocks);
  std::vector<std::pair<float, Index>> order;
  for (std::uint32_t mark = 1; !left.empty(); ++mark) {
    order.resize(left.size());
    for (Index i = 0; i < std::ssize(left); ++i)
      order[i] = {square_distance(left[0].ends, left[i].ends), i};
    const auto tried = std::span(order).first(std::min(most_tried, std::ssize(order)));
    std::ranges::partial_sort(order, order.begin() + std::ssize(tried));
    Gathered bundle;
    int misses = 0;
    for (const auto& [distance, i] : tried) {
      const auto is_new = [&](std::uint32_t header) { return taken_by[header >> 8U] != mark; };
      if (std::ssize(bundle.blocks) + std::ranges::count_if(left[i].headers(), is_new) >=
          bundle_blocks) {
        if (++misses == most_misses) break;
        continue;
      }
      for (const std::uint32_t header : left[i].headers()) {
        if (std::exchange(taken_by[header >> 8U], mark) != mark)
          bundle.blocks.push_back(header >> 8U);
      }
      bundle.rows.push_back(left[i]);
      left[i].part = nullptr;
    }
    std::erase_if(left, [](const Candidate& row) { return row.part == nullptr; });
    std::ranges::sort(bundle.blocks);
    bundles.push_back(std::move(bundle));
  }
  return bundles;
}

std::vector<Gathered> bundles_of(std::vector<CodedRows>& piece, Index first_row,
                                 Index image_blocks) {
  std::vector<Candidate> rows;
  std::vector<RowEnds> ends;
  auto number = static_cast<std::uint32_t>(first_row);
  for (CodedRows& coded : piece) {
    for (std::size_t i = 0; i < coded.ends.size(); ++i) {
      const Candidate row{&coded.parts[i], static_cast<std::uint32_t>(number + i), coded.ends[i]};
      if (row.part->blocks == 0 || row.groups() > most_groups_in_row ||
          row.part->entries > most_entries_in_row)
        continue;
      rows.push_back(row);
      ends.push_back(row.ends);
    }
    number += coded.rows.size();
  }
  const std::vector<std::uint32_t> order = by_nearness(ends);
  std::vector<std::vector<Gathered>> found(clumps);
  for_each_task("sparse::bundles::gather", clumps, [&](Index clump) {
    std::vector<Candidate> own;
    for (Index i = std::ssize(rows) * clump / clumps; i < std::ssize(rows) * (clump + 1) / clumps;
         ++i)
      own.push_back(rows[order[i]]);
    found[clump] = gather_bundles(std::move(own), image_blocks);
  });
  std::vector<Gathered> all;
  for (auto& some : found) std::ranges::move(some, std::back_inserter(all));
  return all;
}

/// The four blocks of a step come from different banks of shared memory, as far as that is
/// possible.
void write_row(const Candidate& row, const std::vector<std::uint32_t>& blocks, std::byte* out) {
  struct Source {
    std::uint32_t header;
    const float* values;
  };
  thread_local std::array<std::vector<Source>, 4> banks;
  for (auto& bank : banks) bank.clear();
  const auto* from = static_cast<const float*>(row.part->values());
  std::uint32_t own = 0;
  for (const std::uint32_t header : row.headers()) {
    while (blocks[own] != header >> 8U) ++own;
    banks[own % 4].push_back({own << 8U | (header & 0xffU), from});
    from += std::popcount(header & 0xffU);
  }
  auto* headers = reinterpret_cast<std::uint32_t*>(out);
  auto* values = reinterpret_cast<float*>(headers + blocks_in_group * row.groups());
  std::uint32_t offset = 0;
  for (Index i = 0; i < blocks_in_group * row.groups(); ++i) {
    auto* bank = &banks[i % 4];
    if (bank->empty()) bank = std::ranges::max_element(banks, {}, &std::vector<Source>::size);
    std::uint32_t& header = headers[i / 16 * 16 + i % 4 * 4 + i / 4 % 4];
    header = (bundle_blocks - 1U) << 8U;
    if (bank->empty()) continue;
    const Source source = bank->back();
    bank->pop_back();
    header = offset << 19U | source.header;
    const unsigned entries = std::popcount(source.header & 0xffU);
    for (unsigned k = 0; k < entries; ++k) values[offset++] = source.values[k];
  }
}

}  // namespace

bool BundleSet::suits(const LayoutShape& shape, double row_bytes) {
  return shape.coding.block == 8 && shape.coding.lanes == 1 &&
         shape.coding.values == ValueWidth::exact && row_bytes > 6000;
}

void BundleSet::take_from(std::vector<CodedRows>& piece, Index first_row, Index image_blocks,
                          Staging& staging, PhaseTimes& times) {
  Stopwatch watch;
  const std::vector<Gathered> bundles = bundles_of(piece, first_row, image_blocks);
  Index blocks = 0;
  Index slots = 0;
  std::vector<Index> first_byte{0};
  for (const Gathered& bundle : bundles) {
    slots += std::ssize(bundle.blocks);
    first_byte.push_back(first_byte.back());
    for (const Candidate& row : bundle.rows) {
      blocks += row.part->blocks;
      first_byte.back() += row.bytes();
    }
  }
  times[Phase::build] += watch.lap();
  if (blocks <= least_blocks_for_slot * slots) return;
  const std::byte* data =
      data_
          .emplace_back(staging.send(first_byte, times,
                                     [&](Index i, std::span<std::byte> out) {
                                       for (const Candidate& row : bundles[i].rows) {
                                         write_row(row, bundles[i].blocks, out.data());
                                         out = out.subspan(row.bytes());
                                       }
                                     }))
          .data();
  for (const Gathered& bundle : bundles) {
    if (runs_.empty() || std::ssize(runs_.back().listed_blocks) > most_slots_in_run)
      runs_.emplace_back();
    Run& run = runs_.back();
    const auto count = [](const auto& list) { return static_cast<std::uint32_t>(list.size()); };
    run.listed.push_back({count(run.listed_rows), count(bundle.rows), count(run.listed_blocks),
                          count(bundle.blocks)});
    run.listed_blocks.insert(run.listed_blocks.end(), bundle.blocks.begin(), bundle.blocks.end());
    for (const Candidate& row : bundle.rows) {
      run.listed_rows.push_back({reinterpret_cast<const std::uint32_t*>(data), row.number,
                                 static_cast<std::uint16_t>(row.groups()),
                                 static_cast<std::uint16_t>(divide_up(row.bytes(), 128))});
      data += row.bytes();
      row.part->blocks = row.part->entries = 0;
    }
  }
}

void BundleSet::finish(Index image_blocks) {
  for (Run& run : runs_) {
    // The longest start first, so that none is left to run alone.
    std::ranges::sort(run.listed, std::greater(), &Bundle::rows);
    run = {{},
           {},
           {},
           {Memory::device, "sparse::bundles::bundles", run.listed},
           {Memory::device, "sparse::bundles::rows", run.listed_rows},
           {Memory::device, "sparse::bundles::blocks", run.listed_blocks},
           {run.listed_blocks, image_blocks}};
  }
}

Index BundleSet::most_slots() const {
  Index most = 0;
  for (const Run& run : runs_) most = std::max(most, run.blocks.size());
  return most;
}

Index BundleSet::bytes() const {
  Index total = 0;
  for (const auto& piece : data_) total += piece.bytes();
  for (const Run& run : runs_)
    total += run.bundles.bytes() + run.rows.bytes() + run.blocks.bytes() + run.slots.bytes();
  return total;
}

Index BundleSet::bytes_moved() const {
  Index total = bytes();
  for (const Run& run : runs_) total += 64 * run.blocks.size();
  return total;
}

void BundleSet::multiply(const BundleWork& work, std::span<float> result) const {
  for (const Run& run : runs_) {
    multiply_bundles({run.bundles.span(), run.rows.data(), run.blocks.data()}, work);
    if (work.partial != nullptr) add_long_lists(run.slots.lists(), work.partial, result);
    if (work.ratios.counts != nullptr) note_means(run.rows.span(), work.ratios, work.row_values);
  }
}

}  // namespace recko
