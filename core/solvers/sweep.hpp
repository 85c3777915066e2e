#pragma once

// Loops over a block that give a sum for each of its vectors.

#include <cmath>

#include "core/device/kokkos.hpp"
#include "core/solvers/block.hpp"

namespace recko {

/// std::complex for kernels.
using Pair = Kokkos::complex<double>;

KOKKOS_INLINE_FUNCTION Pair conjugated(Pair a) { return Kokkos::conj(a); }
KOKKOS_INLINE_FUNCTION double conjugated(double a) { return a; }
KOKKOS_INLINE_FUNCTION Pair as_pair(Pair a) { return a; }
KOKKOS_INLINE_FUNCTION Pair as_pair(double a) { return {a, 0}; }
KOKKOS_INLINE_FUNCTION double squared_size(Pair a) {
  return a.real() * a.real() + a.imag() * a.imag();
}
KOKKOS_INLINE_FUNCTION double squared_size(double a) { return a * a; }

/// |Re a| + |Im a|, which squares nothing and so stays in range.
KOKKOS_INLINE_FUNCTION double size_of(Pair a) { return std::fabs(a.real()) + std::fabs(a.imag()); }
KOKKOS_INLINE_FUNCTION double size_of(double a) { return std::fabs(a); }

/// How sweep() joins its terms: by adding, or for sizes by keeping the larger or a NaN.
struct Added {
  KOKKOS_INLINE_FUNCTION static Pair of(Pair a, Pair b) { return a + b; }
};
struct Larger {
  KOKKOS_INLINE_FUNCTION static double of(double a, double b) { return a > b || !(a >= 0) ? a : b; }
  KOKKOS_INLINE_FUNCTION static Pair of(Pair a, Pair b) {
    return {of(a.real(), b.real()), of(a.imag(), b.imag())};
  }
};

template <class T>
Vector<T> elements(const Block& block) {
  return Vector<T>(reinterpret_cast<T*>(block.data()), block.rows() * block.width());
}

/// A vector's sum is made in this many parts, and on a GPU these are added in batches.
inline Index sweep_parts(Place place, Index width) {
  return runs_on_gpu(place) ? 64 * divide_up(4096, width) : 64;
}

/// Returns for each vector the sum over rows of term(row, vector, element), which is a Pair.
/// `scratch` has sweep_scratch_size() numbers.
template <class Join = Added, class Term>
PerVector sweep(const char* label, const Block& shape, const Array<double>& scratch,
                const Term& term) {
  const Index rows = shape.rows();
  const Index width = shape.width();
  const Index parts = sweep_parts(shape.place(), width);
  const Vector<Pair> sums(reinterpret_cast<Pair*>(scratch.data()), parts * width);
  if (runs_on_gpu(shape.place())) {
    Kokkos::parallel_for(
        label, Range<DeviceSpace>(0, parts * width), KOKKOS_LAMBDA(Index thread) {
          const Index v = thread % width;
          Pair sum;
          for (Index row = thread / width; row < rows; row += parts)
            sum = Join::of(sum, term(row, v, row * width + v));
          sums(thread) = sum;
        });
    Kokkos::parallel_for(
        "solvers::sweep::add_parts", Range<DeviceSpace>(0, 64 * width),
        KOKKOS_LAMBDA(Index thread) {
          Pair sum;
          for (Index i = thread; i < parts * width; i += 64 * width) sum = Join::of(sum, sums(i));
          sums(thread) = sum;
        });
  } else {
    for_each_range(label, parts, [&](Index first, Index end) {
      for (Index part = first; part < end; ++part) {
        std::vector<Pair> own(width);
        for (Index row = rows * part / parts; row < rows * (part + 1) / parts; ++row) {
          for (Index v = 0; v < width; ++v)
            own[v] = Join::of(own[v], term(row, v, row * width + v));
        }
        for (Index v = 0; v < width; ++v) sums(part * width + v) = own[v];
      }
    });
  }
  PerVector some(64 * width);
  copy_bytes(Memory::host, some.data(), scratch.memory(), scratch.data(), 16 * std::ssize(some));
  for (Index i = width; i < 64 * width; ++i) some[i % width] = Join::of(some[i % width], some[i]);
  some.resize(width);
  return some;
}

/// Calls body(row, vector, element).
template <class Body>
void for_each_element(const char* label, const Block& shape, const Body& body) {
  const Index width = shape.width();
  if (runs_on_gpu(shape.place())) {
    return Kokkos::parallel_for(
        label, Range<DeviceSpace>(0, shape.rows() * width),
        KOKKOS_LAMBDA(Index i) { body(i / width, i % width, i); });
  }
  for_each_range(label, shape.rows(), [&](Index first, Index end) {
    for (Index row = first; row < end; ++row) {
      for (Index v = 0; v < width; ++v) body(row, v, row * width + v);
    }
  });
}

/// Copies the numbers into `room`, and returns them as T.
template <class T>
Vector<const T> uploaded(const PerVector& numbers, Array<double>& room) {
  Numbers flat(std::is_same_v<T, Pair> ? 2 : 1, 0);
  for (const Complex number : numbers) flat.push(number);
  room.assign(flat.data);
  return Vector<const T>(reinterpret_cast<const T*>(room.data()), numbers.size());
}

}  // namespace recko
