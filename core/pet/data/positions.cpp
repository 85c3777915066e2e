#include "core/pet/data/positions.hpp"

#include "core/base/error.hpp"
#include "core/base/vectors.hpp"
#include "core/pet/data/event_rows.hpp"

namespace recko::pet {

void add_position_crystals(const std::string& name, Events& events, CrystalTable& table) {
  const auto refuse = [&](Index event, const char* cause) {
    fail(Status::data,
         "{}: event {} {}; data.ignore_positions = true takes the mean depth of interaction", name,
         event, cause);
  };
  if (!events.clusters.empty())
    refuse(0, "has places within crystals, in a file of events of several lines");
  std::map<std::array<Index, 3>, std::uint32_t> numbers;  // By crystal, height and depth.
  for (Index i = 0; i < 2 * events.size(); ++i) {
    std::uint32_t& number = (i % 2 == 0 ? events.first : events.second)[i / 2];
    const Crystal& crystal = table.crystals[number];
    const auto mm = std::span(events.positions_mm).subspan(3 * i, 3);
    if (mm[0] != 0)
      refuse(i / 2, "has a place across its crystal, whose direction CASToR leaves open");
    if (!(std::abs(mm[1]) <= crystal.height_mm / 2 + 1 && mm[2] <= crystal.depth_mm + 1))
      refuse(i / 2, "has a place outside its crystal, or the scanner lacks the crystals' sizes");
    const std::array key{Index{number}, Index{std::llround(mm[1])},
                         mm[2] < 0 ? -1 : static_cast<Index>(mm[2])};
    const auto [found, is_new] = numbers.try_emplace(key, events.clusters.size());
    if (is_new) events.clusters.push_back({number});
    number = Events::first_cluster + found->second;
  }
  events.positions_mm = std::vector<float>();
  const Index real = table.size();
  add_cluster_crystals(events, table);
  for (const auto& [key, cluster] : numbers) {
    Crystal& place = table.crystals[real + cluster];
    place.centre[2] += static_cast<double>(key[1]);
    // A shift of exactly 0 would stand for the mean depth.
    if (key[2] >= 0) place.shift_mm = static_cast<double>(key[2]) + 0.5 - place.depth_mm / 2 + 1e-9;
  }
}

void add_cluster_crystals(Events& events, CrystalTable& table) {
  const auto known = static_cast<std::uint32_t>(table.size());
  if (table.size() + std::ssize(events.clusters) > max_crystals)
    fail(Status::data, "the events have more than {} different clusters of crystals",
         max_crystals - known);
  for (const auto& cluster : events.clusters) {
    Crystal mean = table.crystals[cluster.front()];
    mean.centre = {};
    for (const std::uint32_t i : cluster)
      mean.centre =
          moved(mean.centre, 1 / static_cast<double>(cluster.size()), table.crystals[i].centre);
    mean.ring = mean.number = -1;
    table.crystals.push_back(mean);
    ++table.clusters;
  }
  for (auto* numbers : {&events.first, &events.second}) {
    for (std::uint32_t& number : *numbers)
      number = number >= Events::first_cluster ? number - Events::first_cluster + known : number;
  }
}

}  // namespace recko::pet
