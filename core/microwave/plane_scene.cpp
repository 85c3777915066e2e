#include "core/microwave/plane_scene.hpp"

#include <cmath>

#include "core/base/error.hpp"
#include "core/elements/edge_mesh.hpp"
#include "core/elements/plane_mesh.hpp"

namespace recko::microwave {
namespace {

/// -(i / 4) H_0^(2)(k r)
Complex line_source(double k, const Spot& from, const Spot& at) {
  const double phase = k * std::hypot(at[0] - from[0], at[1] - from[1]);
  return {-::y0(phase) / 4, -::j0(phase) / 4};
}

class PlaneScene final : public Scene {
 public:
  PlaneScene(Measurement measurement, const Square& square)
      : data_(std::move(measurement)), square_(square), mesh_{square.nodes, square.step} {
    require_outside(data_.transmitters, "transmitter");
    require_outside(data_.receivers, "receiver");
    for (std::size_t f = 0; f < data_.frequencies.size(); ++f) {
      for (Index t = 0; t < transmitters() && !data_.frequencies[f].incident.empty(); ++t)
        calibrate(wavenumber(f), t, data_.frequencies[f]);
    }
  }

  Domain domain() const override {
    const double step_mm = 1e3 * square_.step;
    Domain domain{Grid::centred({square_.nodes, square_.nodes, 1}, {step_mm, step_mm, step_mm})};
    for (int axis = 0; axis < 2; ++axis) domain.grid.origin_mm[axis] += 1e3 * square_.centre[axis];
    domain.background.assign(domain.grid.voxels(), square_.background);
    domain.row_size = square_.step * square_.step;
    domain.sampling = {mesh_.across() * mesh_.across(), 2};
    for (Index node = 0; node < domain.grid.voxels(); ++node) {
      domain.cells.push_back(node);
      domain.sampling.add(mesh_.unknown(node), 1);
      domain.sampling.end_row();
    }
    return domain;
  }

  std::vector<double> frequencies_ghz() const override { return data_.frequencies_ghz(); }
  Index transmitters() const override { return std::ssize(data_.transmitters); }
  Index receivers() const override { return std::ssize(data_.receivers); }

  LinearSystem system(Index frequency) const override {
    return {mesh_.matrix(wavenumber(frequency))};
  }

  Illumination illumination(Index frequency, const Domain& domain,
                            LinearSolver& /*solver*/) const override {
    const double k = wavenumber(frequency);
    const auto fields_of = [&](const std::vector<Spot>& antennas) {
      Numbers fields(2, 0);
      for (const Index cell : domain.cells) {
        const Point at = domain.grid.centre(domain.grid.indices(cell));
        for (const Spot& antenna : antennas)
          fields.push(line_source(k, antenna, {1e-3 * at[0], 1e-3 * at[1]}));
      }
      return fields;
    };
    return {fields_of(data_.transmitters), fields_of(data_.receivers),
            data_.frequencies[frequency].scattered};
  }

 private:
  double wavenumber(std::size_t frequency) const {
    return vacuum_wavenumber(data_.frequencies[frequency].frequency_ghz) *
           std::sqrt(square_.background);
  }

  Spot from_centre(const Spot& at) const {
    return {at[0] - square_.centre[0], at[1] - square_.centre[1]};
  }

  void require_outside(const std::vector<Spot>& antennas, const char* kind) const {
    const double half = square_.step * static_cast<double>(square_.nodes) / 2;
    for (std::size_t i = 0; i < antennas.size(); ++i) {
      const Spot at = from_centre(antennas[i]);
      if (std::max(std::abs(at[0]), std::abs(at[1])) > half) continue;
      fail(Status::data,
           "{} {} at ({:g}, {:g}) mm is inside the image; check its unit, and image.side_mm", kind,
           i + 1, 1e3 * antennas[i][0], 1e3 * antennas[i][1]);
    }
  }

  void calibrate(double k, Index t, Fields& fields) const {
    const Spot from = from_centre(data_.transmitters[t]);
    Index opposite = -1;
    double least = HUGE_VAL;
    for (Index r = 0; r < receivers(); ++r) {
      const Spot at = from_centre(data_.receivers[r]);
      const double along = (at[0] * from[0] + at[1] * from[1]) / std::hypot(at[0], at[1]);
      if (!is_measured(fields.incident[r * transmitters() + t]) || along >= least) continue;
      least = along;
      opposite = r;
    }
    if (opposite < 0) return;
    const Complex factor = line_source(k, data_.transmitters[t], data_.receivers[opposite]) /
                           fields.incident[opposite * transmitters() + t];
    if (!std::isfinite(std::abs(factor))) {
      fail(Status::data,
           "transmitter {} cannot be calibrated at {:g} GHz: receiver {}, opposite it, has no "
           "incident field",
           t + 1, fields.frequency_ghz, opposite + 1);
    }
    for (Index r = 0; r < receivers(); ++r) fields.scattered[r * transmitters() + t] *= factor;
  }

  Measurement data_;
  Square square_;
  PlaneMesh mesh_;
};

}  // namespace

std::unique_ptr<Scene> plane_scene(Measurement measurement, const Square& square) {
  return std::make_unique<PlaneScene>(std::move(measurement), square);
}

}  // namespace recko::microwave
