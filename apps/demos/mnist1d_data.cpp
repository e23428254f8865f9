#include <filesystem>
#include <reel/apps/demos/mnist1d_data.hpp>
#include <reel/apps/table/whole_numbers.hpp>
#include <reel/engine/ops.hpp>

namespace reel::app {
namespace {

constexpr Index stroke_length = 12;
constexpr Index canvas_length = 72;

// The sideways position of a pen that goes down each digit. Every stroke starts at 0, and all have
// one variance, so that only its shape tells the class.
Tensor strokes() {
  const Tensor pen = matrix({{0, 2, 3, 4, 4, 4, 4, 4, 4, 3, 2, 0},
                             {0, 0, 1, 1, 1, 2, 2, 2, 1, 1, 0, 0},
                             {0, 2, 4, 5, 4, 3, 1, -1, -2, -2, 0, 0},
                             {0, 2, 4, 4, 2, 0, 0, 2, 4, 4, 2, 0},
                             {0, -1, -2, -3, -4, -4, -3, 0, 0, 0, 0, 0},
                             {0, 0, -3, -3, -2, 0, 2, 4, 5, 4, 2, 0},
                             {0, -1, -2, -2, -2, -2, -2, -1, 1, 2, 1, 0},
                             {0, 2, 4, 4, 4, 3, 3, 2, 2, 1, 0, 0},
                             {0, -2, -3, -3, -2, 0, 0, -2, -3, -3, -2, 0},
                             {0, -1, -3, -3, -1, 1, 1, 1, 1, 1, 0, 0}});
  return pen / standard_deviation(pen, 1, Keep::axes) / 6;
}

// Each row of `values` at its own fractional `positions`, which lie within the row.
Tensor interpolate(const Tensor& values, const Tensor& positions) {
  const Tensor left = minimum(floor(positions), values.shape(1) - 2);
  const Tensor index = cast(left, DType::int64);
  const Tensor weight = positions - left;
  return (1 - weight) * gather_along(values, index, 1) +
         weight * gather_along(values, index + 1, 1);
}

// White noise under a Gaussian window two points wide.
Tensor smooth_noise(Index rows, Rng& rng) {
  const Tensor place = arange(canvas_length, DType::float64);
  const Tensor window = softmax(-square(unsqueeze(place, 1) - place) / 8, 0);
  return matmul(rng.normal({rows, canvas_length}), window);
}

Signals read_signals(Demo& demo, const std::filesystem::path& path) {
  const Table table = demo.read_table(path);
  Strings columns;
  for (Index i = 0; i < mnist1d_length; ++i) columns.push_back(fmt::format("x{}", i));
  return {cast(table.matrix(columns), DType::float32),
          whole_numbers(table, "label", mnist1d_classes)};
}

}  // namespace

Signals generate_mnist1d(Index rows, Rng& rng) {
  const Tensor labels = rng.integers({rows}, mnist1d_classes);
  const Tensor width = rng.uniform({rows, 1}, 11, 17);
  const Tensor start = rng.uniform({rows, 1}, 0, 48);
  const Tensor along = (arange(canvas_length, DType::float64) - start) / width;  // 0 to 1 on it
  const Tensor stroke =
      interpolate(gather(strokes(), labels), clamp(along, 0, 1) * (stroke_length - 1));
  const Tensor tilt = rng.uniform({rows, 1}, -0.375, 0.375) * linspace(-0.5, 0.5, canvas_length);
  const Tensor grain = 0.02 * rng.normal({rows, canvas_length});
  const Tensor background = 0.25 * smooth_noise(rows, rng);
  const Tensor scaled = rng.uniform({rows, 1}, 0.8, 1.2) * stroke;
  const Tensor canvas = where((along >= 0) & (along <= 1), scaled, background) + grain + tilt;
  const Tensor samples = unsqueeze(linspace(0, canvas_length - 1, mnist1d_length), 0);
  constexpr double spread = 0.16;  // of the canvas: a constant, so that rows stay independent
  return {cast(interpolate(canvas, samples) / spread, DType::float32), labels};
}

Mnist1d mnist1d_for(Demo& demo) {
  if (demo.data.empty()) {
    Rng rng = Rng(demo.seed).split();
    const Signals train = generate_mnist1d(demo.choose(400, 4000, 4000), rng);
    return {train, generate_mnist1d(demo.choose(200, 1000, 1000), rng)};
  }
  const std::filesystem::path folder = demo.data;
  if (!std::filesystem::is_directory(folder)) {
    fail("--data", "needs {}, got '{}'.", mnist1d_data_help, demo.data);
  }
  const Signals train = read_signals(demo, folder / "train.csv");
  return {train, read_signals(demo, folder / "test.csv")};
}

}  // namespace reel::app
