#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "core/elements/edge_problem.hpp"
#include "core/elements/plane_mesh.hpp"
#include "core/microwave/channel.hpp"
#include "core/microwave/plane_scene.hpp"

namespace recko {
namespace {

Numbers plain_product(const SparseMatrix& a, const Numbers& x, Index width) {
  Numbers y(x.parts, a.rows() * width);
  a.for_each([&](Index i, Index j, Complex value) {
    for (Index v = 0; v < width; ++v)
      y.set(i * width + v, y[i * width + v] + value * x[j * width + v]);
  });
  return y;
}

double largest_gap(const Numbers& a, const Numbers& b) {
  double gap = 0;
  for (Index i = 0; i < a.size(); ++i) {
    const double own = std::abs(a[i] - b[i]);
    gap = std::isnan(own) ? HUGE_VAL : std::max(gap, own);
  }
  return gap;
}

/// Unsymmetric, with a few dense rows and columns, which make long rows and wide blocks.
SparseMatrix arrow_matrix(Index n, int parts) {
  const Numbers values = random_vectors(3, n, n, parts);
  SparseMatrix a(n, parts);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) {
      const bool present = std::max(i, j) >= n * 3 / 4 || (i * 7 + j * 13) % 101 == 0;
      if (i == j || present) a.add(j, values[i * n + j] + (i == j ? 20.0 : 0.0));
    }
    a.end_row();
  }
  return a;
}

Factors factors_of(const SparseMatrix& a) {
  Umfpack umfpack(a, true);
  umfpack.factorise();
  return umfpack.take_factors();
}

TEST(SolveProducts, MatchAPlainLoopAtEveryWidth) {
  for (const int parts : {1, 2}) {
    const SparseMatrix a = arrow_matrix(131, parts);
    for (const Index width : {1, 2, 5, 12, 35}) {
      const Numbers x = random_vectors(1, a.rows(), width, parts);
      for (const Place place : {Place::host, Place::device}) {
        Block y(place, a.rows(), width, parts);
        BlockMatrix(place, a).multiply({place, a.rows(), width, x}, y);
        EXPECT_LT(largest_gap(y.to_host(), plain_product(a, x, width)), 1e-12);
      }
    }
  }
}

TEST(SolveTriangles, GiveBackTheSolutionAtAnySize) {
  for (const int parts : {1, 2}) {
    for (const Index n : {1, 2, 65, 333}) {
      const SparseMatrix a = arrow_matrix(n, parts);
      const Numbers known = random_vectors(2, n, 3, parts);
      for (const auto& [place, in_order] :
           {std::pair(Place::host, true), {Place::host, false}, {Place::device, false}}) {
        TriangularSolver solver(place, factors_of(a), in_order);
        Block x(place, n, 3, parts);
        solver.apply({place, n, 3, plain_product(a, known, 3)}, x);
        EXPECT_LT(largest_gap(x.to_host(), known), 1e-11) << n;
      }
    }
  }
}

TEST(SolveTriangles, NoRowOfAStageTouchesWhatAnotherWrites) {
  const Factors factors = factors_of(arrow_matrix(333, 1));
  for (const Schedule& schedule : {level_schedule(factors.lower, Triangle::lower, 8),
                                   level_schedule(factors.upper, Triangle::upper, 8)}) {
    EXPECT_LT(schedule.stages.size(), 333U / 2);
    for (std::size_t s = 1; s < schedule.stages.size(); ++s) {
      const std::set written(schedule.targets.begin() + schedule.stages[s - 1],
                             schedule.targets.begin() + schedule.stages[s]);
      ASSERT_EQ(std::ssize(written), schedule.stages[s] - schedule.stages[s - 1]);
      for (Index row = schedule.stages[s - 1]; row < schedule.stages[s]; ++row) {
        for (Index e = schedule.rows.starts[row]; e < schedule.rows.starts[row + 1]; ++e) {
          const std::int32_t read = schedule.rows.indices[e];
          ASSERT_TRUE(read == schedule.targets[row] || !written.contains(read));
        }
      }
    }
  }
}

/// The iterations, after a check of the solution.
Index iterations_for(const LinearSystem& system, Method method, const Numbers& known,
                     bool together) {
  const Place place = best_place();
  const Index n = system.matrix.rows(), width = known.size() / n;
  const Refiner refiner(place, system.matrix);
  const auto preconditioner = make_preconditioner(
      method == Method::cg ? Preconditioner::diagonal : Preconditioner::gradient, place,
      system.matrix, system.gradient);
  const Block b(place, n, width, plain_product(system.matrix, known, width));
  Block x = b.zeros_like();
  const Index iterations = solve_krylov(refiner.matrix(), refiner.units(), *preconditioner,
                                        {method, 1e-10, 5000, together}, b, x);
  EXPECT_LT(largest_gap(x.to_host(), known), 1e-5);
  return iterations;
}

