#include "app/run/run_keys.hpp"

#include <algorithm>

#include "app/run/job.hpp"

namespace recko {
namespace {

io::Schema common_keys() {
  using enum io::Key::Type;
  return {
      {"output.file", output, "\"result.h5\"",
       "The result. An existing one is replaced only by a complete one."},
      {"output.export", outputs, "[]",
       "Pictures and further copies of the result, in the formats that their endings name."},
      {"checkpoint.file", output, "",
       "By default `output.file`, less any `.h5`, and then `.checkpoint.h5`."},
      {"checkpoint.every_iterations", integer, "0", "Steps between checkpoints; 0 for none.", 0},
      {"checkpoint.every_seconds", real, "0", "Time between checkpoints; 0 for none.", 0},
      {"parallel.threads", integer, "0",
       "CPU threads for each rank. 0 takes `OMP_NUM_THREADS`, `SLURM_CPUS_PER_TASK`, or the "
       "rank's share of its cores.",
       0, 4096},
      {"devices.max_devices_to_use", integer, "",
       "The most GPUs on each node; 0 is host only. By default there is no limit.", 0, 1024},
      {"devices.max_temp_allowed", real, "",
       "Pass over a GPU that is hotter than this, in degrees Celsius.", 0, 200},
      {"devices.min_free_mem_req", real, "",
       "Pass over a GPU with less free memory than this, in MB.", 0},
      {"devices.max_mem_util_allowed", real, "",
       "Pass over a GPU whose memory is busy for more than this percentage of the time.", 0, 100},
      {"devices.max_gpu_util_allowed", real, "",
       "Pass over a GPU that is busy for more than this percentage of the time.", 0, 100},
  };
}

/// The keys of a section stand together.
io::Schema all_keys(const JobKind& kind) {
  io::Schema schema = kind.keys();
  for (const io::Key& key : common_keys()) {
    const std::string section = key.name.substr(0, key.name.find('.') + 1);
    const auto last = std::find_if(schema.rbegin(), schema.rend(), [&](const io::Key& other) {
      return other.name.starts_with(section);
    });
    schema.insert(last == schema.rend() ? schema.end() : last.base(), key);
  }
  return schema;
}

}  // namespace

const JobKind& kind_of(const io::Deck& deck) {
  return *std::ranges::find(job_kinds(), deck.job(), &JobKind::name);
}

io::Deck read_deck(const io::Path& path, const std::vector<std::string>& overrides) {
  std::vector<io::Deck::Job> jobs;
  for (const JobKind& kind : job_kinds())
    jobs.push_back({kind.name, all_keys(kind), kind.exclusions});
  return {path, overrides, jobs};
}

HardwareOptions hardware_options(const io::Deck& deck) {
  HardwareOptions options;
  options.threads = static_cast<int>(deck.get<Index>("parallel.threads"));
  options.max_gpus =
      static_cast<int>(deck.find<Index>("devices.max_devices_to_use").value_or(options.max_gpus));
  options.limits = {deck.find<double>("devices.max_temp_allowed"),
                    deck.find<double>("devices.min_free_mem_req"),
                    deck.find<double>("devices.max_mem_util_allowed"),
                    deck.find<double>("devices.max_gpu_util_allowed")};
  return options;
}

std::string deck_reference(bool markdown) {
  std::string text =
      markdown ? "# Deck reference\n\nThis page is the output of `recko keys --markdown`. "
                 "[decks.md](decks.md) explains how decks work.\n"
               : "";
  const auto list = markdown ? io::keys_as_markdown : io::keys_as_text;
  text += markdown ? "\n## Every job\n" : "Deck keys for every job\n";
  text += list(common_keys());
  // Jobs with the same keys are described together.
  const auto& kinds = job_kinds();
  for (auto first = kinds.begin(), end = first; first != kinds.end(); first = end) {
    end = std::find_if(first, kinds.end(),
                       [&](const JobKind& kind) { return kind.keys != first->keys; });
    text += markdown ? fmt::format("\n## `job = \"{}\"`{}\n\n", first->name,
                                   end - first > 1 ? " and its kin" : "")
                     : "\nDeck keys for\n";
    for (auto kind = first; kind != end; ++kind) {
      text += markdown ? fmt::format("- `{}`: {}\n", kind->name, kind->summary)
                       : fmt::format("  job = \"{}\": {}\n", kind->name, kind->summary);
    }
    text += list(first->keys());
  }
  return text;
}

}  // namespace recko
