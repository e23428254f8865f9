#include <algorithm>
#include <array>
#include <reel/apps/frame/command.hpp>
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/table/nearest_name.hpp>
#include <reel/engine/error.hpp>

namespace reel::app {
namespace {

constexpr std::array topic_titles{"Regression",
                                  "Sensitivity",
                                  "Networks",
                                  "Differential equations",
                                  "Unsupervised learning",
                                  "Bayesian inference",
                                  "Other kinds of learning"};

Strings demo_names() {
  Strings names;
  for (const DemoEntry& demo : demos()) names.push_back(demo.name);
  return names;
}

void list_demos(Session& session) {
  std::optional<Topic> topic;
  for (const DemoEntry& demo : demos()) {
    if (topic != demo.topic) session.print(topic_titles.at(static_cast<std::size_t>(demo.topic)));
    topic = demo.topic;
    session.print(fmt::format("  {:<16}{}", demo.name, demo.question));
    if (!demo.data.empty()) session.print(fmt::format("{:18}--data: {}", "", demo.data));
  }
  session.print("\nRun one with: reel demo NAME");
  session.set("demos", demo_names());
}

struct DemoCommand : Command {
  std::string name, data;
  bool quick = false, longest = false;

  Options options() override {
    return {
        Option("NAME", name, "The demo to run; without it, the demos are listed"),
        Option("--data", data, "Real data in place of generated data; the list says what kind")
            .input(),
        Option("--quick", quick, "Take about a second, for a rough figure"),
        Option("--long", longest, "Take up to ten minutes, for the best figure"),
    };
  }

  void run(Session& session) override {
    if (name.empty()) return list_demos(session);
    const auto entry = std::ranges::find(demos(), name, &DemoEntry::name);
    if (entry == demos().end()) {
      fail("demo", "there is no \"{}\"; `reel demo` lists them.{}", name,
           did_you_mean(name, demo_names()));
    }
    if (quick && longest) fail("demo", "takes --quick or --long, not both.");
    if (!data.empty() && entry->data.empty())
      fail(name, "makes its own data, and takes no --data.");
    session.open_output(name, entry->question);
    session.set("demo", name);
    Demo demo(session, data, quick ? Effort::quick : longest ? Effort::longest : Effort::normal);
    entry->run(demo);
  }
};

const bool registered = add_command<DemoCommand>({
    .name = "demo",
    .summary = "Runs a demo, or lists them",
    .example = "reel demo burgers --quick",
    .details =
        "A demo prints its figures beside the exact or published values, and writes a report.",
    .writes_files = false,
});

}  // namespace
}  // namespace reel::app
