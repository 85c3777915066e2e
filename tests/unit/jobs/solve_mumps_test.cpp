// No small matrix makes MUMPS run short of room, so the linker passes its calls through a function
// that reports such errors on request.

#include <dmumps_c.h>
#include <gtest/gtest.h>

#include "core/base/error.hpp"
#include "core/solvers/mumps.hpp"

void call_true_dmumps(DMUMPS_STRUC_C* state) asm("__real_dmumps_c");
void call_faulty_dmumps(DMUMPS_STRUC_C* state) asm("__wrap_dmumps_c");

namespace {

/// The job fails with the code until a factorisation has had this ICNTL(14).
struct MumpsFault {
  int job = 0;
  int code = 0;
  int room_needed = 0;
  int room = 0;
} mumps_fault;

}  // namespace

void call_faulty_dmumps(DMUMPS_STRUC_C* state) {
  if (state->job == 2) mumps_fault.room = state->icntl[13];
  // A solve that fails has overwritten the right-hand sides too.
  call_true_dmumps(state);
  if (state->job == mumps_fault.job && mumps_fault.room < mumps_fault.room_needed)
    state->infog[0] = mumps_fault.code;
}

namespace recko {
namespace {

/// Returns the message, or nothing if both solutions are right.
std::string solve_despite(const MumpsFault& fault) {
  mumps_fault = fault;
  Numbers diagonal(1, 0);
  diagonal.data = {3, 5};
  const SparseMatrix matrix = diagonal_matrix(diagonal);
  Numbers b(1, 0);
  b.data = {3, 6, 15, 20};
  const Communicator alone;
  std::string message;
  try {
    const auto mumps = analyse_with_mumps(alone, matrix, {});
    mumps->factorise();
    Block x(Place::host, 2, 2, 1);
    mumps->apply({Place::host, 2, 2, b}, x);
    for (int i = 0; i < 4; ++i) EXPECT_NEAR(x.to_host().data[i], i + 1, 1e-14);
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), Status::data);
    message = error.what();
  }
  mumps_fault = {};
  return message;
}

TEST(SolveMumps, GetsMoreRoomUntilItHasEnough) {
  for (const int code : {-8, -9, -17, -20}) EXPECT_EQ(solve_despite({2, code, 200}), "");
  for (const int code : {-11, -14, -17, -20}) EXPECT_EQ(solve_despite({3, code, 200}), "");
}

TEST(SolveMumps, NamesTheCauseWhenItGivesUp) {
  constexpr int never = 1000000;
  EXPECT_NE(solve_despite({2, -9, never}).find("working space"), std::string::npos);
  EXPECT_NE(solve_despite({3, -11, never}).find("working space"), std::string::npos);
  EXPECT_NE(solve_despite({1, -51, never}).find("32 bits"), std::string::npos);
}

}  // namespace
}  // namespace recko
