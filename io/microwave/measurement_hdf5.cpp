#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "io/microwave/measurements.hpp"

namespace recko::io {
namespace {

std::vector<microwave::Spot> read_spots(const Hdf5File& file, const std::string& dataset) {
  const Dimensions extents = file.dimensions(dataset);
  if (extents.size() != 2 || extents[0] < 1 || extents[1] != 2)
    fail(Status::data, "{}: {} must be [antenna][2], with x and y", file.name(), dataset);
  const auto values = file.read<double>(dataset);
  std::vector<microwave::Spot> spots;
  for (std::size_t i = 0; i < values.size(); i += 2) {
    if (!std::isfinite(values[i] + values[i + 1]))
      fail(Status::data, "{}: {} has a place that is not finite", file.name(), dataset);
    spots.push_back({1e-3 * values[i], 1e-3 * values[i + 1]});
  }
  return spots;
}

/// From [frequency][transmitter][receiver] to a [receiver][transmitter] for each frequency.
std::vector<std::vector<Complex>> read_fields(const Hdf5File& file, const std::string& dataset,
                                              const Dimensions& wanted) {
  Dimensions extents = file.dimensions(dataset);
  if (extents.size() == 2) extents = {1, extents[0], extents[1]};
  if (extents != wanted || !file.is_complex(dataset)) {
    fail(Status::data, "{}: {} must be complex, and [frequency][transmitter][receiver] = [{}]",
         file.name(), dataset, fmt::join(wanted, "]["));
  }
  const auto values = file.read<Complex>(dataset);
  const Index pairs = wanted[1] * wanted[2];
  std::vector fields(wanted[0], std::vector<Complex>(pairs));
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (std::isinf(std::abs(values[i])))
      fail(Status::data, "{}: {} has an infinite value", file.name(), dataset);
    fields[i / pairs][i % wanted[2] * wanted[1] + i % pairs / wanted[2]] =
        std::isnan(std::abs(values[i])) ? NAN : values[i];
  }
  return fields;
}

void write_spots(Hdf5File& file, const std::string& dataset,
                 const std::vector<microwave::Spot>& spots) {
  std::vector<double> values;
  for (const auto& [x, y] : spots) values.insert(values.end(), {1e3 * x, 1e3 * y});
  file.write<double>(dataset, values, {std::ssize(spots), 2});
}

}  // namespace

microwave::Measurement read_hdf5_measurement(const Location& location) {
  const Hdf5File file(location.path, Hdf5File::Mode::read);
  const std::string group =
      location.object.ends_with('/') ? location.object : location.object + "/";
  microwave::Measurement data{
      read_spots(file, group + "transmitters_mm"), read_spots(file, group + "receivers_mm"), {}};
  const auto frequencies = file.read<double>(group + "frequencies_ghz");
  if (frequencies.empty() ||
      !std::ranges::all_of(frequencies, [](double f) { return f > 0 && f <= 1e4; }))
    fail(Status::data, "{}: {}frequencies_ghz must be above 0, and in GHz", file.name(), group);
  const Dimensions extents{std::ssize(frequencies), std::ssize(data.transmitters),
                           std::ssize(data.receivers)};
  const bool has_total = file.has(group + "total") && !file.has(group + "scattered");
  auto fields = read_fields(file, group + (has_total ? "total" : "scattered"), extents);
  auto incident = has_total || file.has(group + "incident")
                      ? read_fields(file, group + "incident", extents)
                      : std::vector<std::vector<Complex>>(frequencies.size());
  for (std::size_t f = 0; f < frequencies.size(); ++f) {
    for (std::size_t i = 0; has_total && i < fields[f].size(); ++i) fields[f][i] -= incident[f][i];
    data.frequencies.push_back({frequencies[f], std::move(fields[f]), std::move(incident[f])});
  }
  return data;
}

void write_hdf5_measurement(Hdf5File& file, const microwave::Measurement& measurement) {
  write_spots(file, "/transmitters_mm", measurement.transmitters);
  write_spots(file, "/receivers_mm", measurement.receivers);
  const Dimensions extents{std::ssize(measurement.frequencies),
                           std::ssize(measurement.transmitters), std::ssize(measurement.receivers)};
  std::array<std::vector<Complex>, 2> values;
  for (const microwave::Fields& fields : measurement.frequencies) {
    for (Index i = 0; i < extents[1] * extents[2]; ++i) {
      const Index from = i % extents[2] * extents[1] + i / extents[2];
      values[0].push_back(fields.scattered[from]);
      if (!fields.incident.empty()) values[1].push_back(fields.incident[from]);
    }
  }
  file.write("/frequencies_ghz", measurement.frequencies_ghz());
  file.write<Complex>("/scattered", values[0], extents);
  if (!values[1].empty()) file.write<Complex>("/incident", values[1], extents);
}

}  // namespace recko::io
