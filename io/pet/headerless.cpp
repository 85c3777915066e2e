#include "core/base/error.hpp"
#include "io/files/memory.hpp"
#include "io/pet/common/format.hpp"

namespace recko::io {
namespace {

template <class Stored>
std::vector<float> read_headerless(const Path& path) {
  const InputFile file(path);
  if (file.size() % 4 != 0) {
    fail(Status::data, "{}: the file is cut off: {} bytes are not a whole number of 4-byte values",
         file.name(), file.size());
  }
  require_memory(static_cast<double>(file.size()), file.name());
  std::vector<float> values(file.size() / 4);
  read_numbers(file, 0, NumberType::of<Stored>(), values);
  return values;
}

Image read_raw_image(const Location& location, const std::optional<Grid>& expected) {
  if (!expected) {
    fail(Status::usage,
         "{}: a raw image does not say its shape; recko convert takes one with --like or --shape",
         location.text());
  }
  Image image{*expected, read_headerless<float>(location.path)};
  if (std::ssize(image.values) % expected->voxels() != 0) {
    fail(Status::data, "{}: it has {} values, but the image has {} voxels", location.text(),
         image.values.size(), expected->voxels());
  }
  image.framed = image.frames() > 1;
  return image;
}

void write_lmsino(Outputs& outputs, const Location& to, const Bins& bins) {
  const std::vector<float>& values = bins.values;
  std::vector<std::int32_t> counts(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] != std::floor(values[i]) || std::abs(values[i]) >= 0x1p31F) {
      fail(Status::data, "{}: .LMsino holds 32-bit whole numbers, but bin {} is {}", to.text(), i,
           values[i]);
    }
    counts[i] = static_cast<std::int32_t>(values[i]);
  }
  OutputFile(outputs.add(to.path)).write(counts);
}

}  // namespace

extern const Format raw_format{
    .name = "raw float32",
    .content = Content::image,
    .endings = ".raw .f32 .img .bin",
    .read_image = read_raw_image,
    .write_image = [](auto& out, auto& to,
                      auto& image) { OutputFile(out.add(to.path)).write(image.values); },
    .lacks_grid = true};

extern const Format lmsino_format{
    .name = ".LMsino",
    .content = Content::bins,
    .endings = ".LMsino",
    .read_bins = [](auto& in, auto&) { return Bins{read_headerless<std::int32_t>(in.path)}; },
    .write_bins = write_lmsino,
    .one_frame = true};

}  // namespace recko::io
