#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numbers>

#include "core/base/error.hpp"
#include "io/microwave/measurements.hpp"
#include "io/tables/table_columns.hpp"

namespace recko::io {
namespace {

constexpr Index fresnel_columns = 7;
constexpr std::size_t most_frequencies = 256;

ColumnKind field_column(const std::string& name, const char* part, const char* field) {
  return {name, Quantity::plain,
          fmt::format("{0} |part |of |e|ez {1} |field, |e|ez {1} |field {0} |part", part, field)};
}

using FresnelOrder = std::array<Column, fresnel_columns>;

/// As a heading names all seven, among any others. Without one, seven columns have the usual order.
FresnelOrder fresnel_order(const TextTable& table) {
  static const Vocabulary known({{"transmitter", Quantity::label, "tx|trans|view|source|emitter"},
                                 {"receiver", Quantity::label, "rx|rec|recv"},
                                 {"frequency", Quantity::frequency, "|f|freq"},
                                 field_column("re_total", "re|real", "tot|total"),
                                 field_column("im_total", "im|imag|imaginary", "tot|total"),
                                 field_column("re_incident", "re|real", "inc|incident"),
                                 field_column("im_incident", "im|imag|imaginary", "inc|incident")});
  ColumnNames names;
  for (const ColumnKind& kind : known.kinds()) names.push_back(kind.name);
  const auto headed = headed_columns(table, known, names);
  if (!headed && table.columns() != fresnel_columns) {
    table.refuse(fmt::format(
        "it has {} fields, where a Fresnel table has 7: transmitter, receiver, GHz, and the real "
        "and imaginary parts of the total and the incident field",
        table.columns()));
  }
  const Columns columns = headed ? *headed : usual_columns(table, known, names);
  FresnelOrder order;
  std::ranges::transform(names, order.begin(), [&](const auto& name) { return columns[name]; });
  return order;
}

struct FresnelRow {
  Index transmitter;
  Index receiver;
  Complex total;
  Complex incident;
};

std::map<double, std::vector<FresnelRow>> fresnel_rows(const Path& path) {
  TextTable table(path, fresnel_columns - 2);
  const FresnelOrder at = fresnel_order(table);
  std::map<double, std::vector<FresnelRow>> rows;
  while (table.next()) {
    const double frequency = at[2].real(table);
    if (frequency <= 0 || frequency > 1e4)
      table.refuse(fmt::format("the frequency must be in GHz, which {:g} is not", frequency));
    rows[frequency].push_back({table.integer(at[0].place, 1, 36) - 1,
                               table.integer(at[1].place, 1, 360) - 1,
                               {at[3].real(table), at[4].real(table)},
                               {at[5].real(table), at[6].real(table)}});
    if (rows.size() > most_frequencies)
      table.refuse(fmt::format("it has more than {} frequencies", most_frequencies));
  }
  return rows;
}

struct Ring {
  Index count;
  double radius;

  Index degrees(Index antenna) const { return antenna * 360 / count; }

  std::vector<microwave::Spot> spots() const {
    std::vector<microwave::Spot> all;
    for (Index i = 0; i < count; ++i) {
      const double angle = std::numbers::pi / 180 * static_cast<double>(degrees(i));
      all.push_back({radius * std::cos(angle), radius * std::sin(angle)});
    }
    return all;
  }
};

}  // namespace

bool is_fresnel_table(const Path& path) {
  try {
    TextTable table(path, fresnel_columns - 2);
    const FresnelOrder at = fresnel_order(table);
    const double field = at[5].real(table);
    return table.integer(at[0].place, 0, 36) > 0 && table.integer(at[1].place, 0, 360) > 0 &&
           at[2].real(table) > 0 && std::abs(field) < 10 && field != std::floor(field);
  } catch (const Error&) {
    return false;
  }
}

microwave::Measurement read_fresnel(const Path& path, std::optional<FresnelSetup> setup) {
  const auto rows = fresnel_rows(path);
  FresnelRow last{};
  for (const auto& [frequency, some] : rows) {
    for (const FresnelRow& row : some) {
      last.transmitter = std::max(last.transmitter, row.transmitter);
      last.receiver = std::max(last.receiver, row.receiver);
    }
  }
  const bool early = setup ? setup == FresnelSetup::of_2001 : last.receiver < 72;
  const Ring from = early ? Ring{36, 0.72} : Ring{last.transmitter < 8 ? 8 : 18, 1.67};
  const Ring to = early ? Ring{72, 0.76} : Ring{360, 1.67};
  microwave::Measurement measurement{from.spots(), to.spots(), {}};
  for (const auto& [frequency, some] : rows) {
    const std::vector<Complex> none(from.count * to.count, NAN);
    microwave::Fields fields{frequency, none, none};
    for (const auto& [t, r, total, incident] : some) {
      const Index apart = (to.degrees(r) - from.degrees(t) + 3600) % 360;
      const bool fits = t < from.count && r < to.count && apart >= 60 && apart <= 300;
      if (!fits || microwave::is_measured(fields.incident[r * from.count + t])) {
        fail(Status::data, "{}: transmitter {} with receiver {} at {:g} GHz {}", path.string(),
             t + 1, r + 1, frequency,
             fits ? "comes twice"
                  : fmt::format("is not in the set-up fresnel-{}; check data.setup",
                                early ? 2001 : 2005));
      }
      fields.scattered[r * from.count + t] = total - incident;
      fields.incident[r * from.count + t] = incident;
    }
    measurement.frequencies.push_back(std::move(fields));
  }
  return measurement;
}

}  // namespace recko::io
