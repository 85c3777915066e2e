#include "app/jobs/pet/settings/settings.hpp"

namespace recko::pet {

io::Schema solver_keys() {
  using enum io::Key::Type;
  using io::one_of;
  return {
      one_of("solver.algorithm", "\"osem\"",
             "MLEM is OSEM with one subset. `svrg` and `bsrem` take a prior, and `kem`, kernel EM, "
             "takes `prior.anatomy`. `fbp` is for sinograms.",
             {algorithm_names.begin(), algorithm_names.end()}),
      {"solver.iterations", integer, "",
       "Passes over all the data. By default enough for 60 updates, and at least 10 for `svrg` and "
       "25 for `bsrem`.",
       1, 1e9},
      {"solver.subsets", integer, "",
       "Updates of the image in each pass. By default 10, or 25 with a prior, as far as the counts "
       "allow; but 1 for `osem` and `kem` if the iterations are given.",
       1, 1e6},
      {"solver.subset_counts", real, "",
       "The counts that a subset needs for a whole update; a frame with fewer takes a part of one. "
       "By default enough to cross each voxel 10 times.",
       0, 1e30},
      one_of(
          "solver.subset_rule", "\"auto\"",
          "`views` is view mod subsets, `rows` deals rows out evenly, and `mirrored` deals out "
          "views or rows together with their mirror images. `auto` is `views` for a sinogram, "
          "`mirrored` for another scanner or with a prior, and `rows` if the geometry is unknown. "
          "Events are always dealt out in turn.",
          {"auto", "views", "rows", "mirrored"}),
      one_of(
          "solver.unseen_by_subset", "\"keep\"",
          "What an update does to a voxel that its subset does not see. STIR's choice is `zero`.",
          {"keep", "zero"}),
      {"solver.initial",
       real_or_input,
       "",
       "The starting image. By default the sum of the counts over the sum of the sensitivity.",
       1e-30,
       1e30,
       0,
       {"fbp"}},
      {"solver.tolerance", real, "0",
       "Stop when an iteration changes every frame by less than this (relative L2 norm).", 0, 1},
      one_of("solver.likelihood", "\"running\"",
             "`running` is free, and takes each subset at the image that it met. `exact` projects "
             "the image again after each iteration.",
             {"running", "exact"}),
      {"solver.relaxation", real, "0.1",
       "For `bsrem`: the steps of pass n are 1 / (1 + n times this) long.", 0, 1e3},
      one_of("prior.kind", "", "For `svrg` and `bsrem`. By default `relative-difference`.",
             {"quadratic", "relative-difference"}),
      {"prior.beta", real, "",
       "Its strength: the objective is the log-likelihood minus beta times the prior.", 0, 1e30},
      {"prior.gamma", real, "", "How well the relative difference prior keeps edges. By default 2.",
       0, 1e6},
      {"prior.epsilon", real, "",
       "Added to its denominator. By default a hundredth of the default start.", 0, 1e30},
      {"prior.kappa", input, "", "An image that weights the prior."},
      {"prior.anatomy", input, "",
       "An MR or CT image, on any grid. It gives a prior Bowsher's weights, and `kem` its kernel."},
      {"prior.neighbours", integer, "",
       "How many of the neighbours that are most alike in it a voxel takes. By default 8 of 26, "
       "and "
       "for `kem` 40 of 124.",
       1, 124},
      {"prior.kernel_fwhm_mm", real, "",
       "For `kem`: the width of the Gaussian that weights them. By default 3 voxels.", 1e-4, 1e5},
      one_of("kinetics.model", "", "What is fitted to the frames of each voxel and region.",
             {"patlak", "logan", "one-tissue"}),
      {"kinetics.blood", input, "",
       "A table of `time` and `plasma_radioactivity`, corrected for decay as the image is."},
      {"kinetics.region", word, "", "In its place: the region whose mean is the input."},
      {"kinetics.start_s", real, "",
       "Frames from here on are fitted. It is needed, except for `one-tissue`.", -1e12, 1e12},
      {"kinetics.direct", boolean, "",
       "For `patlak`: fit the model within the reconstruction, and not to finished frames. By "
       "default false."},
      one_of("fbp.window", "\"hann\"", "What multiplies the ramp filter.", {"hann", "none"}),
      {"fbp.cutoff", real, "1", "As a part of the bins' Nyquist frequency.", 0.01, 1},
  };
}

}  // namespace recko::pet
