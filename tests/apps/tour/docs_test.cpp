// Keeps docs/tour true. In a chapter NN-NAME.md, the words after a fence say what the block is:
//
//   cpp        consecutive lines of apps/tour/NAME.cpp, apart from indentation
//   cpp PATH   the same, of another file
//   output     consecutive lines that tour-NAME prints. Numbers may differ in their sixth digit,
//              and … stands for a number or name that depends on the machine
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <reel/tests/apps/program.hpp>
#include <regex>
#include <sstream>

namespace reel::testing {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

Lines lines_of(const std::string& text) {
  Lines lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);)
    lines.push_back(line.erase(0, line.find_first_not_of(' ')));
  return lines;
}

Lines matches(const std::string& text, const std::regex& pattern, int group) {
  return {std::sregex_token_iterator(text.begin(), text.end(), pattern, group), {}};
}

bool same_word(const std::string& printed, const std::string& shown) {
  if (shown == printed || shown == "…") return true;
  if (!std::isdigit(shown[0]) || !std::isdigit(printed[0])) return false;
  const bool has_fraction = contains(shown + printed, ".");
  return has_fraction && std::abs(std::stod(printed) - std::stod(shown)) <= 2e-5 * std::stod(shown);
}

bool same_output(const std::string& printed, const std::string& shown) {
  static const std::regex word(R"(…|\d+(\.\d+)?(e[-+]\d+)?|[A-Za-z][-\w]*|\S)");
  return std::ranges::equal(matches(printed, word, 0), matches(shown, word, 0), same_word);
}

struct Block {
  std::string kind;
  Lines lines;
};

std::vector<Block> blocks_of(const std::string& page) {
  std::vector<Block> blocks;
  bool inside = false;
  for (const std::string& line : lines_of(page)) {
    if (line.starts_with("```")) {
      inside = !inside;
      if (inside) blocks.push_back({line.substr(3), {}});
    } else if (inside) {
      blocks.back().lines.push_back(line);
    }
  }
  return blocks;
}

std::vector<fs::path> files_in(const std::string& folder) {
  return {fs::directory_iterator(source_path(folder)), {}};
}

std::vector<fs::path> chapters() {
  std::vector<fs::path> found;
  for (const fs::path& path : files_in("docs/tour")) {
    if (path.extension() == ".md" && path.stem() != "README") found.push_back(path);
  }
  return found;
}

std::string name_of(const fs::path& chapter) { return chapter.stem().string().substr(3); }

}  // namespace

TEST_CASE("output is compared up to rounding and the machine, and no further") {
  CHECK(same_output("loss: 0.330172", "loss:   0.330173"));
  CHECK(same_output("AVX-512, blocks of 1250", "…, blocks of …"));
  CHECK_FALSE(same_output("loss: 0.330172", "loss: 0.3302"));
  CHECK_FALSE(same_output("loss: 0.5", "loss: -0.5"));
  CHECK_FALSE(same_output("loss: nan", "loss: 0.5"));
  CHECK_FALSE(same_output("100000 rows", "100001 rows"));
  CHECK_FALSE(same_output("check: false", "check: true"));
}

TEST_CASE("each chapter shows the code that is compiled and the output that it prints") {
  for (const fs::path& chapter : chapters()) {
    const std::string name = name_of(chapter);
    const app::ProcessResult run = app::Process({build_path("bin/tour-" + name)}).wait();
    REQUIRE_MESSAGE(run.status == 0, "tour-", name, ": ", run.errors);
    const Lines printed = lines_of(run.output);
    int outputs = 0;
    for (const Block& block : blocks_of(contents_of(chapter))) {
      INFO(chapter.filename(), ", the block that starts: ", block.lines.at(0));
      if (block.kind == "output") {
        ++outputs;
        const bool found = !std::ranges::search(printed, block.lines, same_output).empty();
        CHECK_MESSAGE(found, "the program prints:\n", run.output);
      } else if (block.kind.starts_with("cpp")) {
        const std::string file =
            block.kind == "cpp" ? "apps/tour/" + name + ".cpp" : block.kind.substr(4);
        const Lines source = lines_of(contents_of(source_path(file)));
        const bool found = !std::ranges::search(source, block.lines).empty();
        CHECK_MESSAGE(found, "these lines are not in ", file);
      } else {
        CHECK((block.kind == "text" || block.kind == "sh"));
      }
    }
    const auto is_title = [](const std::string& line) { return line.starts_with("== "); };
    CHECK_MESSAGE(outputs >= std::ranges::count_if(printed, is_title), name, " leaves output out");
  }
}

TEST_CASE("each program has a chapter in the index, and each link leads to a file") {
  const std::string index = contents_of(source_path("docs/tour/README.md"));
  for (const fs::path& file : files_in("apps/tour")) {
    if (file.extension() == ".cpp") CHECK(contains(index, "-" + file.stem().string() + ".md)"));
  }
  const std::regex link(R"(\]\(([^)# ]+)[)#])");  // a lambda's parameters have a space
  for (const fs::path& page : files_in("docs/tour")) {
    for (const std::string& target : matches(contents_of(page), link, 1))
      CHECK_MESSAGE(fs::exists(page.parent_path() / target), page.filename(), ": ", target);
  }
}

}  // namespace reel::testing
