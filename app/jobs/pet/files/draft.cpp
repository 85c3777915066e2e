// `recko init`: a deck for the files that a user has.

#include <fmt/ranges.h>

#include "app/jobs/pet/files/files.hpp"
#include "app/jobs/pet/files/roles.hpp"
#include "app/jobs/pet/settings/settings.hpp"
#include "core/base/format.hpp"
#include "core/pet/scanner/scanners.hpp"
#include "core/pet/scanner/usual_grid.hpp"
#include "io/files/text.hpp"

namespace recko::pet {
namespace {

bool is_mu(const Role& role) { return role.key == "data.ct" || role.key == "data.attenuation"; }

class Drafter {
 public:
  explicit Drafter(const std::vector<std::string>& names) {
    std::vector<Role> roles = roles_of(names);
    choose_counts(roles);
    // A map of its own counts before the one that a simulation has kept.
    const auto is_other_mu = [&](const Role& role) { return is_mu(role) && role.name != counts_; };
    if (std::ranges::any_of(roles, is_other_mu))
      std::erase_if(roles, [&](const Role& role) { return is_mu(role) && !is_other_mu(role); });
    const bool has_factors = std::ranges::count(roles, "data.multiplicative", &Role::key) > 0;
    for (Role& role : roles) {
      if (has_factors && is_mu(role))
        role = {"", role.name,
                fmt::format("{} It is {}, unless the factors already hold the attenuation; then it "
                            "could be output.anatomy.",
                            role.remark, role.key)};
      enter(role);
    }
    if (has("scanner.crystals")) geometry_ = io::read_crystals(files_["scanner.crystals"]);
    has("data.events") ? read_events() : read_bins();
    if (has("matrix.file")) read_matrix();
    if (is_fitted()) read_normalisation();
  }

  io::Draft finish() {
    add_scanner();
    add_factors();
    add_scatter();
    add_image();
    add_times();
    draft_.offer("solver.iterations", Index{3},
                 "By default OSEM makes 60 updates. To change that, give both of these. With the "
                 "iterations alone there are no subsets.");
    draft_.offer("solver.subsets", Index{10}, "");
    const std::string stem = io::Location(counts_).path.filename();
    const std::string name = stem.substr(0, stem.find('.', 1)) + "-image";
    draft_.set("output.file", name + ".h5", "Outputs go into the folder that recko runs in.");
    draft_.set("output.export", std::vector{name + ".nii.gz", name + ".png", name + ".html"},
               "The image, a picture of it, and a report for a browser.");
    draft_.offer("output.filter_fwhm_mm", 4.0, "Smooths the image.");
    return draft_;
  }

 private:
  bool has(const std::string& key) const { return files_.contains(key); }
  bool has_mu() const { return has("data.ct") || has("data.attenuation"); }

  bool is_fitted() {
    return has("data.normalisation") && is_fitted_normalisation(files_["data.normalisation"]);
  }

  /// The scanner's window is that of the scan that it was normalised with.
  void read_normalisation() {
    const io::Hdf5File file(files_["data.normalisation"], io::Hdf5File::Mode::read);
    has_factor_ = file.numbers("/", "calibration_factor").has_value();
    auto keys = io::values_in(file.text("/", "deck").value_or(""));
    if (notes_.window_kev[1] > 0) return;
    for (const char* key : {"scanner.energy_window_kev", "scanner.energy_resolution"}) {
      if (!keys[key].empty()) window_[key] = keys[key];
    }
  }

  /// Puts the counts first. A lone file of bins can be nothing else.
  void choose_counts(std::vector<Role>& roles) {
    const auto is_counts = [](const Role& role) {
      return role.key == "data.events" || role.key == "data.prompts";
    };
    const auto is_bins = [](const Role& role) { return role.may_be_counts; };
    if (std::ranges::none_of(roles, is_counts) && std::ranges::count_if(roles, is_bins) == 1) {
      Role& role = *std::ranges::find_if(roles, is_bins);
      role = {"data.prompts", role.name, "Taken for the counts, since no other file could be."};
    }
    const auto counts = std::ranges::find_if(roles, is_counts);
    if (counts == roles.end()) {
      std::string found;
      for (const Role& role : roles) found += fmt::format(" {}: {}", role.name, role.remark);
      fail(Status::usage, "none of these files is known to hold counts or events.{}",
           io::printable(found, 1500));
    }
    std::rotate(roles.begin(), counts, counts + 1);
    if (const auto other = std::find_if(roles.begin() + 1, roles.end(), is_counts);
        other != roles.end())
      fail(Status::usage,
           "{} and {} could both be the counts; a deck is for one scan, so leave one out, or put "
           "its role, such as delayed, into its name",
           roles[0].name, other->name);
    counts_ = roles[0].name;
    notes_ = io::read_notes(counts_);
  }

