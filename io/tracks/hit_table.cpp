// Tables of hits as TrackML has them: NAME-hits.csv, and NAME-truth.csv and NAME-particles.csv
// beside it if the truth is known. With a column event_id, one table holds many events.

#include <algorithm>

#include "core/base/error.hpp"
#include "io/tables/table_columns.hpp"
#include "io/tracks/event_file.hpp"

namespace recko::io {
namespace {

using Makers = std::vector<std::pair<Index, int>>;

ColumnKind id_column(const std::string& thing) {
  return {thing + "_id", Quantity::plain, thing + " no|nr|number|index"};
}

const Vocabulary& hit_vocabulary() {
  static const Vocabulary known({position_column("x"),
                                 position_column("y"),
                                 position_column("z"),
                                 id_column("hit"),
                                 id_column("particle"),
                                 id_column("volume"),
                                 {"event_id", Quantity::label, "event"}});
  return known;
}

/// A table whose columns are found by their names.
class NamedTable : public TextTable {
 public:
  NamedTable(const Path& path, const Vocabulary& vocabulary, const ColumnNames& needed)
      : TextTable(path), columns_(required_columns(*this, vocabulary, needed)) {}

  Column column(std::string_view name) const { return columns_[name]; }

  Index id(const Column& column) const {
    const Index at = column.place;
    // A spreadsheet turns TrackML's numbers into 4.50367E+15, which many particles share.
    if (!parse_integer(text(at)) && std::abs(real(at)) >= 1e15) {
      refuse(fmt::format("field {} must be a whole number with all its digits, not {}", at + 1,
                         excerpt(text(at))));
    }
    return integer(at, std::numeric_limits<Index>::min(), std::numeric_limits<Index>::max());
  }

 private:
  Columns columns_;
};

class HitRows : public NamedTable {
 public:
  HitRows(const Path& path, const Volumes& volumes)
      : NamedTable(
            path, hit_vocabulary(),
            volumes.empty() ? ColumnNames{"x", "y", "z"} : ColumnNames{"x", "y", "z", "volume_id"}),
        volumes_(volumes) {}

  bool has_particles() const { return particle_.place >= 0; }
  bool has_events() const { return event_.place >= 0; }

