#include <fmt/ranges.h>

#include <set>

#include "core/base/error.hpp"
#include "core/base/vectors.hpp"
#include "core/pet/corrections/isotopes.hpp"
#include "io/files/memory.hpp"
#include "io/files/text.hpp"
#include "io/pet/dicom/dcmtk_file.hpp"
#include "io/pet/images/placing.hpp"

namespace recko::io {
namespace {

Point to_ras(std::span<const double> lps) { return {-lps[0], -lps[1], lps[2]}; }

struct Slice {
  Path file;
  Index number;  ///< Within that.
  Point corner;
  double level;                 ///< Along the normal.
  std::array<double, 3> order;  ///< Among those at one level.
};

/// What all slices of a series share.
struct Plane {
  Index columns;
  Index rows;
  std::array<Point, 2> steps;

  Plane(DicomFile& file, Index slice)
      : columns(std::llround(file.numbers(DCM_Columns, 1)[0])),
        rows(std::llround(file.numbers(DCM_Rows, 1)[0])) {
    const auto ways = file.numbers(DCM_ImageOrientationPatient, 6, slice);
    const auto spacing = file.numbers(DCM_PixelSpacing, 2, slice);
    steps = {moved({}, spacing[1], to_ras(ways)),
             moved({}, spacing[0], to_ras(std::span(ways).last(3)))};
    if (columns < 1 || rows < 1 || std::max(columns, rows) > 65535)
      file.refuse(DCM_Rows, "and Columns are impossible");
    if (std::ranges::min(spacing) <= 0 || norm(normal()) == 0)
      file.refuse(DCM_PixelSpacing, "and ImageOrientationPatient place no plane");
  }

  Point normal() const { return unit(cross(steps[0], steps[1])); }

  bool is_like(const Plane& other) const {
    const auto is_near = [](const Point& a, const Point& b) {
      return norm(difference(a, b)) < 1e-3 * norm(a);
    };
    return columns == other.columns && rows == other.rows &&
           std::ranges::equal(steps, other.steps, is_near);
  }
};

std::optional<double> start_of(DicomFile& file, Index slice) {
  const auto own = file.moment(file.text(DCM_FrameAcquisitionDateTime, slice));
  return own ? own : file.moment(file.text(DCM_AcquisitionDate) + file.text(DCM_AcquisitionTime));
}

/// The slices of a folder, as [level][frame].
class Series {
 public:
  explicit Series(const Path& path) : name_(path) {
    std::map<std::string, Path> series;
    std::set<std::string> instances;
    std::vector<Slice> all;
    for (const Path& name : dicom_files(path)) {
      DicomFile file(name);
      if (!file.is_image()) continue;
      series.try_emplace(file.text(DCM_SeriesInstanceUID), name);
      const std::string copy = file.text(DCM_SOPInstanceUID) + file.text(DCM_ImagePositionPatient) +
                               file.text(DCM_InstanceNumber);
      if (series.size() > 1 || !instances.insert(copy).second) continue;
      for (Index i = 0; i < file.slices(); ++i) all.push_back(slice_of(file, i));
    }
    if (series.size() > 1)
      fail(Status::data,
           "{}: it holds {} series, such as those of {} and {}; give each a folder of its own",
           name_, series.size(), series.begin()->second.string(), series.rbegin()->second.string());
    if (all.empty()) fail(Status::data, "{}: it holds no slices of a volume", name_);
    sort(std::move(all));
  }

  const std::vector<std::vector<Slice>>& levels() const { return levels_; }
  Shape sizes() const { return {planes_[0].columns, planes_[0].rows, std::ssize(levels_)}; }

