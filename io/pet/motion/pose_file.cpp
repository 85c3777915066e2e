#include "io/pet/motion/pose_file.hpp"

#include <fmt/ranges.h>

#include "core/base/error.hpp"
#include "io/tables/table_columns.hpp"

namespace recko::io {
namespace {

using pet::Pose;
using pet::PoseTable;

constexpr const char* poses_dataset = "/motion/poses";
constexpr const char* poses_heading = "time_s,tx_mm,ty_mm,tz_mm,qw,qx,qy,qz";

/// It allows for numbers that were rounded to two decimals.
constexpr double rotation_slack = 0.02;

const Vocabulary& pose_columns() {
  static const Vocabulary known = [] {
    std::vector<ColumnKind> kinds{{"time", Quantity::clock, "t, start |time, timestamp"},
                                  {"qw", Quantity::plain, "quat|quaternion w, q0"}};
    for (int i = 1; i <= 3; ++i) {
      const char axis = "xyz"[i - 1];
      kinds.push_back({fmt::format("t{}", axis), Quantity::length,
                       fmt::format("|d|trans|translation|shift {}, m{}4", axis, i)});
      kinds.push_back({fmt::format("q{}", axis), Quantity::plain,
                       fmt::format("quat|quaternion {}, q{}", axis, i)});
      kinds.push_back(
          {fmt::format("r{}", axis), Quantity::angle, fmt::format("rot|rotation|angle {}", axis)});
      for (int k = 1; k <= 3; ++k)
        kinds.push_back({fmt::format("r{}{}", i, k), Quantity::plain, fmt::format("m{}{}", i, k)});
    }
    return Vocabulary(std::move(kinds));
  }();
  return known;
}

/// Some columns, of which a table has all or none.
class ColumnSet {
 public:
  ColumnSet(const TextTable& table, const Columns& columns, const ColumnNames& names)
      : table_(table) {
    for (const std::string& name : names) {
      if (columns.has(name)) found_.push_back(columns[name]);
    }
    if (given() && found_.size() < names.size())
      table.refuse(
          fmt::format("the heading above has only some of the columns {}", fmt::join(names, ", ")));
  }

  bool given() const { return !found_.empty(); }
  double operator[](std::size_t i) const { return given() ? found_[i].real(table_) : 0; }
  Point three(std::size_t first = 0) const {
    return {(*this)[first], (*this)[first + 1], (*this)[first + 2]};
  }

 private:
  const TextTable& table_;
  std::vector<Column> found_;
};

bool is_unit(const pet::Quaternion& q) {
  return std::abs(std::hypot(q[0], norm({q[1], q[2], q[3]})) - 1) < rotation_slack;
}

Pose rotation_of_matrix(const TextTable& table, const ColumnSet& matrix) {
  const Pose given{{matrix.three(0), matrix.three(3), matrix.three(6)}};
  const Pose nearest = Pose::of(given.quaternion());
  for (int row = 0; row < 3; ++row) {
    if (!(norm(difference(given.rotation[row], nearest.rotation[row])) < rotation_slack))
      table.refuse("its matrix is not a rotation: it also scales, shears or mirrors");
  }
  return nearest;
}

PoseTable read_pose_table(const Path& path) {
  TextTable table(path);
  const Columns columns = required_columns(table, pose_columns(), {"time", "tx", "ty", "tz"});
  const ColumnSet shift(table, columns, {"tx", "ty", "tz"});
  const ColumnSet quaternion(table, columns, {"qw", "qx", "qy", "qz"});
  const ColumnSet angles(table, columns, {"rx", "ry", "rz"});
  const ColumnSet matrix(table, columns,
                         {"r11", "r12", "r13", "r21", "r22", "r23", "r31", "r32", "r33"});
  const auto ways =
      std::ranges::count(std::array{quaternion.given(), angles.given(), matrix.given()}, true);
  if (ways > 1) table.refuse("the heading above gives the rotation in several ways; keep one");
  // Any other column could be a rotation.
  if (ways == 0) required_columns(table, pose_columns(), {"time"}, OtherColumns::refused);
  std::map<double, Pose> poses;
  while (table.next()) {
    const pet::Quaternion q{quaternion[0], quaternion[1], quaternion[2], quaternion[3]};
    if (quaternion.given() && !is_unit(q))
      table.refuse("its quaternion does not have the length 1");
    Pose pose = quaternion.given() ? Pose::of(q)
                : matrix.given()   ? rotation_of_matrix(table, matrix)
                                   : Pose::about({0, 0, angles[2]})
                                       .after(Pose::about({0, angles[1], 0}))
                                       .after(Pose::about({angles[0], 0, 0}));
    pose.shift_mm = shift.three();
    const double time = columns["time"].real(table);
    if (!(std::abs(time) < 1e12 && norm(pose.shift_mm) < 1e4 && norm(angles.three()) < 1e3))
      table.refuse("a value is too large");
    const Pose& kept = poses.try_emplace(time, pose).first->second;
    if (kept.rotation != pose.rotation || kept.shift_mm != pose.shift_mm)
      table.refuse("this time is listed twice, with different poses");
  }
  PoseTable result;
  for (const auto& [time, pose] : poses) result.add(time, pose);
  return result;
}

PoseTable read_stored_poses(const Location& location) {
  const Hdf5File file(location.path, Hdf5File::Mode::read);
  const std::string name = location.object_or(poses_dataset);
  const Dimensions extents = file.dimensions(name);
  bool is_sound = extents.size() == 2 && extents[1] == PoseTable::row_width;
  const auto rows = is_sound ? file.read<double>(name) : std::vector<double>();
  for (const double* r = rows.data(); r < rows.data() + rows.size(); r += PoseTable::row_width)
    is_sound = is_sound && std::abs(r[0]) < 1e12 && norm({r[1], r[2], r[3]}) < 1e4 &&
               is_unit({r[4], r[5], r[6], r[7]}) &&
               (r == rows.data() || r[0] > r[-PoseTable::row_width]);
  if (!is_sound)
    fail(Status::data, "{}: {} must have rows of {}, in order of time", file.name(), name,
         poses_heading);
  return PoseTable::of_rows(rows);
}

}  // namespace

PoseTable read_poses(const Location& location) {
  PoseTable table =
      is_hdf5(location.path) ? read_stored_poses(location) : read_pose_table(location.path);
  if (table.size() == 0) fail(Status::data, "{}: it has no poses", location.text());
  return table;
}

void write_poses(Hdf5File& file, const PoseTable& table) {
  file.write<double>(poses_dataset, table.rows(), {table.size(), PoseTable::row_width});
  file.set(poses_dataset, "columns", poses_heading);
}

std::string poses_as_csv(const PoseTable& table) {
  const std::vector<double> rows = table.rows();
  std::string text = fmt::format("{}\r\n", poses_heading);
  for (std::size_t first = 0; first < rows.size(); first += PoseTable::row_width)
    text +=
        fmt::format("{},{:.9f}\r\n", rows[first],
                    fmt::join(std::span(rows).subspan(first + 1, PoseTable::row_width - 1), ","));
  return text;
}

bool is_pose_table(const Path& path) {
  return std::ranges::any_of(std::array{"tx", "qw", "rx", "r11"}, [&](const char* name) {
    return names_columns(path, pose_columns(), {"time", name});
  });
}

}  // namespace recko::io
