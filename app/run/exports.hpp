#pragma once

#include "io/deck/deck.hpp"

namespace recko {

/// Refuses a name in output.export that has none of these endings, such as ".png".
void allow_exports(const io::Deck& deck, const std::vector<std::string>& endings);

/// In either case.
bool has_ending(const std::string& name, const std::string& ending);

}  // namespace recko
