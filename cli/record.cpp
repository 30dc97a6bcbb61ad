#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "sim/errors.hpp"
#include "sim/files.hpp"
#include "sim/process.hpp"
#include "sim/streams.hpp"
#include "sim/text.hpp"

namespace breakeven {
namespace {

namespace fs = std::filesystem;

/// Whether a word of the command is a program that is linked with Open MPI, as its own mpiexec is.
bool is_of_open_mpi(const std::string& word) {
  const char* search_path = std::getenv("PATH");
  const std::vector<std::string> folders = word.find('/') != std::string::npos || search_path == nullptr
                                               ? std::vector<std::string>{"."}
                                               : split(search_path, ':');
  for (const std::string& folder : folders) {
    if (std::error_code missing; !fs::is_regular_file(fs::path(folder) / word, missing)) continue;
    // The names of a program's libraries are near its start.
    std::string start(8 << 20, '\0');
    std::ifstream(fs::path(folder) / word, std::ios::binary).read(start.data(), std::ssize(start));
    return start.starts_with("\177ELF") &&
           (start.find("libmpi.so.40") != std::string::npos || start.find("libopen-pal") != std::string::npos);
  }
  return false;
}

std::string recorder_for(const Invocation& invocation) {
  if (!invocation.recorder.empty()) return fs::absolute(invocation.recorder);
  const std::string mpi = !invocation.mpi.empty()                                   ? invocation.mpi
                          : std::ranges::any_of(invocation.command, is_of_open_mpi) ? "openmpi"
                                                                                    : "mpich";
  std::string path = beside_program(fmt::format("libbreakeven-record-{}.so", mpi));
  if (!fs::exists(path))
    throw InputError(
        fmt::format("there is no recorder for {}, which was not installed when breakeven was built. Build recorder/ by "
                    "itself, and give --recorder",
                    mpi));
  return path;
}

std::vector<std::string> traces_in(const std::string& folder) {
  std::vector<std::string> files;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().filename().string().find(".jsonl") != std::string::npos) files.push_back(entry.path());
  }
  return files;
}

void compress(const std::string& path) {
  InputFile plain(path);
  OutputFile compressed(path + ".zst");
  std::string block(1 << 20, '\0');
  while (const std::size_t size = plain.read(block)) compressed.write({block.data(), size});
  compressed.commit();
  fs::remove(path);
}

}  // namespace

void record(const Invocation& invocation) {
  const std::string& folder = invocation.output;
  const std::string recorder = recorder_for(invocation);
  if (recorder.find_first_of(" :") != std::string::npos)
    throw InputError(fmt::format(
        "{}: LD_PRELOAD cannot take a path with a space or a colon. Copy it elsewhere, and give --recorder", recorder));
  prepare_folder(folder);
  if (!traces_in(folder).empty())
    throw InputError(fmt::format("{}: the folder holds a trace already. Remove it, or give another", folder));

  const char* preloaded = std::getenv("LD_PRELOAD");
  Child run(invocation.command,
            {.environment = {"LD_PRELOAD=" + recorder + (preloaded == nullptr ? "" : ":" + std::string(preloaded)),
                             "BREAKEVEN_RECORD=" + fs::absolute(folder).string(),
                             "BREAKEVEN_RECORD_CLOCK=" + invocation.clock},
             .output = invocation.program_output()});
  // Ctrl-C is for the program. What it has recorded until then is kept.
  const auto on_interrupt = std::signal(SIGINT, SIG_IGN);
  const int status = run.wait();
  std::signal(SIGINT, on_interrupt);

  const std::vector<std::string> files = traces_in(folder);
  if (files.empty())
    throw InputError(
        fmt::format("nothing was recorded: the command ended with status {}, and no program in it got past MPI_Init "
                    "with the recorder loaded",
                    status));
  if (invocation.compress) std::ranges::for_each(files, compress);
  invocation.messages << fmt::format("Recorded {} ranks in {}\n", files.size(), folder);
  if (invocation.json)
    invocation.out << Value::of_texts({{"trace", folder}})
                          .add("ranks", Value::of_integer(std::ssize(files)))
                          .add("status", Value::of_integer(status))
                          .to_json()
                   << '\n';
  if (status != 0)
    throw ProgramError(fmt::format("the command ended with status {}; the trace holds what ran until then", status));
}

}  // namespace breakeven
