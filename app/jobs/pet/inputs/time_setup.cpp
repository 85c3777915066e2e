#include <numbers>

#include "app/jobs/pet/inputs/setup.hpp"
#include "core/base/error.hpp"

namespace recko::pet {

std::vector<Frame> frames_from(io::Deck& deck, double scan_start_s) {
  if (!deck.given("frames")) return {};
  auto durations = deck.get<std::vector<double>>("frames.duration_s");
  if (durations.empty()) deck.refuse("frames.duration_s", "needs at least one value");
  std::vector<double> starts{scan_start_s};
  for (std::size_t i = 1; i < durations.size(); ++i)
    starts.push_back(starts.back() + durations[i - 1]);
  starts = deck.get_or("frames.start_s", starts);
  if (durations.size() == 1 && !starts.empty()) durations.resize(starts.size(), durations[0]);
  if (starts.size() != durations.size())
    deck.refuse("frames.start_s",
                fmt::format("has {} values for {} durations", starts.size(), durations.size()));
  std::vector<Frame> frames;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    if (i > 0 && starts[i] < starts[i - 1] + durations[i - 1] * (1 - 1e-9))
      deck.refuse("frames.start_s",
                  fmt::format("starts a frame at {:g} s, before the last has ended", starts[i]));
    frames.push_back({starts[i], durations[i]});
  }
  return frames;
}

Calibration calibration_from(const io::Deck& deck, std::span<const Frame> frames,
                             const std::string& model, const Grid& grid) {
  const std::string entry = model == "detector" ? "mm^3"
                            : model == "stir"   ? "x voxel size"
                            : model.empty()     ? "matrix unit"
                                                : "mm";
  const auto factor = deck.find<double>("calibration.factor");
  const auto half_life = deck.find<double>("calibration.half_life_s");
  if (!factor && !half_life) return {{}, "counts per " + entry};
  if (frames.empty() || frames[0].duration_s <= 0)
    deck.refuse("frames.duration_s",
                "is needed for [calibration], because the data do not give it");
  Calibration calibration{
      {}, factor ? "Bq/ml" : "counts per second and " + (model == "stir" ? "mm" : entry)};
  for (const Frame& frame : frames) {
    double seconds = frame.duration_s;
    if (half_life) {
      const double rate = std::numbers::ln2 / *half_life;
      seconds = std::exp(-rate * (frame.start_s - deck.get<double>("calibration.reference_s"))) *
                -std::expm1(-rate * seconds) / rate;
      if (!(seconds > 1e-9 * frame.duration_s && seconds < 1e9 * frame.duration_s)) {
        deck.refuse(
            "calibration.half_life_s",
            fmt::format("puts the frame at {:g} s over 30 half-lives from calibration.reference_s",
                        frame.start_s));
      }
    }
    calibration.decay.push_back(frame.duration_s / seconds);
    calibration.scales.push_back(seconds * (model == "stir" ? grid.voxel_mm[0] : 1) /
                                 factor.value_or(1));
  }
  return calibration;
}

}  // namespace recko::pet
