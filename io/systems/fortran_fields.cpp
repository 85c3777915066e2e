#include "io/systems/fortran_fields.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"

namespace recko::io {

FortranFields::FortranFields(const InputFile& file, LineReader& lines, std::string_view format,
                             Index count, const char* what)
    : file_(file), lines_(lines), what_(what), left_(count) {
  if (count > 0) parse_format(format);
}

void FortranFields::parse_format(std::string_view format) {
  std::string text = lower_case(format);
  std::erase_if(text, [](char c) { return c == ' ' || c == ',' || c == '(' || c == ')'; });
  std::string_view rest = text;
  const auto take_number = [&](Index fallback) {
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("+-0123456789"));
    rest.remove_prefix(digits.size());
    return digits.empty() ? fallback : parse_integer(digits).value_or(-1);
  };
  const auto take = [&](std::string_view letters) {
    const bool found = !rest.empty() && letters.find(rest[0]) < letters.size();
    rest.remove_prefix(found ? 1 : 0);
    return found;
  };
  per_line_ = take_number(1);
  if (take("p")) scale_ = std::exchange(per_line_, take_number(1));
  if (!rest.starts_with('f')) scale_ = 0;
  const bool known = take("iedfg");
  take("sn");
  width_ = take_number(0);
  if (take(".")) take_number(0);
  if (take("e")) take_number(0);
  if (!known || !rest.empty() || std::min(per_line_, width_) < 1 ||
      std::max(per_line_, width_) > 10000) {
    fail(Status::data, "{}:4: the format of the {} must be like (16I5) or (4E20.12), not {}",
         file_.name(), what_, excerpt(format));
  }
}

/// Fields can touch, so they are cut by width, unless spaces part them all: some writers give a
/// wrong width.
void FortranFields::read_line() {
  auto line = lines_.next_untrimmed();
  while (line && trimmed(*line).empty()) line = lines_.next_untrimmed();
  if (!line) fail(Status::data, "{}: the file is cut off among its {}", file_.name(), what_);
  const Index count = std::min(per_line_, left_);
  left_ -= count;
  taken_ = 0;
  fields_.clear();
  for (std::string_view rest = trimmed(*line); !rest.empty();) fields_.push_back(take_word(rest));
  if (std::ssize(fields_) == count) return;
  fields_.clear();
  for (Index i = 0; i < count; ++i)
    fields_.push_back(trimmed(line->substr(std::min(std::ssize(*line), i * width_), width_)));
}

std::string_view FortranFields::next() {
  if (taken_ == fields_.size()) read_line();
  return fields_[taken_++];
}

Index FortranFields::integer() {
  const std::string_view field = next();
  const auto value = parse_integer(field);
  if (!value)
    lines_.refuse(lines_.number(),
                  fmt::format("the {} must be whole numbers, not {}", what_, excerpt(field)));
  return *value;
}

double FortranFields::real() {
  const std::string_view field = next();
  auto value = parse_real(field);
  // An exponent of three digits pushes out its letter.
  if (const auto sign = field.find_last_of("+-"); !value && sign > 0 && sign < field.size())
    value = parse_real(std::string(field).insert(sign, "e"));
  if (!value)
    lines_.refuse(lines_.number(),
                  fmt::format("the {} must be numbers, not {}", what_, excerpt(field)));
  return scale_ == 0 ? *value : *value / std::pow(10, scale_);
}

}  // namespace recko::io
