// A table, and each way to ask for its first and last columns.
#include <reel/apps/table/contents.hpp>
#include <reel/tests/fuzz/fuzz.hpp>

namespace reel::fuzz {

void read(const std::string& bytes) {
  const app::Table table = app::read_table(InputFile("table", bytes));
  const Index rows = table.rows();
  table.summary();
  attempt([&] { table.matrix(table.numeric_names()); });
  const app::Strings names = table.names();
  if (names.empty()) return;
  for (const std::string& name : {names.front(), names.back()}) {
    attempt([&] { require(table.numbers_or_nan(name).size() == rows, "a number for each row"); });
    attempt([&] { require(std::ssize(table.text(name)) == rows, "a text for each row"); });
    attempt([&] { require(table.categories(name).codes.size() == rows, "a code for each row"); });
  }
  table.with_missing({names.back()}, {"0", "a"}).complete_rows({names.back()}).summary();
}

}  // namespace reel::fuzz
