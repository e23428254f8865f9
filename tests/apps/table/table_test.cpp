#include <cmath>
#include <reel/apps/table/nearest_name.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/engine/io/npy.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::app;
using namespace reel::testing;

TEST_CASE("an exact name wins, and case is ignored only where that is safe") {
  const TemporaryFolder folder;
  const Table table = read_table(folder.write("a.csv", "ph,pH,Δύναμη,weight\n1,2,3,4\n"));
  CHECK(table.numbers("pH").item() == 2);
  CHECK(table.exact_name("δύναμη") == "Δύναμη");
  CHECK(table.has("Δυ\u0301ναμη"));
  CHECK(!table.has("wieght"));
  CHECK(fails_with([&] { table.numbers("PH"); }, {"'ph'", "'pH'", "exact"}));
  CHECK(fails_with([&] { table.numbers("wieght"); }, {"Did you mean 'weight'?"}));
}

TEST_CASE("only near names are suggested") {
  const Strings names = {"y", "sqrt", "mass (kg)"};
  CHECK(nearest_name("sqtr", names) == "sqrt");
  CHECK(nearest_name("mass", names) == "mass (kg)");
  CHECK(!nearest_name("x", names));
  CHECK(!nearest_name("height", names));
}

TEST_CASE("categories are sorted, and known labels keep their codes") {
  const TemporaryFolder folder;
  const Table table = read_table(folder.write("a.csv", "land,n\nNA,10\nDE,9\nNA,10.0\n"));
  CHECK(table.categories("land").labels == Strings{"DE", "NA"});
  CHECK(same_bits(table.categories("land").codes, indices({1, 0, 1})));
  CHECK(table.categories("n").labels == Strings{"9", "10"});
  CHECK(same_bits(table.categories("land", {"NA", "FR", "DE"}).codes, indices({0, 2, 0})));
  CHECK(fails_with([&] { table.categories("land", {"NA"}); }, {"line 3", "'DE'"}));
}

TEST_CASE("rows with missing values go only on request, and keep their line numbers") {
  const TemporaryFolder folder;
  const Table table = read_table(folder.write("a.csv", "x,y,z\n1,,1\n2,5,\n3,NA,1\n4,6,2z\n"));
  CHECK_THROWS_AS(table.numbers("y"), MissingValue);
  CHECK(close(table.numbers_or_nan("y"), tensor({NAN, 5, NAN, 6})));
  const Table rest = table.complete_rows({"x", "y"});
  CHECK(same_bits(rest.numbers("x"), tensor({2, 4})));
  CHECK(rest.notes() == Strings{"Left out 2 rows with missing values, the first at line 2."});
  CHECK(fails_with([&] { rest.complete_rows({"z"}).numbers("z"); }, {"line 5", "2z"}));
}

TEST_CASE("arrays are tables") {
  const TemporaryFolder folder;
  const Tensor x = matrix({{1, 2}, {3, 4}});
  write_npy(folder.path("a.npy"), x);
  CHECK(same_bits(read_table(folder.path("a.npy")).matrix({"column1", "column2"}), x));

  const std::string path = folder.path("a.npz");
  write_npz(path,
            {{"x", x}, {"step", scalar(1)}, {"label", indices({7, 8})}, {"y", tensor({1, NAN})}});
  const Table table = read_table(path);
  CHECK(table.names() == Strings{"x1", "x2", "label", "y"});
  CHECK(table.notes().size() == 1);
  CHECK(same_bits(table.numbers("label"), tensor({7, 8})));
  CHECK(fails_with([&] { table.numbers("y"); }, {"row 2", "missing"}));
  write_npz(path, {{"x", x}, {"y", ones({3})}});
  CHECK(fails_with([&] { read_table(path); }, {"'x' has 2 rows", "'y' has 3"}));
}

TEST_CASE("written numbers read back exactly") {
  const TemporaryFolder folder;
  const std::string path = folder.path("a.csv");
  Rng rng(5);
  const Tensor x = rng.normal({5000, 2}) * exp(rng.uniform({5000, 2}, -740, 700));
  write_csv(path, {"a", "b"}, split(x, 1, 2));
  CHECK(same_bits(read_table(path).matrix({"a", "b"}), x));
  write_csv(path, {"a", "b"},
            {tensor({0.1, NAN}, DType::float32), indices({-3, 9007199254740993})});
  CHECK(contents_of(path) == "a,b\n0.1,-3\nnan,9007199254740993\n");
  CHECK(fails_with([&] { write_csv(path, {"a", "b"}, {ones({2}), ones({3})}); }, {"one length"}));
  CHECK(fails_with([&] { write_csv(path, {"a"}, {x}); }, {"[5000, 2]"}));
}

TEST_CASE("written text stays text in a spreadsheet, and reads back") {
  const TemporaryFolder folder;
  const std::string path = folder.path("a.csv");
  const Strings text = {"=1+1", "@sum", "-x", "'=a", "#1", "a;=b", "say \"no\",\nthen"};
  write_csv(path, {"+name", "n"}, {text, arange(7)});
  CHECK(contents_of(path) ==
        "'+name,n\n'=1+1,0\n'@sum,1\n'-x,2\n''=a,3\n\"#1\",4\n\"a;=b\",5\n\"say "
        "\"\"no\"\",\nthen\",6\n");
  CHECK(read_table(path).text("+name") == text);
}
