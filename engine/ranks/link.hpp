// What Reel needs of MPI. A program that makes no Ranks never refers to the one implementation, in
// mpi.cpp, and so is linked without it.
#pragma once

#include <reel/engine/tensor.hpp>
#include <string>

namespace reel {

class Link {
 public:
  virtual ~Link() = default;

  virtual void sum(const View& floats) = 0;  // dense, and in place
  virtual void broadcast(std::string& bytes, int sender) = 0;

  // Sends a short text to the next rank in a ring, and returns the previous rank's.
  virtual std::string pass_on(std::string_view text) = 0;
  virtual void end_all_ranks() = 0;  // does not return

  // Comes before every exchange. Ranks at different exchanges would wait for ever, or mix up their
  // numbers. If any two differ, then so do two neighbours.
  void meet(std::string_view place, std::size_t fingerprint = 0);

  static Link*& current();  // this thread's; null while it is alone

  int rank = 0;
  int count = 1;
  Index sums = 0;  // all-reduces so far
};

}  // namespace reel
