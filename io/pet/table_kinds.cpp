#include "io/pet/table_kinds.hpp"

#include "io/pet/formats.hpp"
#include "io/pet/images/blood.hpp"
#include "io/pet/motion/pose_file.hpp"
#include "io/pet/motion/signal_file.hpp"
#include "io/pet/scanners/crystal_map.hpp"
#include "io/pet/scanners/singles.hpp"

namespace recko::io {

const TableKind* table_kind_of(const Path& path) {
  static constexpr std::array<TableKind, 6> kinds{
      {{"kinetics.blood", "samples of blood", is_blood_table},
       {"motion.poses", "poses", is_pose_table},
       {"gates.signal", "a signal for gates", is_signal_table},
       {"data.singles", "rates of singles", is_singles_table},
       {"data.efficiencies", "efficiencies", is_efficiency_table},
       {"gates.triggers", "the times of triggers", is_trigger_table}}};
  const Format* format = known_format_of(path);
  if (format != nullptr && format->content != Content::scanner) return nullptr;
  const auto found =
      std::ranges::find_if(kinds, [&](const TableKind& kind) { return kind.has_heading(path); });
  return found != kinds.end() ? &*found : nullptr;
}

}  // namespace recko::io
