#pragma once

#include "app/jobs/pet/scan/event_file.hpp"
#include "app/jobs/pet/scan/tables.hpp"
#include "core/base/format.hpp"
#include "core/base/hash.hpp"
#include "core/pet/corrections/dead_time.hpp"
#include "core/pet/corrections/outside.hpp"
#include "core/pet/corrections/pair_factors.hpp"
#include "core/pet/corrections/randoms.hpp"
#include "core/pet/motion/motion.hpp"
#include "core/pet/scanner/scanners.hpp"
#include "core/pet/scanner/tof.hpp"
#include "core/pet/scatter/scatter_data.hpp"
#include "core/pet/sensitivity/pair_sensitivity.hpp"

namespace recko::pet {

class EventStream;

/// An empty list stands for ones.
template <class T>
void multiply_by(std::span<const std::type_identity_t<T>> factors, std::vector<T>& product) {
  product.resize(std::max(product.size(), factors.size()), 1);
  std::ranges::transform(factors, product, product.begin(), std::multiplies());
}

/// What a deck says of the scanner and the image, whatever form the counts have.
struct Scan {
  io::Matrix matrix;  ///< Over all bins, with the geometry and the grid in force.
  Grid grid;
  std::unique_ptr<Lines> lines;    ///< Null if the geometry is unknown.
  std::optional<ModelKind> model;  ///< Nothing for a stored matrix that does not say.
  std::string description;         ///< Of the model; empty for a stored matrix.
  std::string rows_origin;         ///< For messages.
  bool use_mirrors = false;
  double field_mm = 1e7;                    ///< Voxels further from the axis are left out.
  std::unique_ptr<SolidAngle> solid_angle;  ///< Null unless the matrix has it.
  std::vector<float> efficiencies;
  std::optional<MuMap> mu;
  std::optional<MuMap> mean_mu;  ///< Of a subject that moves, if scatter needs it.
  Calibration calibration;
  bool is_normalised = false;  ///< Whether the factors hold the solid angles.
  bool estimates_scatter = false;
  std::optional<PairFactors> pair_factors;   ///< From pet-normalise.
  std::optional<double> fitted_calibration;  ///< From that, or from the scanner's normalisation.
  std::shared_ptr<const Correction> own_factors;  ///< From the scanner's files; or null.
  Hash own_mark;                                  ///< Of those.
  LiveLog live_log;
  Singles singles;
  std::vector<float> live;  ///< The part of the efficiencies that is dead time, or empty.

  /// Where the scanner has it.
  const MuMap& needed_mu() const {
    if (mean_mu) return *mean_mu;
    if (!mu) fail(Status::internal, "there is no mu map");
    return *mu;
  }

  /// Without those that stand for clusters.
  CrystalTable real_crystals() const {
    CrystalTable table = crystals_of(matrix.geometry);
    table.crystals.resize(table.size() - std::exchange(table.clusters, 0));
    return table;
  }

  /// Only for pairs of crystals.
  PairModel pair_model() const {
    const RayMatrix* rays = rays_of(*matrix.rows);
    const bool is_plain = model == ModelKind::ray || model == ModelKind::aperture;
    return {projection(), dynamic_cast<const PairLines&>(*lines), solid_angle.get(),
            is_plain && rays != nullptr && rays->rays_in_row() == 1};
  }

  Projection projection() const { return {*matrix.rows, lines.get(), grid, use_mirrors}; }
};

/// The counts and their corrections, as rows of a matrix.
class Data {
 public:
  virtual ~Data() = default;

  virtual Projection projection() const = 0;

  /// The bin of each row; empty if the rows are the bins.
  virtual std::span<const Index> bins() const { return {}; }

  /// Adds what takes long to compute: the attenuation of the rows.
  virtual void complete(const Run& run) = 0;

  /// Whether the rows are only some of the bins, so that the sensitivity must be computed apart.
  virtual bool needs_sensitivity() const { return false; }

  /// For that: a model of all pairs, with their factors.
  virtual PairModel corrected(const PairModel& model) const { return model; }

  /// Null unless the data are events that are traced as they come.
  virtual EventStream* stream() const { return nullptr; }

