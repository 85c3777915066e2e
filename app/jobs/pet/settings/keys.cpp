#include "app/jobs/pet/settings/settings.hpp"
#include "io/pet/common/event_chunks.hpp"

namespace recko::pet {
namespace {

using io::Key;
using io::one_of;
using enum Key::Type;

constexpr double shortest_mm = 1e-4;
constexpr double longest_mm = 1e5;

// The choices of a key are in the order of its enum in settings.hpp.

io::Schema data_keys() {
  return {
      {"data.prompts", input, "",
       "The counts: HDF5, `.LMsino`, or an Interfile sinogram of STIR's or Siemens'. Without them, "
       "`[phantom]` is "
       "simulated."},
      {"data.events", input, "",
       "In place of the counts: events in HDF5, PETSIRD, GATE's coincidences, SAFIR's or Siemens' "
       "list mode, or CASToR's `.cdh`, "
       "whose histograms go here too."},
      one_of("data.negative_counts", "\"refuse\"",
             "`clip` sets negative counts, additive terms and voxels of input images to 0.",
             {"refuse", "clip"}),
      {"data.multiplicative", input, "",
       "A factor for each bin. The normalisation, the efficiencies and the attenuation multiply "
       "it. By default 1."},
      {"data.normalisation", input, "",
       "A result of `pet-normalise`, a further factor for each bin, an mMR's `.n`, or CASToR's "
       "normalisation "
       "data."},
      one_of("data.normalisation_convention", "",
             "Needed with factors for each bin: `efficiency` multiplies the mean, and `inverse` "
             "divides "
             "it, as in STIR.",
             {"efficiency", "inverse"}),
      {"data.efficiencies", input, "", "A factor for each crystal, as HDF5 or a text table."},
      {.name = "data.attenuation",
       .type = input,
       .fallback = "",
       .help = "A mu map, as Interfile, NIfTI, DICOM or HDF5, on any grid. `phantom` is water in "
               "the shape of `[phantom]`.",
       .choices = {"phantom"}},
      one_of("data.attenuation_units", "\"1/cm\"",
             "Of the mu map. Giving them also allows a map with very low values.",
             {"1/cm", "1/mm"}),
      one_of("data.attenuation_rule", "",
             "`stir` integrates a mu map on the grid of the `stir` model as STIR does, without its "
             "corners. That is the default only if those are empty.",
             {"exact", "stir"}),
      one_of("data.ring_pairs", "",
             "Whether a bin of several pairs of rings, over its factors, is their `sum` or their "
             "`mean`. By default the counts tell.",
             {"sum", "mean"}),
      {"data.additive", input, "",
       "A term for each bin, in counts. The randoms and the scatter add to it. By default 0."},
      one_of("data.additive_convention", "\"counts\"",
             "With `stir`, `data.additive` is first multiplied by all the factors.",
             {"counts", "stir"}),
      {.name = "data.randoms",
       .type = input,
       .fallback = "",
       .help = "The mean randoms in each bin. By default, events that have delayed ones and no "
               "other additive term use `delayed`, and other data `singles` if they can.",
       .choices = {"delayed", "singles", "none"}},
      {.name = "data.scatter",
       .type = input,
       .fallback = "",
       .help = "The mean scatter in each bin. By default `estimate`, if the deck has an energy "
               "window and a mu map, and there is no other additive term that could hold it.",
       .choices = {"estimate", "none"}},
      {"data.sensitivity", input, "",
       "An earlier result, or its sensitivity as an image, to spare computing it again. For "
       "events, or for one subset."},
      {"data.stream", boolean, "",
       "Whether events are read in chunks and traced whenever they are used, with no rows stored. "
       "By default true for over a million events, if few are alike and the model has one ray."},
      {"data.ignore_positions", boolean, "false",
       "Do not use the places within their crystals that CASToR's events may have."},
      one_of("data.select", "\"all\"", "Which of GATE's coincidences to use.",
             {io::event_selections.begin(), io::event_selections.end()}),
      {"frames.duration_s", reals, "",
       "Of each frame. Events are cut into these frames. By default they make one.", 1e-6, 1e9},
      {"frames.start_s", reals, "",
       "Of each frame, on the events' clock. By default they follow one another from the start of "
       "the scan.",
       -1e12, 1e12},
      {"calibration.factor", real, "",
       "The Bq/ml for which a line of efficiency 1 counts 1 per second and mm. With it, images are "
       "in Bq/ml.",
       1e-20, 1e20},
      {"calibration.half_life_s", real, "",
       "Correct for decay. Without a factor, images are count rates.", 1e-3, 1e20},
      {"calibration.reference_s", real, "0",
       "The time that decay is corrected to, on the frames' clock.", -1e12, 1e12},
      {"calibration.from_file", boolean, "true",
       "Whether the file of the counts or events gives the factor and the half-life that the deck "
       "leaves out."},
      {"tof.use", boolean, "true",
       "Whether to use the times of flight of list-mode events that have them."},
      {"tof.fwhm_ps", real, "", "The resolution of the time difference. By default the file's.",
       0.1, 1e6},
      {"tof.bin_ps", real, "",
       "The width of the bins that the times are rounded to, or 0 for none. By default the file's.",
       0, 1e6},
      {"tof.window_ps", real, "",
       "The range of time differences over which randoms spread. By default the file's, or else "
       "that of the events.",
       0.1, 1e9},
  };
}

io::Schema geometry_keys() {
  return {
      one_of("scanner.name", "", "A built-in scanner. The keys below change parts of it.",
             {"madpet2", "mmr"}),
      {"scanner.crystals", input, "",
       "A table of crystals: text, CSV or CASToR's `.hscan` or `.geom`."},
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
      {"scanner.min_angle_deg", real, "",
       "For a table: crystals that are closer about the axis give no coincidences.", 0, 180},
      {"scanner.max_axial_mm", real, "",
       "For a table: crystals that are further apart along the axis give no coincidences.", 0, 1e6},
      {"scanner.max_ring_difference", integer, "",
       "For a table: rings that are more steps apart give no coincidences.", 0, 0x1p24},
      {"scanner.crystal_depth_mm", real, "", "For a table that does not give it.", shortest_mm,
       longest_mm},
      {"scanner.attenuation_per_mm", real, "",
       "Of the crystals, for the `aperture` and `detector` models. By default LSO's, 0.087.", 1e-6,
       100},
      {"scanner.dead_crystals", integers, "", "The numbers of crystals with no efficiency.", 0,
       0x1p24},
      {"scanner.from_data", boolean, "true",
       "Whether to take limits of coincidence and dead crystals from counts that leave no doubt."},
      {"image.like", input, "",
       "Take the grid from an image or a matrix. By default it comes from the matrix, the phantom, "
       "the starting image or the scanner."},
      {"image.shape", integers, "", "Voxels along x, y and z.", 1, 0x1p30, 3},
      {"image.voxel_size_mm", reals, "", "Along x, y and z.", shortest_mm, longest_mm, 3},
      {"image.centre_mm", reals, "",
       "The middle of the grid. By default on the axis, midway between the ends of the scanner.",
       -longest_mm, longest_mm, 3},
      one_of("image.patient_position", "",
             "Head or feet first, supine or prone. With it, NIfTI files are in the patient's RAS "
             "coordinates, and not the scanner's. By default that in the header of the counts, or "
             "else of the CT.",
             {"hfs", "hfp", "ffs", "ffp", "none"}),
      {"image.isocentre_mm", reals, "",
       "The scanner's centre in the patient's coordinates, as DICOM gives them: to the left, the "
       "back and the head. By default 0.",
       -longest_mm, longest_mm, 3},
      {"image.outside", boolean, "true",
       "Whether to estimate activity that the counts show outside the image, and subtract it."},
      {"image.mask", input, "", "An image; voxels where it is 0 are held at 0."},
      {"image.sensitivity_threshold", real, "0",
       "Voxels with at most this part of the largest sensitivity are held at 0.", 0, 0.99},
      {"image.resolution_fwhm_mm", reals, "",
       "A Gaussian blur that the model applies before projecting: one width, or three.", 0, 1e3},
      {"image.resolution",
       records,
       "",
       "In its place, a blur that varies: its three FWHMs at each of some distances from the axis.",
       0,
       1e4,
       0,
       {"radius_mm", "radial_mm", "tangential_mm", "axial_mm"}},
  };
}

io::Schema matrix_keys() {
  return {
      {"matrix.file", input, "", "A stored matrix: HDF5, `.csr4` or Matrix Market."},
      one_of("matrix.model", "",
             "Build the matrix from the geometry. By default `stir` for a sinogram, and `aperture` "
             "for pairs of crystals.",
             {"stir", "ray", "tube", "detector", "aperture"}),
      {"matrix.rays", integer, "",
       "For `stir` and `ray`, the rays across a bin; by default 1. Otherwise all the rays of a "
       "pair; by default 48 for `detector`, and from 1 to 24 for `aperture`.",
       1, 4096},
      {"matrix.axial_rays", integer, "1",
       "For `ray`: the rays along the axis, for each one across. For `aperture` it multiplies "
       "`matrix.rays`.",
       1, 64},
      {"matrix.solid_angle", boolean, "",
       "For `aperture`: whether to weight each pair by its solid angle and its chance to stop the "
       "photons. By default true, unless a normalisation holds that."},
      {"matrix.fov_radius_mm", real, "",
       "For all models but `stir`: voxels further from the axis are left out. By default the bore "
       "of a ring, and all that other scanners see.",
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
             "`sliced-no-transpose` in half the GPU memory, `plain` CSR with Kokkos Kernels, or "
             "`matrix-free`, which `auto` chooses when no other fits.",
             {"auto", "fused", "tiled", "sliced", "sliced-no-transpose", "plain", "matrix-free"}),
  };
}

io::Schema simulation_keys() {
  return {
      one_of("phantom.kind", "", "The shape. By default `derenzo`.",
             {"derenzo", "cylinder", "sphere", "line", "nema-iq"}),
      {"phantom.file", input, "", "An image to use in place of a shape."},
      {"phantom.activity", real, "",
       "The value inside the shape, or in NEMA's background, in the image's units. By default 1, "
       "before `simulation.counts` "
       "scales it.",
       1e-20, 1e20},
      {"phantom.radius_mm", real, "",
       "By default 0.35 of the image's width; for a sphere, of its shortest side; for a line, half "
       "a voxel.",
       shortest_mm, longest_mm},
      {"phantom.length_mm", real, "",
       "Of the cylinder or the rods. By default 0.6 of the image's length.", shortest_mm,
       longest_mm},
      {"phantom.centre_mm", reals, "",
       "By default the middle of the image. For `nema-iq`, the middle of its spheres.", -longest_mm,
       longest_mm, 3},
      {"phantom.rod_diameters_mm", reals, "",
       "One for each sector of a Derenzo phantom. By default six, from 0.18 to 0.06 of the radius.",
       shortest_mm, longest_mm},
      {"phantom.ratio", real, "",
       "For `nema-iq`: the spheres' activity over the background's. By default 4.", 1.1, 1e6},
      {"simulation.counts", real, "",
       "The expected true counts in each frame. 0 projects the phantom as it is. By default 1e7 "
       "for a shape with noise and no activity, 1e6 with tracked photons, and otherwise 0.",
       0, 1e18},
      {"simulation.randoms", real, "0",
       "The expected randoms in each frame, spread evenly over the bins that have any efficiency.",
       0, 1e18},
      {"simulation.events", boolean, "false",
       "Make `pet-simulate` write events, and delayed ones for `simulation.randoms`."},
      {"simulation.noise", boolean, "true",
       "Draw Poisson counts. Without noise the result is their mean."},
      {"simulation.seed", integer, "1",
       "The same seed gives the same counts on any number of ranks and threads.", 0},
      {"simulation.frames", integer, "",
       "Independent noise realisations. By default those of `[frames]`, or 1.", 1, 1e6},
  };
}

io::Schema result_keys() {
  return {
      {"analysis.truth", input, "",
       "The true image, to measure each iteration's error against. By default a simulated "
       "phantom."},
      {"analysis.nema_ratio", real, "",
       "For a scan of NEMA's image quality phantom: its spheres' activity over its background's. "
       "recko finds the phantom, and measures it.",
       1.1, 1e6},
      {"regions.NAME.centre_mm", reals, "",
       "Of a sphere or a cylinder that is measured after each iteration. You choose NAME. By "
       "default the centre of the scanner.",
       -longest_mm, longest_mm, 3},
      {"regions.NAME.radius_mm", real, "", "Needed, or else a mask.", shortest_mm, longest_mm},
      {"regions.NAME.length_mm", real, "", "Makes it a cylinder along z.", shortest_mm, longest_mm},
      {"regions.NAME.mask", input, "", "An image; the region is where it is not 0."},
      {"regions.NAME.point", boolean, "", "Also measure the place and the FWHM of its peak."},
      {"regions.NAME.background", word, "",
       "Another region, for their ratio and the contrast recovery."},
      {"regions.NAME.true_ratio", real, "",
       "Its true mean over the background's. By default that in the true image.", 0},
      {"output.filter_fwhm_mm", reals, "", "A Gaussian post-filter: one width, or three.", 0, 1e3},
      {"output.anatomy", input, "",
       "An MR or CT image to show under the activity in pictures. By default `prior.anatomy`, or "
       "else the mu map."},
      {"output.window", reals, "",
       "The values at the two ends of the pictures' colours. By default the image decides.", -1e30,
       1e30, 2},
      {"output.slices_mm", reals, "",
       "The point that the pictures' slices go through. By default the image decides.", -longest_mm,
       longest_mm, 3},
      {"output.sidecar", input, "",
       "A JSON file of further PET-BIDS fields, for the sidecar of each NIfTI file."},
      {"output.corrections", boolean, "false",
       "Also write each bin's factor and additive term, as `/multiplicative` and `/additive`."},
      {"output.save_every", integer, "0",
       "Keep the image of every n-th iteration in `/iterates`; 0 for none.", 0},
  };
}

io::Schema placement_keys() {
  return {
      {"parallel.weights", reals, "",
       "The relative share of the work for each rank. By default ranks measure their speed.", 0,
       1e9},
      {"parallel.gpu_aware_mpi", boolean, "false",
       "Give GPU memory to MPI directly, not through pinned host memory."},
      {"devices.max_nnz_per_device", integer, "",
       "The most matrix entries that a rank keeps on its GPU; its CPU threads take the rest.", 0},
      {"devices.max_events_per_device", integer, "",
       "The most streamed events that a rank keeps on its GPU; it reads the rest from the host in "
       "each pass. By default as many as fit.",
       0},
      {"devices.max_events_per_host", integer, "",
       "The same for the host's memory; the rest go into a scratch file.", 0},
  };
}

}  // namespace

io::Schema keys() {
  io::Schema schema;
  for (const io::Schema& part :
       {data_keys(), geometry_keys(), physics_keys(), matrix_keys(), simulation_keys(),
        solver_keys(), motion_keys(), result_keys(), placement_keys()}) {
    schema.insert(schema.end(), part.begin(), part.end());
  }
  return schema;
}

}  // namespace recko::pet
