#pragma once

// The keys of keys.cpp, typed. Nothing outside this folder reads the deck.

#include "app/run/job.hpp"
#include "core/pet/data/subsets.hpp"
#include "core/pet/image/phantom.hpp"
#include "core/pet/image/prior.hpp"
#include "core/pet/kinetics/kinetic_fit.hpp"
#include "io/pet/common/contents.hpp"
#include "io/pet/common/event_chunks.hpp"

namespace recko::pet {

using io::Setting;
using Numbers = std::vector<double>;
using File = Setting<std::string>;

enum class ModelKind { stir, ray, tube, detector, aperture };
inline constexpr std::array model_names{"stir", "ray", "tube", "detector", "aperture"};

/// Whether it is a result of pet-normalise.
bool is_fitted_normalisation(const io::Location& location);
bool names_mmr_components(const File& key);

struct DataSettings : io::Mention {
  enum class Negatives { refuse, clip };
  enum class Normalisation { efficiency, inverse };
  enum class Additive { counts, stir };
  enum class RingPairs { sum, mean };
  enum class AttenuationRule { exact, stir };
  enum class Selection : unsigned {};

  File prompts = at("prompts");
  File events = at("events");
  Setting<Negatives> negative_counts = at("negative_counts");
  File multiplicative = at("multiplicative");
  File normalisation = at("normalisation");
  Setting<Normalisation> normalisation_convention = at("normalisation_convention");
  bool is_fitted = normalisation && is_fitted_normalisation(*normalisation);
  bool has_components = names_mmr_components(normalisation);
  File efficiencies = at("efficiencies");
  File attenuation = at("attenuation");
  Setting<std::string> attenuation_units = at("attenuation_units");
  Setting<AttenuationRule> attenuation_rule = at("attenuation_rule");
  File ct = at("ct");
  Setting<double> ct_kvp = at("ct_kvp");
  File singles = at("singles");
  Setting<RingPairs> ring_pairs = at("ring_pairs");
  File additive = at("additive");
  Setting<Additive> additive_convention = at("additive_convention");
  File randoms = at("randoms");
  File scatter = at("scatter");
  File sensitivity = at("sensitivity");
  Setting<bool> stream = at("stream");
  Setting<bool> ignore_positions = at("ignore_positions");
  Setting<Selection> select = at("select");

  const File& mu_source() const { return ct ? ct : attenuation; }
  unsigned kinds() const { return static_cast<unsigned>(*select) + 1; }
  bool has_scattered_events() const { return (kinds() & io::scattered_events) != 0; }
  bool clips() const { return negative_counts.is(Negatives::clip); }

  /// The keys that name a table of factors, and of terms.
  std::vector<const File*> factors() const;
  std::vector<const File*> terms() const;
};

struct FrameSettings : io::Mention {
  Setting<Numbers> duration_s = at("duration_s");
  Setting<Numbers> start_s = at("start_s");
};

struct CalibrationSettings : io::Mention {
  Setting<double> factor = at("factor");
  Setting<double> half_life_s = at("half_life_s");
  Setting<double> reference_s = at("reference_s");
  Setting<bool> from_file = at("from_file");
  Setting<std::string> isotope = at("isotope");
  Setting<double> dose_mbq = at("dose_mbq");
  Setting<double> injection_s = at("injection_s");
  Setting<double> weight_kg = at("weight_kg");
};

struct ScatterSettings : io::Mention {
  Setting<Numbers> detectors = at("detectors");
  Setting<double> voxel_mm = at("voxel_mm");
  Setting<bool> multiple = at("multiple");
};

struct DeadTimeSettings : io::Mention {
  Setting<double> singles_ns = at("singles_ns");
  Setting<double> prompts_ns = at("prompts_ns");
  Setting<bool> paralysable = at("paralysable");
};

struct TofSettings : io::Mention {
  Setting<bool> use = at("use");
  Setting<double> fwhm_ps = at("fwhm_ps");
  Setting<double> bin_ps = at("bin_ps");
  Setting<double> window_ps = at("window_ps");
};

struct ScannerSettings : io::Mention {
  enum class BuiltIn { madpet2, mmr };

