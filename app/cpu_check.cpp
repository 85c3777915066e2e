// A binary that was built for a newer CPU says so, where it would die of an illegal instruction.

#include <cstdio>
#include <cstdlib>

#include "core/base/status.hpp"

#if defined(__x86_64__)
namespace recko {
namespace {

/// It runs before all other constructors, and itself uses only what every x86-64 has.
[[gnu::constructor(101), gnu::target("arch=x86-64")]] void require_instruction_sets() {
  __builtin_cpu_init();
  const char* missing = nullptr;
#if defined(__AVX512VBMI2__)
  if (!__builtin_cpu_supports("avx512vbmi2")) missing = "AVX-512 VBMI2";
#endif
#if defined(__AVX512VL__)
  if (!__builtin_cpu_supports("avx512vl")) missing = "AVX-512";
#endif
#if defined(__FMA__)
  if (!__builtin_cpu_supports("fma")) missing = "FMA";
#endif
#if defined(__AVX2__)
  if (!__builtin_cpu_supports("avx2")) missing = "AVX2";
#endif
#if defined(__AVX__)
  if (!__builtin_cpu_supports("avx")) missing = "AVX";
#endif
#if defined(__SSE4_2__)
  if (!__builtin_cpu_supports("sse4.2")) missing = "SSE 4.2";
#endif
  if (missing == nullptr) return;
  std::fprintf(stderr,
               "recko: this binary needs %s, which this CPU lacks; build it on this machine, or "
               "with -DRECKO_ARCH=x86-64\n",
               missing);
  std::_Exit(static_cast<int>(Status::internal));
}

}  // namespace
}  // namespace recko
#endif
