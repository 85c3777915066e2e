// GATE's coincidences as a table with a heading, or as the columns of GATE 9's ASCII output.

#include "core/base/error.hpp"
#include "core/base/hash.hpp"
#include "io/pet/gate/gate.hpp"
#include "io/tables/text_table.hpp"

namespace recko::io {
namespace {

/// Each single has 17 columns, and one for each level of the scanner's system.
constexpr Index plain_columns = 17;
constexpr Index time_column = 6;

bool is_ascii_width(Index columns) {
  return columns % 2 == 0 && columns > 2 * plain_columns && columns <= 2 * (plain_columns + 10);
}

std::vector<std::string> ascii_names(Index columns) {
  std::vector<std::string> names;
  for (const char digit : {'1', '2'}) {
    for (const auto name :
         split("runID eventID sourceID sourcePosX sourcePosY sourcePosZ time energy "
               "globalPosX globalPosY globalPosZ",
               ' '))
      names.push_back(std::string(name) + digit);
    names.insert(names.end(), columns / 2 - plain_columns, std::string("volumeID") + digit);
    for (const auto name :
         split("comptonPhantom comptonCrystal RayleighPhantom RayleighCrystal", ' '))
      names.push_back(std::string(name) + digit);
    names.insert(names.end(), {"axialPos", "rotationAngle"});
  }
  return names;
}

bool names_places(const std::string& text) {
  return text.find("globalposx1") != std::string::npos ||
         text.find("postposition_x1") != std::string::npos;
}

class TextRows final : public GateRows {
 public:
  explicit TextRows(const Path& path) : table_(path), is_waiting_(table_.next()) {
    for (const auto& heading : table_.headings()) {
      if (std::ranges::any_of(heading.names, names_places, lower_case)) names_ = heading.names;
    }
    if (!is_waiting_) fail(Status::data, "{}: it has no coincidences", path.string());
    if (names_.empty() && is_ascii_width(table_.columns())) names_ = ascii_names(table_.columns());
    require_width();
  }

  const std::vector<std::string>& names() const override { return names_; }

  bool next() override {
    if (!std::exchange(is_waiting_, false) && !table_.next()) return false;
    require_width();
    return true;
  }

  double number(Index column) override { return table_.real(column); }
  std::uint64_t label(Index column) override {
    if (table_.text(column).empty()) table_.refuse(names_[column] + " is empty");
    return Hash().add(table_.text(column)).value();
  }
  std::string place() const override { return fmt::format(":{}", table_.line()); }

 private:
  void require_width() const {
    if (table_.columns() != std::ssize(names_))
      table_.refuse(fmt::format("it has {} columns, and not {}", table_.columns(), names_.size()));
  }

  TextTable table_;
  bool is_waiting_;
  std::vector<std::string> names_;
};

}  // namespace

bool is_gate_text(const FileStart& start) {
  if (start.text.find('\0') != std::string::npos) return false;
  if (names_places(start.text)) return true;
  const auto is_wide = [](std::string_view line) {
    return std::ranges::count(line, '.') + std::ranges::count(line, ',') >= 6 &&
           std::ssize(line) > 4 * plain_columns && line.size() < 2000 &&
           line.find_first_not_of("0123456789.e+- \t,;\"") == std::string_view::npos;
  };
  if (std::ranges::none_of(split(start.text, '\n'), is_wide)) return false;
  try {
    TextTable table(start.path);
    if (!table.next() || !is_ascii_width(table.columns())) return false;
    const Index second = table.columns() / 2;
    return table.integer(0, 0, 1 << 30) == table.integer(second, 0, 1 << 30) &&
           std::abs(table.real(time_column) - table.real(second + time_column)) < 1e-5;
  } catch (const Error&) {
    return false;
  }
}

std::unique_ptr<GateRows> gate_text_rows(const Path& path) {
  return std::make_unique<TextRows>(path);
}

}  // namespace recko::io
