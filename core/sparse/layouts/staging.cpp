#include "core/sparse/layouts/staging.hpp"

#include <algorithm>

namespace recko {

Array<std::byte> Staging::send(std::span<const Index> first_byte, PhaseTimes& times,
                               const std::function<void(Index, std::span<std::byte>)>& write) {
  constexpr Index buffer_bytes = Index{16} << 20;  // A tuning choice; no item is as large.
  Stopwatch watch;
  Array<std::byte> data(Memory::device, "sparse::staging::data", first_byte.back());
  for (Index begin = 0, end = 0; begin + 1 < std::ssize(first_byte); begin = end) {
    end = std::ranges::upper_bound(first_byte, first_byte[begin] + buffer_bytes) -
          first_byte.begin() - 1;
    Array<std::byte>& buffer = buffers_[turn_++ % 2];
    if (buffer.size() == 0) buffer = {Memory::pinned, "sparse::staging::buffer", buffer_bytes};
    times[Phase::copy] += watch.lap();
    const Index run = std::clamp<Index>((end - begin) / 256, 1, 16);
    for_each_task("sparse::staging::write", divide_up(end - begin, run), [&](Index part) {
      for (Index i = begin + part * run; i < std::min(begin + (part + 1) * run, end); ++i)
        write(i, buffer.span().subspan(first_byte[i] - first_byte[begin],
                                       first_byte[i + 1] - first_byte[i]));
    });
    times[Phase::build] += watch.lap();
    fence(Place::device);  // The other buffer, which is filled next, has now been sent.
    copy_bytes(Memory::device, data.data() + first_byte[begin], Memory::pinned, buffer.data(),
               first_byte[end] - first_byte[begin]);
  }
  times[Phase::copy] += watch.lap();
  return data;
}

}  // namespace recko
