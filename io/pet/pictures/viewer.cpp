#include "io/pet/pictures/viewer.hpp"

#include <zlib.h>

#include <bit>
#include <nlohmann/json.hpp>

namespace recko::io {
namespace {

/// The upper 16 bits of each float, rounded: first all the high bytes and then the low ones, which
/// deflates better. Values that no window could show become 0.
std::string packed_frame(const Image& image, Index frame, Interval levels) {
  const Index voxels = image.grid.voxels();
  const double least = 1e-5 * (levels.high - levels.low);
  std::vector<unsigned char> bytes(2 * voxels);
  for (Index j = 0; j < voxels; ++j) {
    const float value = image.values[frame * voxels + j];
    const auto bits = std::bit_cast<std::uint32_t>(std::abs(value) < least ? 0 : value) + 0x8000U;
    bytes[j] = bits >> 24U;
    bytes[voxels + j] = bits >> 16U;
  }
  uLongf size = compressBound(bytes.size());
  std::string deflated(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(deflated.data()), &size, bytes.data(), bytes.size(),
                Z_BEST_SPEED) != Z_OK)
    throw std::bad_alloc();
  deflated.resize(size);
  return base64(deflated);
}

nlohmann::json layer_as_json(const std::string& name, const Image& image, Interval levels) {
  nlohmann::json layer{
      {"name", name}, {"units", image.units}, {"low", levels.low}, {"high", levels.high}};
  for (Index frame = 0; frame < image.frames(); ++frame)
    layer["frames"].push_back(
        {{"label", frame_label(image, frame)}, {"data", packed_frame(image, frame, levels)}});
  return layer;
}

}  // namespace

void add_viewer(HtmlPage& page, std::span<const Layer> layers, const Backdrop& backdrop) {
  const Grid& grid = layers[0].image.grid;
  const View view(layers[0].image, backdrop);
  nlohmann::json scene{{"shape", grid.shape},
                       {"voxel", grid.voxel_mm},
                       {"origin", grid.origin_mm},
                       {"through", view.through},
                       {"marks", view.marks}};
  for (int i = 0; i < 256; ++i) scene["colours"].push_back(heat(i / 255.0));
  for (const ViewPlane& plane : view_planes)
    scene["planes"].push_back({plane.name, plane.across, plane.down, plane.normal});
  const Backdrop same_slices{{}, grid.centre(view.through)};
  for (const auto& [name, image] : layers)
    scene["layers"].push_back(layer_as_json(
        name, image, scene["layers"].empty() ? view.levels : View(image, same_slices).levels));
  if (!backdrop.anatomy.values.empty())
    scene["anatomy"] = layer_as_json("anatomy", backdrop.anatomy, view.anatomy_levels);
  page.add_program(viewer_script(), scene.dump());
}

}  // namespace recko::io
