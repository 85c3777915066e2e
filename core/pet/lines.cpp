#include "core/pet/lines.hpp"

#include "core/pet/scanner_lines.hpp"
#include "core/pet/sinogram_lines.hpp"

namespace recko::pet {

std::unique_ptr<Lines> make_lines(const Geometry& geometry) {
  if (const auto* sinogram = std::get_if<Sinogram>(&geometry)) {
    return std::make_unique<SinogramLines>(*sinogram);
  }
  if (const auto* scanner = std::get_if<Scanner>(&geometry)) {
    return std::make_unique<ScannerLines>(*scanner);
  }
  return nullptr;
}

}  // namespace recko::pet
