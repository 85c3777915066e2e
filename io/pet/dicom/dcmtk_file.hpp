#pragma once

#include <dcmtk/dcmdata/dctk.h>

#include "io/pet/dicom/dicom.hpp"

namespace recko::io {

/// Those that a PET series shares with the CT of its study, by their keywords.
inline constexpr std::array dicom_identity{
    "PatientName",         "PatientID",        "PatientBirthDate",
    "PatientSex",          "StudyID",          "StudyDate",
    "StudyTime",           "AccessionNumber",  "ReferringPhysicianName",
    "FrameOfReferenceUID", "StudyInstanceUID", "PositionReferenceIndicator",
    "SpecificCharacterSet"};

/// recko's units, and DICOM's.
inline constexpr std::array<std::array<const char*, 2>, 3> dicom_units{
    {{"Bq/ml", "BQML"}, {"SUV", "GML"}, {"1/cm", "1CM"}}};

DcmTagKey tag_named(const std::string& keyword);

/// A file of one slice or of several. Its pixels are read only when they are asked for.
class DicomFile {
 public:
  explicit DicomFile(const Path& path);

  const std::string& name() const { return name_; }
  Index slices() const { return slices_; }

  /// Not a scout, a report or a screen shot.
  bool is_image();

  /// The slice's own value, or else the one that all share, or else the file's. Empty if none.
  std::string text(const DcmTagKey& tag, Index slice = 0);

  /// These fail for a value that is not so many numbers.
  std::vector<double> numbers(const DcmTagKey& tag, std::size_t count, Index slice = 0);
  std::optional<double> number(const DcmTagKey& tag, Index slice = 0);

  /// A date and a time, or both in one, in seconds since 1970.
  std::optional<double> moment(const std::string& date_and_time) const;

  /// Rescaled, row by row.
  void read_pixels(Index slice, std::span<float> values);

  /// Null if the file has no such sequence.
  DcmItem* first_of(const DcmTagKey& sequence);

  [[noreturn]] void refuse(const DcmTagKey& tag, const std::string& cause) const;

 private:
  std::string name_;
  DcmFileFormat file_;
  Index slices_ = 1;
};

}  // namespace recko::io
