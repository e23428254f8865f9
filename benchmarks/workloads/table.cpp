// Loading a text table of numbers, from a file that the system has cached.
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <reel/apps/table/table.hpp>
#include <reel/benchmarks/quick.hpp>
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/ops.hpp>

namespace reel::bench {
namespace {

constexpr Index block_rows = 10'000;

// One block of rows is repeated, so that making the file takes little time and memory.
struct TableFile {
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / fmt::format("reel-bench-{}.csv", getpid());

  TableFile(Index rows, Index columns, Index digits) {
    std::ofstream file(path, std::ios::binary);
    file.exceptions(std::ios::failbit | std::ios::badbit);
    const auto end_of = [&](Index cell) { return (cell + 1) % columns == 0 ? '\n' : ','; };
    for (Index column = 0; column < columns; ++column) file << 'x' << column << end_of(column);
    std::vector<std::string> lines(std::min(rows, block_rows));
    const Tensor values = 30 * uniform(1, {std::ssize(lines) * columns}, DType::float64);
    for (Index cell = 0; const double value : values.to_vector()) {
      lines[cell / columns] += fmt::format("{:.{}g}{}", value, digits, end_of(cell));
      ++cell;
    }
    for (Index row = 0; row < rows; ++row) file << lines[row % block_rows];
  }
  ~TableFile() { std::filesystem::remove(path); }
  TableFile(const TableFile&) = delete;
  TableFile& operator=(const TableFile&) = delete;
};

Measurement measure(const Settings& settings) {
  const Index rows = quick ? std::min(settings["rows"], block_rows) : settings["rows"];
  const TableFile file(rows, settings["cols"], settings["digits"]);
  Measurement result =
      measure_call([&] { return mean(app::read_table(file.path).numbers("x0")).item(); });
  const double megabytes = static_cast<double>(std::filesystem::file_size(file.path)) / 1e6;
  result.extras = {{"file_mb", megabytes}, {"mb_per_second", megabytes / result.seconds}};
  return result;
}

const bool added = add_workload({
    .name = "table",
    .summary = "Reading a CSV file of numbers",
    .defaults = {{{"rows", "1000000"}, {"cols", "20"}, {"digits", "6"}}},
    .large = {{{"digits", "17"}}},
    .measure = measure,
});

}  // namespace
}  // namespace reel::bench