  Affine affine() const {
    const Slice& first = levels_[0][0];
    const auto gaps = static_cast<double>(levels_.size() - 1);
    const Point step = gaps > 0
                           ? moved({}, 1 / gaps, difference(levels_.back()[0].corner, first.corner))
                           : moved({}, DicomFile(first.file).numbers(DCM_SliceThickness, 1)[0],
                                   planes_[0].normal());
    std::size_t widest = 1;
    double astray = 0;
    const auto gap = [&](std::size_t i) { return levels_[i][0].level - levels_[i - 1][0].level; };
    for (std::size_t i = 1; i < levels_.size(); ++i) {
      astray =
          std::max(astray, norm(difference(levels_[i][0].corner,
                                           moved(first.corner, static_cast<double>(i), step))));
      if (gap(i) > gap(widest)) widest = i;
    }
    if (astray > 0.1 * norm(step))
      fail(Status::data,
           "{}: its slices are not evenly spaced; is one missing in the {:.4g} mm between {} and "
           "{}?",
           name_, gap(widest), levels_[widest - 1][0].file.string(),
           levels_[widest][0].file.string());
    return {first.corner, {planes_[0].steps[0], planes_[0].steps[1], step}};
  }

 private:
  Slice slice_of(DicomFile& file, Index i) {
    if (planes_.empty()) planes_.emplace_back(file, i);
    if (!planes_[0].is_like(Plane(file, i)))
      file.refuse(DCM_PixelSpacing, "or its size or direction differs from the other slices'");
    const Point corner = to_ras(file.numbers(DCM_ImagePositionPatient, 3, i));
    return {file.name(),
            i,
            corner,
            dot(corner, planes_[0].normal()),
            {file.number(DCM_FrameReferenceTime).value_or(0), start_of(file, i).value_or(0),
             file.number(DCM_TriggerTime).value_or(0)}};
  }

  void sort(std::vector<Slice> all) {
    std::ranges::sort(all, {}, &Slice::level);
    for (Slice& slice : all) {
      if (levels_.empty() || slice.level - levels_.back()[0].level > 0.005) levels_.emplace_back();
      levels_.back().push_back(std::move(slice));
    }
    for (auto& level : levels_) {
      std::ranges::sort(level, {}, &Slice::order);
      if (const auto twin = std::ranges::adjacent_find(level, {}, &Slice::order);
          twin != level.end())
        fail(Status::data, "{}: {} and {} are at the same place and time", name_,
             twin[0].file.string(), twin[1].file.string());
      if (level.size() != levels_[0].size())
        fail(Status::data,
             "{}: a slice is missing: there are {} at the place of {}, but {} at that of {}", name_,
             level.size(), level[0].file.string(), levels_[0].size(), levels_[0][0].file.string());
    }
    DicomFile first(levels_[0][0].file);
    if (const double count = first.number(DCM_NumberOfSlices).value_or(0);
        is_folder(name_) && count > static_cast<double>(levels_.size()))
      first.refuse(DCM_NumberOfSlices,
                   fmt::format("is {}, but the folder has {}", count, levels_.size()));
  }

