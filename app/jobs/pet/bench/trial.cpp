#include "app/jobs/pet/bench/trial.hpp"

#include "core/sparse/layouts/plain_layout.hpp"

namespace recko::bench {
namespace {

std::unique_ptr<Layout> make_peer(LayoutKind /*kind*/, const LayoutShape& shape, Place place) {
  return std::make_unique<PlainLayout>(shape, place, true);
}

}  // namespace

Trial::Trial(const pet::Projection& projection, const pet::Measurement& data,
             const pet::SystemOptions& options, bool as_peer)
    : plan_(projection, data, data.frames(), options),
      system_(alone_, projection, data, plan_, pet::place_rows(plan_, 1, {.gpu = gpu_in_use()}),
              std::array{1.0}, times_, as_peer ? make_peer : make_layout) {}

std::vector<float> Trial::images() {
  for (Index frame = 0; frame < plan_.frames(); ++frame) {
    estimate_.set_image(frame, std::vector(plan_.space().columns(),
                                           static_cast<float>(objective_.default_start(frame))));
  }
  estimate_.iterate(osem_, times_);
  estimate_.iterate(osem_, times_);
  return estimate_.images();
}

Result Trial::run(const std::string& name, const std::string& versus,
                  const std::vector<float>& reference) {
  const std::vector<float> own = images();
  double distance = 0;
  double norm = 0;
  for (std::size_t j = 0; j < own.size(); ++j) {
    distance += std::pow(double{own[j]} - reference.at(j), 2);
    norm += std::pow(reference[j], 2);
  }
  const auto frames = static_cast<double>(plan_.frames());
  return {.name = name,
          .ms = iteration_ms() / frames,
          .bytes_moved = static_cast<double>(layout().bytes_moved()) * plan_.stacks() / frames,
          .bytes_held = static_cast<double>(layout().bytes_held()),
          .error = std::sqrt(distance / norm),
          .tolerance = plan_.options().values == ValueWidth::exact ? 1e-5 : 1e-3,
          .versus = versus};
}

}  // namespace recko::bench
