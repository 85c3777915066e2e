#include "core/microwave/head_scene.hpp"

#include <numbers>

#include "core/base/vectors.hpp"
#include "core/device/random.hpp"

namespace recko::microwave {
namespace {

/// The mean over four points, so that a boundary need not follow the mesh.
Complex mean_permittivity(const Head& head, const EdgeMesh& mesh, Index tetrahedron,
                          bool with_stroke) {
  Complex sum = 0;
  for (int corner = 0; corner < 4; ++corner) {
    // A tetrahedron's quadrature points of degree 2: (5 - sqrt 5) / 20 and (5 + 3 sqrt 5) / 20.
    std::array weights{0.1382, 0.1382, 0.1382, 0.1382};
    weights[corner] = 0.5854;
    sum += head.permittivity(mesh.point_in(tetrahedron, weights), with_stroke);
  }
  return sum / 4.0;
}

LinearSystem head_system(const Head& head, const EdgeMesh& mesh, bool with_stroke) {
  std::vector<Complex> k_squared(mesh.tetrahedra());
  for (Index t = 0; t < mesh.tetrahedra(); ++t) {
    k_squared[t] = std::pow(vacuum_wavenumber(head.frequency_ghz), 2) *
                   mean_permittivity(head, mesh, t, with_stroke);
  }
  return {mesh.matrix([&](Index t) { return k_squared[t]; }), mesh.gradient()};
}

/// Three rings of eight, each turned against the last, 15 mm from the skull.
Point antenna_place(Index antenna) {
  const Index ring = antenna / 8;
  const double angle = std::numbers::pi / 8 * static_cast<double>(2 * antenna + ring);
  const double height = 0.45 * static_cast<double>(ring - 1);
  const double out = std::sqrt(1 - height * height);
  Point place{out * std::cos(angle), out * std::sin(angle), height};
  for (int axis = 0; axis < 3; ++axis) place[axis] *= Head::brain[axis] + Head::skull + 0.015;
  return place;
}

/// A row for each antenna: a current along z, spread as a Gaussian so that every mesh has the same.
SparseMatrix antenna_currents(const EdgeMesh& mesh) {
  constexpr double sigma = 0.008;  // In metres; a choice of the model.
  SparseMatrix currents(mesh.unknowns(), 2);
  for (Index antenna = 0; antenna < Head::antennas; ++antenna) {
    const Point place = antenna_place(antenna);
    const Index first = currents.entries();
    double sum = 0;
    for (Index t = 0; t < mesh.tetrahedra(); ++t) {
      const double away = norm(difference(mesh.point_in(t), place));
      if (away > 4 * sigma + mesh.step()) continue;
      const double weight = std::exp(-away * away / (2 * sigma * sigma));
      mesh.add_mean(t, 2, weight, currents);
      sum += weight;
    }
    for (Index e = first; e < currents.entries(); ++e)
      currents.values.set(e, currents.values[e] / sum);
    currents.end_row();
  }
  tidy_rows(currents);
  return currents;
}

/// `probes` times the antennas' fields, as [probe][antenna].
Numbers probe_fields(const SparseMatrix& currents, const SparseMatrix& probes,
                     LinearSolver& solver) {
  const Block sources = block_of_rows(solver.place(), currents, 0, Head::antennas, 2);
  Block fields = sources.zeros_like();
  solver.apply(sources, fields);
  Block probed(solver.place(), probes.rows(), Head::antennas, 2);
  BlockMatrix(solver.place(), probes).multiply(fields, probed);
  return probed.to_host();
}

}  // namespace

bool Head::in_brain(const Point& at, double margin) {
  double sum = 0;
  for (int axis = 0; axis < 3; ++axis) sum += std::pow(at[axis] / (brain[axis] + margin), 2);
  return sum <= 1;
}

Complex Head::permittivity(const Point& at, bool with_stroke) const {
  if (!in_brain(at, skull)) return {23, -6};
  if (!in_brain(at)) return {14, -4};
  const bool in_stroke = with_stroke && norm(difference(at, stroke_centre)) <= stroke_radius;
  return in_stroke ? stroke_permittivity : Complex(45, -16);
}

void HeadScene::simulate(const Communicator& ranks, Index cells, double noise, std::uint64_t seed) {
  const EdgeMesh mesh(cells, Head::box, Walls::removed);
  const SparseMatrix currents = antenna_currents(mesh);
  scattered_.assign(Head::antennas * Head::antennas, 0);
  for (const bool with_stroke : {false, true}) {
    const LinearSystem system = head_system(head_, mesh, with_stroke);
    LinearSolver solver(ranks, Place::host, system, {.method = Method::ldlt});
    solver.prepare();
    const Numbers fields = probe_fields(currents, currents, solver);
    for (Index i = 0; i < fields.size(); ++i) scattered_[i] += with_stroke ? fields[i] : -fields[i];
  }
  double power = 0;
  for (const Complex field : scattered_) power += std::norm(field);
  const double size = noise * std::sqrt(power / static_cast<double>(scattered_.size()));
  for (std::size_t i = 0; i < scattered_.size(); ++i) {
    Random random(seed, i);
    const double radius = size * std::sqrt(-std::log(random.uniform()));
    scattered_[i] += std::polar(radius, 2 * std::numbers::pi * random.uniform());
  }
}

Domain HeadScene::domain() const {
  const double step_mm = 1e3 * mesh_.step();
  const Index n = mesh_.cells();
  Domain domain{Grid::centred({n, n, n}, {step_mm, step_mm, step_mm})};
  domain.rows_per_cell = 18;
  domain.row_size = mesh_.volume();
  domain.sampling = {mesh_.unknowns(), 2};
  for (Index cell = 0; cell < domain.grid.voxels(); ++cell) {
    Complex sum = 0;
    for (Index t = 6 * cell; t < 6 * cell + 6; ++t)
      sum += mean_permittivity(head_, mesh_, t, false);
    domain.background.push_back(sum / 6.0);
    if (!Head::in_brain(moved({}, 1e-3, domain.grid.centre(domain.grid.indices(cell))))) continue;
    domain.cells.push_back(cell);
    for (int row = 0; row < 18; ++row) {
      mesh_.add_mean(6 * cell + row / 3, row % 3, 1, domain.sampling);
      domain.sampling.end_row();
    }
  }
  tidy_rows(domain.sampling);
  return domain;
}

LinearSystem HeadScene::system(Index /*frequency*/) const {
  return head_system(head_, mesh_, false);
}

Illumination HeadScene::illumination(Index /*frequency*/, const Domain& domain,
                                     LinearSolver& solver) const {
  const Numbers fields = probe_fields(antenna_currents(mesh_), domain.sampling, solver);
  return {fields, fields, scattered_};
}

}  // namespace recko::microwave
