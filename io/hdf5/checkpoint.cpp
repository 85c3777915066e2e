#include "io/hdf5/checkpoint.hpp"

#include <sstream>

#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/base/hash.hpp"
#include "io/hdf5/recko_file.hpp"

namespace recko::io {
namespace {

std::string checksum(const State& state) {
  Hash hash;
  hash.add(state.steps);
  for (const auto& [name, value] : state.identity) hash.add(name).add(value);
  for (const auto& [name, values] : state.floats) hash.add(name).add(values);
  for (const auto& [name, values] : state.doubles) hash.add(name).add(values);
  if (!state.warnings.empty()) hash.add(state.warnings);
  return to_text(hash);
}

}  // namespace

std::optional<std::string> State::differs_in(const std::map<std::string, std::string>& run) const {
  std::optional<std::string> found;
  for (const auto& [name, value] : run) {
    if ((!found || name == "job") && (!identity.contains(name) || identity.at(name) != value))
      found = name;
  }
  return found;
}

void write_state(Hdf5File& file, const State& state) {
  std::string identity;
  for (const auto& [name, value] : state.identity) identity += fmt::format("{}={}\n", name, value);

  file.set("/", "steps", state.steps);
  // As character codes: HDF5 keeps strings in a heap that it does not check when reading.
  const std::string seal = identity + "checksum=" + checksum(state);
  file.write("/seal", std::vector<std::int32_t>(seal.begin(), seal.end()));
  if (!state.warnings.empty())
    file.write("/warnings",
               std::vector<std::uint8_t>(state.warnings.begin(), state.warnings.end()));
  for (const auto& [name, values] : state.floats) file.write("/state/" + name, values);
  for (const auto& [name, values] : state.doubles) file.write("/state/" + name, values);
}

State read_state(const Path& path) {
  const Hdf5File file(path, Hdf5File::Mode::read);
  if (!file.has("/seal"))
    fail(Status::data, "{}: it is not a checkpoint, or is damaged", file.name());
  State state;
  state.steps = read_integers(file, "/", "steps", 1)[0];
  const auto codes = file.read<std::int32_t>("/seal");
  const std::string seal(codes.begin(), codes.end());
  std::istringstream lines(seal);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t sign = std::min(line.find('='), line.size());
    state.identity[line.substr(0, sign)] = line.substr(std::min(sign + 1, line.size()));
  }
  const std::string stored = state.identity["checksum"];
  state.identity.erase("checksum");
  for (const std::string& dataset : file.datasets()) {
    if (!dataset.starts_with("/state/")) continue;
    if (file.number_type(dataset) == NumberType::of<float>()) {
      state.floats[dataset.substr(7)] = file.read<float>(dataset);
    } else {
      state.doubles[dataset.substr(7)] = file.read<double>(dataset);
    }
  }
  state.deck = file.text("/", "deck").value_or("");
  if (file.has("/warnings")) {
    const auto letters = file.read<std::uint8_t>("/warnings");
    state.warnings.assign(letters.begin(), letters.end());
  }
  state.source = path;
  if (stored != checksum(state))
    fail(Status::data, "{}: it is damaged: its checksum is wrong", file.name());
  return state;
}

}  // namespace recko::io
