#pragma once

#include "app/run/job.hpp"
#include "core/parallel/task_farm.hpp"

namespace recko {

/// A job whose steps are independent tasks, one for each seed. It gives its seeds and its work, and
/// merges the harvest when it writes its results. Progress, failures, checkpoints, extending a run
/// and taking in other runs are done here.
class FarmedJob : public Job {
 public:
  Index steps() const final { return steps_; }
  Index steps_done() const final { return steps_done_; }
  void restore(io::State state) final;
  std::string step() final;
  io::State save() const final;

  bool works_in_background() const final { return true; }
  double longest_task() const final { return farm_ ? farm_->longest_task() : 0; }
  void wind_down() final;

 protected:
  /// The time of the steps goes to `phase`.
  FarmedJob(const Context& context, Phase phase) : context_(context), phase_(phase) {}

  /// "seed 17", for the log.
  virtual std::string task_name(Index seed) const = 0;

  /// Fails, with a cause that reads well after a file's name, if another run's result is of no use.
  virtual void check_result(Index seed, std::span<const double> result) const = 0;

  /// For read(). `others` names the checkpoints or results to take in, with the shell's wildcards.
  void set_seeds(std::vector<Index> seeds, const std::optional<std::string>& others);

  /// For start(). `work` must own all that it uses: tasks may run until this class is destroyed.
  void start_farm(Workers::Work work, int workers);

  /// For write_results(). With this in it, a result can be extended or merged like a checkpoint.
  void write_harvest(io::Hdf5File& file) const;

  /// These two are empty except on the root.
  const Harvest& harvest() const { return harvest_; }
  std::span<const TaskFarm::Failure> failures() const;

  /// The same on all ranks.
  Index tasks_left() const { return steps_ - steps_done_; }

  const Context& context_;

 private:
  std::map<std::string, std::string> full_identity() const;
  Index take_in(const io::State& state, const std::string& source);
  void merge_file(const std::string& path);
  Index seeds_missing() const;
  void count_steps();
  void note_progress();

  Phase phase_;
  std::vector<Index> seeds_;
  Index steps_ = 0;
  Index steps_done_ = 0;
  Index failures_logged_ = 0;
  Harvest harvest_;
  std::optional<TaskFarm> farm_;
};

}  // namespace recko
