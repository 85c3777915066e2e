#include "core/pet/system/placement.hpp"

#include <algorithm>

namespace recko::pet {

Placement place_rows(const Plan& plan, double share, const Resources& resources) {
  const auto chosen = plan.options().layout;
  Placement placement;
  const auto add = [&](LayoutKind kind, Place place, double fraction) {
    const double bytes = plan.bytes_for_rows(kind, place, share * fraction);
    const bool on_gpu = resources.gpu && place == Place::device;
    (on_gpu ? placement.gpu_bytes : placement.host_bytes) +=
        bytes + (placement.parts.empty() ? plan.bytes_for_images() : 0);
    placement.parts.push_back({kind, place, fraction, bytes});
  };

  // The sizes are estimates, so a little of the GPU is left free.
  const double room = 0.95 * resources.gpu_bytes - plan.bytes_for_images();
  const bool automatic_or_sliced =
      !chosen || chosen == LayoutKind::sliced || chosen == LayoutKind::sliced_without_transpose;
  if (plan.matrix_free()) {
    const bool on_gpu = resources.gpu && plan.rays_in_row() > 0 &&
                        plan.bytes_for_rows(LayoutKind::matrix_free, Place::device, share) <= room;
    add(LayoutKind::matrix_free, on_gpu ? Place::device : Place::host, 1);
    placement.host_bytes += host_threads() * plan.bytes_for_thread(!on_gpu) +
                            16 * static_cast<double>(plan.shape().image_size());
    return placement;
  }
  if (resources.gpu && automatic_or_sliced) {
    double fraction =
        std::min(1.0, resources.gpu_entries / std::max(1.0, share * plan.kept_entries()));
    const auto fits = [&](LayoutKind kind) {
      return plan.bytes_for_rows(kind, Place::device, share * fraction) <= room;
    };
    const LayoutKind kind = chosen.value_or(
        fits(LayoutKind::sliced) ? LayoutKind::sliced : LayoutKind::sliced_without_transpose);
    while (fraction > 0 && !fits(kind)) fraction = std::max(0.0, fraction - 1.0 / 256);
    if (fraction > 0) add(kind, Place::device, fraction);
    if (fraction < 1) add(plan.host_layout(), Place::host, 1 - fraction);
  } else {
    const LayoutKind kind = chosen.value_or(plan.host_layout());
    const bool on_device = !is_for_host(kind) && (resources.gpu || kind != LayoutKind::plain);
    add(kind, on_device ? Place::device : Place::host, 1);
  }

  placement.host_bytes +=
      host_threads() * plan.bytes_for_thread(is_for_host(placement.parts.back().kind));
  if (placement.parts.front().kind != LayoutKind::fused) {
    // A piece and its transpose pass through the host, with their segments.
    placement.host_bytes += std::min(7.5e8, 1.5 * placement.parts.front().bytes);
  }
  return placement;
}

}  // namespace recko::pet