  Setting<BuiltIn> built_in = at("name");
  File crystals = at("crystals");
  File like = at("like");
  Setting<Index> rings = at("rings");
  Setting<Index> modules = at("modules");
  Setting<Index> crystals_per_module = at("crystals_per_module");
  Setting<Numbers> layers = at("layers");  ///< The radius and the depth of each, in turn.
  Setting<Numbers> crystal_size_mm = at("crystal_size_mm");
  Setting<Numbers> crystal_gaps_mm = at("crystal_gaps_mm");
  Setting<Numbers> ring_gaps_mm = at("ring_gaps_mm");
  Setting<Index> min_module_distance = at("min_module_distance");
  Setting<double> min_angle_deg = at("min_angle_deg");
  Setting<double> max_axial_mm = at("max_axial_mm");
  Setting<Index> max_ring_difference = at("max_ring_difference");
  Setting<double> crystal_depth_mm = at("crystal_depth_mm");
  Setting<double> attenuation_per_mm = at("attenuation_per_mm");
  Setting<Numbers> dead_crystals = at("dead_crystals");
  Setting<bool> from_data = at("from_data");
  Setting<Numbers> energy_window_kev = at("energy_window_kev");
  Setting<double> energy_resolution = at("energy_resolution");
  Setting<double> coincidence_window_ns = at("coincidence_window_ns");
};

struct ImageSettings : io::Mention {
  enum class Position { hfs, hfp, ffs, ffp, none };

  File like = at("like");
  Setting<Point> shape = at("shape");
  Setting<Point> voxel_size_mm = at("voxel_size_mm");
  Setting<Point> centre_mm = at("centre_mm");
  Setting<Position> patient_position = at("patient_position");
  Setting<Point> isocentre_mm = at("isocentre_mm");
  Setting<bool> outside = at("outside");
  File mask = at("mask");
  Setting<double> sensitivity_threshold = at("sensitivity_threshold");
  Setting<Point> resolution_fwhm_mm = at("resolution_fwhm_mm");
  Setting<Numbers> resolution = at("resolution");  ///< A radius and three widths, in turn.
};

struct MatrixSettings : io::Mention {
  enum class Values { exact, short16 };

  File file = at("file");
  Setting<ModelKind> model = at("model");
  Setting<Index> rays = at("rays");
  Setting<Index> axial_rays = at("axial_rays");
  Setting<bool> solid_angle = at("solid_angle");
  Setting<double> fov_radius_mm = at("fov_radius_mm");
  Setting<double> tube_fwhm_mm = at("tube_fwhm_mm");
  Setting<double> tube_radius_mm = at("tube_radius_mm");
  Setting<bool> symmetry = at("symmetry");
  Setting<Values> values = at("values");
  Setting<std::string> layout = at("layout");
};

struct PhantomSettings : io::Mention {
  Setting<Phantom::Kind> kind = at("kind");
  File file = at("file");
  Setting<double> activity = at("activity");
  Setting<double> radius_mm = at("radius_mm");
  Setting<double> length_mm = at("length_mm");
  Setting<Point> centre_mm = at("centre_mm");
  Setting<Numbers> rod_diameters_mm = at("rod_diameters_mm");
  Setting<double> ratio = at("ratio");
};

struct SimulationSettings : io::Mention {
  Setting<double> counts = at("counts");
  Setting<double> randoms = at("randoms");
  Setting<bool> events = at("events");
  Setting<bool> photons = at("photons");
  Setting<bool> noise = at("noise");
  Setting<Index> seed = at("seed");
  Setting<Index> frames = at("frames");
};

enum class Algorithm { mlem, osem, svrg, fbp, bsrem, kem };
inline constexpr std::array algorithm_names{"mlem", "osem", "svrg", "fbp", "bsrem", "kem"};

struct SolverSettings : io::Mention {
  enum class Unseen { keep, zero };
  enum class Likelihood { running, exact };

  Setting<Algorithm> algorithm = at("algorithm");
  Setting<Index> iterations = at("iterations");
  Setting<Index> subsets = at("subsets");
  Setting<double> subset_counts = at("subset_counts");
  Setting<SubsetRule> subset_rule = at("subset_rule");
  Setting<Unseen> unseen_by_subset = at("unseen_by_subset");
  Setting<double> initial_level = at("initial");
  File initial = at("initial");
  Setting<double> tolerance = at("tolerance");
  Setting<Likelihood> likelihood = at("likelihood");
  Setting<double> relaxation = at("relaxation");

  const char* method(int subsets_used) const {
    if (algorithm.is(Algorithm::osem) && subsets_used == 1) return "MLEM";
    return std::array{"MLEM", "OSEM", "SVRG", "FBP", "BSREM", "KEM"}[static_cast<int>(*algorithm)];
  }
  bool is_fbp() const { return algorithm.is(Algorithm::fbp); }
  bool is_svrg() const { return algorithm.is(Algorithm::svrg); }
  bool is_penalised() const { return is_svrg() || algorithm.is(Algorithm::bsrem); }
  bool starts_from_fbp() const { return initial.is("fbp"); }
};

struct PriorSettings : io::Mention {
  Setting<Prior::Kind> kind = at("kind");
  Setting<double> beta = at("beta");
  Setting<double> gamma = at("gamma");
  Setting<double> epsilon = at("epsilon");
  File kappa = at("kappa");
  File anatomy = at("anatomy");
  Setting<Index> neighbours = at("neighbours");
  Setting<double> kernel_fwhm_mm = at("kernel_fwhm_mm");
};

struct KineticsSettings : io::Mention {
  Setting<KineticModel> model = at("model");
  File blood = at("blood");
  Setting<std::string> region = at("region");
  Setting<double> start_s = at("start_s");
  Setting<bool> direct = at("direct");
};

struct MotionSettings : io::Mention {
  File poses = at("poses");
  Setting<bool> estimate = at("estimate");
  Setting<double> frame_s = at("frame_s");
  Setting<Index> counts = at("counts");
  Setting<double> reference_s = at("reference_s");
  Setting<bool> merge = at("merge");

