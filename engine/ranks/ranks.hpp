// Several processes, started by mpirun, that share the work of one program:
//
//   int main() {
//     const Ranks ranks;
//     ...                    // as before
//   }
//
// Every rank runs all of the program, on the same data, and gets all of the results. Where the work
// divides, each does a part and the parts are exchanged: whole jobs (jobs.hpp), or rows (below).
#pragma once

#include <reel/engine/tree.hpp>

namespace reel {

class Link;

// A promise that from here on every rank makes the same calls. Ranks that break it are stopped with
// a message. Only the first prints to standard output and writes files. Without mpirun this does
// nothing, and without it mpirun starts separate programs.
class Ranks {
 public:
  Ranks();
  ~Ranks();
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;

 private:
  std::unique_ptr<Link> link_;
};

// While one exists, this rank works by itself, as rank 0 of 1. So does every job, every parallel
// loop, and every thread but the one that made the Ranks.
class Alone {
 public:
  Alone();
  ~Alone();
  Alone(const Alone&) = delete;
  Alone& operator=(const Alone&) = delete;

 private:
  Link* hidden_;
};

int this_rank();
int rank_count();

// Gives x. A compiled function then computes all that follows from x on this rank's share of the
// rows, and sums over the ranks wherever it sums over the rows: see compile/spread.cpp.
Tensor spread_rows(const Tensor& x);

// For ranks that hold different numbers: each tensor summed over the ranks, all in one all-reduce.
// It works in a compiled function, and has no derivative.
Tensors sum_over_ranks(const Tensors& tensors);

template <class Tree>
Tree sum_over_ranks(Tree tree) {
  Tensors leaves;
  for_each_leaf(tree, [&](const Tensor& leaf) { leaves.push_back(leaf); });
  leaves = sum_over_ranks(leaves);
  auto next = leaves.begin();
  for_each_leaf(tree, [&](Tensor& leaf) { leaf = *next++; });
  return tree;
}

// For a decision that may differ between ranks, such as a monitor's.
bool is_true_on_all_ranks(bool condition);

// Stops the program unless every rank has come to this place, with the same bits in these tensors.
void require_same_on_ranks(std::string_view place, const Tensors& tensors = {});

}  // namespace reel
