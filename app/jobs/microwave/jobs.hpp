#pragma once

#include "app/job.hpp"

namespace recko::microwave {

JobKind kind();

}  // namespace recko::microwave