  bool is_rigid() const { return poses || estimate.is(true); }
};

struct GateSettings : io::Mention {
  enum class By { amplitude, phase };

  File signal = at("signal");
  File triggers = at("triggers");
  Setting<By> by = at("by");
  Setting<Index> count = at("count");
  Setting<Numbers> shares = at("shares");
  Setting<std::vector<std::string>> fields = at("fields");
};

struct FbpSettings : io::Mention {
  enum class Window { hann, none };

  Setting<Window> window = at("window");
  Setting<double> cutoff = at("cutoff");
};

struct RegionSettings : io::Mention {
  std::string label;
  Setting<Point> centre_mm = at("centre_mm");
  Setting<double> radius_mm = at("radius_mm");
  Setting<double> length_mm = at("length_mm");
  File mask = at("mask");
  Setting<bool> point = at("point");
  Setting<std::string> background = at("background");
  Setting<double> true_ratio = at("true_ratio");
};

/// Empty if the key is not given.
std::string bids_fields_in(const File& key);

struct OutputSettings : io::Mention {
  File file = at("file");
  Setting<std::vector<std::string>> exports = at("export");
  Setting<Point> filter_fwhm_mm = at("filter_fwhm_mm");
  Setting<std::string> units = at("units");
  Setting<bool> corrections = at("corrections");
  Setting<Index> save_every = at("save_every");
  File anatomy = at("anatomy");
  Setting<Numbers> window = at("window");
  Setting<Point> slices_mm = at("slices_mm");
  File sidecar = at("sidecar");
  std::string fields = bids_fields_in(sidecar);
};

struct Settings {
  DataSettings data;
  FrameSettings frames;
  CalibrationSettings calibration;
  ScatterSettings scatter;
  DeadTimeSettings dead_time;
  TofSettings tof;
  ScannerSettings scanner;
  ImageSettings image;
  MatrixSettings matrix;
  PhantomSettings phantom;
  SimulationSettings simulation;
  SolverSettings solver;
  PriorSettings prior;
  KineticsSettings kinetics;
  MotionSettings motion;
  GateSettings gates;
  FbpSettings fbp;
  OutputSettings output;
  File truth;
  Setting<double> nema_ratio;
  std::vector<RegionSettings> regions;
  Setting<Numbers> rank_weights;
  Setting<bool> gpu_aware_mpi;
  Setting<Index> max_gpus;
  Setting<Index> max_gpu_entries;
  Setting<Index> max_gpu_events;
  Setting<Index> max_host_events;
  io::ScanNotes header;     ///< Of the counts or the events.
  io::ScanNotes ct_header;  ///< Of the CT or the mu map.
  bool reconstructs;
};

/// What every part of a PET job gets.
struct Run : Context {
  explicit Run(const Context& context);
  io::Path checkpoint_file() const;

  /// Whether a key has this word, because the deck gives it or as its default.
  bool chooses(const File& key, const std::string& word, bool by_default) const {
    return (by_default ? resolved.get_or(key, word) : key.value_or("")) == word;
  }

  const Settings settings;
};

/// Fails, with this cause, for the first of the keys that is given.
void refuse_any(std::initializer_list<io::Mention> keys, const std::string& cause);

/// The PET jobs share their keys, so that one deck can serve them all.
io::Schema keys();
/// Those of them for CT, scatter, count rates and isotopes.
io::Schema physics_keys();
/// Those for the algorithm, its prior and kinetics.
io::Schema solver_keys();
/// Those for poses and gates.
io::Schema motion_keys();

/// For JobKind::kept_settings.
std::map<std::string, std::string> kept_settings(const io::Deck& deck, const io::State* checkpoint);

/// The values in force in the run that wrote it, as TOML.
std::map<std::string, std::string> settings_in(const io::State& checkpoint);

/// Those of a job that also simulates, or also reconstructs.
std::vector<io::Exclusion> exclusions(bool simulates, bool reconstructs);

}  // namespace recko::pet
