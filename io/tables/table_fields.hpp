#pragma once

// How a line of a table falls into fields. The separator ' ' stands for any run of blanks.

#include "io/files/text.hpp"

namespace recko::io::table {

using Fields = std::vector<std::string>;

/// The next line, untrimmed, with those that its quoted fields run on into. `joined` may hold it.
std::optional<std::string_view> next_record(LineReader& lines, std::string& joined);

/// A `#` within quotes, or in a cell such as "#N/A" or "block #3", starts no comment.
std::string_view without_comment(std::string_view line);

/// Empty fields at the end are dropped, as far as there are more than `expected`. Where blanks
/// separate, and it takes that to give `expected` fields, only tabs do.
void cut(std::string_view line, char separator, Index expected, Fields& fields);

/// With a decimal point or a decimal comma.
std::optional<double> to_number(std::string_view field);

/// TRUE, yes, FALSE or no, in any case.
std::optional<bool> to_flag(std::string_view field);

/// The field that marks a row as a summary of others, such as "Total" or "Mean:", or null.
const std::string* summary_label(const Fields& fields);

}  // namespace recko::io::table
