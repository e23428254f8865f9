// The command line: the only file that knows CLI11. Commands register themselves.
#include <CLI/CLI.hpp>
#include <csignal>
#include <reel/apps/frame/command.hpp>
#include <reel/apps/frame/execute.hpp>
#include <reel/apps/table/nearest_name.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ranks/ranks.hpp>

namespace reel::app {
namespace {

// The only short option is -h, so "-x^2" is a formula. A space in front hides it from the parser.
Strings words_to_parse(const Strings& words) {
  Strings reversed(words.rbegin(), words.rend());
  for (std::string& word : reversed) {
    if (word.size() > 1 && word[0] == '-' && word[1] != '-' && word != "-h") word.insert(0, " ");
  }
  return reversed;
}

void declare(CLI::App& parser, const Option& option, const char* group, Strings& inputs) {
  const auto receive = [option, &inputs](Strings texts) {
    for (std::string& text : texts) {
      if (text.starts_with(" -")) text.erase(0, 1);
      if (option.is_input) inputs.push_back(text);
    }
    option.assign(texts);
    return true;
  };
  CLI::Option* declared = option.is_flag()
                              ? parser.add_flag_callback(
                                    option.name, [receive] { receive({""}); }, option.help)
                              : parser.add_option(option.name, receive, option.help);
  declared->group(group)->required(option.is_required);
  if (option.is_flag()) return;
  declared->type_name(option.value_description())->default_str(option.default_description());
  if (option.is_list()) declared->take_all();
}

int run_program(const Strings& words) {
  Invocation invocation{.words = words};
  CLI::App program{"Automatic differentiation and scientific machine learning on a CPU.", "reel"};
  program.set_version_flag("--version", "reel " + version());
  program.footer("Example: reel demo burgers\nEach command has its own --help.");
  program.require_subcommand(0, 1)->get_formatter()->column_width(32);
  std::ranges::sort(commands(), {}, &CommandEntry::name);
  Strings names;
  for (const CommandEntry& entry : commands()) {
    names.push_back(entry.name);
    CLI::App& parser = *program.add_subcommand(entry.name, entry.summary)->group("Commands");
    parser.footer(fmt::format("{}{}Example: {}", entry.details, entry.details.empty() ? "" : "\n\n",
                              entry.example));
    for (const Option& option : entry.command->options()) {
      declare(parser, option, "Options", invocation.inputs);
    }
    for (const Option& option : invocation.common_options()) {
      declare(parser, option, "Common options", invocation.inputs);
    }
  }

  try {
    program.parse(words_to_parse(words));
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return program.exit(error);
    const auto chosen = program.get_subcommands();
    if (chosen.empty()) {
      fail("reel", "\"{}\" is not a command; `reel --help` lists them.{}", words[0],
           did_you_mean(words[0], names));
    }
    fail(chosen[0]->get_name(), "{}. See `reel {} --help`.", std::string(error.what()),
         chosen[0]->get_name());
  }
  for (const CommandEntry& entry : commands()) {
    if (program.got_subcommand(entry.name)) return execute(entry, invocation);
  }
  fmt::print("{}", program.help());
  return 0;
}

}  // namespace
}  // namespace reel::app

int main(int argc, char** argv) {
  const reel::app::Strings words(argv + 1, argv + argc);
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));  // a limit on file size is then a plain error
  std::optional<reel::Ranks> ranks;
  try {
    ranks.emplace();
    const int status = reel::app::run_program(words);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    fmt::print(stderr, "reel: cannot write the results to standard output. Is the disk full?\n");
    return 2;
  } catch (const std::exception& error) {
    return reel::app::refuse(error, std::ranges::count(words, "--json") > 0);
  }
}
