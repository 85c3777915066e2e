#include "app/jobs/pet/jobs.hpp"
#include "app/jobs/pet/one_step_job.hpp"
#include "app/jobs/pet/outputs/outputs.hpp"
#include "app/run/on_root.hpp"
#include "core/base/progress.hpp"
#include "core/sparse/rows/sorted_rows.hpp"
#include "io/pet/matrices/matrix_hdf5.hpp"
#include "io/pet/matrices/saved_rows.hpp"

namespace recko::pet {
namespace {

class MatrixJob final : public OneStepJob {
 public:
  explicit MatrixJob(const Context& context) : OneStepJob(context) {
    check_exports(run_.settings, io::Content::matrix);
  }

  void read() override { inputs_ = std::make_unique<Inputs>(run_, Inputs::Needs::geometry); }

  void restore(io::State state) override {
    if (state.doubles.contains("rows"))
      rows_done_ = static_cast<Index>(state.doubles["rows"].at(0));
    on_root(run_.world, [&] { saved().resume(state); });
  }

  void plan() override {
    const RowSource& source = *inputs_->scan().matrix.rows;
    double entries = 0;
    for (Index row = 0; row < source.rows(); ++row)
      entries += static_cast<double>(source.expected_entries(row));
    run_.console.say("file: about {:.2g} entries, in {}", entries, format_bytes(8 * entries));
    plan_for(std::min(2e8, 24 * entries) + 24 * static_cast<double>(source.rows()) +
             static_cast<double>(source.columns()) * (4 + 4.2 * host_threads()));
  }

  /// The root writes the file, so it alone has work to do.
  bool prepare() override {
    const RowSource& source = *inputs_->scan().matrix.rows;
    const Stopwatch watch;
    const Index first = rows_done_;
    for (Index entries = 0; rows_done_ < source.rows() && entries < 1 << 22; ++rows_done_)
      entries += source.expected_entries(rows_done_) + 1;
    on_root(run_.world, [&] {
      if (!sorting_) sorting_.emplace(source);
      for (const RowBuffer& piece : sorting_->read(first, rows_done_)) saved().append(piece);
    });
    Progress::note("building the matrix", rows_done_, source.rows());
    run_.times[Phase::build] += watch.seconds();
    return rows_done_ < source.rows();
  }

  std::string step() override {
    done_ = true;
    if (!run_.world.is_root()) return "";
    const io::Matrix& matrix = inputs_->scan().matrix;
    if (saved().entries() == 0)
      fail(Status::data, "the matrix has no entries: no line passes through the image");
    sorting_.reset();
    sorted_ = {saved().source(matrix.rows->columns()), matrix.geometry, inputs_->grid(),
               matrix.model};
    return format_count(saved().entries()) + " entries";
  }

  io::State save() const override {
    io::State state = saved_->state();
    state.doubles["rows"] = {static_cast<double>(rows_done_)};
    return state;
  }

  void secure_saved() override { saved_->keep(); }

  void write_results(io::Hdf5File& file) override {
    io::write_hdf5_matrix(file, "/matrix", sorted_);
  }

  void write_export(const std::string& name, io::Outputs& outputs) override {
    io::write_matrix(outputs, name, sorted_);
  }

 private:
  io::SavedRows& saved() {
    if (!saved_) saved_ = std::make_unique<io::SavedRows>(io::rows_beside(run_.checkpoint_file()));
    return *saved_;
  }

  Index rows_done_ = 0;
  std::optional<SortedRows> sorting_;  // These are on the root.
  std::unique_ptr<io::SavedRows> saved_;
  io::Matrix sorted_;
};

}  // namespace

std::unique_ptr<Job> make_matrix_job(const Context& context) {
  return std::make_unique<MatrixJob>(context);
}

}  // namespace recko::pet
