#include <algorithm>
#include <nlohmann/json.hpp>
#include <reel/tests/apps/program.hpp>

namespace reel::testing {
namespace {

using nlohmann::json;

json::json_pointer pointer(std::string key) {
  std::ranges::replace(key, '.', '/');
  return json::json_pointer("/" + key);
}

json value_at(const ProgramResult& result, const std::string& key) {
  if (!result.has(key)) fail("test", "no key {} in: {}{}", key, result.output, result.errors);
  return json::parse(result.output).at(pointer(key));
}

void append_numbers(const json& value, std::vector<double>& numbers) {
  if (value.is_array()) {
    for (const json& element : value) append_numbers(element, numbers);
  } else {
    numbers.push_back(value.is_string() ? std::stod(value.get<std::string>())
                                        : value.get<double>());
  }
}

}  // namespace

double ProgramResult::number(const std::string& key) const { return numbers(key).item(); }

Tensor ProgramResult::numbers(const std::string& key) const {
  std::vector<double> values;
  append_numbers(value_at(*this, key), values);
  return tensor(values);
}

std::string ProgramResult::text(const std::string& key) const {
  const json value = value_at(*this, key);
  return value.is_string() ? value.get<std::string>() : value.dump();
}

bool ProgramResult::has(const std::string& key) const {
  return json::parse(output, nullptr, false).contains(pointer(key));
}

ProgramResult run_reel(std::vector<std::string> arguments, const std::string& input) {
  const TemporaryFolder folder;
  arguments.insert(arguments.begin(), {"env", "-C", folder.path(""), build_path("bin/reel")});
  return {app::Process(arguments, input).wait()};
}

}  // namespace reel::testing
