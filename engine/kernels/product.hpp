// Batched matrix products of any layout and size: picks a kernel, and shares the work out.
#pragma once

#include <reel/engine/kernels/gemm.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/tensor.hpp>
#include <span>

namespace reel::kernels {

// A product does about this many multiply-adds in the time of one element-wise operation.
constexpr Index multiply_adds_per_operation = 12;

class Product {
 public:
  // `inputs` is A0, B0, A1, B1, ... of one depth and then, if their number is odd, an addend.
  // Batch axes and the addend broadcast. One of the output's last two strides is 1.
  Product(std::span<const View> inputs, const View& output);

  // `data` points to each input and then the output.
  void run(void* const* data) const;

 private:
  // Terms with the same strides, which one kernel call can add up.
  struct Group {
    Gemm gemm;
    GemmKernel kernel;
    std::array<int, Gemm::max_terms> a, b;  // positions in `data`
  };
  struct Piece {
    Index batch, row, rows, column, columns, k, depth;
  };

  void add_term(std::span<const View> inputs, int a, int b, bool transposed);
  void choose_grid(bool uses_blas);
  void run_piece(void* const* data, const Piece& piece, void* into, Index row_stride,
                 bool add) const;
  void run_split_by_depth(void* const* data) const;

  PooledVector<Group> groups_;
  View output_;  // [rows, columns] of one batch, after any transposition
  Index depth_;
  int input_count_;
  MatrixStrides addend_;
  Shape batch_;
  PooledVector<Shape> batch_strides_;  // of each operand
  Index piece_rows_ = 1;
  Index piece_columns_ = 1;
  Index depth_pieces_ = 1;
};

}  // namespace reel::kernels