  void enter(const Role& role) {
    if (role.key.empty()) {
      draft_.ask_about(role.name, role.remark);
    } else if (has(role.key) || (is_mu(role) && has_mu())) {
      draft_.ask_about(role.name, role.remark + " But an earlier file has taken that place.");
    } else {
      files_[role.key] = role.name;
      draft_.set_file(role.key, role.name, role.remark);
      if (role.is_per_mm) draft_.set("data.attenuation_units", std::string("1/mm"), "");
    }
  }

  void read_events() {
    if (!has("scanner.crystals")) geometry_ = geometry_of_events(counts_);
    const Events events = header_of_events(counts_, crystals_of(geometry_));
    is_raw_ = events.scatter_per_s.empty();
    has_times_ = !events.time_s.empty();
    duration_s_ = events.duration_s;
    has_factor_ = events.calibration_factor > 0;
    has_half_life_ = events.half_life_s > 0;
    if (!events.tof_ps.empty() && events.tof_fwhm_ps == 0)
      draft_.ask("tof.fwhm_ps", "the events have times of flight. What is their resolution?");
  }

  void read_bins() {
    const io::Bins bins = io::read_bins(counts_);
    if (rows_of(bins.geometry) > 0) geometry_ = bins.geometry;
    frames_ = bins.frames;
    is_raw_ = std::ranges::all_of(
        bins.values, [](float value) { return value >= 0 && value == std::floor(value); });
    if (std::ranges::min(bins.values) < 0)
      draft_.set("data.negative_counts", std::string("clip"),
                 "Some counts are negative, as after subtracting randoms. They are set to 0, which "
                 "raises the image a little.");
  }

  void read_matrix() {
    const io::Matrix matrix = io::read_matrix(files_["matrix.file"]);
    if (rows_of(geometry_) == 0) geometry_ = matrix.geometry;
    const Index columns = matrix.rows->columns();
    if (matrix.grid && matrix.grid->shape != Shape{columns, 1, 1}) return;
    draft_.ask("image.shape", fmt::format("the matrix has {} columns. How many voxels are there "
                                          "along x, y and z, as [nx, ny, nz]?",
                                          columns));
    draft_.ask("image.voxel_size_mm", "and their size, as [dx, dy, dz]?");
  }

  void add_scanner() {
    if (rows_of(geometry_) == 0 && (!has("matrix.file") || has("data.events")))
      draft_.ask("scanner.crystals",
                 "the counts do not say where the crystals are. Name a table with the columns x, "
                 "y, z and depth.");
    const auto* table = std::get_if<CrystalTable>(&geometry_);
    if (table != nullptr && table->size() > 0 && table->crystals[0].depth_mm == 0)
      draft_.offer("scanner.crystal_depth_mm", 20.0,
                   "The crystals have no depth. Give yours: without it or a normalisation, the "
                   "image will have patterns.");
  }

  void add_factors() {
    if (has("data.ct") && io::read_notes(files_["data.ct"]).ct_kvp == 0)
      draft_.ask("data.ct_kvp", "what was the voltage of the CT's tube, from 80 to 140?");
    if (!has_mu() && !has("data.multiplicative"))
      draft_.offer("data.attenuation", std::string("mu.nii.gz"),
                   "No file is a mu map or a CT. Unless the data's own factors hold the "
                   "attenuation, the middle of a body will be too dark.");
    if (has("data.normalisation") && !is_fitted() &&
        io::content_of(files_["data.normalisation"]) == io::Content::bins)
      draft_.ask(
          "data.normalisation_convention",
          R"(does the normalisation multiply the mean counts ("efficiency"), or divide them, as STIR's does ("inverse")?)");
    if (has("data.additive") && !io::is_hdf5(io::Location(files_["data.additive"]).path) &&
        (has("data.multiplicative") || has("data.normalisation") || has_mu()))
      draft_.ask(
          "data.additive_convention",
          R"(is the additive term in "counts", or is it added before the factors multiply, as STIR's is ("stir")?)");
  }

