#pragma once

#include "io/deck.hpp"

namespace recko {

/// Refuses a name in output.export that has none of these endings, such as ".png".
void allow_exports(const io::Deck& deck, const std::vector<std::string>& endings);

/// The names in output.export that have this ending, in either case.
std::vector<io::Path> exports_with(const io::Deck& deck, const std::string& ending);

}  // namespace recko
