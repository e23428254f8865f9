#include <nlohmann/json.hpp>
#include <reel/apps/demos/census.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/engine/io/file.hpp>
#include <reel/engine/ops.hpp>

namespace reel::app {
namespace {

constexpr std::string_view must_be_positive = "a count must be positive: the noise is log-normal.";

Census from_json(Session& session, const std::string& path) {
  std::vector<double> times, counts;
  try {
    const auto file = nlohmann::json::parse(read_file(path));
    auto rows = file.at("y").get<std::vector<std::vector<double>>>();
    rows.insert(rows.begin(), file.at("y_init").get<std::vector<double>>());
    times = file.at("ts").get<std::vector<double>>();
    times.insert(times.begin(), 0);
    for (const auto& row : rows) {
      if (row.size() != 2 || rows.size() != times.size())
        fail(path, "needs two counts in y_init, and two in y for each time in ts.");
      if (row[0] <= 0 || row[1] <= 0) fail(path, must_be_positive);
      counts.insert(counts.end(), row.begin(), row.end());
    }
  } catch (const nlohmann::json::exception& error) {
    fail(path, "needs the arrays ts, y_init and y. {}", error.what());
  }
  session.note_input(path, fmt::format("{} times", times.size()));
  return {tensor(times), tensor(counts, {std::ssize(times), 2})};
}

Census from_table(const Table& table) {
  for (const char* name : {"prey", "predators"}) {
    const Tensor counts = table.numbers(name);
    if (const auto row = static_cast<Index>(argmin(counts).item()); counts.at({row}) <= 0)
      fail(table.where(row, name), must_be_positive);
  }
  return {table.numbers("time"), table.matrix({"prey", "predators"})};
}

}  // namespace

Census read_census(Session& session, const std::string& path) {
  const auto [times, counts] =
      path.ends_with(".json") ? from_json(session, path) : from_table(session.read_table(path));
  const Tensor order = argsort(times);
  const Census census{gather(times, order), gather(counts, order)};
  const Tensor gaps = slice(census.times, 0, 1, to_end) - slice(census.times, 0, 0, -1);
  if (times.size() < 4 || min(gaps).item() == 0) {
    fail(path, "needs counts at 4 or more times, and no time twice.");
  }
  return census;
}

}  // namespace reel::app
