#include "io/pet/common/interfile_header.hpp"

#include <chrono>

#include "core/base/error.hpp"
#include "core/pet/corrections/isotopes.hpp"
#include "io/files/memory.hpp"
#include "io/files/text.hpp"

namespace recko::io {
namespace {

/// value = stored * factor + intercept, with one factor or one for each plane.
struct Rescaling {
  std::vector<double> factors{1.0};
  double intercept = 0;
};

Rescaling rescaling_in(const InterfileHeader& header, Index set) {
  const auto factor = [&](const std::string& key) {
    if (header.real(key, 1.0) == 0) header.refuse(key, "must not be 0");
    return header.real(key, 1.0);
  };
  const std::string stir = indexed("image scaling factor", set + 1);
  const std::string shared = "quantification units";
  const std::string medcon = "NUD/rescale slope";
  const std::string slope =
      header.spelling({"data rescale slope", "rescale slope", "%image slope"});
  Rescaling result;
  std::vector<double>& factors = result.factors;
  if (header.has(stir)) factors = header.reals(stir);
  if (std::ranges::count(factors, factors[0]) == std::ssize(factors)) factors.resize(1);
  if (factors != std::vector{1.0} && factor(slope) != 1)
    header.refuse(slope, fmt::format("and \"{}\" both give a scale; keep one", stir));
  // STIR and MedCon repeat their scale under the key that all programs read.
  for (const std::string& key : {medcon, shared}) {
    if ((key == shared && !header.units().empty()) || factor(key) == 1) continue;
    if (factors != std::vector{1.0} && factors != std::vector{factor(key)})
      header.refuse(key, fmt::format("differs from \"{}\"", header.first_given({stir, medcon})));
    factors = {factor(key)};
  }
  factors[0] *= factor(slope);
  result.intercept = header.real(
      header.spelling({"data rescale offset", "data rescale intercept", "rescale intercept",
                       "NUD/rescale intercept", "%image intercept"}),
      0.0);
  return result;
}

/// Sets follow each other, unless they have offsets of their own.
double data_offset_in(const InterfileHeader& header, Index set, double set_bytes) {
  const auto given = [&](const std::string& key) {
    const Index value = header.integer(key, 0);
    if (value < 0) header.refuse(key, "is negative");
    if (value > Index{1} << 50) header.refuse(key, "is past the end of any file");
    return value;
  };
  if (const std::string own = indexed("data offset in bytes", set + 1); set > 0 && header.has(own))
    return static_cast<double>(given(own));
  const Index bytes = given("data offset in bytes [1]");
  const Index blocks = 2048 * given("data starting block");
  if (bytes > 0 && blocks > 0 && bytes != blocks)
    header.refuse("data starting block", "differs from \"data offset in bytes\"");
  return static_cast<double>(std::max(bytes, blocks)) + static_cast<double>(set) * set_bytes;
}

/// In seconds since 1970, from Siemens' keys of a date and a time.
std::optional<double> moment_in(const InterfileHeader& header, const std::string& event) {
  const std::string text = header.text(event + " date (yyyy:mm:dd)");
  const auto time = parse_time_of_day(header.text(event + " time (hh:mm:ss GMT+00:00)"));
  const auto parts = split(text, ':');
  if (!time || parts.size() != 3) return std::nullopt;
  const auto part = [&](int k) {
    return static_cast<int>(
        std::clamp<Index>(parse_integer(parts[k]).value_or(0), 0, k == 0 ? 9999 : 99));
  };
  const auto date = std::chrono::year(part(0)) / part(1) / part(2);
  if (!date.ok() || part(0) <= 1970) return std::nullopt;
  return 86400 * static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) +
         *time;
}

void read_tracer(const InterfileHeader& header, ScanNotes& notes) {
  if (const auto* isotope = pet::isotope_in(
          header.text(header.first_given({"radionuclide name [1]", "isotope name [1]"}))))
    notes.isotope = isotope->name;
  notes.tracer = printable(header.text("radiopharmaceutical"));
  notes.scanner =
      header.is_from_mmr() ? "Biograph mMR" : printable(header.text("originating system"));
  if (lower_case(notes.scanner) == "unknown") notes.scanner.clear();
  if (!header.is_from_siemens()) return;
  notes.manufacturer = "Siemens";
  notes.clock_s = moment_in(header, "%study");
  const auto injection = moment_in(header, "%tracer injection");
  const double bq =
      parse_real(header.text("tracer activity at time of injection (Bq)")).value_or(0);
  if (!notes.clock_s || !injection || !(bq > 0 && bq < 1e12)) return;
  notes.dose_mbq = bq / 1e6;
  notes.injection_s = *injection - *notes.clock_s;
}

}  // namespace

std::string indexed(const char* key, Index number) { return fmt::format("{} [{}]", key, number); }

bool InterfileHeader::is_from_castor() const {
  return has("CASToR version") || word("version of keys").starts_with("castor");
}

bool InterfileHeader::is_from_siemens() const {
  return has("%SMS-MI version number") || has("%SMS-MI header name space");
}

std::string InterfileHeader::first_given(const std::vector<std::string>& keys) const {
  const auto found = std::ranges::find_if(keys, [&](const std::string& key) { return has(key); });
  return found == keys.end() ? keys.front() : *found;
}

std::string InterfileHeader::spelling(const std::vector<std::string>& keys) const {
  std::string first = first_given(keys);
  for (const std::string& key : keys) {
    if (key != first && has(key) && real(key) != real(first))
      refuse(key, fmt::format("differs from \"{}\"", first));
  }
  return first;
}

void InterfileHeader::require_one(const std::string& key) const {
  if (integer(key, 1) > 1) refuse(key, "must be 1; give frames in an HDF5 file");
}