  std::string name_;
  std::vector<Plane> planes_;  // Only the first.
  std::vector<std::vector<Slice>> levels_;
};

ScanNotes notes_of(DicomFile& file) {
  ScanNotes notes;
  notes.position = lower_case(file.text(DCM_PatientPosition));
  notes.ct_kvp = file.number(DCM_KVP).value_or(0);
  notes.weight_kg = std::max(0.0, file.number(DCM_PatientWeight).value_or(0));
  for (const char* keyword : dicom_identity)
    notes.identity[keyword] = file.text(tag_named(keyword));
  std::erase_if(notes.identity, [](const auto& entry) { return entry.second.empty(); });
  return notes;
}

/// Times count from that of the series.
ImageNotes image_notes_of(DicomFile& file, const std::vector<Slice>& frames) {
  ImageNotes notes{notes_of(file)};
  ScanNotes& scan = notes.scan;
  if (file.text(DCM_Modality) != "PT") return notes;
  scan.manufacturer = printable(file.text(DCM_Manufacturer));
  scan.scanner = printable(file.text(DCM_ManufacturerModelName));
  scan.tracer = printable(file.text(DCM_Radiopharmaceutical));
  scan.half_life_s = file.number(DCM_RadionuclideHalfLife).value_or(0);
  // Only enhanced files give the dose in MBq.
  const bool is_enhanced = file.text(DCM_SOPClassUID) == UID_EnhancedPETImageStorage;
  scan.dose_mbq = file.number(DCM_RadionuclideTotalDose).value_or(0) / (is_enhanced ? 1 : 1e6);
  if (const auto* isotope = pet::isotope_with(scan.half_life_s)) scan.isotope = isotope->name;
  scan.clock_s = file.moment(file.text(DCM_SeriesDate) + file.text(DCM_SeriesTime));
  if (!scan.clock_s) return notes;
  auto injection = file.moment(file.text(DCM_RadiopharmaceuticalStartDateTime));
  if (!injection) {
    injection =
        file.moment(file.text(DCM_SeriesDate) + file.text(DCM_RadiopharmaceuticalStartTime));
    if (injection && *injection > *scan.clock_s + 43200) *injection -= 86400;
  }
  if (injection) scan.injection_s = *injection - *scan.clock_s;
  if (file.text(DCM_DecayCorrection) == "START") notes.decay_reference_s = 0;
  if (file.text(DCM_DecayCorrection) == "ADMIN") notes.decay_reference_s = scan.injection_s;
  for (const Slice& slice : frames) {
    DicomFile own(slice.file);
    const double ms =
        own.number(is_enhanced ? DCM_FrameAcquisitionDuration : DCM_ActualFrameDuration,
                   slice.number)
            .value_or(0);
    if (const auto start = start_of(own, slice.number); start && ms > 0)
      scan.frames.push_back({std::round(1e3 * (*start - *scan.clock_s)) / 1e3, ms / 1000});
  }
  if (scan.frames.size() != frames.size()) scan.frames.clear();
  return notes;
}

std::string units_of(DicomFile& file) {
  if (file.text(DCM_Modality) == "CT") return "HU";
  const std::string units = file.text(DCM_Units);
  for (const auto& [own, theirs] : dicom_units) {
    if (units == theirs) return own;
  }
  return printable(units, 16);
}

}  // namespace

ScanNotes read_dicom_notes(const Path& path) {
  for (const Path& name : dicom_files(path)) {
    if (DicomFile file(name); file.is_image()) return notes_of(file);
  }
  return {};
}

Image read_dicom(const Path& path) {
  const Series series(path);
  const Shape sizes = series.sizes();
  const Placing placing(sizes, series.affine(), false, path);
  const auto& levels = series.levels();
  const Index frames = std::ssize(levels[0]);
  require_memory(4 * static_cast<double>(frames * placing.grid.voxels()), path);
  DicomFile first(levels[0][0].file);
  Image image{placing.grid, {}, frames > 1, true, units_of(first)};
  image.patient_axes = true;
  image.notes = image_notes_of(first, levels[0]);
  std::optional<DicomFile> file;
  const double plane = static_cast<double>(sizes[0] * sizes[1]);
  if (plane * static_cast<double>(first.slices()) >
      1e6 + 1000 * static_cast<double>(InputFile(first.name()).size()))
    first.refuse(DCM_Rows, "and Columns call for more pixels than the file can hold");
  std::vector<float> pixels(sizes[0] * sizes[1]);
  image.values.resize(frames * placing.grid.voxels());
  for (Index i = 0; i < frames * sizes[2]; ++i) {
    const Slice& slice = levels[i % sizes[2]][i / sizes[2]];
    if (!file || file->name() != slice.file) file.emplace(slice.file);
    file->read_pixels(slice.number, pixels);
    for (Index row = 0; row < sizes[1]; ++row)
      placing.put(i * sizes[1] + row, std::span(pixels).subspan(row * sizes[0], sizes[0]),
                  image.values);
  }
  if (placing.oblique) straighten(*placing.oblique, path, image);
  return image;
}

}  // namespace recko::io
