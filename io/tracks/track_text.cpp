// Tracks as text: "Event: i, Tracks: n", then for each track "Track: j, Sum2: q, Backward: b,
// Hits: n" and nine numbers for each hit.

#include <algorithm>

#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/tables/table_fields.hpp"
#include "io/tracks/event_file.hpp"

namespace recko::io {
namespace {

constexpr Index most_event_text = Index{32} << 20;

/// Gives an event's words one by one. Commas separate them, unless one is a decimal comma.
class Words {
 public:
  Words(const std::string& file, Index line, std::string_view text)
      : file_(file), line_(line), rest_(text) {}

  [[noreturn]] void refuse(const std::string& cause) const {
    fail(Status::data, "{}:{}: {}", file_, line_, cause);
  }

  /// Empty at the end.
  std::string_view take() {
    const auto is_gap = [](char c) { return (c >= 0 && c <= ' ') || c == ':' || c == ';'; };
    std::size_t start = 0;
    Index lines = 0;
    for (; start < rest_.size() && (is_gap(rest_[start]) || rest_[start] == ','); ++start)
      lines += rest_[start] == '\n' ? 1 : 0;
    if (start == rest_.size()) return {};
    line_ += lines;
    const bool in_list = start == 1 && rest_[0] == ',';
    rest_.remove_prefix(start);
    const auto end_from = [&](std::size_t at) {
      while (at < rest_.size() && !is_gap(rest_[at]) && rest_[at] != ',') ++at;
      return at;
    };
    const auto digit_follows = [&](std::size_t at) {
      return at + 1 < rest_.size() && rest_[at] == ',' && rest_[at + 1] != ',' &&
             (rest_[at + 1] == '-' || (rest_[at + 1] >= '0' && rest_[at + 1] <= '9'));
    };
    std::size_t size = end_from(0);
    if (!in_list && digit_follows(size) && !digit_follows(end_from(size + 1)))
      size = end_from(size + 1);
    const std::string_view word = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return word;
  }

  double real(const char* what) {
    const std::string_view word = take();
    const auto value = table::to_number(word);
    if (!value || !std::isfinite(*value)) refuse_word(fmt::format("a number for {}", what), word);
    return *value;
  }

  void label(const char* name) {
    const std::string_view word = take();
    if (lower_case(word) != lower_case(name)) refuse_word(fmt::format("\"{}:\"", name), word);
  }

  Index labelled_count(const char* name, Index most) {
    label(name);
    const std::string_view word = take();
    const Index value = parse_integer(word).value_or(-1);
    if (value < 0 || value > most)
      refuse_word(fmt::format("a whole number from 0 to {} for {}", most, name), word);
    return value;
  }

  [[noreturn]] void refuse_word(const std::string& wanted, std::string_view word) const {
    refuse(fmt::format("expected {}, not {}", wanted,
                       word.empty() ? "the end of the event" : excerpt(word)));
  }

 private:
  const std::string& file_;
  Index line_;
  std::string_view rest_;
};

void read_text_track(Words& words, tracks::Event& event) {
  tracks::Particle& particle =
      event.add_particle(words.labelled_count("Track", std::numeric_limits<Index>::max()));
  words.label("Sum2");
  particle.scattering = words.real("Sum2");
  particle.backward = static_cast<double>(words.labelled_count("Backward", 1));
  for (Index left = words.labelled_count("Hits", tracks::most_hits_in_track); left > 0; --left) {
    if (std::ssize(event.hits) == tracks::most_hits_in_event)
      words.refuse(fmt::format("an event may have {} hits at most", tracks::most_hits_in_event));
    std::array<double, 9> numbers{};
    for (double& number : numbers) number = words.real("a hit, which has nine");
    if (numbers[5] <= 0 || numbers[6] <= 0) words.refuse("a hit's 1/sigma must be above 0");
    event.add_to_list(static_cast<int>(event.hits.size()));
    event.hits.push_back({numbers[0], numbers[1], numbers[2]});
    event.weights.push_back({numbers[5] * numbers[5], numbers[6] * numbers[6]});
  }
}

tracks::Event read_text_event(const std::string& file, Index line, std::string_view text) {
  Words words(file, line, text);
  tracks::Event event{words.labelled_count("Event", std::numeric_limits<Index>::max())};
  const Index count = words.labelled_count("Tracks", tracks::most_particles_in_event);
  for (Index i = 0; i < count; ++i) read_text_track(words, event);
  if (const std::string_view word = words.take(); !word.empty())
    words.refuse_word(fmt::format("\"Event:\" after {} tracks", count), word);
  check_event(event, fmt::format("{}:{}", file, line));
  return event;
}

class TrackText final : public EventFile {
 public:
  explicit TrackText(const Path& path) : file_(path), lines_(file_) {
    // A title may stand above the first event, but a track there has lost its own.
    while (advance() && !(starts_with("event") && lower_case(line_).find("tracks") != line_.npos) &&
           !starts_with("track")) {
    }
  }

  tracks::Contents contents() const override {
    return {.lists = true, .weights = true, .given = true};
  }

  PendingEvent next() override {
    if (ended_) return {};
    const Index first = lines_.number();
    std::string text;
    do {
      text.append(line_) += '\n';
      if (std::ssize(text) > most_event_text) {
        fail(Status::data, "{}:{}: the event is longer than the limit of {} MB", file_.name(),
             first, most_event_text >> 20);
      }
    } while (advance() && !starts_with("event"));
    return [name = file_.name(), first, own = std::move(text)] {
      return read_text_event(name, first, own);
    };
  }

 private:
  bool advance() {
    const auto line = lines_.next();
    ended_ = !line;
    line_ = line ? line->substr(0, line->find('#')) : std::string_view();
    return !ended_;
  }

  /// With a colon after it.
  bool starts_with(std::string_view word) const {
    return lower_case(line_.substr(0, word.size())) == word &&
           trimmed(line_.substr(word.size())).starts_with(':');
  }

  InputFile file_;
  LineReader lines_;
  std::string_view line_;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<EventFile> open_track_text(const Path& path) {
  return std::make_unique<TrackText>(path);
}

}  // namespace recko::io
