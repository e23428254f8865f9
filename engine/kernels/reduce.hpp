// Sums, products, maxima and minima over any axes of any layout.
//
// Long sums are added in halves, so the error grows like log n and float32 stays accurate. The
// halves are fixed by the shape, so the bits do not depend on the number of threads.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::kernels {

enum class Reducer : std::uint8_t { sum, product, max, min };

class Reduction {
 public:
  // `output` has the rank of `input`, with length 1 on the axes to reduce. Only layouts are read.
  Reduction(Reducer reducer, const View& input, const View& output);
  void run(const void* input, void* output) const;

  // results[i] = the reduction over j < length of input[i * kept_step + j * step], for i < kept.
  struct Panel {
    Index kept;
    Index kept_step;
    Index length;
    Index step;
  };
  static constexpr Index strided_run = 64;  // the longest panel whose step is not 1
  using PanelLoop = void (*)(const Panel& panel, const void* input, void* results);

 private:
  void reduce_range(const void* input, Index kept, Index begin, Index end, void* results) const;
  void reduce_chunk(const void* input, Index kept, void* results) const;

  PanelLoop loop_;
  DType dtype_;
  Shape kept_, kept_strides_, output_strides_;
  Shape reduced_, reduced_strides_;
  Index run_;    // the most elements of the last reduced axis that one panel takes
  Index runs_;   // along that axis
  Index total_;  // runs over all the reduced axes
  Index chunk_;  // the most outputs worked on at once
};

}  // namespace reel::kernels
