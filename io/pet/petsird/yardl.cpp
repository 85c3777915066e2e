#include "io/pet/petsird/yardl.hpp"

#include <bit>
#include <cstring>

#include "core/base/error.hpp"
#include "io/files/memory.hpp"
#include "io/files/text.hpp"

namespace recko::io {
namespace {

constexpr std::string_view encoding_version{"\1\0\0\0", 4};

/// Null for a primitive type.
const Json* definition_of(const std::string& name) {
  static const auto types = [] {
    std::map<std::string, Json> by_name;
    const Json schema = Json::parse(petsird_schema());
    for (const Json& type : schema.at("types"))
      by_name["PETSIRD." + type.at("name").get<std::string>()] = type;
    return by_name;
  }();
  const auto found = types.find(name);
  return found != types.end() ? &found->second : nullptr;
}

bool is_parameter(const Json& type) {
  const auto* name = type.get_ptr<const std::string*>();
  return name != nullptr && (*name == "T" || *name == "Shape");
}

/// Of a vector or an array whose schema gives it; otherwise -1.
Index fixed_size(const Json& list) {
  if (list.contains("length")) return list["length"];
  if (!list.contains("dimensions") || !list["dimensions"].is_array()) return -1;
  Index size = 1;
  for (const Json& extent : list["dimensions"]) {
    if (!extent.contains("length")) return -1;
    size *= extent["length"].get<Index>();
  }
  return size;
}

/// Names the first type that tells a schema from the known one.
std::string difference_of(const std::string& schema) {
  const auto [own, other] = std::ranges::mismatch(petsird_schema(), schema);
  const std::string_view mark = R"({"name":")";
  const std::size_t start = schema.rfind(mark, other - schema.begin());
  if (start == std::string::npos) return "its start";
  const std::size_t first = start + mark.size();
  return excerpt(schema.substr(first, schema.find('"', first) - first));
}

}  // namespace

std::vector<float> floats_in(const Json& value) {
  const auto& bytes = value.get_binary();
  std::vector<float> values(bytes.size() / sizeof(float));
  std::ranges::copy(bytes, reinterpret_cast<std::uint8_t*>(values.data()));
  return values;
}

YardlReader::YardlReader(const Path& path) : file_(path) {
  const auto start = bytes(std::ssize(yardl_magic) + std::ssize(encoding_version));
  if (!std::ranges::equal(std::span(start).last(4), encoding_version))
    fail(Status::data, "{}: it is in another version of yardl's encoding than 1", name());
  const std::string schema = primitive("string");
  if (schema == petsird_schema()) return;
  if (!schema.starts_with(R"({"protocol":{"name":"PETSIRD")"))
    fail(Status::data, "{}: it is in yardl's encoding, but its protocol is not PETSIRD", name());
  fail(Status::data,
       "{}: it is of another version than PETSIRD 0.12, or damaged: its schema differs at {}",
       name(), difference_of(schema));
}

void YardlReader::refuse(const std::string& cause) const {
  fail(Status::data, "{}: at byte {}, {}", name(), place(), cause);
}

void YardlReader::refill() {
  if (left() == 0) refuse("the file is cut off");
  offset_ = place();
  at_ = 0;
  buffer_.resize(std::min<Index>(left(), 1 << 18));
  file_.read(offset_, std::span(buffer_));
}

std::vector<std::uint8_t> YardlReader::bytes(Index count) {
  std::vector<std::uint8_t> values;
  values.reserve(count);
  while (std::ssize(values) < count) {
    if (at_ == buffer_.size()) refill();
    const auto part = std::span(buffer_).subspan(
        at_, std::min<std::size_t>(buffer_.size() - at_, count - values.size()));
    values.insert(values.end(), part.begin(), part.end());
    at_ += part.size();
  }
  return values;
}

Index YardlReader::length(Index item_bytes) {
  const std::uint64_t count = number();
  if (std::cmp_greater(count, left() / item_bytes))
    refuse(fmt::format("a list of {} runs past the end: the file is cut off or damaged", count));
  return static_cast<Index>(count);
}

