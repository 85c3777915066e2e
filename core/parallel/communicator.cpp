#include "core/parallel/communicator.hpp"

#include <mpi.h>
#if defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "core/base/error.hpp"
#include "core/base/timing.hpp"

namespace recko {
namespace {

/// Carries news of failures, apart from the collectives that other ranks may be waiting in.
MPI_Comm failures = MPI_COMM_NULL;

bool launched() {
  // PMI's variables come from srun and MPICH's launchers; a batch script alone sets none of them.
  constexpr std::array names{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_SIZE"};
  return std::ranges::any_of(names, [](const char* name) { return std::getenv(name) != nullptr; });
}

template <class T, class Send>
void in_parts(std::span<T> values, Index longest, const Send& send) {
  for (Index at = 0; at < std::ssize(values); at += longest) {
    send(values.data() + at, static_cast<int>(std::min(longest, std::ssize(values) - at)));
  }
}

template <class T>
void sum_in_parts(std::span<T> values, Index longest, MPI_Datatype type) {
  in_parts(values, longest, [&](T* part, int count) {
    MPI_Allreduce(MPI_IN_PLACE, part, count, type, MPI_SUM, MPI_COMM_WORLD);
  });
}

}  // namespace

void Communicator::sum(std::span<float> values) const {
  if (size_ > 1) sum_in_parts(values, longest_message, MPI_FLOAT);
}

void Communicator::sum(std::span<double> values) const {
  if (size_ > 1) sum_in_parts(values, longest_message, MPI_DOUBLE);
}

int Communicator::max(int value) const {
  if (size_ > 1) MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  return value;
}

void Communicator::broadcast_bytes(std::span<std::byte> bytes) const {
  if (size_ == 1) return;
  in_parts(bytes, longest_message,
           [](std::byte* part, int count) { MPI_Bcast(part, count, MPI_BYTE, 0, MPI_COMM_WORLD); });
}

std::vector<double> Communicator::gather(double value) const {
  std::vector<double> all(size_, value);
  if (size_ > 1) MPI_Allgather(&value, 1, MPI_DOUBLE, all.data(), 1, MPI_DOUBLE, MPI_COMM_WORLD);
  return all;
}

std::vector<std::string> Communicator::gather(const std::string& value) const {
  if (size_ == 1) return {value};
  const int length = narrow<int>(value.size(), "a message");
  std::vector<int> lengths(size_);
  MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD);
  std::vector<int> starts(size_ + 1, 0);
  std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
  std::string text(starts.back(), '\0');
  MPI_Allgatherv(value.data(), length, MPI_CHAR, text.data(), lengths.data(), starts.data(),
                 MPI_CHAR, MPI_COMM_WORLD);
  std::vector<std::string> all(size_);
  for (int r = 0; r < size_; ++r) all[r] = text.substr(starts[r], lengths[r]);
  return all;
}

void Communicator::pass_to_root(int rank, std::string& value) const {
  if (rank == 0 || (rank_ != 0 && rank_ != rank)) return;
  const auto pass = [&](void* bytes, int count) {
    is_root() ? MPI_Recv(bytes, count, MPI_BYTE, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
              : MPI_Send(bytes, count, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
  };
  Index size = std::ssize(value);
  pass(&size, sizeof(size));
  value.resize(size);
  in_parts(std::span(value), longest_message, pass);
}

bool Communicator::gpu_aware() const {
#if defined(MPIX_CUDA_AWARE_SUPPORT)
  return started_ && MPIX_Query_cuda_support() == 1;
#else
  return false;
#endif
}

MpiSession::MpiSession() {
  if (launched()) {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_.rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &world_.size_);
    MPI_Comm_dup(MPI_COMM_WORLD, &failures);
    world_.started_ = true;
  }
}

MpiSession::~MpiSession() {
  if (world_.started_) MPI_Finalize();
}

void MpiSession::fail_together(int status, void (*report)(const std::string&),
                               const std::string& message) {
  if (world_.size_ == 1) return report(message);
  // Each failed rank tells those above it, so the lowest hears from nobody and speaks for all.
  std::vector<MPI_Request> notes(world_.size_ - world_.rank_ - 1);
  for (int i = 0; i < std::ssize(notes); ++i) {
    MPI_Isend(nullptr, 0, MPI_INT, world_.rank_ + 1 + i, 0, failures, &notes[i]);
  }
  MPI_Request everyone = MPI_REQUEST_NULL;
  MPI_Ibarrier(failures, &everyone);

  constexpr double grace_seconds = 1;
  int all_failed = 0;
  int lower_failed = 0;
  const Stopwatch watch;
  while (all_failed == 0 && watch.seconds() < grace_seconds * (lower_failed == 0 ? 1 : 10)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    MPI_Test(&everyone, &all_failed, MPI_STATUS_IGNORE);
    MPI_Iprobe(MPI_ANY_SOURCE, 0, failures, &lower_failed, MPI_STATUS_IGNORE);
  }
  if (all_failed != 0) {
    for (int r = 0; r < world_.rank_; ++r) {
      MPI_Recv(nullptr, 0, MPI_INT, r, 0, failures, MPI_STATUS_IGNORE);
    }
    MPI_Waitall(static_cast<int>(notes.size()), notes.data(), MPI_STATUSES_IGNORE);
    if (world_.is_root()) report(message);
    return;
  }
  if (lower_failed == 0) report(fmt::format("rank {}: {}", world_.rank_, message));
  MPI_Abort(MPI_COMM_WORLD, status);
}

}  // namespace recko
