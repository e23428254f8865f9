#include <algorithm>
#include <reel/engine/kernels/axes.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/machine.hpp>
#include <reel/engine/kernels/product.hpp>
#include <reel/engine/kernels/reduce.hpp>
#include <reel/engine/kernels/threads.hpp>

namespace reel::kernels {
namespace {

constexpr Index partial_bytes = Index{256} * 1024;
// OpenBLAS copies both operands into blocks, which pays only if every side is long.
constexpr Index least_blas_side = 600;

MatrixStrides matrix_strides(const Shape& strides, bool transposed) {
  const MatrixStrides own{strides[strides.rank() - 2], strides[strides.rank() - 1]};
  return transposed ? own.transposed() : own;
}

}  // namespace

Product::Product(std::span<const View> inputs, const View& output)
    : depth_(inputs[0].shape[inputs[0].shape.rank() - 1]),
      input_count_(static_cast<int>(inputs.size())) {
  const int rank = output.shape.rank();
  const Index rows = output.shape[rank - 2];
  const Index columns = output.shape[rank - 1];
  // The kernels want C's columns adjacent. If its rows are, they compute C' = B' A'.
  const MatrixStrides c = matrix_strides(output.strides, false);
  const bool transposed = rows > 1 && c.row == 1 && (columns == 1 || c.column != 1);
  output_ = {{output.dtype, transposed ? Shape{columns, rows} : Shape{rows, columns}},
             {transposed ? c.column : c.row, 1}};

  batch_ = output.shape.without(rank - 1).without(rank - 2);
  if (batch_.rank() > 0) {
    for (const View& input : inputs)
      batch_strides_.push_back(broadcast_strides(input, output.shape));
    batch_strides_.push_back(output.strides);
  }
  if (input_count_ % 2 == 1) {
    addend_ = matrix_strides(broadcast_strides(inputs.back(), output.shape), transposed);
  }
  for (int a = 0; a + 1 < input_count_; a += 2) {
    add_term(inputs, transposed ? a + 1 : a, transposed ? a : a + 1, transposed);
  }

  bool uses_blas = false;
  for (Group& group : groups_) {
    const bool large = std::min({rows, columns, depth_}) >= least_blas_side;
    group.kernel = large ? blas_gemm(output.dtype, group.gemm) : nullptr;
    uses_blas |= group.kernel != nullptr;
    if (!group.kernel) group.kernel = own_gemm(output.dtype, group.gemm);
  }
  if (output.shape.elements() > 0) choose_grid(uses_blas);
}

void Product::add_term(std::span<const View> inputs, int a, int b, bool transposed) {
  Gemm gemm{.rows = output_.shape[0],
            .columns = output_.shape[1],
            .depth = depth_,
            .terms = 0,
            .a = matrix_strides(inputs[a].strides, transposed),
            .b = matrix_strides(inputs[b].strides, transposed),
            .c_row_stride = output_.strides[0]};
  const bool tall = gemm.a == MatrixStrides{depth_, 1} && depth_ <= 256;
  const bool deep = gemm.a == MatrixStrides{1, gemm.rows} && gemm.rows <= 256;
  gemm.streams_a =
      (tall || deep) && gemm.rows * depth_ * size_of(output_.dtype) > 8 * level2_cache_bytes();
  auto group = std::ranges::find_if(groups_, [&](const Group& other) {
    return other.gemm.a == gemm.a && other.gemm.b == gemm.b && other.gemm.terms < Gemm::max_terms;
  });
  if (group == groups_.end()) group = groups_.insert(group, Group{.gemm = gemm});
  group->a[group->gemm.terms] = a;
  group->b[group->gemm.terms++] = b;
}

// Whatever changes the bits is decided by the shape alone: OpenBLAS's pieces, and cuts in depth.
void Product::choose_grid(bool uses_blas) {
  const Index rows = output_.shape[0];
  const Index columns = output_.shape[1];
  const Index operations =
      rows * columns * depth_ * (input_count_ / 2) / multiply_adds_per_operation;
  if (!uses_blas && batch_.elements() == 1 && depth_ >= 8 * std::max(rows, columns)) {
    depth_pieces_ =
        std::min({operations / parallel_work, partial_bytes / output_.bytes(), Index{32}});
    depth_pieces_ = std::max<Index>(depth_pieces_ / 2 * 2, 1);
  }

  // Halve the longer side until a piece is small enough for cache, or for every thread to get one.
  const Index lanes = std::max<Index>(vector_bytes() / size_of(output_.dtype), 1);
  const Index wanted = uses_blas ? 2 : ceil_divide(available_threads(), batch_.elements());
  const Index least_pieces = std::min(wanted, operations / (parallel_work / 2));
  Index down = 1;
  Index across = 1;
  const Index a_row_bytes = std::min<Index>(depth_, 256) * size_of(output_.dtype);
  const Index room = level2_cache_bytes() / (groups_[0].gemm.streams_a ? 8 : 2);
  while (!uses_blas && rows / down * (a_row_bytes + 96) > room) down *= 2;
  while (down * across < least_pieces ||
         (uses_blas && std::max(rows / down, columns / across) > 768)) {
    (rows / down > columns / across ? down : across) *= 2;
  }
  piece_rows_ = round_up(ceil_divide(rows, down), 4);
  piece_columns_ = round_up(ceil_divide(columns, across), lanes);
}

// `into` is the start of this batch's output; `add` says whether the addend belongs in it.
void Product::run_piece(void* const* data, const Piece& piece, void* into, Index row_stride,
                        bool add) const {
  const Index element_bytes = size_of(output_.dtype);
  const auto at = [&](int operand, Index offset) -> const void* {
    if (piece.batch > 0)
      offset += offset_of(piece.batch, batch_, batch_strides_[operand], batch_.rank());
    return offset_by(data[operand], offset * element_bytes);
  };
  GemmData operands;
  operands.c = offset_by(into, (piece.row * row_stride + piece.column) * element_bytes);
  operands.addend =
      add && input_count_ % 2 == 1
          ? at(input_count_ - 1, piece.row * addend_.row + piece.column * addend_.column)
          : nullptr;
  MatrixStrides addend = addend_;
  const MatrixStrides c{row_stride, 1};
  if (operands.addend && (addend.column > 1 || depth_ == 0)) {  // not in a layout the kernels read
    patch_copy(output_.dtype)({piece.rows, piece.columns, addend.row, addend.column, c.row, 1},
                              operands.addend, operands.c);
    operands.addend = operands.c;
    addend = c;
  } else if (depth_ == 0) {
    fill_with_zeros({{output_.dtype, {piece.rows, piece.columns}}, {row_stride, 1}, operands.c});
  }

  for (const Group& group : groups_) {
    Gemm gemm = group.gemm;
    gemm.rows = piece.rows;
    gemm.columns = piece.columns;
    gemm.depth = piece.depth;
    gemm.addend = addend;
    gemm.c_row_stride = c.row;
    for (int term = 0; term < gemm.terms; ++term) {
      operands.a[term] = at(group.a[term], piece.row * gemm.a.row + piece.k * gemm.a.column);
      operands.b[term] = at(group.b[term], piece.k * gemm.b.row + piece.column * gemm.b.column);
    }
    group.kernel(gemm, operands);
    operands.addend = operands.c;
    addend = c;
  }
}

// A small output with a long depth, such as a weight's gradient, has no other work to share.
void Product::run_split_by_depth(void* const* data) const {
  alignas(cache_line) std::array<std::byte, partial_bytes> partials;
  parallel_for(depth_pieces_, [&](Index piece) {
    const Index k = depth_ * piece / depth_pieces_;
    const Index depth = depth_ * (piece + 1) / depth_pieces_ - k;
    run_piece(data, {0, 0, output_.shape[0], 0, output_.shape[1], k, depth},
              partials.data() + piece * output_.bytes(), output_.shape[1], piece == 0);
  });
  const View all = dense_view({output_.dtype, output_.shape.inserted(0, depth_pieces_)}, nullptr);
  const View total{{output_.dtype, output_.shape.inserted(0, 1)}, output_.strides.inserted(0, 0)};
  Reduction(Reducer::sum, all, total).run(partials.data(), data[input_count_]);
}

void Product::run(void* const* data) const {
  if (depth_pieces_ > 1) return run_split_by_depth(data);
  const Index rows = output_.shape[0];
  const Index columns = output_.shape[1];
  if (batch_.rank() == 0 && piece_rows_ >= rows && piece_columns_ >= columns &&
      rows * columns > 0) {
    return run_piece(data, {0, 0, rows, 0, columns, 0, depth_}, data[input_count_],
                     output_.strides[0], true);
  }
  const Index down = ceil_divide(rows, piece_rows_);
  const Index across = ceil_divide(columns, piece_columns_);
  const Index work = piece_rows_ * piece_columns_ * (depth_ * (input_count_ / 2) + 4) /
                     multiply_adds_per_operation;
  parallel_ranges(batch_.elements() * down * across, work, [&](Index begin, Index end) {
    for (Index task = begin; task < end; ++task) {
      const Index batch = task / (down * across);
      const Index row = task / across % down * piece_rows_;
      const Index column = task % across * piece_columns_;
      const Index offset =
          batch == 0 ? 0 : offset_of(batch, batch_, batch_strides_.back(), batch_.rank());
      run_piece(data,
                {batch, row, std::min(piece_rows_, rows - row), column,
                 std::min(piece_columns_, columns - column), 0, depth_},
                offset_by(data[input_count_], offset * size_of(output_.dtype)), output_.strides[0],
                true);
    }
  });
}

}  // namespace reel::kernels
