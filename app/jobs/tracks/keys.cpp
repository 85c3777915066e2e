#include "app/jobs/tracks/settings.hpp"

namespace recko::tracks {

io::Schema keys() {
  using enum io::Key::Type;
  using io::one_of;
  return {
      {"data.file", input, "",
       "Hits as VELO JSON, a CSV table, HDF5 or text. It may be a folder, or have the shell's "
       "wildcards."},
      one_of("data.on_malformed", "\"stop\"",
             "Whether a malformed event ends the run, or is skipped and counted.",
             {"stop", "skip"}),
      {"data.volumes", integers, "",
       "Keep only the hits of a table that have one of these as `volume_id`.", 0, 1e9},
      {"data.batch_events", integer, "",
       "Events in one step, for all ranks together. By default each rank gets about a million "
       "hits.",
       1, 1e9},
      {"generator.events", integer, "", "In place of `data.file`: generate this many events.", 1,
       1e12},
      {"generator.tracks", integer, "200", "Particles in each event.", 1, 1e5},
      {"generator.seed", integer, "1", "Events depend on it and on their place alone.", 0, 1e15},
      {"generator.noise", real, "0.1", "The share of all hits that no particle made.", 0, 0.99},
      {"generator.short_tracks", real, "0.9", "For `velo`: the share of tracks with 3 to 5 hits.",
       0, 1},
      {"generator.pt_gev", reals, "[1, 100]",
       "For `barrel`: the least and greatest pT. Between them 1/pT is uniform.", 1e-3, 1e6, 2},
      {"generator.hit_efficiency", real, "1", "For `barrel`: the chance that a layer gives a hit.",
       0, 1},
      one_of("detector.kind", "",
             "`velo` fits a line to each particle's hits; `barrel` finds and fits helices. By "
             "default `barrel` for tables and for HDF5 without particles, and otherwise `velo`.",
             {"velo", "barrel"}),
      {"detector.beam_mm", reals, "[0, 0]", "For `velo`: the beam's x and y.", -1e3, 1e3, 2},
      {"detector.end_z_mm", real, "770", "For `velo`: where the detector ends.", -1e6, 1e6},
      {"detector.radii_mm", reals, "[32, 72, 116, 172, 260, 360, 500, 660, 820, 1020]",
       "For `barrel`: its 3 to 64 layers, from the inside. A hit belongs to the nearest.", 0.1,
       1e5},
      {"detector.field_tesla", real, "2", "For `barrel`: the field along z.", -100, 100},
      {"detector.resolution_mm", real, "0.1", "For `barrel`: the error of a hit's x and y.", 1e-3,
       100},
      {"detector.z_resolution_mm", real, "",
       "For `barrel`: the error of a hit's z. By default `resolution_mm`.", 1e-3, 1e3},
      {"detector.scattering_mrad_gev", real, "0.5",
       "For `barrel`: the rms kink in each layer, times pT.", 0, 100},
      one_of("fit.precision", "\"single\"",
             "Of the Kalman filter, or of the Hough transform's votes.", {"single", "double"}),
      {"fit.hit_weight", real, "",
       "For `velo`: 1 / variance of a hit's x and y, per mm^2. By default the file's weights, or "
       "3966.94.",
       1e-6, 1e12},
      one_of("fit.direction", "\"upstream\"",
             "For `velo`: `upstream` ends at the hit nearest the collision, and `downstream` at "
             "the farthest.",
             {"upstream", "downstream", "both"}),
      one_of("fit.transport", "\"none\"",
             "For `velo`: where the state goes from its last hit. `beam` is where the fitted line "
             "is nearest the beam, and `beam-by-seed` where the seed is. With `both`, any but "
             "`none` takes the downstream state to the end.",
             {"none", "beam", "beam-by-seed", "end"}),
      {"finder.dimensions", integer, "3",
       "3 finds helices. 2 finds circles by a Hough transform, and ignores z.", 2, 3},
      {"finder.max_z_mm", real, "300", "In 3 dimensions: how far along the axis a track may start.",
       0, 1e5},
      {"finder.min_pt_gev", real, "", "Tracks are sought down to this pT; by default 1.", 1e-3,
       1e6},
      {"finder.max_curvature_per_mm", real, "", "In place of `min_pt_gev`.", 1e-9, 1},
      {"finder.curvature_bins", integer, "256", "Rows of the accumulator.", 1, 4096},
      {"finder.phi_bins", integer, "2048", "Its columns, for the direction at the origin.", 16,
       8192},
      {"finder.min_hits", integer, "", "Of a track. By default 70% of the layers, and at least 3.",
       3, most_layers},
      {"finder.threshold", integer, "",
       "In 2 dimensions: the votes that two cells side by side need to make a peak. By default "
       "`min_hits`.",
       2, most_votes},
      {"finder.max_shared_hits", integer, "",
       "The hits that a track may share with better ones. By default under half of `min_hits`.", 0,
       most_layers},
      {"finder.max_chi2", real, "3", "A track's chi2 is at most this times `ndof`, plus 6.", 0.1,
       1e6},
      {"output.event", integer, "",
       "The event for pictures and `/accumulator`, by its place from 0. By default the first good "
       "one.",
       0},
  };
}

}  // namespace recko::tracks
