#pragma once

#include "core/device/histogram.hpp"
#include "core/nas/is_kernels.hpp"
#include "core/nas/workload.hpp"

namespace recko::nas {

/// Finds for every value v its rank R(v), the number of keys less than v. Each process makes a
/// block of the keys. With several, they deal out ranges of values with even loads, and exchange
/// the keys.
class IntegerSort final : public Workload {
 public:
  IntegerSort(const Problem& problem, const Machine& machine,
              Counting counting = Counting::automatic);

  /// Returns the number of checks passed so far.
  double iterate(int number) override;

  /// Places the keys by their ranks, and sees that they rise and that none is lost.
  std::string inspect() override;

  std::vector<double> state() const override { return {passed_}; }
  void resume(int iterations_done, std::span<const double> state) override;

  /// This process's block of the keys, and the table of ranks, which is set for its range of
  /// values.
  Keys keys() const { return keys_.span(); }
  Keys ranks() const { return ranks_.span(); }

  Index bytes_held() const;

 private:
  /// The keys with values in [lowest, end), and how many keys lie below them.
  struct Share {
    ConstKeys keys;
    Index lowest = 0;
    Index end = 0;
    Index first_rank = 0;
  };

  void change_keys(int number);
  Share exchange_keys();
  int check_ranks(int number);

  IsSize size_;
  const Communicator& world_;
  Place place_;
  Exchange exchange_;
  Histogram histogram_;
  Index first_key_;
  Array<std::uint32_t> keys_, ranks_, picked_;
  Array<std::uint32_t> table_, starts_, grouped_, received_;  // Only for several processes.
  Share share_;
  double passed_ = 0;
};

}  // namespace recko::nas
