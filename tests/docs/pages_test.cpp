// The manual's links lead somewhere, its command lines run, and it leaves nothing out.
#include <algorithm>
#include <filesystem>
#include <reel/tests/apps/program.hpp>
#include <regex>
#include <sstream>

namespace reel::testing {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

std::vector<fs::path> files_under(const std::string& folder, const std::string& extension) {
  std::vector<fs::path> found;
  for (const fs::path& path : fs::recursive_directory_iterator(folder)) {
    if (path.extension() == extension) found.push_back(path);
  }
  return found;
}

std::vector<fs::path> pages() {
  std::vector<fs::path> found = files_under(source_path("docs"), ".md");
  found.emplace_back(source_path("README.md"));
  return found;
}

Lines matches(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

struct Page {
  std::string prose;
  Lines scripts;  // the blocks that are fenced as sh, and the indented ones
};

Page read_page(const fs::path& path) {
  Page page{"\n", {""}};
  std::string fence;
  std::istringstream stream(contents_of(path));
  for (std::string line; std::getline(stream, line);) {
    if (line.starts_with("```")) {
      fence = fence.empty() ? line : "";
    } else if (fence == "```sh") {
      page.scripts.back() += line + '\n';
    } else if (fence.empty() && line.starts_with("    ")) {
      page.scripts.back() += line.substr(4) + '\n';
    } else if (fence.empty()) {
      page.prose += line + '\n';
      if (!page.scripts.back().empty()) page.scripts.emplace_back();
    }
  }
  return page;
}

// GitHub's rule: lower case, hyphens for spaces, and no other punctuation.
Lines anchors_of(const fs::path& path) {
  Lines anchors;
  for (const std::string& heading : matches(read_page(path).prose, "\n#+ (.*)")) {
    std::string& anchor = anchors.emplace_back();
    for (const unsigned char letter : heading) {
      if (letter == ' ' || letter == '-') anchor += '-';
      if (std::isalnum(letter) || letter == '_') anchor += static_cast<char>(std::tolower(letter));
    }
  }
  return anchors;
}

// Runs a script beside a copy of the example inputs. To save time, `reel` writes no report.
void check_runs(const std::string& script) {
  const TemporaryFolder folder;
  fs::create_directory(folder.path("apps"));
  fs::copy(source_path("apps/examples"), folder.path("apps/examples"));
  const std::string beam =
      "#!/usr/bin/awk -f\nBEGIN { FS = OFS = \",\" }\n"
      "{ print $1, NR == 1 ? \"deflection\" : 4 * $5 * $2^3 / ($6 * $3 * $4^3) }\n";
  fs::permissions(folder.write("my-simulator", beam), fs::perms::owner_all);
  const std::string start = R"(cd "$1"; reel() { "$0" "$@" --no-report; }; )";
  const app::ProcessResult result =
      app::Process({"bash", "-ec", start + script, build_path("bin/reel"), folder.path("")}).wait();
  CHECK_MESSAGE(result.status == 0, script, result.errors);
}

Lines command_names() {
  const std::string help = run_reel({"--help"}).output;
  return matches(help.substr(help.find("Commands:")), "\n  (\\w+)");
}

}  // namespace

TEST_CASE("each relative link leads to a file, and to a heading if it names one") {
  int links = 0;
  for (const fs::path& page : pages()) {
    for (const std::string& link : matches(read_page(page).prose, R"(\]\(([^):]+)\))")) {
      INFO(page.filename(), ": ", link);
      ++links;
      const std::string file = link.substr(0, link.find('#'));
      const fs::path target = file.empty() ? page : page.parent_path() / file;
      CHECK(fs::exists(target));
      if (file == link || !fs::exists(target)) continue;
      CHECK(std::ranges::count(anchors_of(target), link.substr(file.size() + 1)) > 0);
    }
  }
  CHECK(links > 100);
}

TEST_CASE("the README lists each page") {
  const std::string readme = contents_of(source_path("README.md"));
  for (const fs::path& page : fs::directory_iterator(source_path("docs"))) {
    if (page.extension() != ".md") continue;
    CHECK_MESSAGE(contains(readme, "(docs/" + page.filename().string()), page.filename());
  }
}

TEST_CASE("each block of C++ is included by a test") {
  std::string tests;
  for (const fs::path& file : files_under(source_path("tests/docs"), ".cpp"))
    tests += contents_of(file);
  const std::vector<fs::path> examples = files_under(build_path("tests/examples"), ".inc");
  CHECK_FALSE(examples.empty());
  for (const fs::path& example : examples) {
    const std::string line = "#include <" + example.filename().string() + ">";
    CHECK_MESSAGE(contains(tests, line), "no file in tests/docs has ", line);
  }
}

TEST_CASE("each block of reel commands runs") {
  int scripts = 0;
  for (const fs::path& page : pages()) {
    for (const std::string& script : read_page(page).scripts) {
      if (!contains('\n' + script, "\nreel ")) continue;
      INFO(page.filename());
      ++scripts;
      check_runs(script);
    }
  }
  CHECK(scripts >= 5);
}

TEST_CASE("commands.md has each command with all its options") {
  const std::string page = contents_of(source_path("docs/commands.md"));
  const std::string shared = page.substr(page.find("## Shared options"));
  const Lines names = command_names();
  CHECK(names.size() >= 15);
  for (const std::string& name : names) {
    const Lines rows = matches(page, "\n\\| \\[?`reel " + name + "[ `](.*)");
    REQUIRE_MESSAGE(rows.size() == 1, name);
    for (const std::string& option : matches(run_reel({name, "--help"}).output, "\n  (--[-a-z]+)"))
      CHECK_MESSAGE(contains(rows[0] + shared, option), "reel ", name, " ", option);
  }
}

TEST_CASE("the gallery has each demo with its picture, and no other") {
  const std::string gallery = contents_of(source_path("docs/gallery.md"));
  Lines listed = matches(run_reel({"demo"}).output, "\n  ([-a-z0-9]+) ");
  Lines commands = matches(gallery, "\n`reel demo ([-a-z0-9]+)`");
  Lines pictures = matches(gallery, R"(\(gallery/([-a-z0-9]+)\.)");
  pictures.erase(std::unique(pictures.begin(), pictures.end()), pictures.end());
  CHECK(pictures == commands);
  std::ranges::sort(listed);
  std::ranges::sort(commands);
  CHECK(commands == listed);
  CHECK_FALSE(listed.empty());
}

}  // namespace reel::testing
