#include "app/exports.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "io/text.hpp"

namespace recko {

void allow_exports(const io::Deck& deck, const std::vector<std::string>& endings) {
  for (const std::string& name : deck.get<std::vector<std::string>>("output.export")) {
    const auto fits = [&](const std::string& end) { return io::lower_case(name).ends_with(end); };
    if (std::ranges::any_of(endings, fits)) continue;
    deck.refuse("output.export",
                fmt::format("has {}, but the job {} exports {}", name, deck.job(),
                            endings.empty() ? "nothing"
                                            : fmt::format("only {}", fmt::join(endings, " and "))));
  }
}

std::vector<io::Path> exports_with(const io::Deck& deck, const std::string& ending) {
  std::vector<io::Path> paths;
  for (const std::string& name : deck.get<std::vector<std::string>>("output.export")) {
    if (io::lower_case(name).ends_with(ending)) paths.emplace_back(name);
  }
  return paths;
}

}  // namespace recko