Json YardlReader::primitive(const std::string& type) {
  if (type == "string") {
    const auto text = bytes(length());
    return std::string(text.begin(), text.end());
  }
  if (type == "float32") return floats_in(Json::binary(bytes(4)))[0];
  const std::uint64_t bits = number();
  if (type.starts_with("uint")) return bits;
  return static_cast<std::int64_t>((bits >> 1U) ^ -(bits & 1U));
}

Index YardlReader::array_size(const Json& array) {
  const Json extents = array.value("dimensions", Json());
  const Index rank = extents.is_null()    ? length()
                     : extents.is_array() ? std::ssize(extents)
                                          : extents.get<Index>();
  double size = 1;
  for (Index axis = 0; axis < rank; ++axis) size *= static_cast<double>(length());
  if (!(size <= static_cast<double>(left()))) refuse("an array runs past the end of the file");
  return static_cast<Index>(size);
}

Json YardlReader::list(const Json& items, Index count, const Json& argument) {
  const Json& type = is_parameter(items) ? argument : items;
  if (count > 1 << 20) require_memory(64 * static_cast<double>(count), name());
  if (type == "float32") return Json::binary(bytes(4 * count));
  Json values = Json::array();
  for (Index i = 0; i < count; ++i) values.push_back(value(type, argument));
  return values;
}

Json YardlReader::value(const Json& type, const Json& argument) {
  if (is_parameter(type)) return value(argument);
  if (type.is_null()) return {};
  if (type.is_array()) {
    const std::size_t choice = byte();
    if (choice >= type.size()) refuse("a union has no such case");
    return value(type[choice].contains("tag") ? type[choice]["type"] : type[choice], argument);
  }
  if (type.contains("typeArguments")) return value(type["name"], type["typeArguments"][0]);
  if (type.is_object()) {
    const Json& inner = type.front();
    const Index fixed = fixed_size(inner);
    const Index count = fixed >= 0 ? fixed : type.contains("vector") ? length() : array_size(inner);
    return list(inner["items"], count, argument);
  }
  const Json* definition = definition_of(type);
  if (definition == nullptr) return primitive(type);
  if (definition->contains("values")) return primitive("int32");
  if (definition->contains("type")) return value((*definition)["type"], argument);
  Json record;
  for (const Json& field : (*definition)["fields"])
    record[field["name"].get<std::string>()] = value(field["type"], argument);
  return record;
}

YardlWriter::YardlWriter(const Path& path) : file_(path), buffer_(yardl_magic) {
  buffer_ += encoding_version;
  primitive("string", petsird_schema());
}

void YardlWriter::flush() {
  file_.write(buffer_);
  buffer_.clear();
}

void YardlWriter::primitive(const std::string& type, const Json& given) {
  if (type == "string") {
    const std::string text = given.is_null() ? "" : given.get<std::string>();
    number(text.size());
    buffer_ += text;
  } else if (type == "float32") {
    const auto bytes = std::bit_cast<std::array<char, 4>>(given.is_null() ? 0 : given.get<float>());
    buffer_.append(bytes.begin(), bytes.end());
  } else {
    const Index whole = given.is_null() ? 0 : given.get<Index>();
    const auto bits = static_cast<std::uint64_t>(whole);
    number(type.starts_with("uint") ? bits : whole < 0 ? ~(bits << 1U) : bits << 1U);
  }
}

void YardlWriter::value(const Json& type, const Json& given, const Json& argument) {
  static const Json nothing;
  if (is_parameter(type)) return value(argument, given);
  if (type.is_array()) {
    // The only unions that are written this way are optional values.
    number(given.is_null() ? 0 : 1);
    if (!given.is_null()) value(type[1], given, argument);
    return;
  }
  if (type.contains("typeArguments")) return value(type["name"], given, type["typeArguments"][0]);
  if (type.is_object()) {
    if (fixed_size(type.front()) < 0) number(given.size());
    for (const Json& item : given) value(type.front()["items"], item, argument);
    return;
  }
  const Json* definition = definition_of(type);
  if (definition == nullptr) return primitive(type, given);
  if (definition->contains("values")) return primitive("int32", given);
  if (definition->contains("type")) return value((*definition)["type"], given, argument);
  for (const Json& field : (*definition)["fields"]) {
    const auto found = given.find(field["name"].get<std::string>());
    value(field["type"], found != given.end() ? *found : nothing, argument);
  }
}

}  // namespace recko::io
