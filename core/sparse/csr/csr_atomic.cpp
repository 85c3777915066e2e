#include "core/device/kokkos.hpp"
#include "core/sparse/csr/csr.hpp"

namespace recko {
namespace {

template <class Space>
struct RowByRow {
  Vector<const Index> starts;
  Vector<const std::int32_t> indices;
  Vector<const float> values;
  Vector<const float> x;
  Vector<float> y;
  bool transpose;

  KOKKOS_INLINE_FUNCTION void operator()(
      const typename Kokkos::TeamPolicy<Space>::member_type& team) const {
    const Index row = Index{team.league_rank()} * team.team_size() + team.team_rank();
    if (row + 1 >= static_cast<Index>(starts.size())) return;
    const auto entries = Kokkos::ThreadVectorRange(team, starts(row), starts(row + 1));
    if (transpose) {
      const float weight = x(row);
      Kokkos::parallel_for(
          entries, [&](Index at) { Kokkos::atomic_add(&y(indices(at)), values(at) * weight); });
      return;
    }
    float sum = 0;
    Kokkos::parallel_reduce(
        entries, [&](Index at, float& part) { part += values(at) * x(indices(at)); }, sum);
    Kokkos::single(Kokkos::PerThread(team), [&] { y(row) += sum; });
  }
};

template <class Space>
class AtomicProduct final : public CsrProduct {
 public:
  AtomicProduct(const Csr& matrix, bool transpose) : matrix_(matrix), transpose_(transpose) {}

  void apply(std::span<const float> x, float beta, std::span<float> y) override {
    constexpr bool on_gpu = !std::is_same_v<Space, HostSpace>;
    if (beta == 0)
      zero_bytes(matrix_.values.memory(), y.data(), static_cast<Index>(y.size_bytes()));
    const int rows_in_team = on_gpu ? 8 : 1;
    const Kokkos::TeamPolicy<Space> teams(static_cast<int>(divide_up(matrix_.rows(), rows_in_team)),
                                          rows_in_team, on_gpu ? 32 : 1);
    Kokkos::parallel_for(
        "sparse::csr::row_by_row", teams,
        RowByRow<Space>{view(matrix_.starts.span()), view(matrix_.indices.span()),
                        view(matrix_.values.span()), view(x), view(y), transpose_});
  }

 private:
  const Csr& matrix_;
  bool transpose_;
};

}  // namespace

std::unique_ptr<CsrProduct> atomic_product(Place place, const Csr& matrix, bool transpose) {
  if (place == Place::host) return std::make_unique<AtomicProduct<HostSpace>>(matrix, transpose);
  return std::make_unique<AtomicProduct<DeviceSpace>>(matrix, transpose);
}

}  // namespace recko
