// A PET series: a file for each slice of each frame, with 16 bits and a slope of its own.

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include "core/base/error.hpp"
#include "core/base/hash.hpp"
#include "core/pet/corrections/isotopes.hpp"
#include "io/files/text.hpp"
#include "io/hdf5/recko_file.hpp"
#include "io/pet/dicom/dcmtk_file.hpp"

namespace recko::io {
namespace {

/// DICOM's decimal strings have at most 16 letters.
std::string decimal(double value) { return fmt::format("{:.9g}", value + 0.0); }

/// A moment without a date is put on 2 January 1970, and one without a time at noon.
struct Clock {
  double zero_s;

  explicit Clock(const ScanNotes& scan) : zero_s(scan.clock_s.value_or(43200)) {
    if (zero_s < 86400) zero_s += 86400;
  }

  /// YYYYMMDDhhmmss.ffffff
  std::string at(double seconds) const {
    const Index us = std::llround(1e6 * std::clamp(zero_s + seconds, -1e10, 1e11));
    const std::time_t whole = (us - modulo(us, 1'000'000)) / 1'000'000;
    return fmt::format("{:%Y%m%d%H%M%S}.{:06}", fmt::gmtime(whole), modulo(us, 1'000'000));
  }
};

/// Sets values by their tags.
class Fields {
 public:
  explicit Fields(DcmItem& item) : item_(item) {}

  void set(const DcmTagKey& tag, const std::string& value) const {
    if (item_.putAndInsertString(tag, value.c_str()).bad()) throw std::bad_alloc();
  }
  void set(const DcmTagKey& tag, double value) const { set(tag, decimal(value)); }

  /// Text of a file, as one value in ASCII.
  void set_text(const DcmTagKey& tag, std::string text) const {
    std::ranges::replace_if(
        text, [](unsigned char c) { return c < ' ' || c > '~' || c == '\\'; }, '?');
    set(tag, text.substr(0, 64));
  }

  void set_moment(const DcmTagKey& date, const DcmTagKey& time, const std::string& moment) const {
    set(date, moment.substr(0, 8));
    set(time, moment.substr(8));
  }

  Fields item_of(const DcmTagKey& sequence) const {
    DcmItem* item = nullptr;
    if (item_.findOrCreateSequenceItem(sequence, item).bad()) throw std::bad_alloc();
    return Fields(*item);
  }

  Fields set_code(const DcmTagKey& sequence, const std::string& code,
                  const std::string& meaning) const {
    const Fields item = item_of(sequence);
    item.set(DCM_CodeValue, code);
    item.set(DCM_CodingSchemeDesignator, pet::scheme_of(code));
    item.set(DCM_CodeMeaning, meaning);
    return item;
  }

  /// For those that must be there, even if they are not known.
  void leave_empty(std::initializer_list<DcmTagKey> tags) const {
    for (const DcmTagKey& tag : tags) item_.insertEmptyElement(tag, false);
  }

 private:
  DcmItem& item_;
};

class SeriesWriter {
 public:
  explicit SeriesWriter(const Image& image)
      : image_(image), notes_(image.notes), scan_(notes_.scan), clock_(scan_) {
    seed_.add(image.values)
        .add(image.grid.origin_mm)
        .add(image.grid.voxel_mm)
        .add(clock_.zero_s)
        .add(scan_.position);
    for (const auto& [keyword, value] : scan_.identity) seed_.add(value);
    const Fields fields(*shared_.getDataset());
    describe_patient(fields);
    describe_series(fields);
    describe_tracer(fields);
    describe_pixels(fields);
  }

  /// Slices count through all frames.
  void write(Index number, const Path& path) {
    const Grid& grid = image_.grid;
    const Fields fields(*shared_.getDataset());
    const double z = grid.centre(2, static_cast<double>(number % grid.shape[2]));
    const Point last = grid.centre({grid.shape[0] - 1, grid.shape[1] - 1, 0});
    fields.set(DCM_SOPInstanceUID, uid(number + 3));
    fields.set(DCM_InstanceNumber, std::to_string(number + 1));
    fields.set(DCM_ImageIndex, std::to_string(number + 1));
    fields.set(DCM_ImagePositionPatient,
               fmt::format("{}\\{}\\{}", decimal(-last[0]), decimal(-last[1]), decimal(z)));
    fields.set(DCM_SliceLocation, z);
    describe_frame(fields, number / grid.shape[2]);
    const auto values =
        std::span(image_.values)
            .subspan(number * grid.shape[0] * grid.shape[1], grid.shape[0] * grid.shape[1]);
    const auto [least, most] = std::ranges::minmax(values);
    const std::string slope =
        decimal(std::max(-least, most) > 0 ? std::max(-least, most) / 32767.0 : 1);
    const double step = parse_real(slope).value_or(1);
    fields.set(DCM_RescaleSlope, slope);
    // Rows run to the patient's left, and columns to the back.
    std::vector<Uint16> pixels(values.size());
    std::ranges::transform(values, pixels.rbegin(), [&](float value) {
      return static_cast<Uint16>(std::lround(value / step));
    });
    OFCondition status =
        shared_.getDataset()->putAndInsertUint16Array(DCM_PixelData, pixels.data(), pixels.size());
    if (status.good())
      status = shared_.saveFile(std::filesystem::absolute(path).c_str(), EXS_LittleEndianExplicit,
                                EET_UndefinedLength, EGL_withoutGL, EPD_noChange, 0, 0,
                                EWM_createNewMeta);
    if (status.bad() ||
        std::filesystem::file_size(path) <
            shared_.calcElementLength(EXS_LittleEndianExplicit, EET_UndefinedLength))
      fail(Status::data, "{}: cannot write: {}", Outputs::final_name(path),
           status.bad() ? status.text() : "the disk is full");
  }

