#include "app/jobs/pet/settings/settings.hpp"

#include "app/run/checkpoints.hpp"
#include "io/pet/formats.hpp"
#include "io/pet/images/sidecar.hpp"

namespace recko::pet {
namespace {

/// Of the first of these keys that is given.
io::ScanNotes notes_of(const io::Deck& deck, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (const auto name = deck.find<std::string>(key); name && name != "phantom")
      return io::read_notes(*name);
  }
  return {};
}

Settings settings_of(const io::Deck& deck) {
  const auto at = [&](const std::string& name) { return io::Mention(deck, name); };
  std::vector<RegionSettings> regions;
  for (const std::string& name : deck.names_in("regions"))
    regions.push_back({at("regions." + name), name});
  return {{at("data")},
          {at("frames")},
          {at("calibration")},
          {at("scatter")},
          {at("dead_time")},
          {at("tof")},
          {at("scanner")},
          {at("image")},
          {at("matrix")},
          {at("phantom")},
          {at("simulation")},
          {at("solver")},
          {at("prior")},
          {at("kinetics")},
          {at("motion")},
          {at("gates")},
          {at("fbp")},
          {at("output")},
          at("analysis.truth"),
          at("analysis.nema_ratio"),
          std::move(regions),
          at("parallel.weights"),
          at("parallel.gpu_aware_mpi"),
          at("devices.max_devices_to_use"),
          at("devices.max_nnz_per_device"),
          at("devices.max_events_per_device"),
          at("devices.max_events_per_host"),
          notes_of(deck, {"data.prompts", "data.events"}),
          notes_of(deck, {"data.ct", "data.attenuation"}),
          deck.job() == "pet"};
}

std::vector<const File*> naming_files(std::vector<const File*> keys) {
  std::erase_if(keys, [](const File* key) {
    return !*key || key->is("delayed") || key->is("singles") || key->is("estimate") ||
           key->is("none");
  });
  return keys;
}

bool has_subsets_in_vain(const io::Deck& deck) {
  const auto algorithm = deck.get<std::string>("solver.algorithm");
  return (algorithm == "mlem" || algorithm == "fbp") && deck.find<Index>("solver.subsets") > 1;
}

bool estimates_poses(const io::Deck& deck) { return deck.find<bool>("motion.estimate") == true; }

bool takes_no_prior(const io::Deck& deck) {
  const auto algorithm = deck.get<std::string>("solver.algorithm");
  return algorithm != "svrg" && algorithm != "bsrem" && algorithm != "kem";
}

}  // namespace

bool is_fitted_normalisation(const io::Location& location) {
  return location.object.empty() && io::is_present(location.path) && io::is_hdf5(location.path) &&
         io::Hdf5File(location.path, io::Hdf5File::Mode::read).text("/", "content") ==
             "normalisation";
}

bool names_mmr_components(const File& key) {
  const io::Format* format = key && io::is_present(*key) ? io::known_format_of(*key) : nullptr;
  return format != nullptr && format->content == io::Content::components;
}

std::string bids_fields_in(const File& key) {
  return key ? io::from_bids(io::read_bids(*key), *key).given_fields : "";
}

std::vector<const File*> DataSettings::factors() const {
  return is_fitted || has_components ? naming_files({&multiplicative})
                                     : naming_files({&multiplicative, &normalisation});
}

std::vector<const File*> DataSettings::terms() const {
  return naming_files({&additive, &randoms, &scatter});
}

Run::Run(const Context& context) : Context(context), settings(settings_of(deck)) {}

io::Path Run::checkpoint_file() const { return checkpoint_path(deck); }

void refuse_any(std::initializer_list<io::Mention> keys, const std::string& cause) {
  for (const io::Mention& key : keys) {
    if (key.given()) key.refuse(cause);
  }
}

std::vector<io::Exclusion> exclusions(bool simulates, bool reconstructs) {
  std::vector<io::Exclusion> pairs{{"matrix.file", "matrix.model"},
                                   {"data.prompts", "data.events"},
                                   {"data.attenuation", "data.ct"},
                                   {"image.resolution", "image.resolution_fwhm_mm"},
                                   {"kinetics.blood", "kinetics.region"},
                                   {"image.like", "image.shape"},
                                   {"image.like", "image.voxel_size_mm"},
                                   {"gates.signal", "gates.triggers"},
                                   {"motion.poses", "motion.estimate", estimates_poses}};
  for (const char* source : {"scanner.like", "scanner.crystals"}) {
    for (const char* key : {"name", "rings", "modules", "crystals_per_module", "layers",
                            "crystal_gaps_mm", "ring_gaps_mm"})
      pairs.push_back({source, std::string("scanner.") + key});
  }
  pairs.push_back({"scanner.like", "scanner.crystals"});
  if (reconstructs) {
    pairs.insert(pairs.end(), {{"data.prompts", "phantom"},
                               {"data.events", "phantom"},
                               {"solver.algorithm", "solver.subsets", has_subsets_in_vain},
                               {"solver.algorithm", "prior", takes_no_prior}});
  }
  if (simulates) pairs.push_back({"phantom.file", "phantom.kind"});
  return pairs;
}

}  // namespace recko::pet
