#include "core/anderson/fourier.hpp"

#include <fftw3.h>

#include <array>
#include <mutex>

#include "core/base/error.hpp"

namespace recko::anderson {

void sum_plane_waves(int axes, Index points, std::span<Complex> values) {
  static std::mutex planner;  // Of FFTW's calls, only execution is safe on several threads.
  const auto n = static_cast<int>(points);
  const std::array shape{n, n, n};
  const int size = axes == 2 ? n * n : n * n * n;
  auto* data = reinterpret_cast<fftw_complex*>(values.data());
  std::unique_lock lock(planner);
  // A plan that depends on neither timings nor addresses gives the same bits every time.
  fftw_plan plan = fftw_plan_many_dft(axes, shape.data(), static_cast<int>(values.size()) / size,
                                      data, nullptr, 1, size, data, nullptr, 1, size, FFTW_BACKWARD,
                                      FFTW_ESTIMATE | FFTW_UNALIGNED);
  if (plan == nullptr) fail(Status::internal, "FFTW has no plan for {} points", points);
  lock.unlock();
  fftw_execute(plan);
  lock.lock();
  fftw_destroy_plan(plan);
}

}  // namespace recko::anderson
