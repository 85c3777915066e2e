#include "io/pet/siemens/components.hpp"

#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/pet/common/format.hpp"

namespace recko::io {
namespace {

using pet::MmrComponents;

bool is_bare(const Path& path) { return lower_case(path.extension().string()) == ".n"; }

bool has_components(const FileStart& start) {
  return start.interfile ? start.interfile->has("%number of normalization components")
                         : is_bare(start.path);
}

/// The scanner's factor is for lines that are measured in bins.
std::optional<double> calibration_in(const InterfileHeader& header) {
  constexpr double bin_mm = 2.0445;
  double factor = bin_mm;
  for (const char* key :
       {"%cross calibration factor", "%scanner quantification factor (Bq*s/ECAT counts)"}) {
    if (header.real(key, 1.0) <= 0 || header.real(key, 1.0) > 1e12)
      header.refuse(key, "must be from over 0 to 1e12");
    factor *= header.real(key, 1.0);
  }
  return factor > 1e3 ? std::optional(factor) : std::nullopt;
}

std::string summary_of_components(const Path& path) {
  const MmrComponents found = read_mmr_components(path);
  const auto [least, most] = std::ranges::minmax(found.crystals);
  return fmt::format("crystals: {} efficiencies, from {:.4g} to {:.4g}\ncalibration: {}",
                     found.crystals.size(), least, most,
                     found.calibration ? fmt::format("{:.6g} Bq/ml for a count per second and mm",
                                                     *found.calibration)
                                       : "none, without the header");
}

}  // namespace

MmrComponents read_mmr_components(const Path& path) {
  const Path header_name = is_bare(path) ? Path(path.string() + ".hdr") : path;
  std::optional<InterfileHeader> header;
  if (is_present(header_name)) header.emplace(header_name);
  if (header && !header->is_from_mmr())
    header->refuse("originating system",
                   "must be 2008: of Siemens' normalisations recko reads the mMR's");
  const InputFile file(header && !is_bare(path) ? header->existing_path("name of data file")
                                                : path);
  file.require_size(323404, "an mMR's normalisation", true);
  MmrComponents found;
  Index offset = 0;
  Index number = 0;
  for (const auto& [values, size] : {std::pair{&found.geometric, 127 * 344},
                                     {&found.interference, 344 * 9},
                                     {&found.crystals, 64 * 504},
                                     {&found.axial, 837},
                                     {&found.linear_loss, 64},
                                     {&found.square_loss, 64}}) {
    const std::string key = indexed("data offset in bytes", ++number);
    if (header && header->integer(key, offset) != offset)
      header->refuse(key, fmt::format("must be {}", offset));
    values->resize(size);
    file.read(offset, std::span(*values));
    const auto bad = std::ranges::find_if(*values, [&](float value) {
      return number > 4 ? !(std::abs(value) < 1e-3F)
                        : !(value >= (number == 4 ? 1e-6F : 0) && value < 1e6F);
    });
    if (bad != values->end())
      fail(Status::data, "{}: at byte {}, component {} has the impossible value {}", file.name(),
           offset + 4 * (bad - values->begin()), number, *bad);
    offset += 4 * Index{size};
  }
  // Siemens' first crystal is the one behind the gap that recko starts with.
  for (auto ring = found.crystals.begin(); ring != found.crystals.end(); ring += 504)
    std::rotate(ring, ring + 503, ring + 504);
  if (header) found.calibration = calibration_in(*header);
  return found;
}

extern const Format mmr_components_format{
    .name = "Siemens normalisation components",
    .content = Content::components,
    .recognises = has_components,
    .summary = summary_of_components,
    .note_parts = [](auto& path) { read_mmr_components(path); }};

}  // namespace recko::io
