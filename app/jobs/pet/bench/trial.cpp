#include "app/jobs/pet/bench/trial.hpp"

#include <numeric>

#include "core/pet/image/regions.hpp"
#include "core/sparse/layouts/plain_layout.hpp"

namespace recko::bench {
namespace {

std::unique_ptr<Layout> make_peer(LayoutKind /*kind*/, const LayoutShape& shape, Place place) {
  return std::make_unique<PlainLayout>(shape, place, true);
}

}  // namespace

Trial::Trial(const pet::Projection& projection, const pet::Measurement& data,
             const pet::SystemOptions& options, bool as_peer, const Communicator& world)
    : world_(world),
      plan_(projection, data, data.frames(), options),
      system_(world_, projection, data, plan_,
              pet::place_rows(plan_, 1.0 / world.size(), {.gpu = gpu_in_use()}),
              std::vector(world.size(), 1.0), times_, as_peer ? make_peer : make_layout) {}

std::vector<float> Trial::images() {
  for (Index frame = 0; frame < plan_.frames(); ++frame) {
    estimate_.set_image(frame, std::vector(plan_.space().columns(),
                                           static_cast<float>(objective_.default_start(frame))));
  }
  estimate_.iterate(osem_, times_);
  estimate_.iterate(osem_, times_);
  return estimate_.images();
}

PhaseTimes Trial::phases_of_iteration() {
  constexpr int iterations = 20;
  PhaseTimes all;
  for (int i = 0; i < iterations; ++i) estimate_.iterate(osem_, all);
  PhaseTimes mean;
  mean.add_shares(all, all.total() / iterations);
  return mean;
}

Result Trial::run(const std::string& name, const std::string& versus,
                  const std::vector<float>& reference) {
  const std::vector<float> own = images();
  const bool repeats = images() == own;
  const auto frames = static_cast<double>(plan_.frames());
  Result result{
      .name = name,
      .ms = iteration_ms() / frames,
      .bytes_moved = static_cast<double>(layout().bytes_moved()) * plan_.stacks() / frames,
      .bytes_held = static_cast<double>(layout().bytes_held()),
      .error = pet::relative_error(own, reference),
      .tolerance = plan_.options().values == ValueWidth::exact ? 1e-5 : 1e-3,
      .versus = versus};
  if (!repeats) result.figures = {{"bits_vary", 1}};
  return result;
}

double distance(std::span<const float> values, std::span<const double> reference,
                std::size_t step) {
  double squares = 0;
  for (std::size_t i = 0; i < reference.size(); ++i)
    squares += std::pow(values[i * step] - reference[i], 2);
  return std::sqrt(squares /
                   std::inner_product(reference.begin(), reference.end(), reference.begin(), 0.0));
}

}  // namespace recko::bench
