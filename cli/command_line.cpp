#include "cli/command_line.hpp"

#include <sched.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/commands.hpp"
#include "sim/errors.hpp"
#include "sim/text.hpp"
#include "study/version.hpp"

namespace breakeven {
namespace {

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void declare_commands(CLI::App& app, Invocation& given) {
  const auto command = [&](const char* name, const char* help, void (*action)(const Invocation&)) {
    CLI::App* verb = app.add_subcommand(name, help)->callback([&given, action] { action(given); });
    verb->add_flag("--json", given.json, "Print the result as one JSON object");
    return verb;
  };
  const auto add_set = [&](CLI::App* verb) {
    verb->add_option("--set", given.assignments, "Override a parameter (repeatable)")
        ->type_name("PATH=VALUE")
        ->allow_extra_args(false);
  };

  CLI::App* run = command("run", "Sweep a scenario and find its crossovers", run_scenario);
  run->add_option("scenario", given.subject, "A file, or the name of a shipped scenario")->required();
  run->add_option("-o,--output", given.folder, "The folder for results (default: results/NAME)")->type_name("DIR");
  run->add_option("-j,--jobs", given.jobs, "Points to simulate at once (default: all cores)")
      ->check(CLI::Range(1, 512));
  run->add_option("--platform", given.platforms, "Use this platform in place of the scenario's (repeatable)")
      ->allow_extra_args(false);
  add_set(run);

  CLI::App* once = command("replay", "Simulate one trace, or one run of a pattern", replay);
  once->add_option("trace", given.subject, "A file, a folder of files, or the name of a pattern")->required();
  once->add_option("--platform", given.platforms, "A file, or the name of a shipped platform")
      ->required()
      ->expected(1)
      ->allow_extra_args(false);
  add_set(once);

  command("list", "Show the platforms, scenarios, patterns and proposals", list);

  CLI::App* about = command("describe", "Show a platform, scenario, pattern, op or parameter", describe);
  about->add_option("name", given.subject, R"(Its name or file; or "parameters" or "ops" for all of those)")
      ->required();
  add_set(about);
}

}  // namespace

Settings Invocation::overrides() const {
  Settings settings;
  for (const std::string& assignment : assignments) settings.set_from_argument(assignment);
  return settings;
}

Value argument(const std::string& text, const std::string& flag) { return Value::of_string(text).place("", {flag, 0}); }

int run_command_line(int argc, const char* const* argv, std::ostream& out, std::ostream& messages) {
  CLI::App app("Finds where an MPI proposal starts to pay.", "breakeven");
  Invocation given{.out = out, .messages = messages, .jobs = usable_cores()};
  app.set_version_flag("--version", std::string(version()));
  app.require_subcommand(1);
  declare_commands(app, given);
  try {
    std::vector<std::string> verbs;
    for (const CLI::App* verb : app.get_subcommands({})) verbs.push_back(verb->get_name());
    if (argc > 1 && argv[1][0] != '-' && std::ranges::find(verbs, argv[1]) == verbs.end()) {
      throw InputError(unknown_name("command", argv[1], verbs));
    }
    app.parse(argc, argv);
    if (!out.flush()) throw InputError("cannot write to standard output");
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error, out, messages) == 0 ? 0 : 2;
  } catch (const std::bad_alloc&) {
    messages << "breakeven: out of memory\n";
    return 2;
  } catch (const std::exception& error) {
    messages << "breakeven: " << error.what() << '\n';
    return dynamic_cast<const ProgramError*>(&error) != nullptr ? 1 : 2;
  }
}

}  // namespace breakeven
