#include "app/jobs/pet/inputs/scatter_setup.hpp"

#include "core/base/format.hpp"
#include "core/pet/corrections/tables.hpp"

namespace recko::pet {

EnergyWindow energy_window_from(const Run& run) {
  const ScannerSettings& keys = run.settings.scanner;
  const io::ScanNotes& header = run.settings.header;
  const Numbers ends = header.window_kev[1] > 0
                           ? run.resolved.get_or(keys.energy_window_kev,
                                                 {header.window_kev[0], header.window_kev[1]})
                           : *keys.energy_window_kev;
  if (!(ends[0] < annihilation_kev && ends[1] > annihilation_kev))
    keys.energy_window_kev.refuse("must run from below 511 keV to above it");
  return {ends[0], ends[1],
          header.energy_resolution > 0
              ? run.resolved.get_or(keys.energy_resolution, header.energy_resolution)
              : *keys.energy_resolution};
}

bool wants_scatter(const Run& run, const Scan& scan, const Events* events) {
  const DataSettings& keys = run.settings.data;
  const ScanNotes& header = run.settings.header;
  const bool has_window = run.settings.scanner.energy_window_kev ||
                          (header.stands_for_deck && header.window_kev[0] < annihilation_kev &&
                           header.window_kev[1] > annihilation_kev);
  const bool by_default = has_window && keys.has_scattered_events() && scan.mu && !keys.additive &&
                          (events == nullptr || events->scatter_per_s.empty());
  if (!run.chooses(keys.scatter, "estimate", by_default)) return false;
  if (!scan.mu) keys.scatter.refuse("needs data.attenuation or data.ct for an estimate");
  if (!scan.lines) keys.scatter.refuse("needs the scanner's geometry for an estimate");
  const auto* sinogram = std::get_if<Sinogram>(&scan.matrix.geometry);
  if (sinogram != nullptr && sinogram->tof_bins > 1 && scan.description.empty())
    keys.scatter.refuse(
        "cannot be estimated for a stored matrix with time-of-flight bins; use matrix.model");
  energy_window_from(run);
  return true;
}

std::unique_ptr<ScatterModel> scatter_model_from(const Run& run, const Scan& scan,
                                                 const TofKernel* kernel) {
  const ScatterSettings& keys = run.settings.scatter;
  const Numbers counts = keys.detectors.value_or({0, 0});
  if (keys.detectors && (counts[0] < 8 || counts[0] * counts[1] > 4096))
    keys.detectors.refuse("needs at least 8 around, and at most 4096 in all");
  // These models give all pairs the same efficiency, however slanting.
  const bool is_plain =
      scan.model && scan.model != ModelKind::detector && !scan.solid_angle && !scan.is_normalised;
  auto model = std::make_unique<ScatterModel>(
      best_place(), *scan.lines, scan.needed_mu(),
      ScatterModel::Options{energy_window_from(run),
                            {static_cast<Index>(counts[0]), static_cast<Index>(counts[1])},
                            keys.voxel_mm.value_or(0),
                            *keys.multiple,
                            !is_plain,
                            kernel != nullptr ? kernel->sigma_mm() : 0});
  const double bytes = model->single().bytes_needed();
  run.console.say(
      "scatter: {} x {} coarse detectors, and {} points {:.3g} mm apart; it needs {} for a while",
      model->detectors().around(), model->detectors().along(),
      format_count(model->single().points()), 2 * model->body().grid.voxel_mm[0],
      format_bytes(bytes));
  run.hardware.require_memory(gpu_in_use() ? 0 : bytes, bytes,
                              "use fewer scatter.detectors, or a larger scatter.voxel_mm");
  return model;
}

ScatterTable scatter_of_source(const Run& run, const Scan& scan, const ScatterModel& model,
                               const io::Image& source) {
  if (!scan.model || scan.model == ModelKind::detector)
    run.settings.data.scatter.refuse(
        R"(must be "none" for a known source with this matrix, whose unit is not a length)");
  std::optional<MultipleScatter> multiple;
  std::vector<float> activity = source.values;
  for (float& value : activity) value /= static_cast<float>(scan.calibration.mm_per_entry);
  return model.simulate(source.grid, activity, multiple);
}

void add_scatter_terms(const ScatterData& from, const CoarseDetectors& detectors, Index frames,
                       const std::function<const ScatterTable&(Index frame)>& table_of,
                       Measurement& to) {
  const Index sets = to.groups ? 1 : frames;
  RowValues terms{std::vector<float>(sets * from.rows), sets};
  for (Index frame = 0; frame < frames; ++frame) {
    const auto [begin, end] = from.rows_of(frame);
    from.find_terms(frame, detectors, table_of(frame),
                    std::span(terms.values).subspan(frame % sets * from.rows + begin, end - begin));
  }
  MeasuredRows(nullptr, from.rows, 1).add(to.additive, RowTable(std::move(terms)));
}

}  // namespace recko::pet
