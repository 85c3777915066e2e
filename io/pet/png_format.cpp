#include <fmt/format.h>

#include "io/files/numbers.hpp"
#include "io/pet/formats.hpp"
#include "io/pet/pictures/picture.hpp"

namespace recko::io {
namespace {

std::string size_of_png(const Path& path) {
  std::array<std::uint32_t, 2> size{};
  read_numbers(InputFile(path), 16, {NumberType::Kind::unsigned_integer, 4, true}, size);
  return fmt::format("picture: {} x {} pixels", size[0], size[1]);
}

}  // namespace

void write_pictures(Outputs& outputs, const Path& path, const Image& image,
                    const Backdrop& backdrop) {
  const Pictures pictures(image, backdrop);
  const OutputFiles files = files_of_frames(path, image.frames());
  for (Index frame = 0; frame < image.frames(); ++frame)
    OutputFile(outputs.add(files.written[frame])).write(pictures.draw(path.stem(), frame));
  outputs.retire(path, files.outdated);
}

extern const Format png_format{
    .name = "PNG",
    .content = Content::image,
    .endings = ".png",
    .recognises = [](auto& start) { return start.bytes.starts_with("\x89PNG"); },
    .summary = size_of_png,
    .write_image = [](auto& out, auto& to,
                      auto& image) { write_pictures(out, to.path, image, {}); },
    .one_frame = true,
    .takes_frames = true};

}  // namespace recko::io