TEST(SolveTogether, TakesFewerIterationsUnlessRightHandSidesRepeat) {
  const auto chain = [](int parts) {
    SparseMatrix a(300, parts);
    const Complex link = parts == 2 ? std::polar(1.0, 0.7) : -1.0;
    for (Index i = 0; i < 300; ++i) {
      if (i > 0) a.add(i - 1, std::conj(link));
      a.add(i, 2.01);
      if (i < 299) a.add(i + 1, link);
      a.end_row();
    }
    return LinearSystem{a};
  };
  for (const auto& [system, method] : {std::pair(EdgeProblem{.cells = 5}.system(), Method::cocg),
                                       {chain(1), Method::cg},
                                       {chain(2), Method::cg}}) {
    const Index n = system.matrix.rows();
    // COCG's count varies by a third with rounding, so it needs the gain of a wider block.
    const Index width = method == Method::cocg ? 12 : 4;
    Numbers known = random_vectors(7, n, width, system.matrix.parts());
    EXPECT_LT(iterations_for(system, method, known, true),
              0.7 * static_cast<double>(iterations_for(system, method, known, false)));
    for (Index i = 0; i < n; ++i) known.set(width * i + 3, 2.0 * known[width * i]);
    EXPECT_EQ(iterations_for(system, method, known, true),
              iterations_for(system, method, known, false));
  }
}

TEST(SolveElements, GradientsHaveNoCurl) {
  const LinearSystem system = EdgeProblem{.cells = 3, .frequency_ghz = 0}.system();
  const Numbers potential = random_vectors(1, system.gradient.columns, 1, 2);
  const Numbers field = plain_product(system.gradient, potential, 1);
  const Numbers zeros(2, field.size());
  EXPECT_GT(largest_gap(field, zeros), 0.5);
  EXPECT_LT(largest_gap(plain_product(system.matrix, field, 1), zeros), 1e-11);
}

TEST(SolveElements, APointInThePlaneSendsAnOutgoingWave) {
  const PlaneMesh mesh{31, 1};
  const double k = 0.3;
  const Index n = mesh.across() * mesh.across();
  Numbers source(2, n);
  source.set(mesh.unknown(5 * 31 + 5), 1);
  Block x(Place::host, n, 1, 2);
  TriangularSolver(Place::host, factors_of(mesh.matrix(k))).apply({Place::host, n, 1, source}, x);
  const Complex exact = Complex(::y0(25 * k), ::j0(25 * k)) / -4.0;
  // The elements' own error is about (k h)^2 / 12.
  EXPECT_LT(std::abs(x.to_host()[mesh.unknown(20 * 31 + 25)] / exact - 1.0), 0.015);
}

TEST(SolveInversion, TheGradientMatchesFiniteDifferences) {
  const auto scene = microwave::plane_scene(
      {{{0.5, 0}, {0, 0.4}},
       {{-0.5, 0}, {0, -0.5}, {0.3, 0.3}},
       {{4, {{1e-3, 2e-3}, {NAN, 0}, {-1e-3, 1e-3}, {2e-3, 0}, {0, -1e-3}, {1e-3, 1e-3}}}}},
      {7, 0.004, {0, 0}, 1});
  const microwave::Domain domain = scene->domain();
  const LinearSystem system = scene->system(0);
  const Communicator alone;
  LinearSolver solver(alone, Place::device, system, {.umfpack = true});
  solver.prepare();
  microwave::Channel channel(domain, 4, scene->illumination(0, domain, solver), solver,
                             Place::device);
  const microwave::Contrast chi{{Place::device, 49, 1, random_vectors(4, 49, 1, 2)}, 1};
  channel.start();
  channel.weigh(chi);
  const Block along(Place::device, 49, 2, random_vectors(5, 49, 2, 2));
  const PerVector slopes =
      BlockAlgebra(Place::device, 2).dot(along, channel.renew_direction(chi), true);
  const auto cost_after = [&](double step) {
    channel.move({step, step}, along);
    return channel.cost(chi).data + channel.cost(chi).state;
  };
  // The cost is quadratic, so a central difference is exact.
  const double ahead = cost_after(0.01);
  EXPECT_NEAR((ahead - cost_after(-0.02)) / 0.02 / (slopes[0] + slopes[1]).real(), 1, 1e-8);
}

}  // namespace
}  // namespace recko
