#include <reel/engine/ops/creation.hpp>
#include <reel/engine/ops/views.hpp>
#include <reel/prob/regression/subsets.hpp>

namespace reel::prob {

Tensor positions_where(const Tensor& flags) {
  std::vector<Index> positions;
  for (Index position = 0; const Index flag : flags.to_vector<Index>()) {
    if (flag != 0) positions.push_back(position);
    ++position;
  }
  return tensor(positions);
}

Tensors row_blocks(const Tensor& x, Index rows) {
  Tensors blocks;
  for (Index row = 0; row == 0 || row < x.shape(0); row += rows) {
    blocks.push_back(slice(x, 0, row, row + rows));
  }
  return blocks;
}

}  // namespace reel::prob
