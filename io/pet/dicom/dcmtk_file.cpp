#include "io/pet/dicom/dcmtk_file.hpp"

#include <dcmtk/dcmdata/dcrledrg.h>
#include <dcmtk/dcmjpeg/djdecode.h>
#include <dcmtk/dcmjpls/djdecode.h>

#include <chrono>

#include "core/base/error.hpp"
#include "io/files/numbers.hpp"
#include "io/files/text.hpp"

namespace recko::io {

void require_dicom(const Path& path) {
  [[maybe_unused]] static const bool is_set_up = [] {
    OFLog::configure(OFLogger::OFF_LOG_LEVEL);
    DcmRLEDecoderRegistration::registerCodecs();
    DJDecoderRegistration::registerCodecs();
    DJLSDecoderRegistration::registerCodecs();
    return true;
  }();
  if (!dcmDataDict.isDictionaryLoaded())
    fail(Status::data, "{}: DCMTK does not find its dictionary; DCMDICTPATH names it",
         path.string());
}

DcmTagKey tag_named(const std::string& keyword) {
  DcmTag tag;
  DcmTag::findTagFromName(keyword.c_str(), tag);
  return tag.getXTag();
}

DicomFile::DicomFile(const Path& path) : name_(path) {
  require_dicom(path);
  const Index size = InputFile(path).size();
  const OFCondition status = file_.loadFile(std::filesystem::absolute(path).c_str());
  if (status.bad() || text(DCM_SOPClassUID).empty())
    fail(Status::data, "{}: the file, of {} bytes, is cut off or damaged: {}", name_, size,
         status.bad() ? status.text() : "it has no SOPClassUID");
  const double count = number(DCM_NumberOfFrames).value_or(1);
  if (count < 1 || count > static_cast<double>(size)) refuse(DCM_NumberOfFrames, "is impossible");
  slices_ = static_cast<Index>(count);
}

void DicomFile::refuse(const DcmTagKey& tag, const std::string& cause) const {
  fail(Status::data, "{}: its {} {} {}", name_, DcmTag(tag).getTagName(), tag.toString().c_str(),
       cause);
}

bool DicomFile::is_image() {
  const std::string kind = text(DCM_SOPClassUID);
  return dcmIsImageStorageSOPClassUID(kind.c_str()) &&
         !kind.starts_with(UID_SecondaryCaptureImageStorage) &&
         text(DCM_ImageType).find("LOCALIZER") == std::string::npos;
}

DcmItem* DicomFile::first_of(const DcmTagKey& sequence) {
  DcmItem* item = nullptr;
  file_.getDataset()->findAndGetSequenceItem(sequence, item);
  return item;
}

std::string DicomFile::text(const DcmTagKey& tag, Index slice) {
  DcmItem* all = file_.getDataset();
  DcmItem* own = nullptr;
  all->findAndGetSequenceItem(DCM_PerFrameFunctionalGroupsSequence, own, slice);
  for (DcmItem* item : {own, first_of(DCM_SharedFunctionalGroupsSequence), all,
                        first_of(DCM_RadiopharmaceuticalInformationSequence)}) {
    OFString value;
    if (item != nullptr && item->findAndGetOFStringArray(tag, value, item != all).good())
      return std::string(trimmed(value.c_str()));
  }
  return "";
}

std::vector<double> DicomFile::numbers(const DcmTagKey& tag, std::size_t count, Index slice) {
  const std::string all = text(tag, slice);
  if (all.empty()) refuse(tag, "is missing");
  std::vector<double> values;
  for (const std::string_view part : split(all, '\\'))
    values.push_back(parse_real(part).value_or(NAN));
  if (values.size() != count ||
      !std::ranges::all_of(values, [](double v) { return std::abs(v) < 1e30; }))
    refuse(tag,
           fmt::format("must be {} number{}, not {}", count, count > 1 ? "s" : "", excerpt(all)));
  return values;
}

std::optional<double> DicomFile::number(const DcmTagKey& tag, Index slice) {
  return text(tag, slice).empty() ? std::nullopt : std::optional(numbers(tag, 1, slice)[0]);
}

std::optional<double> DicomFile::moment(const std::string& date_and_time) const {
  OFDateTime at;
  if (date_and_time.size() < 12 ||
      DcmDateTime::getOFDateTimeFromString(date_and_time.c_str(), at).bad())
    return std::nullopt;
  namespace time = std::chrono;
  const OFDate& date = at.getDate();
  const time::sys_days day = time::year(static_cast<int>(date.getYear())) /
                             time::month(date.getMonth()) / time::day(date.getDay());
  return 86400 * static_cast<double>(day.time_since_epoch().count()) +
         at.getTime().getTimeInSeconds(false, false);
}

void DicomFile::read_pixels(Index slice, std::span<float> values) {
  const double bits = numbers(DCM_BitsAllocated, 1)[0];
  const double stored = numbers(DCM_BitsStored, 1)[0];
  if (bits != 8 && bits != 16 && bits != 32) refuse(DCM_BitsAllocated, "must be 8, 16 or 32");
  if (stored < 1 || stored > bits || number(DCM_HighBit).value_or(stored - 1) != stored - 1)
    refuse(DCM_BitsStored, "must be the lowest of the bits that are allocated");
  if (number(DCM_SamplesPerPixel).value_or(1) != 1) refuse(DCM_SamplesPerPixel, "shows colours");
  if (first_of(DCM_ModalityLUTSequence) != nullptr)
    refuse(DCM_ModalityLUTSequence, "is not a rescale, which alone recko applies");
  DcmDataset& data = *file_.getDataset();
  const DcmXfer syntax(data.getOriginalXfer());
  const OFCondition unpacked = data.chooseRepresentation(EXS_LittleEndianExplicit, nullptr);
  if (unpacked.bad())
    refuse(DCM_PixelData,
           fmt::format("cannot be unpacked from {}: {}", syntax.getXferName(), unpacked.text()));
  const std::size_t bytes = values.size() * static_cast<std::size_t>(bits / 8);
  DcmElement* element = nullptr;
  Uint8* pixels = nullptr;
  if (data.findAndGetElement(DCM_PixelData, element).bad() ||
      element->getUint8Array(pixels).bad() || pixels == nullptr ||
      element->getLength() / bytes < static_cast<std::size_t>(slices_))
    refuse(DCM_PixelData, "is missing or cut off");
  const bool is_signed = numbers(DCM_PixelRepresentation, 1)[0] != 0;
  const double slope = number(DCM_RescaleSlope, slice).value_or(1);
  const double intercept = number(DCM_RescaleIntercept, slice).value_or(0);
  const Index range = Index{1} << static_cast<unsigned>(stored);
  const std::size_t width = bytes / values.size();
  for (std::size_t i = 0; i < values.size(); ++i) {
    Index word = 0;
    std::memcpy(&word, pixels + slice * bytes + i * width, width);
    word %= range;
    if (is_signed && 2 * word >= range) word -= range;
    values[i] = static_cast<float>(slope * static_cast<double>(word) + intercept);
  }
}

}  // namespace recko::io
