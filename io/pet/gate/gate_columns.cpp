#include "core/base/error.hpp"
#include "core/base/hash.hpp"
#include "core/base/vectors.hpp"
#include "io/files/text.hpp"
#include "io/pet/gate/gate.hpp"

namespace recko::io {
namespace {

/// GATE 10 does not count scatters, and its UnscatteredPrimaryFlag is only for an event's first
/// particle. The allowance is for scatter within crystals, and for photons that are not opposite.
bool misses_source(const GateCoincidence& found) {
  if (!found.source) return false;
  const Point line = difference(found.singles[1].place, found.singles[0].place);
  return norm(cross(unit(line), difference(*found.source, found.singles[0].place))) >
         4 + 0.005 * norm(line);
}

}  // namespace

GateColumns::GateColumns(std::unique_ptr<GateRows> rows, std::string name)
    : rows_(std::move(rows)),
      name_(std::move(name)),
      is_version_9_(find("globalPosX1") >= 0),
      sides_{side_of('1'), side_of('2')} {
  for (int axis = 0; axis < 3; ++axis)
    source_[axis] =
        find(fmt::format("{}{}1", is_version_9_ ? "sourcePos" : "EventPosition_", "XYZ"[axis]));
  for (Index column = 0; column < std::ssize(rows_->names()); ++column) {
    const std::string own = lower_case(rows_->names()[column]);
    if (own == "axialpos" || own == "rotationangle") gantry_.emplace_back(column, std::nullopt);
  }
}

void GateColumns::refuse(const std::string& cause) const {
  fail(Status::data, "{}{}: {}", name_, rows_->place(), cause);
}

Index GateColumns::find(const std::string& name) const {
  const auto& names = rows_->names();
  const auto found = std::ranges::find(names, lower_case(name), lower_case);
  return found == names.end() ? -1 : found - names.begin();
}

GateColumns::Side GateColumns::side_of(char digit) const {
  const auto either = [&](const std::string& nine, const std::string& ten, bool is_needed = false) {
    const std::string name = (is_version_9_ ? nine : ten) + digit;
    if (is_needed && find(name) < 0)
      fail(Status::data, "{}: its coincidences have no {}", name_, name);
    return find(name);
  };
  Side side;
  for (int axis = 0; axis < 3; ++axis)
    side.place[axis] = either(std::string("globalPos") + "XYZ"[axis],
                              std::string("PostPosition_") + "XYZ"[axis], true);
  side.time = either("time", "GlobalTime", true);
  side.energy = either("energy", "TotalEnergyDeposit");
  side.event = either("eventID", "EventID");
  for (Index column = 0; column < std::ssize(rows_->names()); ++column) {
    const std::string name = lower_case(rows_->names()[column]);
    const auto is = [&](const char* stem) { return name == std::string(stem) + digit; };
    if (is("comptonphantom") || is("rayleighphantom")) side.scatters.push_back(column);
    // GATE 9 names a column after each level of its system, and puts the system's name before it.
    for (const char* level : {"gantry", "rsector", "module", "crystal", "layer", "block", "base",
                              "level1", "level2", "level3", "level4", "level5", "volume"}) {
      if (name.ends_with(fmt::format("{}id{}", level, digit))) side.volumes.push_back(column);
    }
  }
  if (const Index own = either("", "PreStepUniqueVolumeID"); own >= 0 && !is_version_9_)
    side.volumes = {own};
  return side;
}

void GateColumns::require_kinds(unsigned kinds) const {
  const Side& side = sides_[1];
  if (kinds != all_event_kinds && (side.event < 0 || sides_[0].event < 0))
    fail(Status::data, "{}: without {}ventID1 and 2, random events cannot be told from others",
         name_, is_version_9_ ? 'e' : 'E');
  if ((kinds & 1U) != ((kinds >> 1U) & 1U) && side.scatters.empty() && !has_source())
    fail(Status::data, "{}: without {}1 and 2, scattered events cannot be told from true ones",
         name_, is_version_9_ ? "comptonPhantom" : "EventPosition_X");
}

double GateColumns::finite(Index column) {
  const double value = rows_->number(column);
  if (!(std::abs(value) < 1e18)) refuse(fmt::format("{} is {}", rows_->names()[column], value));
  return value;
}

GateSingle GateColumns::single_of(const Side& side) {
  GateSingle single{{finite(side.place[0]), finite(side.place[1]), finite(side.place[2])},
                    finite(side.time) / (is_version_9_ ? 1 : 1e9),
                    side.energy >= 0 ? 1000 * finite(side.energy) : 0,
                    0,
                    false};
  Hash volume;
  for (const double mm : single.place) {
    if (!pet::is_length(std::abs(mm))) refuse("a single is over a kilometre away");
    if (side.volumes.empty()) volume.add(std::llround(100 * mm + 0.123));
  }
  for (const Index column : side.volumes) volume.add(rows_->label(column));
  single.volume = volume.value();
  for (const Index column : side.scatters)
    single.scattered = single.scattered || finite(column) > 0;
  return single;
}

std::optional<GateCoincidence> GateColumns::next() {
  if (!rows_->next()) return std::nullopt;
  for (auto& [column, first] : gantry_) {
    if (first.value_or(finite(column)) != finite(column))
      refuse("the gantry has moved, which recko cannot follow");
    first = finite(column);
  }
  GateCoincidence found{{single_of(sides_[0]), single_of(sides_[1])}, {}, 0};
  if (has_source())
    found.source = Point{finite(source_[0]), finite(source_[1]), finite(source_[2])};
  if (sides_[0].scatters.empty() ? misses_source(found)
                                 : found.singles[0].scattered || found.singles[1].scattered)
    found.kind = 1;
  if (std::min(sides_[0].event, sides_[1].event) >= 0 &&
      finite(sides_[0].event) != finite(sides_[1].event))
    found.kind = 2;
  return found;
}

}  // namespace recko::io
