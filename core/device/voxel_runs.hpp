#pragma once

#include "core/base/grid.hpp"
#include "core/device/kokkos.hpp"

namespace recko {

/// The sizes of a box of voxels, in a form that kernels can take.
struct Extents {
  int nx;
  int ny;
  int nz;

  explicit Extents(const Shape& shape)
      : nx(static_cast<int>(shape[0])),
        ny(static_cast<int>(shape[1])),
        nz(static_cast<int>(shape[2])) {}
};

/// The voxels from `begin` to `end` along x. The one at x = 0 is `line`.
struct VoxelRun {
  int begin;
  int end;
  int y;
  int z;
  Index line;
};

/// The part of a run whose neighbours at an offset lie in the box. That of x is at `line` + x.
struct ShiftedRun {
  int begin;
  int end;
  Index line;

  KOKKOS_INLINE_FUNCTION ShiftedRun(const Extents& size, const VoxelRun& run, int dx, int dy,
                                    int dz)
      : begin(run.begin + dx < 0 ? -dx : run.begin),
        end(run.end + dx > size.nx ? size.nx - dx : run.end),
        line(run.line + dx + Index{size.nx} * (dy + Index{size.ny} * dz)) {
    if (run.y + dy < 0 || run.y + dy >= size.ny || run.z + dz < 0 || run.z + dz >= size.nz)
      end = begin;
  }
};

template <class Body>
struct RunsOfVoxels {
  Extents size;
  int length;
  Body body;

  KOKKOS_INLINE_FUNCTION void operator()(Index i) const {
    const int first = static_cast<int>(i) * length;
    const int line = first / size.nx;
    const int x = first - line * size.nx;
    body(VoxelRun{x, x + length, line % size.ny, line / size.ny, Index{line} * size.nx});
  }
};

/// Calls body(run) over a box: with single voxels on a GPU, and on a CPU with whole lines, over
/// which the body's loops vectorise.
template <class Body>
void for_each_run(Place place, const char* label, const Extents& size, const Body& body) {
  const int length = runs_on_gpu(place) ? 1 : size.nx;
  parallel_for(place, label, Index{size.nx / length} * size.ny * size.nz,
               RunsOfVoxels<Body>{size, length, body});
}

}  // namespace recko