  /// Nothing if the row does not give one.
  std::optional<Index> event_id() const {
    try {
      return id(event_);
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  void add_hit(tracks::Event& event, Makers& makers) const {
    if (has_events()) event.id = id(event_);
    if (!volumes_.empty() && std::ranges::count(volumes_, id(volume_)) == 0) return;
    if (std::ssize(event.hits) == tracks::most_hits_in_event)
      refuse(fmt::format("an event may have {} hits at most", tracks::most_hits_in_event));
    if (has_particles()) makers.emplace_back(id(particle_), static_cast<int>(event.hits.size()));
    if (hit_) event.hit_ids.push_back(id(hit_));
    event.hits.push_back({x_.real(*this), y_.real(*this), z_.real(*this)});
  }

 private:
  std::vector<Index> volumes_;
  Column x_ = column("x"), y_ = column("y"), z_ = column("z"), hit_ = column("hit_id");
  Column particle_ = column("particle_id"), volume_ = column("volume_id");
  Column event_ = column("event_id");
};

/// The file whose name has `word` in place of "hits", if there is one.
Path file_beside(const Path& hits, const char* word) {
  std::string name = hits.filename();
  const std::size_t at = lower_case(name).rfind("hits");
  if (at == std::string::npos) return {};
  const Path other = hits.parent_path() / name.replace(at, 4, word);
  return is_present(other) ? other : Path();
}

Makers read_makers(const Path& path, const tracks::Event& event, const std::string& hit_file) {
  if (event.hit_ids.size() != event.hits.size())
    fail(Status::data, "{}: it has no column hit_id for {} to refer to", hit_file, path.string());
  Makers places;
  for (const Index id : event.hit_ids) places.emplace_back(id, static_cast<int>(places.size()));
  std::ranges::sort(places);
  const auto twice = std::ranges::adjacent_find(places, {}, &Makers::value_type::first);
  if (twice != places.end())
    fail(Status::data, "{}: two hits have the hit_id {}", hit_file, twice->first);

  static const Vocabulary known({id_column("hit"), id_column("particle")});
  NamedTable table(path, known, {"hit_id", "particle_id"});
  const Column hit = table.column("hit_id"), particle = table.column("particle_id");
  Makers makers;
  while (table.next()) {
    // The truth also has the hits of volumes that were left out.
    const Index id = table.id(hit);
    const auto found = std::ranges::lower_bound(places, std::pair(id, 0));
    if (found == places.end() || found->first != id) continue;
    if (std::ssize(makers) == 2 * tracks::most_hits_in_event) table.refuse("it has too many rows");
    makers.emplace_back(table.id(particle), found->second);
  }
  return makers;
}

/// The event's particles are in the order of their numbers.
void read_momenta(const Path& path, tracks::Event& event) {
  using enum Quantity;
  static const Vocabulary known({id_column("particle"),
                                 {"px", momentum},
                                 {"py", momentum},
                                 {"pz", momentum},
                                 {"q", plain, "charge"},
                                 {"vx", length, "vertexx"},
                                 {"vy", length, "vertexy"},
                                 {"vz", length, "vertexz"}});
  NamedTable table(path, known, {"particle_id", "px", "py", "q"});
  const Column particle = table.column("particle_id"), q = table.column("q");
  const Column px = table.column("px"), py = table.column("py");
  const Column vx = table.column("vx"), vy = table.column("vy");
  const Column pz = table.column("pz"), vz = table.column("vz");
  while (table.next()) {
    const Index id = table.id(particle);
    const auto found = std::ranges::lower_bound(event.particles, id, {}, &tracks::Particle::id);
    if (found == event.particles.end() || found->id != id) continue;
    found->pt = std::hypot(px.real(table), py.real(table));
    found->phi = std::atan2(py.real(table), px.real(table));
    found->charge = q.real(table);
    if (vx && vy) found->vertex_r = std::hypot(vx.real(table), vy.real(table));
    if (vz) found->vertex_z = vz.real(table);
    if (pz) found->tan_dip = pz.real(table) / found->pt;
  }
}

tracks::Event read_whole_table(const Path& path, const Volumes& volumes) {
  HitRows rows(path, volumes);
  tracks::Event event{number_in_name(path)};
  Makers makers;
  while (rows.next()) rows.add_hit(event, makers);
  const Path truth = file_beside(path, "truth"), particles = file_beside(path, "particles");
  if (!rows.has_particles() && !truth.empty()) makers = read_makers(truth, event, path);
  group_hits(std::move(makers), path, event);
  if (!event.particles.empty() && !particles.empty()) read_momenta(particles, event);
  check_event(event, path);
  return event;
}

class HitTable final : public EventFile {
 public:
  HitTable(const Path& path, const Volumes& volumes)
      : path_(path), volumes_(volumes), rows_(path, volumes) {
    if (rows_.has_events()) advance();
  }

  tracks::Contents contents() const override {
    const auto has = [&](const char* word) {
      return !rows_.has_events() && !file_beside(path_, word).empty();
    };
    const bool lists = rows_.has_particles() || has("truth");
    return {.curved = true, .lists = lists, .momenta = lists && has("particles")};
  }

  PendingEvent next() override { return take(true); }
  bool skip() override { return static_cast<bool>(take(false)); }

 private:
  PendingEvent take(bool wanted) {
    if (ended_) return {};
    if (rows_.has_events()) return take_rows(wanted);
    ended_ = true;
    return [path = path_, volumes = volumes_] { return read_whole_table(path, volumes); };
  }

  void advance() {
    const Index before = rows_.line();
    row_fault_.clear();
    try {
      ended_ = !rows_.next();
    } catch (const Error& error) {
      if (rows_.line() == before) throw;
      row_fault_ = error.what();
    }
  }

  /// A bad row between two events may belong to either, so it spoils both.
  PendingEvent take_rows(bool wanted) {
    const std::string place = fmt::format("{}:{}", path_.string(), rows_.line());
    auto event = std::make_shared<tracks::Event>();
    Makers makers;
    std::string fault = std::exchange(doubt_, "");
    for (std::optional<Index> own; !ended_; advance()) {
      const auto id = row_fault_.empty() ? rows_.event_id() : std::nullopt;
      if (id && own && *id > *own) break;
      if (id && own && *id < *own)
        rows_.refuse(fmt::format("event_id falls from {} to {}; sort the rows by it", *own, *id));
      if (id) own = id;
      try {
        if (row_fault_.empty() && (!id || (wanted && fault.empty()))) rows_.add_hit(*event, makers);
      } catch (const Error& error) {
        row_fault_ = error.what();
      }
      if (fault.empty()) fault = row_fault_;
      doubt_ = id ? "" : row_fault_;
    }
    if (!fault.empty()) return malformed_event(fault);
    return [event, place, own = std::move(makers)] {
      group_hits(own, place, *event);
      check_event(*event, place);
      return std::move(*event);
    };
  }

  Path path_;
  Volumes volumes_;
  HitRows rows_;
  bool ended_ = false;
  std::string row_fault_;
  std::string doubt_;  // The fault of the row before, if its event is not known.
};

}  // namespace

std::unique_ptr<EventFile> open_hit_table(const Path& path, const Volumes& volumes) {
  return std::make_unique<HitTable>(path, volumes);
}

}  // namespace recko::io
