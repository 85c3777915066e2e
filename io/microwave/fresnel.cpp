#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numbers>

#include "core/base/error.hpp"
#include "io/microwave/measurements.hpp"
#include "io/text_table.hpp"

namespace recko::io {
namespace {

constexpr Index fresnel_columns = 7;
constexpr std::size_t most_frequencies = 256;

/// Which of the seven a heading names, or -1.
int fresnel_column(std::string_view name) {
  const auto has = [&](std::string_view part) { return name.find(part) < name.size(); };
  if (has("tot") || has("inc")) return (has("inc") ? 5 : 3) + (has("im") ? 1 : 0);
  if (has("trans") || has("tx") || has("view") || has("source") || has("emitter")) return 0;
  if (has("rec") || has("rx")) return 1;
  return has("freq") || has("ghz") ? 2 : -1;
}

using FresnelOrder = std::array<Index, fresnel_columns>;

/// As a heading names all seven, among any others. Without one, seven columns have the usual order.
std::optional<FresnelOrder> fresnel_order(const TextTable& table) {
  std::optional<FresnelOrder> order;
  if (table.columns() == fresnel_columns) order = FresnelOrder{0, 1, 2, 3, 4, 5, 6};
  for (const auto& names : table.headings()) {
    FresnelOrder named{};
    named.fill(-1);
    Index known = 0;
    for (Index i = 0; i < std::ssize(names); ++i) {
      if (const int column = fresnel_column(names[i]); column >= 0) named[column] = i, ++known;
    }
    if (std::ssize(names) == table.columns() && known == fresnel_columns &&
        std::ranges::count(named, -1) == 0)
      order = named;
  }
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
  const auto order = fresnel_order(table);
  if (!order) {
    table.refuse(fmt::format(
        "it has {} fields, where a Fresnel table has 7: transmitter, receiver, GHz, and the real "
        "and imaginary parts of the total and the incident field",
        table.columns()));
  }
  const FresnelOrder& at = *order;
  std::map<double, std::vector<FresnelRow>> rows;
  while (table.next()) {
    const double frequency = table.real(at[2]);
    if (frequency <= 0 || frequency > 1e4)
      table.refuse(fmt::format("the frequency must be in GHz, which {:g} is not", frequency));
    rows[frequency].push_back({table.integer(at[0], 1, 36) - 1,
                               table.integer(at[1], 1, 360) - 1,
                               {table.real(at[3]), table.real(at[4])},
                               {table.real(at[5]), table.real(at[6])}});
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
    const auto order = fresnel_order(table);
    if (!order) return false;
    const FresnelOrder& at = *order;
    const double field = table.real(at[5]);
    return table.integer(at[0], 0, 36) > 0 && table.integer(at[1], 0, 360) > 0 &&
           table.real(at[2]) > 0 && std::abs(field) < 10 && field != std::floor(field);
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
