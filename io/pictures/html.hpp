#pragma once

#include <string>
#include <vector>

#include "io/files/file.hpp"

namespace recko::io {

/// A page that needs no other file. All text that it is given stays text.
class HtmlPage {
 public:
  struct Curve {
    std::string name;
    std::vector<double> values;    ///< At 1, 2, 3 and so on; NaN for a gap.
    std::vector<double> places{};  ///< In place of those numbers.
  };

  explicit HtmlPage(const std::string& title);

  void add_heading(const std::string& text);
  void add_paragraph(const std::string& text);
  void add_code(const std::string& text);

  /// The first row holds the headings, unless it is empty.
  void add_table(const std::vector<std::vector<std::string>>& rows);

  void add_picture(const std::string& png, const std::string& caption);
  void add_plot(const std::string& title, const std::string& across,
                const std::vector<Curve>& curves);

  void write(const Path& path) const;

 private:
  std::string text_;
  int plots_ = 0;
};

}  // namespace recko::io
