#include "core/parallel/mailbox.hpp"

#include <mpi.h>

#include <deque>
#include <exception>
#include <list>

#include "core/base/error.hpp"

namespace recko {

struct Mailbox::Channel {
  struct Parcel {
    std::vector<double> words;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  MPI_Comm ranks = MPI_COMM_NULL;  // Null for a single rank.
  std::list<Parcel> outgoing;
  std::deque<std::vector<double>> to_self;
};

Mailbox::Mailbox(const Communicator& world)
    : rank_(world.rank()), channel_(std::make_unique<Channel>()) {
  if (world.size() > 1) MPI_Comm_dup(MPI_COMM_WORLD, &channel_->ranks);
}

// NOLINTBEGIN(*.MPI-Checker): it cannot follow a request from one call to the next
Mailbox::~Mailbox() {
  if (channel_->ranks == MPI_COMM_NULL) return;
  if (std::uncaught_exceptions() > 0) {
    // The run is failing, so the other ranks may never answer; MPI may still read the parcels.
    static std::list<Channel::Parcel> abandoned;
    abandoned.splice(abandoned.end(), channel_->outgoing);
    return;
  }
  for (Channel::Parcel& parcel : channel_->outgoing) MPI_Wait(&parcel.request, MPI_STATUS_IGNORE);
  MPI_Comm_free(&channel_->ranks);
}

void Mailbox::post(int to, std::vector<double> words) {
  if (to == rank_) return channel_->to_self.push_back(std::move(words));
  const int count = narrow<int>(words.size(), "a message");
  Channel::Parcel& parcel = channel_->outgoing.emplace_back(Channel::Parcel{std::move(words)});
  MPI_Isend(parcel.words.data(), count, MPI_UINT64_T, to, 0, channel_->ranks, &parcel.request);
}
// NOLINTEND(*.MPI-Checker)

std::optional<Mailbox::Letter> Mailbox::take() {
  if (!channel_->to_self.empty()) {
    Letter letter{rank_, std::move(channel_->to_self.front())};
    channel_->to_self.pop_front();
    return letter;
  }
  if (channel_->ranks == MPI_COMM_NULL) return std::nullopt;
  int waiting = 0;
  MPI_Status status{};
  // A probe that finds nothing may itself be what draws a message in.
  for (int attempt = 0; attempt < 2 && waiting == 0; ++attempt)
    MPI_Iprobe(MPI_ANY_SOURCE, 0, channel_->ranks, &waiting, &status);
  if (waiting == 0) return std::nullopt;
  int count = 0;
  MPI_Get_count(&status, MPI_UINT64_T, &count);
  Letter letter{status.MPI_SOURCE, std::vector<double>(count)};
  MPI_Recv(letter.words.data(), count, MPI_UINT64_T, letter.from, 0, channel_->ranks,
           MPI_STATUS_IGNORE);
  return letter;
}

bool Mailbox::sending() {
  channel_->outgoing.remove_if([](Channel::Parcel& parcel) {
    int gone = 0;
    MPI_Test(&parcel.request, &gone, MPI_STATUS_IGNORE);
    return gone != 0;
  });
  return !channel_->outgoing.empty();
}

}  // namespace recko
