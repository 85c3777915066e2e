#include "core/base/error.hpp"
#include "io/pet/gate/gate.hpp"

namespace recko::io {

std::unique_ptr<GateRows> gate_tree_rows(const Location& location, bool /*delayed*/) {
  fail(Status::data,
       "{}: it is a ROOT file, which needs a recko that was built with -DRECKO_ROOT=ON; this one "
       "reads GATE's coincidences as text",
       location.text());
}

}  // namespace recko::io
