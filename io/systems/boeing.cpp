// Rutherford-Boeing and Harwell-Boeing files. SuiteSparse's RBio reads no right-hand sides.

#include <fmt/ranges.h>

#include <algorithm>

#include "io/hdf5/recko_file.hpp"
#include "io/systems/fortran_fields.hpp"
#include "io/systems/system_formats.hpp"

namespace recko::io {
namespace {

/// Such as "rua": the field, the symmetry, and assembled or elemental.
bool is_boeing_type(std::string_view word) {
  return word.size() == 3 && std::string_view("rcipq").find(word[0]) < 5 &&
         std::string_view("uszhr").find(word[1]) < 5 && (word[2] == 'a' || word[2] == 'e');
}

class BoeingReader {
 public:
  explicit BoeingReader(const Path& path) : file_(path), lines_(file_) {
    lines_.next();
    const bool has_right_sides = counts(header_line(), 4)[4] > 0;
    read_type();
    read_formats();
    if (!has_right_sides) return;
    const std::string line = header_line();
    std::string_view rest = line;
    // Right-hand sides in the matrix's own sparse form are left unread.
    if (take_word(rest).starts_with('f')) right_sides_ = counts(rest, 1)[0];
  }

  BoeingFile read() {
    const auto times = [](Index a, Index b) {
      return static_cast<double>(a) * static_cast<double>(b);
    };
    file_.require_size(
        times(header_.columns, 1) + times(header_.entries, 1) + times(right_sides_, header_.rows),
        "its header", false);
    MatrixBuilder builder(file_.name(), header_);
    const auto starts = integers(formats_[0], header_.columns + 1, "column offsets");
    const auto indices = integers(formats_[1], header_.entries, "row indices");
    builder.add_compressed(true, 1, starts, indices,
                           pattern_ ? Numbers(1, std::vector(header_.entries, 1.0))
                                    : numbers(formats_[2], header_.entries, "values"));
    BoeingFile content{builder.finish(), {header_.rows, parts()}};
    const Numbers sides = numbers(formats_[3], right_sides_ * header_.rows, "right-hand sides");
    for (Index i = 0; i < sides.size(); ++i) {
      content.right_sides.add(i % header_.rows, sides[i]);
      if ((i + 1) % header_.rows == 0) content.right_sides.end_row();
    }
    return content;
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    lines_.refuse(lines_.number(), cause);
  }

  int parts() const { return header_.complex ? 2 : 1; }

  std::string header_line() {
    auto line = lines_.next();
    while (line && line->empty()) line = lines_.next();
    if (!line) refuse("the file is cut off in its header");
    return lower_case(*line);
  }

  std::array<Index, 5> counts(std::string_view line, int needed) const {
    std::array<Index, 5> values{};
    for (int i = 0; i < 5 && (i < needed || !trimmed(line).empty()); ++i) {
      const std::string_view word = take_word(line);
      values[i] = parse_integer(word).value_or(-1);
      if (values[i] < 0) refuse(fmt::format("the header needs a count, not {}", excerpt(word)));
    }
    return values;
  }

  void read_type() {
    const std::string line = header_line();
    std::string_view rest = line;
    const std::string_view type = take_word(rest);
    if (!is_boeing_type(type)) refuse(fmt::format("{} is no type of matrix", excerpt(type)));
    if (type[2] == 'e')
      refuse("it holds unassembled elements, which recko does not read; save the assembled matrix");
    if (type[0] == 'q') refuse("its values are in another file; save the matrix with them");
    const auto sizes = counts(rest, 3);
    header_ = {sizes[0], sizes[1], sizes[2], type[0] == 'c',
               static_cast<Symmetry>(std::string_view("uszhr").find(type[1]) % 4)};
    pattern_ = type[0] == 'p';
  }

  void read_formats() {
    std::size_t next = 0;
    int depth = 0;
    for (const char c : header_line()) {
      depth += c == '(' ? 1 : 0;
      if (depth > 0 && next < formats_.size()) formats_[next] += c;
      if (c == ')' && --depth == 0) ++next;
    }
    if (pattern_ && formats_[3].empty()) formats_[3] = formats_[2];
  }

  std::vector<Index> integers(const std::string& format, Index count, const char* what) {
    FortranFields fields(file_, lines_, format, count, what);
    std::vector<Index> values(count);
    for (Index& value : values) value = fields.integer();
    return values;
  }

  Numbers numbers(const std::string& format, Index count, const char* what) {
    FortranFields fields(file_, lines_, format, count * parts(), what);
    Numbers values(parts(), count);
    for (double& value : values.data) value = fields.real();
    return values;
  }

  InputFile file_;
  LineReader lines_;
  MatrixHeader header_{};
  bool pattern_ = false;
  std::array<std::string, 4> formats_;
  Index right_sides_ = 0;
};

}  // namespace

bool is_boeing(const InputFile& file) {
  const std::string text = start_as_text(file).substr(0, 2000);
  auto lines = split(text, '\n');
  std::erase(lines, "");
  // The title may be blank.
  for (std::size_t i = 1; i < 3 && i + 1 < lines.size(); ++i) {
    if (is_boeing_type(take_word(lines[i])) && lines[i + 1].starts_with('(')) return true;
  }
  return false;
}

BoeingFile read_boeing(const Path& path) { return BoeingReader(path).read(); }

void write_boeing(const Path& path, const SparseMatrix& matrix) {
  const SparseMatrix a = transposed(matrix);
  const Index numbers = std::ssize(a.values.data);
  const std::array lines{divide_up(a.rows() + 1, 6), divide_up(a.entries(), 7),
                         divide_up(numbers, 3)};
  OutputFile file(path);
  file.write(fmt::format("{:<72}{:<8}\n{:14}{:14}\n{}{}a{:25}{:14}{:14}{:14}\n{:<16}{:<16}{:<20}\n",
                         written_by(), "recko", lines[0] + lines[1] + lines[2],
                         fmt::join(lines, ""), a.parts() == 2 ? 'c' : 'r',
                         a.rows() == a.columns ? 'u' : 'r', a.columns, a.rows(), a.entries(), 0,
                         "(6I13)", "(7I11)", "(3E26.17)"));
  write_fields(file, a.rows() + 1, 6,
               [&](Index i) { return fmt::format("{:13}", a.starts[i] + 1); });
  write_fields(file, a.entries(), 7,
               [&](Index i) { return fmt::format("{:11}", a.indices[i] + 1); });
  write_fields(file, numbers, 3,
               [&](Index i) { return fmt::format("{:26.17E}", a.values.data[i]); });
}

}  // namespace recko::io