  /// Null without time of flight.
  virtual const TofKernel* tof_kernel() const {
    const auto* rays = dynamic_cast<const RayMatrix*>(&projection().matrix);
    return rays != nullptr ? rays->tof() : nullptr;
  }
  /// For after complete(), if the scan estimates scatter.
  virtual ScatterData scatter_data() const = 0;

  /// Whether any pair could have had counts, and has no factor but the deck's. The two below are
  /// only for such data. They give sums over the time of flight, and the second over all frames.
  virtual bool has_plain_pairs() const = 0;
  virtual double term_of_pair(Index frame, Index first, Index second) const = 0;
  virtual void for_each_count(
      const std::function<void(Index first, Index second, double counts)>& visit) const = 0;

  const Motion* moving() const { return motion ? &*motion : nullptr; }
  bool warps_images() const { return motion && motion->warps_images(); }
  double share(Index frame) const { return shares.empty() ? 1 : shares[frame]; }

  /// Some frames in a row may make one image.
  Index frames_in_image() const { return motion ? motion->frames_in_image : 1; }
  std::vector<double> summed_by_image(std::span<const double> of_frames) const {
    std::vector<double> sums(of_frames.size() / frames_in_image());
    for (std::size_t i = 0; i < of_frames.size(); ++i) sums[i / frames_in_image()] += of_frames[i];
    return sums;
  }
  std::vector<Frame> frames_of_images() const {
    std::vector<Frame> all;
    for (Index first = 0; first < std::ssize(frames); first += frames_in_image()) {
      const Frame& last = frames[first + frames_in_image() - 1];
      all.push_back(
          {frames[first].start_s, last.start_s - frames[first].start_s + last.duration_s});
    }
    return all;
  }

  Measurement measurement;
  RowValues unattenuated;       ///< Its factors without the attenuation, while scatter needs them.
  std::vector<double> prompts;  ///< [frame]; empty if there are no counts yet.
  std::vector<double> live;     ///< [frame]: what dead time leaves, or empty.
  Schedule schedule;
  std::optional<Field> surroundings;  ///< All that is seen, if there is activity outside the image.
  std::vector<Frame> frames;          ///< Empty if their times are not known.
  Index gates = 1;  ///< Each is a frame here, with the times of the one that it is part of.
  std::vector<double> shares;  ///< [frame]: that part, by its decays. Empty without gates.
  std::optional<Motion> motion;
  std::vector<double> estimated_poses;  ///< As rows, for a checkpoint.
  Hash motion_mark;                     ///< Of the gates and the motion.
  bool framed = false;                  ///< Whether the images have an axis of frames.
  bool has_own_factors = false;         ///< Whether its file brings factors for its rows.
  bool has_own_attenuation = false;
  bool has_own_randoms = false;  ///< From its file, or from singles.
  bool has_own_scatter = false;
  Hash factors;   ///< Of the tables of factors that were read.
  Hash identity;  ///< Of what else a checkpoint must share, beside the measurement.
};

/// For counts in bins. Without `prompts` it has only the corrections, for a simulation.
std::unique_ptr<Data> bin_data(const Run& run, const Scan& scan, std::optional<io::Bins> prompts,
                               const Geometry& usual_order);

/// `normalisation` holds CASToR's normalisation data, if the deck names such.
std::unique_ptr<Data> event_data(const Run& run, const Scan& scan, EventFile file,
                                 const std::optional<Events>& normalisation);

/// The field of the whole scanner, if the `size` items show activity in it that the image misses.
/// Their bins are rows of `lines`, which are moved back to the image if `motion` does that.
std::optional<Field> surroundings_for(const Run& run, const Scan& scan, const Lines& lines,
                                      const Motion* motion, Index size,
                                      const std::function<CountedLine(Index)>& item);

/// Refuses a mu map whose box leaves out much of the activity.
void require_coverage(const File& key, const Scan& scan, const Data& data);

/// From [tof] and the data's own values.
TofKernel tof_kernel_from(const Run& run, double fwhm_ps, double bin_ps);

}  // namespace recko::pet
