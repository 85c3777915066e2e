#include "io/interfile_header.hpp"

#include "core/base/error.hpp"
#include "io/memory.hpp"

namespace recko::io {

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

  const InputFile data(existing_path("name of data file"));
  const double bytes = static_cast<double>(count) * type.bytes;
  // With no offset the file is all data, and a longer one means that the sizes are wrong.
  data.require_size(static_cast<double>(offset) + bytes, name(), offset == 0);
  require_memory(4 * static_cast<double>(count), name());
  std::vector<float> values(count);
  read_numbers(data, offset, type, values);
  if (factors != std::vector{1.0}) {
    for (Index i = 0; i < count; ++i)
      values[i] = static_cast<float>(values[i] * factors[factors.size() > 1 ? i / plane : 0]);
  }
  return values;
}

}  // namespace recko::io
