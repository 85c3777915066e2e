#pragma once

#include "core/device/array.hpp"
#include "core/parallel/communicator.hpp"

namespace recko {

/// Moves data between ranks from where they lie. A GPU's pass through pinned memory, unless the MPI
/// library can reach them. All ranks call everything together; the calls wait for queued kernels,
/// but with one rank they do not.
class Exchange {
 public:
  struct Message {
    int rank;
    std::span<std::byte> bytes;
  };

  Exchange(const Communicator& world, Place place, bool gpu_aware_mpi);

  /// Replaces `values` by their sum over ranks.
  void sum(std::span<double> values);

  /// Rank r has values [cuts[r], cuts[r + 1]), and gets the others.
  void gather(std::span<const Index> cuts, std::span<double> values);

  /// Messages between two ranks pair up in the order in which both list them, and have the same
  /// length at both ends. A rank may send to itself.
  void deliver(std::span<const Message> sends, std::span<const Message> receives);

  /// Takes a number for each rank, and returns the one that each has for this rank. On the host.
  std::vector<Index> trade(std::vector<Index> counts) const;

 private:
  std::span<std::byte> staging(Index bytes);
  void copy(Memory to_memory, std::span<std::byte> to, Memory from_memory,
            std::span<const std::byte> from) const;

  const Communicator& world_;
  Place place_;
  bool staged_;
  Array<std::byte> pinned_;
};

}  // namespace recko
