// Chapter 10 of the tour: docs/tour/10-speed.md.
#include <reel/apps/tour/show.hpp>
#include <reel/engine/compile/program.hpp>
#include <reel/engine/engine.hpp>

using namespace reel;
using namespace reel::tour;

namespace {

constexpr int side = 48;

// C = A B for square matrices, one tile of C at a time. Returns how many numbers it loaded.
template <int Rows, int Columns>
int multiply(const double* a, const double* b, double* c) {
  int loads = 0;
  for (int row = 0; row < side; row += Rows) {
    for (int column = 0; column < side; column += Columns) {
      double tile[Rows][Columns] = {};  // small enough to stay in registers
      for (int k = 0; k < side; ++k) {
        double left[Rows], right[Columns];
        for (int i = 0; i < Rows; ++i, ++loads) left[i] = a[(row + i) * side + k];
        for (int j = 0; j < Columns; ++j, ++loads) right[j] = b[k * side + column + j];
        for (int i = 0; i < Rows; ++i)
          for (int j = 0; j < Columns; ++j) tile[i][j] += left[i] * right[j];
      }
      for (int i = 0; i < Rows; ++i)
        for (int j = 0; j < Columns; ++j) c[(row + i) * side + column + j] = tile[i][j];
    }
  }
  return loads;
}

template <int Rows, int Columns>
void show_loads() {
  const Tensor a = Rng(1).normal({side, side});
  const Tensor b = Rng(2).normal({side, side});
  std::vector<double> c(a.size());
  const int loads = multiply<Rows, Columns>(a.view().as<double>(), b.view().as<double>(), c.data());
  const bool right = max(abs(tensor(c, a.shape()) - matmul(a, b))).item() < 1e-12;
  fmt::print("{} x {} tile: {:.3g} loads per multiply-add, equal to matmul: {}\n", Rows, Columns,
             loads / double{side * side * side}, right);
}

void register_tiles() {
  show_loads<1, 1>();
  show_loads<2, 2>();
  show_loads<4, 3>();
  show_loads<8, 3>();
}

void this_machine() {
  show("instructions", simd_target());
  show("floats per vector", kernels::vector_bytes() / 4);
  show("second-level cache in KiB", kernels::level2_cache_bytes() / 1024);
}

Tensor loss(const Tensor& w, const Tensor& x) { return sum(square(sum(tanh(matmul(x, w)), 1))); }
Tensor loss_gradient(const Tensor& w, const Tensor& x) { return grad(loss, w, x); }

void blocks_by_hand() {
  const Tensor w = Rng(1).normal({4, 32});
  const Tensor x = Rng(2).normal({20000, 4});
  Tensor total = zeros_like(w);
  for (const Tensor& block : split(x, 0, 100)) total += loss_gradient(w, block);
  show("same gradient", max(abs(total - loss_gradient(w, x))).item() < 1e-6);
}

void working_memory() {
  set_thread_count(1);  // each thread has a block of its own
  for (Index rows : {100'000, 1'000'000}) {
    const auto bytes = [&](const CompileOptions& options) {
      const auto entry = compile(loss_gradient).record(options, zeros({4, 32}), zeros({rows, 4}));
      return entry->program().plan().arena_bytes();
    };
    fmt::print("{:7} rows: {:3} MB without tiling; with it, all fits the cache: {}\n", rows,
               bytes({.tile = false}) / 1'000'000, bytes({}) < kernels::level2_cache_bytes());
  }
}

void best_tile() {
  for (int columns = 1; columns <= 4; ++columns) {
    const int rows = (16 - 1 - columns) / columns;
    fmt::print("{:2} x {}: {:.3g}\n", rows, columns, 1.0 / rows + 1.0 / columns);
  }
}

Tensor spread(const Tensor& w, const Tensor& x) {
  const Tensor h = tanh(matmul(x, w));
  return mean(norm(h - mean(h, 0), 1));
}

void stages() {
  const auto count_regions = [](std::string_view pass, const compiler::Graph& graph) {
    const auto is_tiled = [](const compiler::Step& step) { return step.op->name() == "tiled"; };
    if (pass == "tile") show("regions", std::ranges::count_if(graph.steps, is_tiled));
  };
  compile(spread, {.on_pass = count_regions})(Rng(1).normal({4, 32}), Rng(2).normal({20000, 4}));
}

void same_bits() {
  show("(0.1 + 0.2) + 0.3 == 0.1 + (0.2 + 0.3)", (0.1 + 0.2) + 0.3 == 0.1 + (0.2 + 0.3));
  const auto on_threads = [](int count) {
    set_thread_count(count);
    return compile(loss_gradient)(Rng(1).normal({4, 32}), Rng(2).normal({20000, 4}));
  };
  show("1 thread == 3 threads", all(on_threads(1) == on_threads(3)));
}

}  // namespace

int main() {
  section("This machine", this_machine);
  section("Register tiles", register_tiles);
  section("Blocks of rows", blocks_by_hand);
  section("Working memory", working_memory);
  section("Exercise 1", best_tile);
  section("Exercise 2", stages);
  section("Exercise 3", same_bits);
}
