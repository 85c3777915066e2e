#include "app/jobs/pet/jobs.hpp"

namespace recko::pet {
namespace {

using io::Key;
using enum Key::Type;

constexpr double shortest_mm = 1e-4;
constexpr double longest_mm = 1e5;

Key one_of(const char* name, const char* fallback, const char* help,
           std::vector<std::string> choices) {
  return {.name = name,
          .type = choice,
          .fallback = fallback,
          .help = help,
          .choices = std::move(choices)};
}

io::Schema data_keys() {
  return {
      {"data.prompts", input, "",
       "The counts: HDF5, `.LMsino` or an Interfile sinogram. Without them, `[phantom]` is "
       "simulated."},
      {"data.multiplicative", input, "",
       "Efficiency times attenuation factor for each bin. By default 1."},
      {"data.additive", input, "",
       "The mean randoms and scatter in each bin, in counts. By default 0."},
      one_of("scanner.name", "", "A built-in scanner. The keys below change parts of it.",
             {"madpet2"}),
      {"scanner.like", input, "",
       "Take the geometry from a sinogram's header, a measurement or a matrix."},
      {"scanner.rings", integer, "", "Crystals along the axis.", 1, 4096},
      {"scanner.modules", integer, "", "Flat modules around the ring.", 2, 65536},
      {"scanner.crystals_per_module", integer, "", "Crystals across a module. By default 1.", 1,
       4096},
      {"scanner.layers",
       records,
       "",
       "The radius of the front face, and the depth, of each layer of crystals.",
       shortest_mm,
       longest_mm,
       0,
       {"radius_mm", "depth_mm"}},
      {"scanner.crystal_size_mm", reals, "", "A crystal's width and its height along the axis.",
       shortest_mm, longest_mm, 2},
      {"scanner.crystal_gaps_mm", reals, "",
       "The gaps across a module, or one value for all. By default 0.", 0, longest_mm},
      {"scanner.ring_gaps_mm", reals, "",
       "The gaps between rings, or one value for all. By default 0.", 0, longest_mm},
      {"scanner.min_module_distance", integer, "",
       "Modules that are fewer steps apart give no coincidences. By default 1.", 1, 32768},
      {"image.like", input, "",
       "Take the grid from an image or a matrix. By default it comes from the matrix, the phantom, "
       "the starting image or the scanner."},
      {"image.shape", integers, "", "Voxels along x, y and z.", 1, 0x1p30, 3},
      {"image.voxel_size_mm", reals, "", "Along x, y and z.", shortest_mm, longest_mm, 3},
      {"image.centre_mm", reals, "",
       "The middle of the grid. By default the centre of the scanner.", -longest_mm, longest_mm, 3},
  };
}

io::Schema matrix_keys() {
  return {
      {"matrix.file", input, "", "A stored matrix: HDF5, `.csr4` or Matrix Market."},
      one_of("matrix.model", "",
             "Build the matrix from the geometry. By default `stir` for a sinogram, and otherwise "
             "`tube`.",
             {"stir", "ray", "tube"}),
      {"matrix.fov_radius_mm", real, "",
       "For `ray` and `tube`: voxels further from the axis are left out. By default the scanner's "
       "inner radius.",
       shortest_mm, longest_mm},
      {"matrix.tube_fwhm_mm", real, "",
       "The tube's full width at half maximum. By default the width of a crystal or a bin, and at "
       "least 1.5 voxels.",
       shortest_mm, longest_mm},
      {"matrix.tube_radius_mm", real, "",
       "Where the tube is cut off. By default 0.85 of its FWHM, which is two standard deviations.",
       shortest_mm, longest_mm},
      {"matrix.symmetry", boolean, "true",
       "Keep one row of each set of mirror images. It applies to built matrices, not stored ones."},
      one_of("matrix.values", "\"exact\"", "`16bit` stores each value with 11 significant bits.",
             {"exact", "16bit"}),
      one_of("matrix.layout", "\"auto\"",
             "How the matrix is held: `fused` or `tiled` on the CPU, `sliced` on the GPU, "
             "`sliced-no-transpose` in half the GPU memory, or `plain` CSR with Kokkos Kernels.",
             {"auto", "fused", "tiled", "sliced", "sliced-no-transpose", "plain"}),
  };
}

io::Schema simulation_keys() {
  return {
      one_of("phantom.kind", "", "The shape, of activity 1. By default `derenzo`.",
             {"derenzo", "cylinder", "sphere"}),
      {"phantom.file", input, "", "An image to use in place of a shape."},
      {"phantom.radius_mm", real, "",
       "By default 0.35 of the image's width; for a sphere, of its shortest side.", shortest_mm,
       longest_mm},
      {"phantom.length_mm", real, "",
       "Of the cylinder or the rods. By default 0.6 of the image's length.", shortest_mm,
       longest_mm},
      {"phantom.centre_mm", reals, "", "By default the middle of the image.", -longest_mm,
       longest_mm, 3},
      {"phantom.rod_diameters_mm", reals, "",
       "One for each sector of a Derenzo phantom. By default six, from 0.18 to 0.06 of the radius.",
       shortest_mm, longest_mm},
      {"simulation.counts", real, "",
       "The expected true counts in each frame. 0 projects the phantom as it is. By default 1e7 "
       "for a shape with noise, and otherwise 0.",
       0, 1e18},
      {"simulation.noise", boolean, "true",
       "Draw Poisson counts. Without noise the result is their mean."},
      {"simulation.seed", integer, "1",
       "The same seed gives the same counts on any number of ranks and threads.", 0},
      {"simulation.frames", integer, "1", "Independent noise realisations.", 1, 1e6},
  };
}

io::Schema solver_keys() {
  return {
      one_of("solver.algorithm", "\"osem\"", "MLEM is OSEM with one subset.", {"mlem", "osem"}),
      {"solver.iterations", integer, "10", "Passes over all the data.", 1, 1e9},
      {"solver.subsets", integer, "1", "Updates of the image in each pass.", 1, 1e6},
      one_of("solver.subset_rule", "\"auto\"",
             "`views` is view mod subsets, `rows` deals rows out evenly, and `mirrored` deals out "
             "views or rows together with their mirror images. `auto` is `views` for a sinogram, "
             "`mirrored` for another scanner, and `rows` if the geometry is unknown.",
             {"auto", "views", "rows", "mirrored"}),
      one_of("solver.unseen_by_subset", "",
             "What an update does to a voxel that its subset does not see. By default `keep`, but "
             "`zero` with the `stir` model, because STIR does so.",
             {"keep", "zero"}),
      {"solver.initial", real_or_input, "",
       "The starting image. By default the sum of the counts over the sum of the sensitivity.",
       1e-30, 1e30},
      {"solver.tolerance", real, "0",
       "Stop when an iteration changes every frame by less than this (relative L2 norm).", 0, 1},
      one_of("solver.likelihood", "\"running\"",
             "`running` is free, and takes each subset at the image that it met. `exact` projects "
             "the image again after each iteration.",
             {"running", "exact"}),
      {"output.save_every", integer, "0",
       "Keep the image of every n-th iteration in `/iterates`; 0 for none.", 0},
  };
}

}  // namespace

io::Schema keys() {
  io::Schema schema;
  for (const io::Schema& part : {data_keys(), matrix_keys(), simulation_keys(), solver_keys()}) {
    schema.insert(schema.end(), part.begin(), part.end());
  }
  return schema;
}

}  // namespace recko::pet
