#include "core/sparse/layouts/thread_images.hpp"

#include <algorithm>

#include "core/sparse/rows/octet.hpp"

namespace recko {

ThreadImages::ThreadImages(Index size) : images_(host_threads()) {
  for_each_thread("sparse::thread_images::allocate", [&](int thread) {
    images_[thread] = {Memory::host, "sparse::thread_images::image", size};
    images_[thread].zero();
  });
}

void ThreadImages::sum_into(std::span<float> result) {
  for_each_range("sparse::thread_images::sum", std::ssize(result) / 8, [&](Index begin, Index end) {
    constexpr Index strip = 512;  // Octets: the strip of the result stays in the first cache.
    float* to = result.data();
    for (Index first = begin; first < end; first += strip) {
      const Index last = 8 * std::min(end, first + strip);
      for (const Array<float>& image : images_) {
        const bool is_first = &image == images_.data();
        float* from = image.data();
        for (Index i = 8 * first; i < last; i += 8) {
          store(to + i, is_first ? load(from + i) : load(to + i) + load(from + i));
          store(from + i, Octet{});
        }
      }
    }
  });
}

}  // namespace recko
