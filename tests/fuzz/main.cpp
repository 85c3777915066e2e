// usage: recko_fuzz --target=NAME [libFuzzer's options] CORPUS_FOLDER

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "tests/fuzz/target.hpp"

namespace {
recko::fuzz::Target chosen{};
}

/// Chooses the target, and puts its samples into the corpus.
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  const std::vector<std::string> arguments(*argv + 1, *argv + *argc);
  std::string names;
  for (const recko::fuzz::Target& target : recko::fuzz::all_targets()) {
    names.append(" ").append(target.name);
    if (!arguments.empty() && arguments[0] == std::string("--target=") + target.name)
      chosen = target;
  }
  if (chosen.name == nullptr) {
    std::fprintf(stderr, "the first argument must be --target= and one of:%s\n", names.c_str());
    std::exit(2);
  }
  const recko::io::Path corpus = arguments.back();
  if (!std::filesystem::is_directory(corpus)) return 0;
  int number = 0;
  for (const std::string& sample : chosen.samples())
    recko::io::OutputFile(corpus / ("sample-" + std::to_string(++number))).write(sample);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  recko::fuzz::accepts(chosen, std::string(bytes, bytes + size));
  return 0;
}
