#pragma once

#include <string>
#include <vector>

#include "io/files/file.hpp"

namespace recko::io {

std::string base64(std::string_view bytes);

/// A page that needs no other file. All text that it is given stays text.
class HtmlPage {
 public:
  struct Curve {
    std::string name;
    std::vector<double> values;    ///< At 1, 2, 3 and so on; NaN for a gap.
    std::vector<double> places{};  ///< In place of those numbers.
  };

  explicit HtmlPage(std::string title) : title_(std::move(title)) {}

  void add_heading(const std::string& text);
  void add_paragraph(const std::string& text);
  void add_code(const std::string& text);

  /// The first row holds the headings, unless it is empty.
  void add_table(const std::vector<std::vector<std::string>>& rows);

  void add_picture(const std::string& png, const std::string& caption);
  void add_plot(const std::string& title, const std::string& across,
                const std::vector<Curve>& curves, bool shows_zero = false);

  /// The one script that the page may run. It finds its data in the element before its own.
  void add_program(std::string_view script, const std::string& json);

  void write(const Path& path) const;

 private:
  std::string title_;
  std::string text_;
  std::string allowed_;  // The script, by its hash.
  int plots_ = 0;
};

}  // namespace recko::io
