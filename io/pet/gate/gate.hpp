#pragma once

// The coincidences of GATE 9 and 10, whether in ROOT's trees or in text.

#include <functional>

#include "io/pet/common/format.hpp"

namespace recko::io {

/// Rows of values, whose columns have GATE's names.
class GateRows {
 public:
  virtual ~GateRows() = default;

  virtual const std::vector<std::string>& names() const = 0;

  /// Moves to the next row, if there is one.
  virtual bool next() = 0;
  virtual double number(Index column) = 0;

  /// Any value, in a form that tells it from the column's others.
  virtual std::uint64_t label(Index column) = 0;

  /// Of the present row, for messages.
  virtual std::string place() const = 0;
};

bool is_gate_text(const FileStart& start);
std::unique_ptr<GateRows> gate_text_rows(const Path& path);

/// The tree of the prompts or of the delayed events; null if there is none of the latter.
std::unique_ptr<GateRows> gate_tree_rows(const Location& location, bool delayed);

/// One of a coincidence's two.
struct GateSingle {
  Point place;
  double time_s;
  double kev;            ///< 0 if it is not known.
  std::uint64_t volume;  ///< The same for all in a crystal.
  bool scattered;
};

struct GateCoincidence {
  std::array<GateSingle, 2> singles;
  std::optional<Point> source;
  int kind;  ///< 0 if it is true, 1 if scattered, and 2 if random.

  double tof_ps() const { return 1e12 * (singles[0].time_s - singles[1].time_s); }
};

/// Makes coincidences of rows, by the names of either version.
class GateColumns {
 public:
  GateColumns(std::unique_ptr<GateRows> rows, std::string name);

  std::optional<GateCoincidence> next();

  /// Fails unless the columns tell the kinds that are wanted from the others.
  void require_kinds(unsigned kinds) const;
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  struct Side {
    std::array<Index, 3> place{};
    Index time = -1;
    Index energy = -1;
    Index event = -1;
    std::vector<Index> scatters;
    std::vector<Index> volumes;
  };

  bool has_source() const { return std::ranges::min(source_) >= 0; }
  Index find(const std::string& name) const;
  Side side_of(char digit) const;
  double finite(Index column);
  GateSingle single_of(const Side& side);

  std::unique_ptr<GateRows> rows_;
  std::string name_;
  bool is_version_9_;
  std::array<Side, 2> sides_;
  std::array<Index, 3> source_{};
  std::vector<std::pair<Index, std::optional<double>>> gantry_;  // With their first values.
};

/// The means of the places in each crystal. A crystal's ring and number stand for its volume.
pet::CrystalTable gate_crystals(GateColumns columns, const std::string& name);

/// Finds the crystal of a single: by its volume in the file's own table, and else by its place.
class GateFinder {
 public:
  explicit GateFinder(const pet::CrystalFinder& names);

  /// -1 if it is in none.
  Index find(const GateSingle& single) const;

 private:
  Shape cell_of(const Point& place) const;

  const pet::CrystalFinder& names_;
  double cell_mm_ = 1;
  std::unordered_map<std::uint64_t, std::vector<Index>> cells_;
};

}  // namespace recko::io
