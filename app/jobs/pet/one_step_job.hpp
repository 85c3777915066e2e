#pragma once

#include "app/jobs/pet/inputs/inputs.hpp"

namespace recko::pet {

/// A job that prepares its result in portions, and finishes it in one step.
class OneStepJob : public Job {
 public:
  explicit OneStepJob(const Context& context) : run_(context) {}

  std::map<std::string, std::string> identity() const final { return inputs_->identity(); }
  void start() final {}
  std::string step_name() const final { return "step"; }
  Index steps() const final { return 1; }
  Index steps_done() const final { return done_ ? 1 : 0; }

 protected:
  void plan_for(double bytes) const {
    run_.console.say("memory plan: {} on the host; the matrix passes through in pieces",
                     format_bytes(bytes));
    run_.hardware.require_memory(bytes, 0, "use a coarser image");
  }

  const Run run_;
  std::unique_ptr<Inputs> inputs_;
  bool done_ = false;
};

}  // namespace recko::pet
