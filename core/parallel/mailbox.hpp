#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/parallel/communicator.hpp"

namespace recko {

/// Messages between pairs of ranks, which never block the sender. Those from one rank to another
/// keep their order, and a rank may write to itself. All ranks make and destroy theirs together.
class Mailbox {
 public:
  struct Letter {
    int from;
    std::vector<double> words;  ///< They travel bit for bit.
  };

  explicit Mailbox(const Communicator& world);
  ~Mailbox();
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;

  void post(int to, std::vector<double> words);

  /// The next message, if one has come.
  std::optional<Letter> take();

  /// Whether a message is still on its way out. It moves only while this rank calls MPI.
  bool sending();

 private:
  struct Channel;

  int rank_;
  std::unique_ptr<Channel> channel_;
};

}  // namespace recko
