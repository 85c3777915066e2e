#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/base/types.hpp"

namespace recko {

/// The ranks of this run. A default one is a single rank, and never calls MPI.
class Communicator {
 public:
  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }

  /// Replaces `values` by their sum over ranks. Spans may have any length.
  void sum(std::span<float> values) const;
  void sum(std::span<double> values) const;

  int max(int value) const;

  /// Gives every rank the root's values; the vector takes the root's length.
  template <class Container>
  void broadcast(Container& values) const {
    Index size = std::ssize(values);
    broadcast_bytes(std::as_writable_bytes(std::span(&size, 1)));
    values.resize(size);
    broadcast_bytes(std::as_writable_bytes(std::span(values.data(), values.size())));
  }

  /// Every rank's value, in rank order.
  std::vector<std::string> gather(const std::string& value) const;
  std::vector<double> gather(double value) const;

  /// Gives the root the value that `rank` holds. Other ranks have nothing to do.
  void pass_to_root(int rank, std::string& value) const;

  /// Whether the MPI library can read and write GPU memory.
  bool gpu_aware() const;

  /// Longer messages are sent in parts, because MPI counts elements in an int.
  Index longest_message = Index{1} << 28;

 private:
  friend class MpiSession;
  void broadcast_bytes(std::span<std::byte> bytes) const;

  bool started_ = false;
  int rank_ = 0;
  int size_ = 1;
};

/// Starts MPI if a launcher (mpirun, srun) started this process, and otherwise costs nothing.
class MpiSession {
 public:
  MpiSession();
  ~MpiSession();
  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;

  const Communicator& world() const { return world_; }

  /// Ends a run that failed on this rank, whatever the others are doing. Exactly one of the ranks
  /// that failed calls `report`. Returns if all ranks failed, and aborts the job otherwise.
  void fail_together(int status, void (*report)(const std::string&), const std::string& message);

 private:
  Communicator world_;
};

}  // namespace recko
