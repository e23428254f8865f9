#include <filesystem>
#include <nlohmann/json.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::app;
using namespace reel::testing;

namespace {

Table table_of(const std::string& text) {
  const TemporaryFolder folder;
  return read_table(folder.write("a.csv", text));
}

Verdict refused(const std::string& text, std::initializer_list<std::string_view> phrases) {
  return fails_with([&] { table_of(text).matrix({"x", "y"}); }, phrases);
}

Tensor column_of(const std::string& text) { return table_of(text).numbers("y"); }

}  // namespace

TEST_CASE("a table as people save it gives the same numbers as a clean one") {
  const Tensor expected = matrix({{1, 0.5}, {2, -1500.25}, {3, 4}});
  for (const char* text : {
           "x,y\n1,0.5\n2,-1500.25\n3,4\n",
           "\xef\xbb\xbfx,y\r\n1,0.5\r\n2,-1500.25\r\n3,4",
           "x,y\r1,0.5\r2,-1500.25\r3,4\r",
           "x;y\n1;0,5\n2;-1500,25\n3;4\n",
           "sep=;\nx;y\n1;0,5\n2;-1.500,25\n3;4\n",
           "x\ty\n1\t0,5\n2\t\u22121\u00a0500,25\n3\t4\n",
           "  x    y\n  1   .5\n 2\t-1.50025D3\n+3 4E0  \n",
           "\"x\",\"y\"\n\"1\",\"0.5\"\n\"2\",\"-1,500.25\"\n\"3\",\"4\"\n",
           "x , Y \n 1, 0.5\n 2, -1500.25 \n 3, 4\n",
           "ｘ,y\u3000\n１,０．５\n\u200b2,－1500.25\n3,4\n",
           "x,y,\n1,0.5,\n2,-1500.25,\n3,4\n",
           "x,y\n1,0.5,\n2,-1500.25,\n3,4,\n",
           "# it's \"raw\nx,y\n\n1,0.5\n# a, b, \"c\n2,-1500.25\n,\n3,4\n\n",
           "Run 3, second try\n\nx,y\n1,0.5\n2,-1500.25\n3,4\n",
           "\"# Run 3\",\" second try\"\nx,y\n1,0.5\n2,-1500.25\n3,4\n",
           "Results,\nSamples,3\n,\nx,y\n1,0.5\n2,-1500.25\n3,4\n",
           "Results of the day\nx y\n1 0.5\n2 -1500.25\n3 4\n",
           "x,y\n(s),(m)\n1,0.5\n2,-1500.25\n3,4\n",
           "x,y\n1,0.5\n2,-1500.25\n3,4\nTotal,-1495.75\n",
           ",x,y\n0,1,0.5\n1,2,-1500.25\n2,3,4\n",
           "\"x\" \"y\"\n\"1\" 1 0.5\n\"2\" 2 -1500.25\n\"3\" 3 4\n",
           "# x y\n1 0.5\n2 -1500.25\n3 4\n",
           "#,x,y\n1,1,0.5\n2,2,-1500.25\n3,3,4\n",
       }) {
    INFO(std::string(text));
    const Table table = table_of(text);
    CHECK(table.names().size() == 2);
    CHECK(same_bits(table.matrix({"x", "y"}), expected));
  }
}

TEST_CASE("with no header, every row is data") {
  for (const char* text :
       {"0,1\n2.5,3\n", "0 1\n2.5 3\n", "0;1\n2,5;3\n", "0 1\n2,5 3\n", "My title\n0,1\n2.5,3\n"}) {
    INFO(std::string(text));
    CHECK(same_bits(table_of(text).matrix({"column1", "column2"}), matrix({{0, 1}, {2.5, 3}})));
  }
  CHECK(table_of("a,1\nb,2\n").rows() == 2);
  CHECK(table_of("7\n").rows() == 1);
  CHECK(table_of("1,2x,3\n4,5,6\n7,8,9\n").rows() == 3);
  CHECK(table_of("1,,3\n4,5,6\n7,8,9\n").rows() == 3);
  CHECK(table_of("a,NA\nb,5\nc,8\n").rows() == 3);
  CHECK(table_of("NA,NA\n1,5\n2,8\n").rows() == 3);
}

TEST_CASE("names may be numbers") {
  CHECK(table_of("country,2019,2020\na,1,2\nb,3,4\n").has("2020"));
  CHECK(table_of("angle,400,500\n1,1,2\n2,3,4\n").has("500"));
  CHECK(table_of("0,1,2\n0.5,0.1,2\n0.25,3,4.5\n").rows() == 2);
  CHECK(table_of("2theta,1st\n1,2\n3,4\n").has("2theta"));
}

TEST_CASE("a mark before three digits is read only as other cells prove") {
  CHECK(same_bits(column_of("y\n1,5\n2,25\n"), tensor({1.5, 2.25})));
  CHECK(same_bits(column_of("x,y\n1,1.234\n2,2.345\n"), tensor({1.234, 2.345})));
  CHECK(same_bits(column_of("x;y\n1;1,234\n2;0,345\n"), tensor({1.234, 0.345})));
  CHECK(same_bits(column_of("x;y\n0,5;1,234\n2;7\n"), tensor({1.234, 7})));
  CHECK(same_bits(column_of("x;y\n0,5;1.234\n2;7\n"), tensor({1234, 7})));
  CHECK(same_bits(column_of("x,y\n0.5,\"1,234\"\n2,7\n"), tensor({1234, 7})));
  CHECK(same_bits(column_of("x\ty\n1\t1.234\n2\t1.234.567\n"), tensor({1234, 1234567})));
  CHECK(refused("x;y\n1;1.234\n2;7\n", {"line 2, column 2", "ambiguous", "1234"}));
  CHECK(refused("x,y\n1,\"1,234\"\n2,7\n", {"line 2", "ambiguous"}));
  CHECK(refused("x;y\n1;0,512\n2;1.234\n3;1,5\n", {"line 3", "ambiguous"}));
  CHECK(refused("x;y\n1;0,5\n2;1.5\n3;1,5\n", {"line 3", "decimal mark"}));
}

