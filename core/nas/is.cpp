#include "core/nas/is.hpp"

#include <fmt/format.h>

#include <numeric>

#include "core/device/scan.hpp"
#include "core/parallel/partition.hpp"

namespace recko::nas {

IntegerSort::IntegerSort(const Problem& problem, const Machine& machine, Counting counting)
    : size_(problem.is()),
      world_(machine.world),
      place_(machine.place),
      exchange_(world_, place_, machine.gpu_aware_mpi),
      histogram_(place_, size_.range(), counting),
      first_key_(size_.keys() * world_.rank() / world_.size()),
      keys_(memory_of(place_), "nas::is::keys",
            size_.keys() * (world_.rank() + 1) / world_.size() - first_key_),
      ranks_(memory_of(place_), "nas::is::ranks", size_.range()),
      picked_(memory_of(place_), "nas::is::picked", IsSize::checks) {
  if (world_.size() > 1) {
    const Index buckets = Index{1} << size_.bucket_bits;
    table_ = {memory_of(place_), "nas::is::table", grouping_table_size(keys_.size(), buckets)};
    starts_ = {memory_of(place_), "nas::is::starts", buckets};
    grouped_ = {memory_of(place_), "nas::is::grouped", keys_.size()};
  }
  ranks_.zero();
  make_keys(place_, problem.seed, first_key_, size_.key_bits, keys_.span());
  IntegerSort::iterate(1);
  passed_ = 0;
}

void IntegerSort::change_keys(int number) {
  set_key(place_, number - first_key_, number, keys_.span());
  set_key(place_, number + IsSize::iterations - first_key_,
          static_cast<std::uint32_t>(size_.range() - number), keys_.span());
}

void IntegerSort::resume(int iterations_done, std::span<const double> state) {
  for (int number = 1; number <= iterations_done; ++number) change_keys(number);
  passed_ = state[0];
}

IntegerSort::Share IntegerSort::exchange_keys() {
  if (world_.size() == 1) return {keys_.span(), 0, size_.range(), 0};
  const int shift = size_.key_bits - size_.bucket_bits;
  group_keys(place_, keys_.span(), shift, table_.span(), starts_.span(), grouped_.span());
  std::vector<std::uint32_t> starts = starts_.to_vector();
  starts.push_back(static_cast<std::uint32_t>(keys_.size()));
  std::vector<double> loads(starts_.size());
  for (std::size_t b = 0; b < loads.size(); ++b) loads[b] = starts[b + 1] - starts[b];
  world_.sum(loads);
  const auto cuts = partition(std::vector<float>(loads.begin(), loads.end()), world_.size());

  std::vector<Index> counts(world_.size());
  std::vector<Exchange::Message> sends(world_.size());
  for (int rank = 0; rank < world_.size(); ++rank) {
    counts[rank] = starts[cuts[rank + 1]] - starts[cuts[rank]];
    sends[rank] = {
        rank, std::as_writable_bytes(grouped_.span().subspan(starts[cuts[rank]], counts[rank]))};
  }
  counts = exchange_.trade(counts);
  const Index total = std::reduce(counts.begin(), counts.end());
  // With room for the two keys that each later iteration changes.
  received_.make_room(memory_of(place_), "nas::is::received", total, Index{2} * IsSize::iterations);
  std::vector<Exchange::Message> receives(world_.size());
  Keys room = received_.span();
  for (int rank = 0; rank < world_.size(); ++rank) {
    receives[rank] = {rank, std::as_writable_bytes(room.first(counts[rank]))};
    room = room.subspan(counts[rank]);
  }
  exchange_.deliver(sends, receives);
  const Index first = cuts[world_.rank()];
  return {received_.span().first(total), first << shift, cuts[world_.rank() + 1] << shift,
          static_cast<Index>(std::reduce(loads.begin(), loads.begin() + first))};
}

int IntegerSort::check_ranks(int number) {
  // Each number comes from the one process that has it.
  std::array<Index, IsSize::checks> found{};
  const auto look_up = [&](ConstKeys part, Index first) {
    for (Index& index : found) index -= first;
    pick(place_, part, found, picked_.span());
    const std::vector<std::uint32_t> own = picked_.to_vector();
    std::vector<double> all(own.begin(), own.end());
    world_.sum(all);
    std::copy(all.begin(), all.end(), found.begin());
  };
  for (int j = 0; j < IsSize::checks; ++j) found[j] = size_.check[j].index;
  look_up(keys_.span(), first_key_);
  look_up(ranks_.span().subspan(share_.lowest, share_.end - share_.lowest), share_.lowest);
  int passed = 0;
  for (int j = 0; j < IsSize::checks; ++j) {
    const IsSize::Check& check = size_.check[j];
    passed += found[j] == check.rank + Index{check.sign} * (number - check.lag) ? 1 : 0;
  }
  return passed;
}

double IntegerSort::iterate(int number) {
  change_keys(number);
  share_ = exchange_keys();
  const Keys own = ranks_.span().subspan(share_.lowest, share_.end - share_.lowest);
  zero_bytes(ranks_.memory(), own.data(), static_cast<Index>(own.size_bytes()));
  histogram_.add(share_.keys, ranks_.span());
  exclusive_scan(place_, static_cast<std::uint32_t>(share_.first_rank), own);
  return passed_ += check_ranks(number);
}

std::string IntegerSort::inspect() {
  Array<std::uint32_t> sorted(memory_of(place_), "nas::is::sorted", std::ssize(share_.keys));
  sorted.zero();
  const Index strays = place_keys(place_, share_.keys, share_.lowest, share_.end, share_.first_rank,
                                  ranks_.span(), sorted.span());
  // The processes' ranges of values rise, so keys in order within each are in order over all.
  std::array<double, 3> faults{
      static_cast<double>(strays + count_descents(place_, sorted.span())),
      static_cast<double>(sorted.size() - keys_.size()),
      static_cast<double>(sum_keys(place_, sorted.span()) - sum_keys(place_, keys_.span()))};
  world_.sum(faults);
  if (faults[0] != 0)
    return fmt::format("placed by their ranks, {} keys are out of order", faults[0]);
  return faults[1] != 0 || faults[2] != 0 ? "the sorted keys are not those that were made" : "";
}

Index IntegerSort::bytes_held() const {
  return keys_.bytes() + ranks_.bytes() + table_.bytes() + grouped_.bytes() + received_.bytes() +
         histogram_.bytes_held();
}

}  // namespace recko::nas
