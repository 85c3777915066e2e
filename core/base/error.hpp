#pragma once

#include <fmt/format.h>

#include <utility>

#include "core/base/status.hpp"

namespace recko {

template <class... Args>
[[noreturn]] void fail(Status status, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(status, fmt::format(format, std::forward<Args>(args)...));
}

/// Converts between integer types, and refuses a value that does not fit.
template <class To, class From>
To narrow(From value, const char* what) {
  if (!std::in_range<To>(value)) fail(Status::data, "{} is too large: {}", what, value);
  return static_cast<To>(value);
}

}  // namespace recko
