#include "core/parallel/exchange.hpp"

#include <mpi.h>

#include <algorithm>

#include "core/base/error.hpp"

namespace recko {

Exchange::Exchange(const Communicator& world, Place place, bool gpu_aware_mpi)
    : world_(world), place_(place), staged_(place == Place::device && !gpu_aware_mpi) {}

std::span<std::byte> Exchange::staging(Index bytes) {
  if (pinned_.size() < bytes) fence(place_);
  pinned_.make_room(Memory::pinned, "parallel::exchange::staging", round_up(bytes, 1 << 16));
  return pinned_.span().first(bytes);
}

void Exchange::copy(Memory to_memory, std::span<std::byte> to, Memory from_memory,
                    std::span<const std::byte> from) const {
  copy_bytes(to_memory, to.data(), from_memory, from.data(), std::ssize(to));
}

void Exchange::sum(std::span<double> values) {
  if (world_.size() == 1) return;
  const auto own = std::as_writable_bytes(values);
  const auto shared = staged_ ? staging(std::ssize(own)) : own;
  if (staged_) copy(Memory::pinned, shared, Memory::device, own);
  fence(place_);
  world_.sum(std::span(reinterpret_cast<double*>(shared.data()), values.size()));
  if (staged_) copy(Memory::device, own, Memory::pinned, shared);
}

void Exchange::gather(std::span<const Index> cuts, std::span<double> values) {
  if (world_.size() == 1) return;
  std::vector<int> starts(world_.size());
  std::vector<int> lengths(world_.size());
  for (int rank = 0; rank < world_.size(); ++rank) {
    starts[rank] = narrow<int>(cuts[rank], "a vector to gather");
    lengths[rank] = narrow<int>(cuts[rank + 1] - cuts[rank], "a vector to gather");
  }
  const auto all = std::as_writable_bytes(values);
  const auto shared = staged_ ? staging(std::ssize(all)) : all;
  const auto own = [&](std::span<std::byte> bytes) {
    return bytes.subspan(sizeof(double) * starts[world_.rank()],
                         sizeof(double) * lengths[world_.rank()]);
  };
  if (staged_) copy(Memory::pinned, own(shared), Memory::device, own(all));
  fence(place_);
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DOUBLE, shared.data(), lengths.data(), starts.data(),
                 MPI_DOUBLE, MPI_COMM_WORLD);
  if (staged_) copy(Memory::device, all, Memory::pinned, shared);
}

void Exchange::deliver(std::span<const Message> sends, std::span<const Message> receives) {
  const auto is_local = [&](const Message& message) { return message.rank == world_.rank(); };
  const Memory memory = memory_of(place_);
  auto match = receives.begin();
  for (const Message& send : sends) {
    if (!is_local(send)) continue;
    match = std::find_if(match, receives.end(), is_local);
    if (match == receives.end() || match->bytes.size() != send.bytes.size())
      fail(Status::internal, "a rank's message to itself has no receiver of its length");
    copy(memory, match++->bytes, memory, send.bytes);
  }
  if (world_.size() == 1) return;

  struct Parcel {
    Message message;
    bool outgoing;
    std::span<std::byte> carrier;  // What MPI sees.
  };
  std::vector<Parcel> parcels;
  Index bytes = 0;
  for (const bool outgoing : {false, true}) {
    for (const Message& message : outgoing ? sends : receives) {
      if (is_local(message)) continue;
      parcels.push_back({message, outgoing, message.bytes});
      bytes += std::ssize(message.bytes);
    }
  }
  if (staged_) {
    auto room = staging(bytes);
    for (Parcel& parcel : parcels) {
      parcel.carrier = room.first(parcel.message.bytes.size());
      room = room.subspan(parcel.carrier.size());
      if (parcel.outgoing) copy(Memory::pinned, parcel.carrier, memory, parcel.message.bytes);
    }
  }
  fence(place_);

  std::vector<MPI_Request> requests;
  for (const auto& [message, outgoing, carrier] : parcels) {
    for (Index at = 0; at < std::ssize(carrier); at += world_.longest_message) {
      const auto count =
          static_cast<int>(std::min(world_.longest_message, std::ssize(carrier) - at));
      MPI_Request* request = &requests.emplace_back();
      if (outgoing) {
        MPI_Isend(&carrier[at], count, MPI_BYTE, message.rank, 0, MPI_COMM_WORLD, request);
      } else {
        MPI_Irecv(&carrier[at], count, MPI_BYTE, message.rank, 0, MPI_COMM_WORLD, request);
      }
    }
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  for (const auto& [message, outgoing, carrier] : parcels) {
    if (staged_ && !outgoing) copy(memory, message.bytes, Memory::pinned, carrier);
  }
}

std::vector<Index> Exchange::trade(std::vector<Index> counts) const {
  if (world_.size() > 1)
    MPI_Alltoall(MPI_IN_PLACE, 1, MPI_INT64_T, counts.data(), 1, MPI_INT64_T, MPI_COMM_WORLD);
  return counts;
}

}  // namespace recko