 private:
  /// They follow from the image, so that a run repeats.
  std::string uid(Index number) const {
    return fmt::format("2.25.1{:017}{:020}",
                       Hash(seed_).add(number).value() % 100'000'000'000'000'000U, seed_.value());
  }

  double reference_s() const {
    return notes_.decay_reference_s.value_or(scan_.frames.empty() ? 0 : scan_.frames[0].start_s);
  }

  void describe_patient(const Fields& fields) const {
    fields.set(DCM_StudyInstanceUID, uid(0));
    fields.set(DCM_FrameOfReferenceUID, uid(1));
    fields.set_moment(DCM_StudyDate, DCM_StudyTime, clock_.at(0));
    for (const char* keyword : dicom_identity) {
      if (scan_.identity.contains(keyword))
        fields.set(tag_named(keyword), scan_.identity.at(keyword));
      if (tag_named(keyword) != DCM_SpecificCharacterSet) fields.leave_empty({tag_named(keyword)});
    }
    if (scan_.weight_kg > 0) fields.set(DCM_PatientWeight, scan_.weight_kg);
    if (!scan_.position.empty()) {
      fields.set(DCM_PatientPosition, {scan_.position[0] == 'h' ? 'H' : 'F', 'F',
                                       scan_.position.back() == 's' ? 'S' : 'P'});
      const auto [lying, side, end] = pet::postures_of(scan_.position);
      fields.set_code(DCM_PatientOrientationCodeSequence, lying[0], lying[1])
          .set_code(DCM_PatientOrientationModifierCodeSequence, side[0], side[1]);
      fields.set_code(DCM_PatientGantryRelationshipCodeSequence, end[0], end[1]);
    }
    fields.leave_empty(
        {DCM_PatientOrientationCodeSequence, DCM_PatientGantryRelationshipCodeSequence});
  }

  void describe_series(const Fields& fields) const {
    fields.set(DCM_SOPClassUID, UID_PositronEmissionTomographyImageStorage);
    fields.set(DCM_Modality, "PT");
    fields.set(DCM_ImageType, "ORIGINAL\\PRIMARY");
    fields.set(DCM_SeriesInstanceUID, uid(2));
    fields.set(DCM_SeriesNumber, "1");
    fields.set_text(DCM_SeriesDescription, "recko " + notes_.method);
    fields.set_text(DCM_Manufacturer, scan_.manufacturer);
    fields.set_text(DCM_ManufacturerModelName, scan_.scanner);
    fields.set(DCM_SoftwareVersions, fmt::format("recko {}", program_version()));
    // START means corrected to the time of the series.
    fields.set_moment(DCM_SeriesDate, DCM_SeriesTime, clock_.at(reference_s()));
    fields.set(DCM_DecayCorrection, notes_.decay_reference_s ? "START" : "NONE");
    const auto* known = std::ranges::find(dicom_units, image_.units,
                                          [](auto& pair) { return std::string(pair[0]); });
    fields.set(DCM_Units, known != dicom_units.end()                      ? (*known)[1]
                          : image_.units.starts_with("counts per second") ? "PROPCPS"
                          : image_.units.starts_with("counts")            ? "PROPCNTS"
                                                                          : "NONE");
    if (image_.units == "SUV") fields.set(DCM_SUVType, "BW");
    fields.set(DCM_CountsSource, "EMISSION");
    fields.set(DCM_SeriesType, image_.frames() > 1 ? "DYNAMIC\\IMAGE" : "STATIC\\IMAGE");
    fields.set(DCM_NumberOfSlices, std::to_string(image_.grid.shape[2]));
    if (image_.frames() > 1) fields.set(DCM_NumberOfTimeSlices, std::to_string(image_.frames()));
    std::vector<std::string> corrections = notes_.corrections;
    if (notes_.decay_reference_s) corrections.emplace_back("DECY");
    if (image_.units == "Bq/ml" || image_.units == "SUV") corrections.emplace_back("DCAL");
    fields.set(DCM_CorrectedImage, fmt::format("{}", fmt::join(corrections, "\\")));
    const std::string subsets =
        notes_.subsets > 0 ? fmt::format(" {}i{}s", notes_.iterations, notes_.subsets) : "";
    fields.set_text(DCM_ReconstructionMethod, notes_.method + subsets);
    fields.leave_empty({DCM_CollimatorType});
  }

  void describe_tracer(const Fields& all) const {
    const Fields fields = all.item_of(DCM_RadiopharmaceuticalInformationSequence);
    fields.set_text(DCM_Radiopharmaceutical, scan_.tracer);
    if (scan_.half_life_s > 0) fields.set(DCM_RadionuclideHalfLife, scan_.half_life_s);
    if (const auto* isotope = pet::isotope_in(scan_.isotope)) {
      fields.set_code(DCM_RadionuclideCodeSequence, isotope->code, isotope->meaning());
      fields.set(DCM_RadionuclidePositronFraction, isotope->branching_ratio);
    }
    fields.leave_empty({DCM_RadionuclideCodeSequence});
    if (scan_.dose_mbq > 0) fields.set(DCM_RadionuclideTotalDose, 1e6 * scan_.dose_mbq);
    if (!scan_.injection_s) return;
    fields.set(DCM_RadiopharmaceuticalStartDateTime, clock_.at(*scan_.injection_s));
    fields.set(DCM_RadiopharmaceuticalStartTime, clock_.at(*scan_.injection_s).substr(8));
  }

  void describe_pixels(const Fields& fields) const {
    const Grid& grid = image_.grid;
    fields.set(DCM_Columns, std::to_string(grid.shape[0]));
    fields.set(DCM_Rows, std::to_string(grid.shape[1]));
    fields.set(DCM_PixelSpacing, decimal(grid.voxel_mm[1]) + '\\' + decimal(grid.voxel_mm[0]));
    fields.set(DCM_SliceThickness, grid.voxel_mm[2]);
    for (const auto& [tag, value] : {std::pair{DCM_ImageOrientationPatient, R"(1\0\0\0\1\0)"},
                                     {DCM_SamplesPerPixel, "1"},
                                     {DCM_PhotometricInterpretation, "MONOCHROME2"},
                                     {DCM_BitsAllocated, "16"},
                                     {DCM_BitsStored, "16"},
                                     {DCM_HighBit, "15"},
                                     {DCM_PixelRepresentation, "1"},
                                     {DCM_RescaleIntercept, "0"}})
      fields.set(tag, value);
  }

  /// Frames whose times are not known are put a second apart, and have no duration.
  void describe_frame(const Fields& fields, Index number) const {
    const bool is_known = number < std::ssize(scan_.frames);
    const pet::Frame frame =
        is_known ? scan_.frames[number] : pet::Frame{static_cast<double>(number), 0};
    fields.set_moment(DCM_AcquisitionDate, DCM_AcquisitionTime, clock_.at(frame.start_s));
    fields.set(DCM_ActualFrameDuration,
               is_known ? std::to_string(std::llround(1000 * frame.duration_s)) : "");
    fields.set(DCM_FrameReferenceTime,
               1000 * (frame.start_s + frame.duration_s / 2 - reference_s()));
    if (const auto factors = notes_.decay_factors(); number < std::ssize(factors))
      fields.set(DCM_DecayFactor, factors[number]);
    if (number < std::ssize(notes_.scatter_fractions))
      fields.set(DCM_ScatterFractionFactor, notes_.scatter_fractions[number]);
  }

  const Image& image_;
  const ImageNotes& notes_;
  const ScanNotes& scan_;
  Clock clock_;
  Hash seed_;
  DcmFileFormat shared_;
};

}  // namespace

void write_dicom(Outputs& outputs, const Location& to, const Image& image) {
  require_dicom(to.path);
  const Shape& shape = image.grid.shape;
  const Index slices = shape[2] * image.frames();
  if (std::max({shape[0], shape[1], slices}) > 65535)
    fail(Status::data, "{}: DICOM holds at most 65,535 rows, columns, and slices in all frames",
         to.text());
  if (image.units == "HU")
    fail(Status::data, "{}: recko writes PET series, and this is a CT", to.text());
  if (!std::ranges::all_of(image.values, [](float value) { return std::isfinite(value); }))
    fail(Status::data, "{}: DICOM cannot hold the image's values that are not finite", to.text());
  const OutputFiles files = files_of_slices(to.path, slices);
  SeriesWriter writer(image);
  for (Index slice = 0; slice < slices; ++slice)
    writer.write(slice, outputs.add(files.written[slice]));
  outputs.retire(to.path, files.outdated);
}

}  // namespace recko::io
