#include "core/microwave/channel.hpp"

#include <numeric>

#include "core/base/error.hpp"
#include "core/elements/edge_mesh.hpp"
#include "core/microwave/measurement.hpp"

namespace recko::microwave {
namespace {

double total(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

double total_square(const std::vector<double>& norms) {
  return std::inner_product(norms.begin(), norms.end(), norms.begin(), 0.0);
}

}  // namespace

Channel::Channel(const Domain& domain, double frequency_ghz, const Illumination& illumination,
                 Inverse& solver, Place place)
    : solver_(solver),
      algebra_(place, illumination.incident.size() / domain.sampling.rows()),
      kernels_(place, illumination.incident.size() / domain.sampling.rows()),
      sampling_(place, domain.sampling) {
  const Index rows = domain.sampling.rows();
  const Index width = illumination.incident.size() / rows;
  const Index receivers = illumination.received.size() / rows;
  const double coupling = std::pow(vacuum_wavenumber(frequency_ghz), 2) * domain.row_size;
  spreading_ = {place,
                scaled(transposed(domain.sampling), {}, std::vector<Complex>(rows, coupling))};
  SparseMatrix by_row(receivers, 2);
  for (Index row = 0; row < rows; ++row) {
    for (Index r = 0; r < receivers; ++r)
      by_row.add(r, coupling * illumination.received[row * receivers + r]);
    by_row.end_row();
  }
  to_receivers_ = {place, transposed(by_row)};
  for (Index e = 0; e < by_row.entries(); ++e) by_row.values.set(e, std::conj(by_row.values[e]));
  from_receivers_ = {place, by_row};

  Numbers data(2, 0);
  Numbers measured(1, 0);
  for (const Complex field : illumination.scattered) {
    data.push(is_measured(field) ? field : 0);
    measured.push(is_measured(field) ? 1 : 0);
  }
  residual_ = {place, receivers, width, data};
  mask_ = {place, receivers, width, measured};
  radiated_ = residual_.zeros_like();
  incident_ = {place, rows, width, illumination.incident};
  for (Block* block : {&sources_, &field_, &gradient_, &direction_, &response_, &work_})
    *block = incident_.zeros_like();
  for (Block& block : on_mesh_) block = {place, domain.sampling.columns, width, 2};
  field_.assign(incident_);
  eta_s_ = 1 / total_square(algebra_.norms(residual_));
  if (!std::isnormal(eta_s_))
    fail(Status::data, "the scattered field at {:g} GHz is zero, or out of range", frequency_ghz);
}

double Channel::bytes(const Domain& domain, Index transmitters, Index receivers) {
  return static_cast<double>(domain.sampling.rows() * (112 * transmitters + 40 * receivers) +
                             32 * domain.sampling.columns * transmitters) +
         2 * domain.sampling.bytes();
}

void Channel::respond(const Block& sources) {
  spreading_.multiply(sources, on_mesh_[0]);
  solver_.apply(on_mesh_[0], on_mesh_[1]);
  sampling_.multiply(on_mesh_[1], response_);
}

void Channel::radiate(const Block& sources) {
  to_receivers_.multiply(sources, radiated_);
  CsiKernels::mask(mask_, radiated_);
}

void Channel::advance(const PerVector& lengths, const Block& along) {
  PerVector back = lengths;
  for (Complex& length : back) length = -length;
  algebra_.combine(lengths, along, algebra_.all(1), sources_);
  algebra_.combine(lengths, response_, algebra_.all(1), field_);
  algebra_.combine(back, radiated_, algebra_.all(1), residual_);
}

void Channel::move(const PerVector& lengths, const Block& along) {
  respond(along);
  radiate(along);
  advance(lengths, along);
}

void Channel::start() {
  from_receivers_.multiply(residual_, work_);
  radiate(work_);
  const std::vector<double> above = algebra_.norms(work_);
  const std::vector<double> below = algebra_.norms(radiated_);
  PerVector lengths;
  for (std::size_t t = 0; t < above.size(); ++t)
    lengths.emplace_back(below[t] > 0 ? std::pow(above[t] / below[t], 2) : 0);
  move(lengths, work_);
}

/// G_D is symmetric, so its adjoint applied to v is the conjugate of G_D conj(v).
const Block& Channel::renew_direction(const Contrast& chi) {
  CsiKernels::adjoint_source(chi, field_, sources_, work_);
  respond(work_);
  from_receivers_.multiply(residual_, work_);
  const Complex sums =
      kernels_.renew_gradient(chi, field_, sources_, work_, response_, eta_s_, eta_d_, gradient_);
  const double polak_ribiere = sums.imag() > 0 ? sums.real() / sums.imag() : 0;
  algebra_.combine(algebra_.all(-1), gradient_, algebra_.all(polak_ribiere), direction_);
  return gradient_;
}

void Channel::improve_sources(const Contrast& chi) {
  renew_direction(chi);
  respond(direction_);
  radiate(direction_);
  const std::vector<double> of_data = algebra_.norms(radiated_);
  const std::vector<double> of_state = kernels_.misfit(chi, response_, &direction_);
  PerVector lengths = algebra_.dot(direction_, gradient_, true);
  for (std::size_t t = 0; t < lengths.size(); ++t) {
    const double curvature = eta_s_ * of_data[t] * of_data[t] + eta_d_ * of_state[t];
    lengths[t] *= curvature > 0 ? -0.5 / curvature : 0;
  }
  advance(lengths, direction_);
}

void Channel::add_to_contrast(Block& sums) const {
  CsiKernels::add_to_contrast(
      field_, sources_, eta_d_ > 0 ? eta_d_ : 1 / total_square(algebra_.norms(incident_)), sums);
}

void Channel::weigh(const Contrast& chi) {
  eta_d_ = 1 / total(kernels_.misfit(chi, incident_, nullptr));
}

Cost Channel::cost(const Contrast& chi) const {
  return {eta_s_ * total_square(algebra_.norms(residual_)),
          eta_d_ * total(kernels_.misfit(chi, field_, &sources_))};
}

}  // namespace recko::microwave
