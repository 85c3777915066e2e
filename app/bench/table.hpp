#pragma once

#include <optional>
#include <string>
#include <vector>

namespace recko::bench {

struct Result {
  std::string name;
  double ms = 0;
  double bytes_moved = 0;
  double bytes_held = 0;
  std::optional<double> error{};  ///< Its distance from the plain path's or the known result.
  double tolerance = 0;
  std::string versus{};  ///< The case that its speed is a ratio to.
  std::vector<std::pair<std::string, double>> figures{};  ///< Such as "events_per_second".
};

/// Prints results as they come, and keeps them for the JSON file.
class Table {
 public:
  /// With no names, every case is wanted.
  Table(std::vector<std::string> wanted, bool speaks)
      : wanted_(std::move(wanted)), speaks_(speaks) {}

  bool wants(const std::string& name);
  bool wants_any(const std::vector<std::string>& names);
  void print_heading(const std::string& title) const;

  /// The case named "read" sets the bandwidth that the others are given a share of.
  void add(const Result& result);

  std::string to_json(const std::string& size, const std::string& hardware) const;

  /// Fails if a case gave a wrong result, or a wanted name is not that of a case.
  void check() const;

 private:
  const Result* find(const std::string& name) const;
  std::optional<double> speed_ratio(const Result& result) const;
  std::optional<double> bandwidth_share(const Result& result) const;

  std::vector<std::string> wanted_;
  bool speaks_;
  std::vector<std::string> offered_;
  std::vector<Result> results_;
};

}  // namespace recko::bench
