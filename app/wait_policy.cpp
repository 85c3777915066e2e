// By default OpenMP's idle threads spin for milliseconds, which makes runs that share cores many
// times slower. Its libraries take another policy only from the environment, and GCC's reads that
// as it is loaded. So recko starts itself again with the variables set, unless the user has set
// one.

#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace recko {
namespace {

/// It runs before any library's constructor, and so before OpenMP binds this thread to a core.
void restart_with_short_waits(int /*argc*/, char** argv, char** environment) {
  std::size_t count = 0;
  for (; environment[count] != nullptr; ++count) {
    for (const char* name : {"OMP_WAIT_POLICY=", "GOMP_SPINCOUNT=", "KMP_BLOCKTIME="}) {
      if (std::strncmp(environment[count], name, std::strlen(name)) == 0) return;
    }
  }
  auto** longer = static_cast<const char**>(std::calloc(count + 3, sizeof(char*)));
  if (longer == nullptr) return;
  std::copy_n(environment, count, longer);
  longer[count] = "OMP_WAIT_POLICY=passive";
  longer[count + 1] = "GOMP_SPINCOUNT=1000";  // Some 30 microseconds, to bridge two kernels.
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the name's address as a number
  execve(reinterpret_cast<const char*>(getauxval(AT_EXECFN)), argv, const_cast<char**>(longer));
  std::free(static_cast<void*>(longer));
}

[[gnu::used, gnu::section(".preinit_array")]] const auto before_libraries =
    restart_with_short_waits;

}  // namespace
}  // namespace recko
