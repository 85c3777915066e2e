#include "io/pet/common/format.hpp"
#include "io/pet/images/picture.hpp"

namespace recko::io {
namespace {

std::string size_of_png(const Path& path) {
  std::array<std::uint32_t, 2> size{};
  read_numbers(InputFile(path), 16, {NumberType::Kind::unsigned_integer, 4, true}, size);
  return fmt::format("picture: {} x {} pixels", size[0], size[1]);
}

}  // namespace

extern const Format png_format{
    .name = "PNG",
    .content = Content::image,
    .endings = ".png",
    .recognises = [](auto& start) { return start.bytes.starts_with("\x89PNG"); },
    .summary = size_of_png,
    .write_image =
        [](auto& out, auto& to, auto& image) {
          OutputFile(out.add(to.path)).write(draw_slices(image.grid, image.values).png);
        },
    .one_frame = true};

}  // namespace recko::io