  void add_scatter() {
    if (!has_mu() || !is_raw_ || has("data.additive") || has("data.scatter")) return;
    for (const auto& [key, value] : window_)
      draft_.set_toml(key, value, "As in the normalisation. It serves the estimate of scatter.");
    if (!window_.empty()) return;
    if (notes_.window_kev[1] == 0) {
      draft_.offer(
          "scanner.energy_window_kev", Numbers{425, 650},
          "With these two, recko estimates the scatter. Without them it stays in the image.");
      draft_.offer("scanner.energy_resolution", 0.11, "");
      return;
    }
    draft_.set("data.scatter", std::string("estimate"),
               fmt::format("From the mu map, and the file's energy window of {:g} keV.",
                           fmt::join(notes_.window_kev, " to ")));
    if (notes_.energy_resolution > 0) return;
    is_from_mmr(io::Location(counts_).path)
        ? draft_.set("scanner.energy_resolution", 0.145,
                     "An mMR's FWHM over the energy, at 511 keV.")
        : draft_.ask("scanner.energy_resolution", "what is the FWHM over the energy, at 511 keV?");
  }

  void add_image() {
    const auto grid = has("matrix.file") ? std::nullopt : usual_grid(geometry_);
    if (grid) {
      draft_.offer(
          "image.shape", Numbers(grid->shape.begin(), grid->shape.end()),
          fmt::format("The default grid. Fewer and larger voxels are faster. The scanner: {}.",
                      describe(geometry_)));
      Numbers sizes(3);
      std::ranges::transform(grid->voxel_mm, sizes.begin(),
                             [](double mm) { return std::round(1e4 * mm) / 1e4; });
      draft_.offer("image.voxel_size_mm", sizes, "");
    }
    const std::string mu = !has_mu() ? "" : files_[has("data.ct") ? "data.ct" : "data.attenuation"];
    if (!notes_.position.empty() || (has_mu() && !io::read_notes(mu).position.empty())) return;
    has_mu() && io::read_image(mu).patient_axes
        ? draft_.ask(
              "image.patient_position",
              fmt::format(
                  R"({} may be in the patient's axes, and must then be turned. Did the patient lie head or feet first, supine or prone: "hfs", "hfp", "ffs" or "ffp"? "none" says that it is in the scanner's axes.)",
                  mu))
        : draft_.offer("image.patient_position", std::string("hfs"),
                       "With it, NIfTI files are read and written in the patient's axes, and "
                       "pictures have a left and a right.");
  }

  void add_times() {
    const bool is_timed = !timed_frames(notes_).empty();
    if (has("kinetics.blood")) {
      if (has("data.events") || !is_timed)
        draft_.ask("frames.duration_s", "how long is each frame, as [60, 60, 300]?");
      draft_.ask(
          "kinetics.model",
          R"("patlak" for a tracer that is trapped, such as FDG, or else "logan" or "one-tissue"?)");
      draft_.ask("kinetics.start_s", "from what time on are frames fitted? For FDG, 900 is usual.");
    } else if (has_times_) {
      const double half = duration_s_ > 0 ? std::floor(500 * duration_s_) / 1000 : 60;
      draft_.offer("frames.duration_s", Numbers{half, half},
                   "The events have times, so they can be cut into frames.");
    } else if (frames_ > 1 && !is_timed) {
      draft_.offer("frames.duration_s", Numbers(frames_, 60),
                   "The counts have frames. A calibration needs their lengths.");
    }
    if (!has_half_life_ && notes_.half_life_s == 0) {
      has("kinetics.blood") || has_factor_
          ? draft_.ask("calibration.isotope",
                       R"(which isotope is it, such as "F-18"? Bq/ml and kinetics need it.)")
          : draft_.offer("calibration.isotope", std::string("F-18"), "Corrects for decay.");
    }
    if (!has_factor_)
      draft_.offer("calibration.factor", 1e6,
                   "Your scanner's own factor gives Bq/ml. An mMR's normalisation has one.");
  }

  io::Draft draft_{"pet"};
  std::map<std::string, std::string> files_;  // By their keys.
  std::string counts_;
  ScanNotes notes_;
  Geometry geometry_;
  Index frames_ = 1;
  double duration_s_ = 0;
  bool is_raw_ = true;  // Whether the counts are as they were measured, with no scatter given.
  bool has_times_ = false;
  bool has_half_life_ = false;
  bool has_factor_ = false;                    // Of calibration.
  std::map<std::string, std::string> window_;  // Its keys, as TOML.
};

}  // namespace

io::Draft draft_deck(const std::vector<std::string>& names) { return Drafter(names).finish(); }

}  // namespace recko::pet
