#include "app/run_keys.hpp"

#include <algorithm>

#include "app/job.hpp"

namespace recko {
namespace {

io::Schema all_keys(const JobKind& kind) {
  using enum io::Key::Type;
  io::Schema schema = kind.keys();
  schema.insert(
      schema.end(),
      {
          {"output.file", output, "\"result.h5\"",
           "The result. An existing one is replaced only by a complete one."},
          {"output.export", outputs, "[]",
           "Further copies of the result, in the formats that their endings name."},
          {"checkpoint.file", output, "",
           "By default `output.file` with the ending `.checkpoint.h5`."},
          {"checkpoint.every_iterations", integer, "0", "Steps between checkpoints; 0 for none.",
           0},
          {"checkpoint.every_seconds", real, "0", "Time between checkpoints; 0 for none.", 0},
          {"parallel.threads", integer, "0",
           "CPU threads for each rank. 0 takes `OMP_NUM_THREADS`, `SLURM_CPUS_PER_TASK`, or the "
           "rank's share of its cores.",
           0, 4096},
          {"parallel.weights", reals, "",
           "The relative share of the work for each rank. By default ranks measure their speed.", 0,
           1e9},
          {"parallel.gpu_aware_mpi", boolean, "false",
           "Give GPU memory to MPI directly, not through pinned host memory."},
          {"devices.max_devices_to_use", integer, "",
           "The most GPUs on each node; 0 is host only. By default there is no limit.", 0, 1024},
          {"devices.max_nnz_per_device", integer, "",
           "The most matrix entries that a rank keeps on its GPU; its CPU threads take the rest.",
           0},
          {"devices.max_temp_allowed", real, "",
           "Pass over a GPU that is hotter than this, in degrees Celsius.", 0, 200},
          {"devices.min_free_mem_req", real, "",
           "Pass over a GPU with less free memory than this, in MB.", 0},
          {"devices.max_mem_util_allowed", real, "",
           "Pass over a GPU whose memory is busy for more than this percentage of the time.", 0,
           100},
          {"devices.max_gpu_util_allowed", real, "",
           "Pass over a GPU that is busy for more than this percentage of the time.", 0, 100},
      });
  return schema;
}

}  // namespace

io::Deck read_deck(const io::Path& path, const std::vector<std::string>& overrides) {
  std::vector<io::Deck::Job> jobs;
  for (const JobKind& kind : job_kinds()) jobs.push_back({kind.name, all_keys(kind)});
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
  // Jobs with the same keys are described together.
  const auto& kinds = job_kinds();
  for (auto first = kinds.begin(), end = first; first != kinds.end(); first = end) {
    end = std::find_if(first, kinds.end(),
                       [&](const JobKind& kind) { return kind.keys != first->keys; });
    text += markdown ? fmt::format("\n## `job = \"{}\"` and its kin\n\n", first->name)
                     : "Deck keys for\n";
    for (auto kind = first; kind != end; ++kind) {
      text += markdown ? fmt::format("- `{}`: {}\n", kind->name, kind->summary)
                       : fmt::format("  job = \"{}\": {}\n", kind->name, kind->summary);
    }
    text += markdown ? io::keys_as_markdown(all_keys(*first)) : io::keys_as_text(all_keys(*first));
  }
  return text;
}

}  // namespace recko
