#include <algorithm>

#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/pet/formats.hpp"
#include "tests/fuzz/sample_deck.hpp"
#include "tests/fuzz/target.hpp"

namespace recko::fuzz {
namespace {

std::vector<std::string> deck_samples() {
  return {R"(job = "all" # every type
[a]
flag = true
count = 1_000
length = -2.5e-3
kind = "Two"
name = """a \"b\" \u00e9"""
[b]
source = 'in put.h5:/x'
target = "out.h5"
shape = [1, 2.0, 0x10]
times = [0.5,
  1e3]
exports = ["a.png", 'b.nii']
start = 1
layers = [{radius = 1, depth = 2.5}, {depth = 3, radius = 4}]
[regions.hot]
radius = 2
)",
          "job = 'all'\r\nb.start = 'x.hv'\r\nregions = {a.radius = 1}\r\n[[b.layers]]\r\n"
          "radius = 1\r\ndepth = 2\r\n[a]\r\nlength = -0.0\r\n"};
}

/// Whatever is accepted resolves to a deck that resolves to itself.
void require_resolves(const io::Deck& deck) {
  const std::string resolved = deck.resolved();
  try {
    require(read_deck(save("resolved.toml", resolved)).resolved() == resolved,
            "a resolved deck stays as it is: " + resolved);
  } catch (const Error& error) {
    require(false, std::string("a resolved deck can be read: ") + error.what());
  }
}

void try_deck(const std::string& bytes) { require_resolves(read_deck(save("deck.toml", bytes))); }

std::vector<std::string> override_samples() {
  return {"a.count=7\na.length=1e-3\na.kind=two\na.name=my name\nb.shape=1,2,3\nb.start=x.hv",
          "b.exports=[a.png, b.png]\nb.layers={radius=1,depth=2}\nregions.x.radius=2\na.flag="};
}

/// Each line is one --set. No file is at fault, so the refusal is given one.
void try_overrides(const std::string& bytes) {
  const auto lines = io::split(bytes, '\n');
  const io::Path path = save("deck.toml", "job = 'all'");
  try {
    read_deck(path, {lines.begin(), lines.end()}).resolved();
  } catch (const Error& error) {
    fail(error.status(), "{}: {}", path.string(), error.what());
  }
}

std::vector<std::string> table_samples() {
  const std::string spreadsheet = R"(My scanner,,
"Name",ID,X (cm),y,z,dead,notes
"a, ""b""",1,1,2,3,0,
,,,
c #2,0,4,5,6,1,x)";
  return {
      "# ring crystal x y z\n0 0 40 0 -2\n0\t1\t0.5 4D1 -2 # remark\n1 0 -40 0 2\n", spreadsheet,
      "\xef\xbb\xbfx;y;z;ux;uy;uz;depth;efficiency\r\n1,5;2;3;1;0;0;10;0,9\r\n4;5;6;0;1;0;10;1\r\n",
      "crystal id\tx\ty\tz\tname\n0\t1\t2\t3\ta b\n1\t4\t5\t6\t\n",
      std::string("\xff\xfe"
                  "1\0 \0002\0 \0003\0\n\0004\0 \0005\0 \0006\0",
                  24)};
}

void try_crystals(const std::string& bytes) {
  require(io::read_crystals(save("map.txt", bytes).string()).valid(), "the crystals are possible");
}

std::vector<std::string> efficiency_samples() {
  return {"1 0.9\n0.8 1.1\n", "ID;Efficiency\n1;0,5\n0;1\n", "Efficiency\n0,95\n1,02\n"};
}

void try_efficiencies(const std::string& bytes) {
  require(!io::read_efficiencies(save("efficiencies.txt", bytes).string(), {}).empty(),
          "there are efficiencies");
}

}  // namespace

std::vector<Target> text_targets() {
  return {{"deck", deck_samples, try_deck},
          {"overrides", override_samples, try_overrides},
          {"crystals", table_samples, try_crystals},
          {"efficiencies", efficiency_samples, try_efficiencies}};
}

}  // namespace recko::fuzz
