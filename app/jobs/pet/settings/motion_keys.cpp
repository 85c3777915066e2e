#include "app/jobs/pet/settings/settings.hpp"

namespace recko::pet {

io::Schema motion_keys() {
  using enum io::Key::Type;
  return {
      {"motion.poses", input, "",
       "A table of the subject's rigid poses in time, or an earlier result that has one."},
      {"motion.estimate", boolean, "", "In its place: find the poses from the events."},
      {"motion.frame_s", real, "",
       "For that, the length of a short frame. By default 1, or less for a scan of under 50 s.",
       1e-4, 1e6},
      {"motion.counts", integer, "",
       "Short frames are joined until they have this many prompts. By default 50,000.", 1000, 1e9},
      {"motion.reference_s", real, "",
       "The time at which the subject lies as in the image and the mu map. By default the start.",
       -1e12, 1e12},
      {"motion.merge", boolean, "", "Make one image from all frames. By default false."},
      {"gates.signal",
       input,
       "",
       "A table of `time`, and `signal` or `gate`; or `tags`, the trace of breathing that the "
       "events' file has.",
       0,
       0,
       0,
       {"tags"}},
      {"gates.triggers",
       input,
       "",
       "In its place: a table of the times at which cycles start; or `heart` or `breath`, the tags "
       "in the events' file.",
       0,
       0,
       0,
       {"heart", "breath"}},
      io::one_of("gates.by", "", "What of a signal makes the gates. By default `amplitude`.",
                 {"amplitude", "phase"}),
      {"gates.count", integer, "", "By default as many as there are fields, or else 8.", 2, 1000},
      {"gates.shares", reals, "",
       "For counts in bins whose frames are gates: the time of each, in any unit.", 1e-12, 1e12},
      {"gates.fields", inputs, "",
       "The displacement field of each gate. With them, the gates make one image."},
  };
}

}  // namespace recko::pet
