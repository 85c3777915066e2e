#include "app/run/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <utility>

#include "io/files/text.hpp"

namespace recko {
namespace {

void put(std::FILE* stream, const std::string& text) {
  std::fputs(text.c_str(), stream);
  std::fflush(stream);
}

}  // namespace

Console::Console(bool speaks) : speaks_(speaks) {
  // mpirun gives its ranks terminals of no size, even when it writes to a log.
  winsize size{};
  const bool launched = std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr;
  if (!launched && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
    columns_ = size.ws_col > 0 ? size.ws_col : 100;
}

Console::~Console() { end_bar(); }

void Console::end_bar() {
  if (std::exchange(bar_open_, false)) std::fputc('\n', stdout);
  std::fflush(stdout);
}

void Console::print(std::FILE* stream, const std::string& line) {
  if (!speaks_) return;
  const std::scoped_lock lock(output_);
  end_bar();
  put(stream, line + '\n');
}

void Console::note_warning(std::string text) {
  print(stderr, "recko: warning: " + text);
  std::ranges::replace(text, '\n', ' ');
  if (speaks_) warnings_.push_back(std::move(text));
}

std::string Console::warnings() const {
  constexpr std::string_view mark = "before the restart: ";
  const std::set<std::string_view> again(warnings_.begin(), warnings_.end());
  std::string text;
  for (std::string_view line : io::split(inherited_, '\n')) {
    if (line.starts_with(mark)) line.remove_prefix(mark.size());
    if (!line.empty() && !again.contains(line)) text += fmt::format("{}{}\n", mark, line);
  }
  for (const std::string& line : warnings_) text += line + '\n';
  return text;
}

void Console::progress(const std::string& step_name, Index done, Index total,
                       const std::string& details) {
  const std::string count =
      fmt::format("{:>{}}/{}  {}", done, std::to_string(total).size(), total, details);
  if (columns_ == 0 || !speaks_) return say("{} {}", step_name, count);
  const Index width = std::clamp<Index>(columns_ - std::ssize(count) - 4, 5, 30);
  const std::string line =
      fmt::format("[{:<{}}] {}", std::string(width * done / total, '#'), width, count);
  const std::scoped_lock lock(output_);
  put(stdout, fmt::format("\r{}\x1b[K", line.substr(0, columns_ - 1)));
  bar_open_ = true;
}

}  // namespace recko
