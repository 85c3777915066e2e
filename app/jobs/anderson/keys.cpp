#include "app/jobs/anderson/settings.hpp"

namespace recko::anderson {

io::Schema keys() {
  using enum io::Key::Type;
  constexpr double small = 1e-12;
  constexpr double large = 1e12;
  using io::one_of;
  return {
      {"box.points", integers, "",
       "Grid points along a side, an even number; several make a box each. By default 16, or those "
       "of `potential.file`.",
       2, 1000},
      {"box.length", reals, "",
       "The side of each box. A single one is that of the first box, and the others get the same "
       "grid step. By default the step is 0.6875 grains, or the attribute `length` of "
       "`potential.file` gives the side.",
       small, large},
      one_of("potential.model", "", "The speckle; by default `shell`.",
             {model_names.begin(), model_names.end()}),
      {"potential.file", input, "",
       "In place of a model: an HDF5 dataset `[z][y][x]` or `[realisation][z][y][x]`, which is "
       "used as it is."},
      {"potential.mean", real, "",
       "V0, the mean of every realisation; negative for red detuning. By default E_sigma.", -1e30,
       1e30},
      {"potential.waves", integer, "2400", "Partial waves in each beam.", 2, 1e7},
      {"potential.rescale", boolean, "false",
       "For `sum2`: stretch each potential about its mean until its standard deviation is V0."},
      {"optics.grain", real, "",
       "The size of a grain, pi times the correlation length sigma. By default 1, or `wavelength` "
       "times `focal_length` over `aperture`.",
       small, large},
      {"optics.wavelength", real, "",
       "Of the laser, in the unit of `box.length`. By default 0.42245972727 grains.", small, large},
      {"optics.focal_length", real, "", "Of the lens; in place of `grain`.", small, 1e30},
      {"optics.aperture", real, "", "The diameter of the lens; in place of `grain`.", small, 1e30},
      {"optics.second_grain", real, "",
       "For `sum2`: the grain of the second beam. By default that of the first.", small, large},
      {"optics.phase", real, "0", "For `sum2`: the phase between the beams, in radians.", -100,
       100},
      {"ensemble.realisations", integers, "",
       "How many potentials, for all boxes or for each. By default 100, all those of "
       "`potential.file`, or none if there is `ensemble.merge`.",
       0, 1e7},
      {"ensemble.seed", integer, "1",
       "The seed of the first realisation; the others count up from it.", 0, 1e15},
      {"ensemble.merge", input, "",
       "Results or checkpoints whose realisations count too. It may have the shell's wildcards."},
      one_of(
          "energy.unit", "\"absolute\"",
          "The unit of the energies in this deck: that in which hbar^2/2m = 1, or E_sigma. Results "
          "are always in the first.",
          {"absolute", "e_sigma"}),
      {"energy.window", reals, "",
       "The lowest and highest energy of the levels to keep. By default all are kept.", -1e30, 1e30,
       2},
      {"energy.bin_width", real, "",
       "Bins start at 0, or where the window does. By default E_sigma / 20, or for "
       "`potential.file` about a hundredth of the spectrum.",
       1e-30, 1e30},
      one_of(
          "solver.method", "\"auto\"",
          "`auto` is `cusolver` or `hybrid` on a GPU, and `lapack` elsewhere, which is the faster "
          "of "
          "`one-stage` and `two-stage`. `complex` is the slow form among plane waves, for checks.",
          {"auto", "lapack", "one-stage", "two-stage", "complex", "cusolver", "hybrid"}),
      {"solver.concurrent", integer, "0",
       "How many realisations a rank solves at once, each on one thread; with 1, its threads share "
       "a realisation. 0 chooses by the cores and the memory.",
       0, 4096},
      {"crossing.exponent", real, "1.57", "The critical exponent nu that the fit assumes.", 0.1,
       10},
      {"crossing.window", reals, "",
       "The lowest and highest energy of the fit. By default those over which the curves rise.",
       -1e30, 1e30, 2},
      {"crossing.resamples", integer, "400", "The size of the bootstrap.", 10, 1e5},
      {"output.levels", boolean, "true", "Keep the levels of every realisation."},
      {"output.participation", boolean, "false",
       "Find the eigenvectors in the window, and keep their inverse participation ratios."},
      {"output.eigenvectors", boolean, "false", "Keep the eigenvectors themselves too."},
  };
}

}  // namespace recko::anderson
