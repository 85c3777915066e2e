#pragma once

#include <functional>

#include "core/base/grid.hpp"
#include "core/solvers/sparse_matrix.hpp"

namespace recko {

/// 2 pi f / c, per metre.
double vacuum_wavenumber(double frequency_ghz);

/// What becomes of the edges in the faces of the box. The first two are conducting walls.
enum class Walls { identity, removed, magnetic };

/// Lowest-order edge elements on a cube of n^3 cells, centred on the origin, in metres. A cell has
/// six tetrahedra, one for each order in which its diagonal can be walked along the axes. Edges
/// point up, and are numbered by their lower node, with x fastest.
/// The elements are Nedelec's (Numer. Math. 35, 315, 1980).
class EdgeMesh {
 public:
  EdgeMesh(Index cells, double side, Walls walls);

  static double unknowns_for(double cells) { return ((7 * cells + 9) * cells + 3) * cells; }

  Index cells() const { return n_; }
  double step() const { return step_; }
  Index unknowns() const { return unknowns_; }
  Index tetrahedra() const { return 6 * n_ * n_ * n_; }
  double volume() const { return step_ * step_ * step_ / 6; }

  /// The point of a tetrahedron with these barycentric weights. It is in cell `tetrahedron / 6`.
  Point point_in(Index tetrahedron,
                 const std::array<double, 4>& weights = {0.25, 0.25, 0.25, 0.25}) const;

  /// K - k^2 M, with k^2 for each tetrahedron. It is exactly symmetric.
  SparseMatrix matrix(const std::function<Complex(Index)>& k_squared) const;

  /// A row for each unknown, and a column for each node that is not in a conducting wall.
  SparseMatrix gradient() const;

  /// Adds to the open row `weight` times one component of the field's mean over a tetrahedron.
  void add_mean(Index tetrahedron, int axis, double weight, SparseMatrix& rows) const;

  /// The unknown on the edge from a node one step along z.
  Index upright_edge(const Shape& node) const { return number(node, 4); }

 private:
  struct Element {
    std::array<int, 4> corners;  // Bits 1, 2 and 4 are steps along x, y and z.
    std::array<Point, 6> means;
    std::array<std::array<double, 6>, 6> stiffness;
    std::array<std::array<double, 6>, 6> mass;
  };

  static Element make_element(const std::array<int, 3>& axes, double step);
  Index node_number(const Shape& at) const { return at[0] + (n_ + 1) * (at[1] + (n_ + 1) * at[2]); }
  Index number(const Shape& node, int direction) const {
    return numbers_[7 * node_number(node) + direction - 1];
  }
  bool conducts(const Shape& node, int direction) const;

  /// Of a tetrahedron's local edge; -1 in a conducting wall.
  Index free_edge(const Shape& cell, const Element& element, int local) const;
  void add_row(const Shape& node, int direction, const std::function<Complex(Index)>& k_squared,
               SparseMatrix& matrix) const;
  template <class Visit>
  void for_each_edge(Index first_z, Index end_z, const Visit& visit) const;

  Index n_;
  double step_;
  Walls walls_;
  std::vector<Element> elements_;
  std::vector<std::int32_t> numbers_;
  Index unknowns_ = 0;
};

}  // namespace recko
