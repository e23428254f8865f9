#include <algorithm>
#include <chrono>
#include <cmath>
#include <reel/benchmarks/quick.hpp>
#include <reel/benchmarks/threads/threads.hpp>
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/ops.hpp>

namespace reel::bench {

std::map<std::string, Workload>& workloads() {
  static std::map<std::string, Workload> all;
  return all;
}

bool add_workload(const Workload& workload) {
  return workloads().emplace(workload.name, workload).second;
}

Tensor uniform(std::uint64_t stream, const Shape& shape, DType dtype) {
  const auto fill = [&](const View& view) {
    for (Index i = 0; i < shape.elements(); ++i) {
      std::uint64_t z = ((stream << 32) + i + 1) * 0x9E3779B97F4A7C15;
      z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
      z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
      const double value = static_cast<double>(z >> 40) * 0x1p-23 - 1;
      with_type(dtype, [&]<class T>(T) { view.as<T>()[i] = static_cast<T>(value); });
    }
  };
  return Tensor::filled({dtype, shape}, fill);
}

Tensor choices(std::uint64_t stream, Index count, Index bound) {
  return cast((uniform(stream, {count}, DType::float64) + 1) / 2 * bound, DType::int64);
}

nn::Linear layer(std::uint64_t number, Index inputs, Index outputs) {
  const double bound = std::sqrt(6 / static_cast<double>(inputs + outputs));
  return {cast(bound * uniform(100 + number, {inputs, outputs}, DType::float64), DType::float32),
          cast(0.1 * uniform(200 + number, {outputs}, DType::float64), DType::float32)};
}

nn::Mlp network(const std::vector<Index>& widths, nn::Activation activation) {
  nn::Mlp mlp;
  mlp.activation = activation;
  for (std::size_t k = 0; k + 1 < widths.size(); ++k)
    mlp.layers.push_back(layer(k, widths[k], widths[k + 1]));
  return mlp;
}

double seconds_for(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double steady_seconds(const std::function<void()>& work) {
  if (other_stopwatch) return other_stopwatch(work);
  if (quick) return seconds_for(work);
  Index units = 1;
  const auto block = [&] {
    for (Index unit = 0; unit < units; ++unit) work();
  };
  while (seconds_for(block) < 0.04) units *= 2;
  std::vector<double> blocks;
  for (double total = 0; blocks.size() < 5 || total < 1.5;)
    total += blocks.emplace_back(seconds_for(block));
  std::ranges::sort(blocks);
  return (blocks[(blocks.size() - 1) / 2] + blocks[blocks.size() / 2]) / 2 /
         static_cast<double>(units);
}

Measurement measure_call(const std::function<double()>& call) {
  Measurement measurement;
  measurement.first_seconds = seconds_for([&] { measurement.check = call(); });
  measurement.seconds = steady_seconds(call);
  return measurement;
}

Measurement measure_updates(const std::function<Tensor()>& step) {
  Measurement measurement;
  measurement.first_seconds = seconds_for(step);
  for (int update = 0; update < 10; ++update) measurement.check = step().item();
  measurement.seconds = steady_seconds(step);
  return measurement;
}

}  // namespace reel::bench
