// Bulge chasing by Householder reflections: Bischof, Lang and Sun, ACM Trans. Math. Softw. 26, 581,
// 2000. LAPACK's dsytrd_sb2st spends most of its time between calls on blocks this small.

#include "core/anderson/band.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/anderson/lapack.hpp"

namespace recko::anderson {
namespace {

using Quad = double __attribute__((vector_size(32)));

Quad quad_at(const double* at) {
  Quad quad;
  std::memcpy(&quad, at, sizeof(quad));
  return quad;
}
void put_quad(double* at, const Quad& quad) { std::memcpy(at, &quad, sizeof(quad)); }
double total_of(const Quad& quad) { return (quad[0] + quad[2]) + (quad[1] + quad[3]); }

/// I - tau v v^T, on square blocks of the band. A block's upper half has places of its own there,
/// so every loop can run over whole registers.
template <Index Width>
class Reflection {
 public:
  static constexpr Index stride = 3 * Width - 1;

  /// Becomes the one that leaves only the column's first entry, and applies itself to it.
  void clear(double* column) {
    const double head = std::exchange(column[0], 0);
    const double tail = dot(column, column);
    const double size = -std::copysign(std::sqrt(head * head + tail), head);
    // Squares that have underflowed belong to entries far below the levels' rounding.
    const bool is_clear = tail < 1e-280;
    tau_ = is_clear ? 0 : (size - head) / size;
    const double scale = is_clear ? 0 : 1 / (head - size);
    for (Index i = 0; i < Width; ++i) v_[i] = scale * std::exchange(column[i], 0);
    v_[0] = 1;
    column[0] = is_clear ? head : size;
  }

  /// From both sides, to a block on the diagonal. Its squares of 4 x 4 there are kept whole.
  void apply_to_diagonal(double* block) const {
    Column w{};
    for (Index first = 0; first < Width; first += 4) {
      double* four = block + first * stride;
      for (Index j = 1; j < 4; ++j) {
        for (Index i = 0; i < j; ++i) four[j * stride + first + i] = four[i * stride + first + j];
      }
      std::array<Quad, 4> below{};
      for (Index i = first; i < Width; i += 4) {
        Quad sum = quad_at(&w[i]);
        const Quad own = i > first ? quad_at(&v_[i]) : Quad{};
        for (Index j = 0; j < 4; ++j) {
          const Quad entries = quad_at(four + j * stride + i);
          sum += entries * v_[first + j];
          below[j] += entries * own;
        }
        put_quad(&w[i], sum);
      }
      for (Index j = 0; j < 4; ++j) w[first + j] += total_of(below[j]);
    }
    const double along = tau_ / 2 * dot(w.data(), v_.data());
    for (Index i = 0; i < Width; ++i) w[i] = tau_ * (w[i] - along * v_[i]);
    for (Index first = 0; first < Width; first += 4) {
      const Quad of_v = quad_at(&v_[first]);
      const Quad of_w = quad_at(&w[first]);
      for (Index i = first; i < Width; i += 4) {
        const Quad own_v = quad_at(&v_[i]);
        const Quad own_w = quad_at(&w[i]);
        for (Index j = 0; j < 4; ++j) {
          double* at = block + (first + j) * stride + i;
          put_quad(at, quad_at(at) - own_v * of_w[j] - own_w * of_v[j]);
        }
      }
    }
  }

  /// From the right, to the block below. Then it becomes the one that clears that block's first
  /// column, and applies itself from the left.
  void move_down(double* block) {
    std::array<Quad, Width / 4> products{};
    for (Index j = 0; j < Width; ++j) {
      for (Index i = 0; i < Width / 4; ++i)
        products[i] += quad_at(block + j * stride + 4 * i) * (tau_ * v_[j]);
    }
    const Column before = v_;
    for (Index i = 0; i < Width / 4; ++i)
      put_quad(block + 4 * i, quad_at(block + 4 * i) - products[i]);
    clear(block);
    const double shared = dot(reinterpret_cast<const double*>(products.data()), v_.data());
    Column along{};
    for (Index j = 1; j < Width; ++j)
      along[j] = tau_ * (dot(block + j * stride, v_.data()) - before[j] * shared);
    for (Index j = 1; j < Width; ++j) {
      double* column = block + j * stride;
      for (Index i = 0; i < Width / 4; ++i) {
        put_quad(column + 4 * i, quad_at(column + 4 * i) - products[i] * before[j] -
                                     quad_at(&v_[4 * i]) * along[j]);
      }
    }
  }

 private:
  using Column = std::array<double, Width>;

  static double dot(const double* a, const double* b) {
    std::array<Quad, 2> sums{};
    for (Index i = 0; i < Width; i += 4) sums[i / 4 % 2] += quad_at(a + i) * quad_at(b + i);
    return total_of(sums[0] + sums[1]);
  }

  Column v_{};
  double tau_ = 0;
};

/// Each column's bulge is chased off the end, into the zeros there. Several go together, each two
/// blocks behind the last, so that they share what is in the cache.
template <Index Width>
void chase_bulges(Index order, double* band) {
  constexpr Index together = 8;
  const auto at = [&](Index i, Index j) { return band + i + j * Reflection<Width>::stride; };
  std::array<Reflection<Width>, together> reflections;
  for (Index first = 0; first < order - 2; first += together) {
    for (Index step = 0; first + (step - 2 * together) * Width < order; ++step) {
      for (Index k = 0; k < together && 2 * k <= step; ++k) {
        const Index top = first + k + 1 + (step - 2 * k) * Width;
        if (top >= order) continue;
        if (step == 2 * k) reflections[k].clear(at(top, top - 1));
        reflections[k].apply_to_diagonal(at(top, top));
        reflections[k].move_down(at(top + Width, top));
      }
    }
  }
}

}  // namespace

void Band::reset(Index order, Index width) {
  order_ = order;
  width_ = width;
  values_.assign((order + width + 1) * stride(), 0);
}

double Band::make_unitless() {
  double largest = 0;
  for (const double value : values_) largest = std::max(largest, std::abs(value));
  const double unit = largest > 0 ? std::ldexp(1, std::ilogb(largest)) : 1;
  for (double& value : values_) value /= unit;
  return unit;
}

std::vector<double> Band::levels() {
  const double unit = make_unitless();
  if (width_ == 32) chase_bulges<32>(order_, data());
  if (width_ == 48) chase_bulges<48>(order_, data());
  if (width_ == 64) chase_bulges<64>(order_, data());
  std::vector<double> diagonal(order_);
  std::vector<double> beside(order_);
  for (Index j = 0; j < order_; ++j) {
    diagonal[j] = unit * values_[j * stride()];
    beside[j] = unit * values_[j * stride() + 1];
  }
  require_success(
      LAPACKE_dsterf_work(static_cast<lapack_int>(order_), diagonal.data(), beside.data()),
      "dsterf");
  return diagonal;
}

}  // namespace recko::anderson