TEST_CASE("what is broken is refused with its line, column and cause") {
  CHECK(refused("x,y\n1,2\n3;4\n5,6\n", {"a.csv, line 3, column 2", "1 cell"}));
  CHECK(refused("x,y\n1,2\n3,4,5\n5,6\n", {"line 3, column 3", "3 cells"}));
  CHECK(refused("x,y\n1,2,5\n3,4,5\n", {"line 2", "header on line 1", "quotes"}));
  CHECK(refused("x,y\n1,2\n\n# c\n3,\n5,6\n", {"line 5, column 2 ('y')", "missing"}));
  CHECK(refused("x,y\n1,2\n#N/A,4\n5,6\n", {"line 3, column 1", "missing"}));
  CHECK(refused("x,y\n1,2O\n3,4\n5,6\n", {"line 2, column 2", "'2O' is not a number"}));
  CHECK(refused("x,y\nND,ND\n3,4\n5,6\n", {"line 2", "'ND'", "start it with #"}));
  CHECK(refused("x,y\ns,m\n3,4\n5,6\n", {"line 2", "holds units"}));
  CHECK(refused("x,y\n1,10²\n3,4\n5,6\n", {"line 2", "not a number"}));
  CHECK(refused("x,y\n1,2\n3,1e999\n", {"line 3", "infinite"}));
  CHECK(refused("x,y\n1,2%\n3,4%\n", {"line 2", "units or symbols"}));
  CHECK(refused("x,y,z\n1,2,\"a\nb\"\n3,?,c\n", {"line 4", "missing"}));
  CHECK(refused("x,y,z\n1,2,a\n3,4,\"b\n5,6,c\n", {"line 3", "quote"}));
  CHECK(refused("x,y,z\n1,2,a\n3,4,\"b\n5,6,\"c\"\n", {"line 3", "quote"}));
  CHECK(refused("x,y,x\n1,2,3\n", {"column 1", "column 3", "Rename"}));
  CHECK(
      refused("x,y,gr\xf6\xdf"
              "e\n1,2,3\n",
              {"line 1", "UTF-8"}));
  CHECK(refused(std::string("\xff\xfex\0,\0y\0", 8), {"UTF-8"}));
  CHECK(refused("x,y\n", {"no rows"}));
  CHECK(refused("", {"no rows"}));
  CHECK(refused(std::string(100'000, ',') + "1\n", {"limit is 100000"}));
}

TEST_CASE("decimals of any length get the nearest float64") {
  std::string text = "y\n";
  std::vector<double> nearest;
  for (int row = 0; const double value : Rng(4).uniform({4000}, -200, 200).to_vector()) {
    const std::string cell = fmt::format("{:.{}f}", value, row++ % 19);
    nearest.push_back(std::stod(cell));
    text += cell + '\n';
  }
  CHECK(same_bits(column_of(text), tensor(nearest)));
}

TEST_CASE("a typo does not make a column text") {
  const Table table = table_of("x,y,z\n1,a,$1\nl,b,$2\n3,4,$3\n");
  CHECK(table.numeric_names() == Strings{"x", "z"});
  CHECK(table.text("y") == Strings{"a", "b", "4"});
  CHECK(!table_of("x,y\n1,ND\n2,ND\n3,0.5\n").is_text("y"));
}

TEST_CASE("whatever is left out is reported") {
  const std::string summary = table_of("Title\n,x,y\n#1,2,3\n0,1,2\n\n1,3,4\nSum,4,6\n").summary();
  for (const char* phrase : {"2 rows of 2 columns", "1 line above", "1 comment line", "1 empty row",
                             "column 1, which has no name", "line 7"}) {
    CHECK_MESSAGE(summary.find(phrase) != std::string::npos, summary);
  }
}

TEST_CASE("a file of many pieces reads alike on any threads, whatever comes late in it") {
  constexpr Index rows = 40'000;
  std::string text = "x;y;remark\n";
  for (Index row = 0; row < rows; ++row)
    text += fmt::format("{};1,234;\"a\n#b;\n\"\"c\"\"\"\n", row);
  for (const int threads : {1, 3}) {
    with_threads(threads, [&] {
      const Table table = table_of(text + "oops;0,5;d\n");
      CHECK(close(slice(table.numbers("y"), 0, 0, rows), 1.234, 0));
      CHECK(table.categories("remark").labels == Strings{"a\n#b;\n\"c\"", "d"});
      CHECK(fails_with([&] { table.numbers("x"); }, {"line 120002,", "oops"}));
    });
  }
}

TEST_CASE("the csv-spectrum cases") {
  const auto folder = reference_data("formats/csv-spectrum");
  if (!folder) return;
  for (std::filesystem::path path : std::filesystem::directory_iterator(*folder)) {
    if (path.extension() != ".csv") continue;
    INFO(path.string());
    const Table table = read_table(path);
    const auto expected = nlohmann::json::parse(contents_of(path.replace_extension(".json")));
    REQUIRE(table.rows() == std::ssize(expected));
    CHECK(table.names().size() == expected[0].size());
    for (const std::string& name : table.names()) {
      for (Index row = 0; row < table.rows(); ++row) {
        CHECK(table.text(name)[row] == expected[row].at(name).get<std::string>());
      }
    }
  }
}
