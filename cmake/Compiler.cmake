# The flags for all of recko's own code, as the target recko_options.
set(RECKO_ARCH "" CACHE STRING
  "The CPU to build for, as -march takes it; portable for any of the last decade; empty for any")
option(RECKO_SANITIZE "Check bounds, memory use and undefined behaviour at run time" OFF)
option(RECKO_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

# The kernels need AVX2 to be fast, which on x86 is level 3.
if(RECKO_ARCH STREQUAL "portable")
  set(RECKO_ARCH "")
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
    set(RECKO_ARCH x86-64-v3)
  endif()
endif()

add_library(recko_options INTERFACE)
target_include_directories(recko_options INTERFACE ${PROJECT_SOURCE_DIR})
# The two maths flags change no result; they let loops with sqrt or a guarded division vectorise.
# Vector types never cross a library's boundary, so how they are passed (psabi) does not matter.
target_compile_options(recko_options INTERFACE
  -Wall -Wextra -Wshadow -Wno-psabi -fno-math-errno -fno-trapping-math -ffp-contract=fast
  $<$<BOOL:${RECKO_ARCH}>:-march=${RECKO_ARCH}>
  $<$<BOOL:${RECKO_WERROR}>:-Werror>)

if(RECKO_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(recko_options INTERFACE ${sanitizers} -fno-omit-frame-pointer)
  target_link_options(recko_options INTERFACE ${sanitizers})
  target_compile_definitions(recko_options INTERFACE _GLIBCXX_ASSERTIONS)
endif()
