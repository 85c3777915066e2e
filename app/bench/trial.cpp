#include "app/bench/trial.hpp"

#include <fmt/core.h>  // TUNE
#include <algorithm>

#include "core/sparse/plain_layout.hpp"

namespace recko::bench {
namespace {

std::unique_ptr<Layout> make_peer(LayoutKind /*kind*/, const LayoutShape& shape, Place place) {
  return std::make_unique<PlainLayout>(shape, place, true);
}

}  // namespace

double median_ms(const std::function<void()>& call) {
  std::vector<double> times;
  const Stopwatch whole;
  while (times.size() < 3 || (times.size() < 25 && whole.seconds() < 0.8)) {
    const Stopwatch watch;
    call();
    times.push_back(1e3 * watch.seconds());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

Trial::Trial(const pet::Projection& projection, const pet::Measurement& data,
             const pet::SystemOptions& options, bool as_peer)
    : plan_(projection, data, data.frames(), options),
      system_(alone_, projection, data, plan_, pet::place_rows(plan_, 1, {.gpu = gpu_in_use()}),
              std::array{1.0}, times_, as_peer ? make_peer : make_layout),
      osem_(alone_, system_, {}) {
  if (getenv("SETUP"))
    fmt::print(
        "  setup read {:.2f} build {:.2f} copy {:.2f} sens {:.2f} block {} est {:.3f} e/b {:.2f}\n",
        times_[Phase::read], times_[Phase::build], times_[Phase::copy], times_[Phase::sensitivity],
        plan_.shape().coding.block,
        1e-9 * pet::place_rows(plan_, 1, {.gpu = gpu_in_use()}).parts[0].bytes,
        plan_.rates().entries / plan_.rates().blocks);  // TUNE
}

std::vector<float> Trial::images() {
  for (Index frame = 0; frame < plan_.frames(); ++frame) {
    osem_.set_image(frame, std::vector(plan_.space().columns(),
                                       static_cast<float>(osem_.default_start(frame))));
  }
  osem_.iterate(times_);
  osem_.iterate(times_);
  return osem_.images();
}

Result Trial::run(const std::string& name, const std::string& versus,
                  const std::vector<float>& reference) {
  const std::vector<float> own = images();
  double distance = 0;
  double norm = 0;
  for (std::size_t j = 0; j < own.size(); ++j) {
    distance += std::pow(double{own[j]} - (getenv("NOREF") ? 1 : reference.at(j)), 2);
    norm += std::pow((getenv("NOREF") ? 1 : reference[j]), 2);
  }
  const auto frames = static_cast<double>(plan_.frames());
  if (getenv("SWEEP") && name.find("recko") != std::string::npos) {
    for (const char* pf : {"0", "1", "2", "3"})
      for (const char* occ : {"8", "12"}) {
        setenv("PF", pf, 1);
        setenv("OCC", occ, 1);
        PhaseTimes t;
        Probe pr(&t);
        Array<float> x(Memory::device, "x", std::vector<float>(plan_.space().size(), 1)),
            w(Memory::device, "w",
              std::vector<float>(layout().rows(0).size() * plan_.space().lanes(), 1));
        auto f = [&](auto g) {
          g();
          fence(Place::device);
          Stopwatch s;
          for (int i = 0; i < 5; ++i) g();
          fence(Place::device);
          return s.seconds() * 200;
        };
        double b = f([&] { layout().back(0, w.span(), x.span()); });
        double a = f([&] { layout().forward(0, x.span(), w.span()); });
        fmt::print(" pf{}o{} {:.3f}+{:.3f}", pf, occ, a, b);
      }
    fmt::print("\n");
    unsetenv("PF");
    unsetenv("OCC");
  }             // TUNE
  times_ = {};  // TUNE
  struct P {
    PhaseTimes& t;
    ~P() {
      if (getenv("SETUP"))
        fmt::print("  shares fwd {:.2f} back {:.2f} red {:.2f} upd {:.2f}\n",
                   t[Phase::forward] / t.total(), t[Phase::back] / t.total(),
                   t[Phase::reduce] / t.total(), t[Phase::update] / t.total());
    }
  } p{times_};  // TUNE
  return {.name = name,
          .ms = median_ms([&] { osem_.iterate(times_); }) / frames,
          .bytes_moved = static_cast<double>(layout().bytes_moved()) * plan_.passes() / frames,
          .bytes_held = static_cast<double>(layout().bytes_held()),
          .error = std::sqrt(distance / norm),
          .tolerance = plan_.options().values == ValueWidth::exact ? 1e-5 : 1e-3,
          .versus = versus};
}

}  // namespace recko::bench
