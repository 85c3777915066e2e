#include "io/interfile_header.hpp"

#include "core/base/error.hpp"
#include "io/memory.hpp"
#include "io/text.hpp"

namespace recko::io {
namespace {

/// Case, spaces, `!` and `_` do not tell keys apart.
std::string normal_key(std::string_view key) {
  std::string result = lower_case(key);
  std::erase_if(result, [](char c) { return c == ' ' || c == '\t' || c == '!' || c == '_'; });
  return result;
}

}  // namespace

InterfileHeader::InterfileHeader(const Path& path) : name_(path) {
  const InputFile file(path);
  if (file.size() > Index{1} << 20)
    fail(Status::data, "{}: an Interfile header may have at most 1 MB", name_);
  LineReader lines(file);
  while (const auto first = lines.next()) {
    std::string line(*first);
    const Index number = lines.number();
    while (line.ends_with('\\')) {
      line.pop_back();
      line += lines.next().value_or("");
    }
    const std::size_t sign = line.find(":=");
    if (line.starts_with(';') || sign == std::string::npos) continue;
    const std::string key = normal_key(std::string_view(line).substr(0, sign));
    if (key == "endofinterfile") break;
    const std::string_view rest = std::string_view(line).substr(sign + 2);
    const std::string value(
        trimmed(rest.substr(0, rest.find(key == "nameofdatafile" ? " ;" : ";"))));
    if (value.empty()) continue;
    Entry& entry = entries_.try_emplace(key, Entry{value, number}).first->second;
    if (entry.value != value) entry.conflicting_line = number;
  }
}

const InterfileHeader::Entry* InterfileHeader::find(const std::string& key) const {
  auto found = entries_.find(normal_key(key));
  // The index of the first frame may be left out.
  if (found == entries_.end() && key.ends_with("[1]"))
    found = entries_.find(normal_key(key.substr(0, key.size() - 3)));
  if (found == entries_.end()) return nullptr;
  if (found->second.conflicting_line != 0) {
    fail(Status::data, "{}:{}: \"{}\" has another value on line {}", name_,
         found->second.conflicting_line, key, found->second.line);
  }
  return &found->second;
}

void InterfileHeader::refuse(const std::string& key, const std::string& cause) const {
  const Entry* entry = find(key);
  fail(Status::data, "{}{}: \"{}\" {}", name_,
       entry != nullptr ? fmt::format(":{}", entry->line) : "", key, cause);
}

std::string InterfileHeader::word(const std::string& key) const {
  const Entry* entry = find(key);
  std::string_view rest = entry != nullptr ? entry->value : std::string_view();
  std::string words;
  while (!rest.empty()) words.append(words.empty() ? "" : " ").append(take_word(rest));
  return lower_case(words);
}

std::vector<double> InterfileHeader::reals(const std::string& key) const {
  const Entry* entry = find(key);
  if (entry == nullptr) refuse(key, "is missing");
  const std::string_view text = entry->value;
  const bool list = text.starts_with('{') && text.ends_with('}');
  std::vector<double> values;
  for (const auto item : list ? split(text.substr(1, text.size() - 2), ',') : std::vector{text}) {
    const auto value = parse_real(item);
    if (!value || !std::isfinite(*value)) {
      refuse(key, fmt::format("must be a number{}, not {}",
                              item.find(',') != std::string::npos ? " with a decimal point" : "",
                              excerpt(item)));
    }
    values.push_back(*value);
  }
  return values;
}

std::vector<Index> InterfileHeader::integers(const std::string& key) const {
  std::vector<Index> values;
  for (const double value : reals(key)) {
    if (value != std::floor(value) || std::abs(value) > 0x1p53)
      refuse(key, fmt::format("must be a whole number, not {}", value));
    values.push_back(static_cast<Index>(value));
  }
  return values;
}

double InterfileHeader::real(const std::string& key, std::optional<double> otherwise) const {
  if (otherwise && !has(key)) return *otherwise;
  const auto values = reals(key);
  if (values.size() != 1) refuse(key, "must be one number, not a list");
  return values[0];
}

Index InterfileHeader::integer(const std::string& key, std::optional<Index> otherwise) const {
  if (otherwise && !has(key)) return *otherwise;
  real(key);
  return integers(key)[0];
}

Path InterfileHeader::data_path() const {
  const Entry* entry = find("name of data file");
  if (entry == nullptr) refuse("name of data file", "is missing");
  return Path(name_).parent_path() / entry->value;
}

NumberType InterfileHeader::number_type() const {
  NumberType type;
  const std::string format = word("number format");
  if (format == "signed integer") {
    type.kind = NumberType::Kind::signed_integer;
  } else if (format == "unsigned integer") {
    type.kind = NumberType::Kind::unsigned_integer;
  } else if (format != "float" && format != "short float" && format != "long float") {
    refuse("number format", "must be float, signed integer or unsigned integer");
  }
  type.bytes = static_cast<int>(std::clamp<Index>(integer("number of bytes per pixel"), 0, 16));
  if (!type.supported())
    refuse("number of bytes per pixel", "must be 4 or 8, or for integers also 1 or 2");
  const std::string order = word("imagedata byte order");
  if (!order.empty() && order != "littleendian" && order != "bigendian") {
    refuse("imagedata byte order", "must be LITTLEENDIAN or BIGENDIAN");
  }
  type.big_endian = order != "littleendian";
  return type;
}

std::vector<float> InterfileHeader::read_data(Index count, Index plane) const {
  if (integer("number of time frames", 1) > 1)
    refuse("number of time frames", "must be 1; give frames in an HDF5 file");
  const NumberType type = number_type();
  const Index offset = integer("data offset in bytes [1]", 0);
  if (offset < 0) refuse("data offset in bytes [1]", "is negative");
  const std::string key = "image scaling factor [1]";
  const std::vector<double> factors = has(key) ? reals(key) : std::vector{1.0};
  if (factors.size() > 1 && std::ssize(factors) * plane != count)
    refuse(key, "must have one value, or one for each plane");

  std::error_code ignored;
  if (!std::filesystem::exists(data_path(), ignored)) {
    refuse("name of data file",
           fmt::format("names {}, which does not exist", data_path().string()));
  }
  const InputFile data(data_path());
  const double bytes = static_cast<double>(count) * type.bytes;
  // With no offset the file is all data, and a longer one means that the sizes are wrong.
  data.require_size(static_cast<double>(offset) + bytes, name_, offset == 0);
  require_memory(4 * static_cast<double>(count), name_);
  std::vector<float> values(count);
  read_numbers(data, offset, type, values);
  if (factors != std::vector{1.0}) {
    for (Index i = 0; i < count; ++i)
      values[i] = static_cast<float>(values[i] * factors[factors.size() > 1 ? i / plane : 0]);
  }
  return values;
}

}  // namespace recko::io
