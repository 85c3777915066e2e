#include "app/run/exports.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "io/files/text.hpp"
#include "io/hdf5/recko_file.hpp"

namespace recko {

bool has_ending(const std::string& name, const std::string& ending) {
  return io::lower_case(name).ends_with(ending);
}

void allow_exports(const io::Deck& deck, const std::vector<std::string>& endings) {
  for (const std::string& name : deck.get<std::vector<std::string>>("output.export")) {
    const auto fits = [&](const std::string& end) { return has_ending(name, end); };
    if (std::ranges::any_of(endings, fits)) continue;
    deck.refuse("output.export",
                fmt::format("has {}, but the job {} exports {}", name, deck.job(),
                            endings.empty() ? "nothing"
                                            : fmt::format("only {}", fmt::join(endings, " and "))));
  }
}

void require_whole_hdf5(const FileRequest& request, const char* content) {
  if (!io::names_hdf5(request.to) || !io::Location(request.to).object.empty())
    fail(Status::usage, "{}: {} are converted only to a whole .h5 file", request.to, content);
  if (!request.like.empty() || !request.shape.empty())
    fail(Status::usage, "{}: {} are converted without options", request.from, content);
}

}  // namespace recko
