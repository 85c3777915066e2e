#include "app/run/hardware.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "io/files/memory.hpp"
#include "io/files/text.hpp"

namespace recko {
namespace {

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

int wanted_threads(int option) {
  if (!has_threads()) return 1;
  if (option > 0) return option;
  for (const char* variable : {"OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK"}) {
    const char* text = std::getenv(variable);
    const Index count =
        text != nullptr ? io::parse_integer(io::split(text, ',')[0]).value_or(0) : 0;
    if (count > 0) return static_cast<int>(std::min<Index>(count, 4096));
  }
  return 0;
}

std::vector<Offer> gather_offers(const Communicator& world, const Offer& own) {
  std::vector<Offer> offers;
  for (const std::string& text :
       world.gather(fmt::format("{}\n{}\n{}\n{}", own.host, own.wanted_threads,
                                fmt::join(own.cpus, " "), fmt::join(own.gpus, " ")))) {
    auto lines = io::split(text, '\n');
    const auto number = [](std::string_view word) {
      return static_cast<int>(io::parse_integer(word).value_or(0));
    };
    Offer& offer = offers.emplace_back(Offer{std::string(lines[0]), {}, {}, number(lines[1])});
    while (!lines[2].empty()) offer.cpus.push_back(number(io::take_word(lines[2])));
    while (!lines[3].empty()) offer.gpus.emplace_back(io::take_word(lines[3]));
  }
  return offers;
}

}  // namespace

Hardware::Hardware(const Communicator& world, const HardwareOptions& options) : world_(world) {
  Offer own{host_name(), allowed_cpus(), {}, wanted_threads(options.threads)};
  const bool wants_gpu = built_for_gpu() && options.max_gpus > 0;
  const auto visible = wants_gpu ? visible_gpus() : std::vector<std::string>();
  for (const std::string& gpu : visible) {
    // NVML takes a while to start, so it is asked only if there is a limit to check.
    const bool limited = objection({}, options.limits).has_value();
    if (const auto reason =
            objection(limited ? read_gpu_status(gpu) : std::nullopt, options.limits)) {
      remarks_.push_back(fmt::format("{}: GPU {} is passed over: {}", own.host, gpu, *reason));
    } else {
      own.gpus.push_back(gpu);
    }
  }
  offers_ = gather_offers(world, own);
  shares_ = share_out(offers_, options.max_gpus);
  const Allotment& share = shares_[world.rank()];
  if (wants_gpu && share.gpu.empty()) {
    remarks_.push_back(
        fmt::format("{}: {}, so its CPU does the work", own.host,
                    visible.empty() ? "CUDA sees no GPU" : "a rank has no GPU that it may use"));
  }
  for (const std::string& gpu : own.gpus) {
    bool used = false;
    for (int rank = 0; rank < world.size(); ++rank)
      used = used || (offers_[rank].host == own.host && shares_[rank].gpu == gpu);
    if (!used) {
      remarks_.push_back(fmt::format(
          "{}: GPU {} is passed over: each rank uses one, up to devices.max_devices_to_use",
          own.host, gpu));
    }
  }

  const auto number = static_cast<int>(std::ranges::find(visible, share.gpu) - visible.begin());
  runtime_.emplace(share.threads, share.gpu.empty() ? -1 : number);
  world.max(0);  // Ranks that share a GPU all have their contexts before any looks at its memory.
  if (gpu_in_use()) {
    gpu_bytes_ = static_cast<double>(gpu_free_bytes()) / share.ranks_on_gpu;
    device_ = fmt::format("GPU {} ({}, {}, {} free)", number, gpu_name(), share.gpu,
                          format_bytes(gpu_bytes_));
  }
}

void Hardware::report(Console& console) const {
  const auto devices = world_.gather(fmt::format("{} on {}", backend_name(), device_));
  std::set<std::string> warnings;
  for (int rank = 0; rank < world_.size(); ++rank) {
    const Allotment& share = shares_[rank];
    const std::string& host = offers_[rank].host;
    console.say("rank {}: host {}, device {}, {} thread{}", rank, host, devices[rank],
                share.threads, share.threads == 1 ? "" : "s");
    if (share.ranks_on_gpu > 1)
      warnings.insert(
          fmt::format("{}: {} ranks share GPU {}", host, share.ranks_on_gpu, share.gpu));
    if (share.oversubscribed) {
      warnings.insert(host +
                      ": its cores are oversubscribed; use fewer ranks or threads, or bind each "
                      "rank to more cores");
    }
  }
  for (const std::string& remarks : world_.gather(fmt::format("{}", fmt::join(remarks_, "\n")))) {
    for (const std::string_view remark : io::split(remarks, '\n')) warnings.emplace(remark);
  }
  warnings.erase("");
  for (const std::string& warning : warnings) console.warn("{}", warning);
}

std::string Hardware::lack_of_memory(double host_bytes, double gpu_bytes) const {
  const auto needs = world_.gather(host_bytes);
  double on_node = 0;
  for (int rank = 0; rank < world_.size(); ++rank)
    on_node += offers_[rank].host == offers_[world_.rank()].host ? needs[rank] : 0;
  std::string complaint;
  const auto check = [&](double need, double room, const char* kind) {
    if (need <= room) return;
    complaint = fmt::format("the job needs {} of {} on {}, but {} is available", format_bytes(need),
                            kind, offers_[world_.rank()].host, format_bytes(room));
  };
  check(host_bytes, io::memory_for_process(), "memory");
  check(on_node, io::available_memory(), "memory");
  if (gpu_in_use()) check(gpu_bytes, gpu_bytes_, "GPU memory");
  for (const std::string& any : world_.gather(complaint)) {
    if (!any.empty()) return any;
  }
  return "";
}

void Hardware::require_memory(double host_bytes, double gpu_bytes,
                              const std::string& advice) const {
  const std::string lack = lack_of_memory(host_bytes, gpu_bytes);
  if (!lack.empty()) fail(Status::data, "{}; {}", lack, advice);
}

}  // namespace recko
