#include "core/elements/edge_mesh.hpp"

#include <algorithm>
#include <numbers>

#include "core/base/vectors.hpp"
#include "core/device/runtime.hpp"

namespace recko {
namespace {

constexpr std::array<std::array<int, 2>, 6> edge_ends{
    {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}};

Shape shifted(Shape node, int bits, Index by = 1) {
  for (int axis = 0; axis < 3; ++axis) node[axis] += (bits >> axis & 1) * by;
  return node;
}

}  // namespace

double vacuum_wavenumber(double frequency_ghz) {
  return 2 * std::numbers::pi * frequency_ghz * 1e9 / 299792458;  // c in m/s
}

/// Edge (a, b) has the basis function l_a g_b - l_b g_a, with l the barycentric coordinates and g
/// their gradients.
EdgeMesh::Element EdgeMesh::make_element(const std::array<int, 3>& axes, double step) {
  Element element{};
  std::array<Point, 4> g{};
  for (int i = 0; i < 3; ++i) {
    element.corners[i + 1] = element.corners[i] | 1 << axes[i];
    g[i][axes[i]] = -1 / step;
    g[i + 1][axes[i]] = 1 / step;
  }
  const double volume = step * step * step / 6;
  const auto m = [&](int a, int b) { return volume * (a == b ? 2 : 1) / 20; };
  for (int i = 0; i < 6; ++i) {
    const auto [a, b] = edge_ends[i];
    element.means[i] = moved({}, 0.25, difference(g[b], g[a]));
    for (int j = 0; j <= i; ++j) {
      const auto [c, d] = edge_ends[j];
      element.stiffness[i][j] = element.stiffness[j][i] =
          4 * volume * dot(cross(g[a], g[b]), cross(g[c], g[d]));
      element.mass[i][j] = element.mass[j][i] =
          m(a, c) * dot(g[b], g[d]) - m(a, d) * dot(g[b], g[c]) - m(b, c) * dot(g[a], g[d]) +
          m(b, d) * dot(g[a], g[c]);
    }
  }
  return element;
}

template <class Visit>
void EdgeMesh::for_each_edge(Index first_z, Index end_z, const Visit& visit) const {
  const Grid nodes{{n_ + 1, n_ + 1, n_ + 1}};
  for (Index i = nodes.voxel(0, 0, first_z); i < nodes.voxel(0, 0, end_z); ++i) {
    const Shape node = nodes.indices(i);
    for (int direction = 1; direction < 8; ++direction) {
      if (std::ranges::max(shifted(node, direction)) > n_) continue;
      if (walls_ != Walls::removed || !conducts(node, direction)) visit(node, direction);
    }
  }
}

EdgeMesh::EdgeMesh(Index cells, double side, Walls walls)
    : n_(cells),
      step_(side / static_cast<double>(cells)),
      walls_(walls),
      numbers_(7 * (n_ + 1) * (n_ + 1) * (n_ + 1), -1) {
  std::array axes{0, 1, 2};
  do {
    elements_.push_back(make_element(axes, step_));
  } while (std::ranges::next_permutation(axes).found);
  for_each_edge(0, n_ + 1, [&](const Shape& node, int direction) {
    numbers_[7 * node_number(node) + direction - 1] = static_cast<std::int32_t>(unknowns_++);
  });
}

bool EdgeMesh::conducts(const Shape& node, int direction) const {
  for (int axis = 0; axis < 3 && walls_ != Walls::magnetic; ++axis) {
    if ((direction >> axis & 1) == 0 && (node[axis] == 0 || node[axis] == n_)) return true;
  }
  return false;
}

Index EdgeMesh::free_edge(const Shape& cell, const Element& element, int local) const {
  const int from = element.corners[edge_ends[local][0]];
  const int direction = element.corners[edge_ends[local][1]] - from;
  const Shape node = shifted(cell, from);
  return conducts(node, direction) ? -1 : number(node, direction);
}

Point EdgeMesh::point_in(Index tetrahedron, const std::array<double, 4>& weights) const {
  const Shape cell = Grid{{n_, n_, n_}}.indices(tetrahedron / 6);
  Point point{};
  for (int corner = 0; corner < 4; ++corner) {
    const Shape node = shifted(cell, elements_[tetrahedron % 6].corners[corner]);
    for (int axis = 0; axis < 3; ++axis)
      point[axis] += weights[corner] * step_ * static_cast<double>(2 * node[axis] - n_) / 2;
  }
  return point;
}

/// Tetrahedra are taken in the order of their numbers, so an entry and its mirror add up the same
/// terms in the same order.
void EdgeMesh::add_row(const Shape& node, int direction,
                       const std::function<Complex(Index)>& k_squared, SparseMatrix& matrix) const {
  for (int from = 7; from >= 0; --from) {
    const Shape cell = shifted(node, from, -1);
    if ((from & direction) != 0 || std::ranges::min(cell) < 0 || std::ranges::max(cell) >= n_)
      continue;
    for (int kind = 0; kind < 6; ++kind) {
      const Element& element = elements_[kind];
      const auto own = std::ranges::find_if(edge_ends,
                                            [&](const auto& ends) {
                                              return element.corners[ends[0]] == from &&
                                                     element.corners[ends[1]] == from + direction;
                                            }) -
                       edge_ends.begin();
      if (own == 6) continue;
      const Complex k2 = k_squared(6 * (cell[0] + n_ * (cell[1] + n_ * cell[2])) + kind);
      for (int other = 0; other < 6; ++other) {
        const Index column = free_edge(cell, element, other);
        if (column < 0) continue;
        const Index at =
            std::find(matrix.indices.begin() + matrix.starts.back(), matrix.indices.end(), column) -
            matrix.indices.begin();
        if (at == matrix.entries()) matrix.add(column, 0);
        matrix.values.set(at, matrix.values[at] +
                                  (element.stiffness[own][other] - k2 * element.mass[own][other]));
      }
    }
  }
}

SparseMatrix EdgeMesh::matrix(const std::function<Complex(Index)>& k_squared) const {
  constexpr std::int32_t on_diagonal = -1;
  std::vector planes(n_ + 1, SparseMatrix(unknowns_, 2));
  for_each_range("elements::edges::assemble", n_ + 1, [&](Index first, Index end) {
    for (Index z = first; z < end; ++z) {
      SparseMatrix plane(unknowns_, 2);
      for_each_edge(z, z + 1, [&](const Shape& node, int direction) {
        conducts(node, direction) ? plane.add(on_diagonal, 1)
                                  : add_row(node, direction, k_squared, plane);
        plane.end_row();
      });
      tidy_rows(plane);
      planes[z] = std::move(plane);
    }
  });
  SparseMatrix matrix(unknowns_, 2);
  matrix.indices.reserve(17 * unknowns_);
  matrix.values.data.reserve(34 * unknowns_);
  for (SparseMatrix& plane : planes) {
    for (Index row = 0; row < plane.rows(); ++row) {
      for (Index e = plane.starts[row]; e < plane.starts[row + 1]; ++e)
        matrix.add(plane.indices[e] == on_diagonal ? matrix.rows() : plane.indices[e],
                   plane.values[e]);
      matrix.end_row();
    }
    plane = {};
  }
  return matrix;
}

SparseMatrix EdgeMesh::gradient() const {
  const Index margin = walls_ == Walls::magnetic ? 0 : 1;
  const Index across = n_ + 1 - 2 * margin;
  SparseMatrix gradient(across * across * across, 1);
  for_each_edge(0, n_ + 1, [&](const Shape& node, int direction) {
    for (const int end : {0, 1}) {
      const Shape at = shifted(shifted(node, direction, end), 7, -margin);
      if (std::ranges::min(at) >= 0 && std::ranges::max(at) < across)
        gradient.add(at[0] + across * (at[1] + across * at[2]), 2 * end - 1);
    }
    gradient.end_row();
  });
  return gradient;
}

void EdgeMesh::add_mean(Index tetrahedron, int axis, double weight, SparseMatrix& rows) const {
  const Shape cell = Grid{{n_, n_, n_}}.indices(tetrahedron / 6);
  const Element& element = elements_[tetrahedron % 6];
  for (int local = 0; local < 6; ++local) {
    const Index edge = free_edge(cell, element, local);
    const double mean = element.means[local][axis];
    if (edge >= 0 && mean != 0) rows.add(edge, weight * mean);
  }
}

}  // namespace recko
