#include "core/pet/solvers/fbp_kernels.hpp"

#include <numbers>

#include "core/device/array.hpp"
#include "core/device/warp.hpp"

namespace recko::pet {

std::vector<float> filter_and_back_project(Place place, const FbpSlices& slices,
                                           const std::vector<float>& kernel, const Grid& grid) {
  const Memory memory = memory_of(place);
  const Index bins = slices.bins;
  const Index views = std::ssize(slices.directions);
  const Index width = (std::ssize(kernel) + 1) / 2;
  const Index octets = divide_up(grid.shape[2], 8);
  const Array<float> own_values(memory, "pet::fbp::slices", slices.values);
  const Array<float> own_kernel(memory, "pet::fbp::kernel", kernel);
  const Array<std::array<double, 2>> own_directions(memory, "pet::fbp::views", slices.directions);
  const Array<float> own_filtered(memory, "pet::fbp::filtered", octets * views * width * 8);
  const Array<float> own_image(memory, "pet::fbp::image", grid.voxels());
  const float* values = own_values.data();
  const auto taps = view(own_kernel.span());
  const auto directions = view(own_directions.span());
  float* filtered = own_filtered.data();
  const auto image = view(own_image.span());

  parallel_for(
      place, "pet::fbp::filter", octets * views * width, KOKKOS_LAMBDA(Index i) {
        Packet<float, 8> sums{};
        for (Index from = 0; from < bins; ++from) {
          const float tap = taps(i % width - (from + (width - bins) / 2) + width - 1);
          const auto eight = load_packet<8>(values + (i / width * bins + from) * 8);
          for (int k = 0; k < 8; ++k) sums.at[k] += tap * eight.at[k];
        }
        for (int k = 0; k < 8; ++k) filtered[i * 8 + k] = sums.at[k];
      });

  const Index plane = grid.shape[0] * grid.shape[1];
  const double per_mm = 1 / slices.bin_mm;
  const auto last = static_cast<double>(width - 1);
  const auto angle = static_cast<float>(std::numbers::pi / static_cast<double>(views));
  parallel_for(
      place, "pet::fbp::back", octets * plane, KOKKOS_LAMBDA(Index i) {
        const Point centre = grid.centre({i % grid.shape[0], i % plane / grid.shape[0], 0});
        const Index octet = i / plane;
        Packet<float, 8> sums{};
        for (Index v = 0; v < views; ++v) {
          const double at =
              last / 2 + (centre[0] * directions(v)[0] + centre[1] * directions(v)[1]) * per_mm;
          if (at < 0 || at >= last) continue;
          const auto bin = static_cast<Index>(at);
          const auto part = static_cast<float>(at - static_cast<double>(bin));
          const auto pair = load_packet<16>(filtered + ((octet * views + v) * width + bin) * 8);
          for (int k = 0; k < 8; ++k)
            sums.at[k] += pair.at[k] + part * (pair.at[8 + k] - pair.at[k]);
        }
        for (int k = 0; k < 8; ++k) {
          if (octet * 8 + k < grid.shape[2])
            image((octet * 8 + k) * plane + i % plane) = angle * sums.at[k];
        }
      });
  return own_image.to_vector();
}

}  // namespace recko::pet