Index InterfileHeader::frames() const {
  const Index count = integer("number of time frames", 1);
  if (count > 4096) refuse("number of time frames", "may be at most 4096");
  return std::max<Index>(1, count);
}

ScanNotes InterfileHeader::notes() const {
  ScanNotes notes;
  const std::string end = word("patient orientation");
  const std::string side = word("patient rotation");
  if ((end == "head_in" || end == "feet_in") && (side == "supine" || side == "prone"))
    notes.position = {end[0], 'f', side[0]};
  for (const char* name : pet::position_names) {
    if (word("%patient orientation") == name) notes.position = name;
  }
  // STIR writes -1 for what it does not know.
  const auto seconds = [&](const std::vector<std::string>& keys) {
    const std::string key = spelling(keys);
    if (std::abs(real(key, 0.0)) > 1e20) refuse(key, "is no possible time");
    return real(key, 0.0);
  };
  const auto says = [&](const char* key, std::initializer_list<const char*> words) {
    return std::ranges::count(words, word(key)) > 0;
  };
  if (says("%decay correction", {"", "none"}) && says("decay corrected", {"", "n", "no"}) &&
      word("applied corrections").find("decay") == std::string::npos) {
    notes.half_life_s = std::max(
        0.0, seconds({"radionuclide halflife (sec) [1]", "isotope gamma halflife (sec) [1]",
                      "isotope beta halflife (sec) [1]"}));
  }
  for (Index frame = 1; frame <= frames(); ++frame) {
    const std::string start = indexed("image relative start time (sec)", frame);
    const pet::Frame last = frame > 1 ? notes.frames.back() : pet::Frame{};
    notes.frames.push_back({has(start) ? seconds({start}) : last.start_s + last.duration_s,
                            std::max(0.0, seconds({indexed("image duration (sec)", frame)}))});
  }
  read_tracer(*this, notes);
  const std::string mark = has("%energy window lower level (keV) [1]") ? "%" : "";
  for (const int k : {0, 1}) {
    const std::string key = fmt::format("{}energy window {} level{} [1]", mark,
                                        k == 0 ? "lower" : "upper", mark.empty() ? "" : " (keV)");
    notes.window_kev[k] = parse_real(text(key)).value_or(0);
  }
  const double resolution = parse_real(text("energy resolution")).value_or(0);
  const double at_kev = parse_real(text("reference energy (in keV)")).value_or(511);
  if (resolution > 0 && resolution < 0.6 && at_kev > 0)
    notes.energy_resolution = resolution * std::sqrt(at_kev / 511);
  return notes;
}

std::string InterfileHeader::units() const {
  const std::string value = text("quantification units");
  const bool numeric = value.find_first_of("0123456789+-.,{") == 0 && !value.starts_with("1/");
  return numeric ? "" : value;
}

NumberType InterfileHeader::number_type() const {
  NumberType type;
  const std::string format = word("number format");
  if (format == "signed integer") {
    type.kind = NumberType::Kind::signed_integer;
  } else if (format == "unsigned integer") {
    type.kind = NumberType::Kind::unsigned_integer;
  } else if (format != "float" && format != "short float" && format != "long float") {
    refuse("number format", "must be float, signed integer or unsigned integer");
  }
  type.bytes = static_cast<int>(std::clamp<Index>(integer("number of bytes per pixel"), 0, 16));
  if (!type.supported())
    refuse("number of bytes per pixel", "must be 4 or 8, or for integers also 1 or 2");
  const std::string order = word("imagedata byte order");
  if (!order.empty() && order != "littleendian" && order != "bigendian") {
    refuse("imagedata byte order", "must be LITTLEENDIAN or BIGENDIAN");
  }
  type.big_endian = order.empty() ? !is_from_castor() : order == "bigendian";
  return type;
}

std::vector<float> InterfileHeader::read_data(Index count, Index plane) const {
  std::vector<float> values = read_set(0, frames(), count, plane);
  require_memory(4 * static_cast<double>(count * (frames() - 1)), name());
  for (Index frame = 1; frame < frames(); ++frame)
    std::ranges::copy(read_set(frame, frames(), count, plane), std::back_inserter(values));
  return values;
}

std::vector<float> InterfileHeader::read_set(Index set, Index sets, Index count,
                                             Index plane) const {
  for (const char* counted :
       {"frame groups", "time windows", "respiratory gates", "cardiac gates", "image data types"})
    require_one(fmt::format("number of {}", counted));
  for (const char* key : {"data compression", "data encode", "%compression"}) {
    if (has(key) && word(key) != "none" && word(key) != "off")
      refuse(key, std::string("shows packed data, which recko does not read") +
                      (key[0] == '%' ? "; unpack them with Siemens' intfcompr" : ""));
  }
  const NumberType type = number_type();
  const double bytes = static_cast<double>(count) * type.bytes;
  const double offset = data_offset_in(*this, set, bytes);
  const auto [factors, intercept] = rescaling_in(*this, set);
  if (factors.size() > 1 && std::ssize(factors) * plane != count)
    refuse(indexed("image scaling factor", set + 1), "must have one value, or one for each plane");

  const InputFile data(existing_path("name of data file"));
  // With no offset the file is all data, and a longer one means that the sizes are wrong.
  data.require_size(offset + bytes, name(),
                    set + 1 == sets && offset == static_cast<double>(set) * bytes);
  require_memory(4 * static_cast<double>(count), name());
  std::vector<float> values(count);
  read_numbers(data, static_cast<Index>(offset), type, values);
  if (factors != std::vector{1.0} || intercept != 0) {
    for (Index i = 0; i < count; ++i) {
      values[i] =
          static_cast<float>(values[i] * factors[factors.size() > 1 ? i / plane : 0] + intercept);
    }
  }
  return values;
}

}  // namespace recko::io
