#include "tools/page/graphviz.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <system_error>

#include "tools/output/output.hpp"

namespace mortise::cli {
namespace {

// One of the child's standard streams. Unlike a pipe, it cannot fill up while the other side waits.
class ScratchFile {
 public:
  explicit ScratchFile(std::string_view text = "") : file_(std::tmpfile()) {
    if (!file_ || std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size() || !Rewind()) Complain();
  }

  int descriptor() const { return fileno(file_.get()); }

  std::string Read() {
    if (!Rewind()) Complain();
    std::string text;
    std::array<char, BUFSIZ> chunk{};
    while (std::feof(file_.get()) == 0) {
      text.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file_.get()));
      if (std::ferror(file_.get()) != 0) Complain();
    }
    return text;
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  bool Rewind() { return std::fseek(file_.get(), 0, SEEK_SET) == 0; }
  [[noreturn]] static void Complain() {
    Fail("cannot use a temporary file for Graphviz: ", std::generic_category().message(errno));
  }

  std::unique_ptr<std::FILE, Close> file_;
};

std::string DotProgram() {
  if (const char* chosen = std::getenv("GRAPHVIZ_DOT"); chosen != nullptr && *chosen != '\0') return chosen;
  return access(MORTISE_DOT, X_OK) == 0 ? MORTISE_DOT : "dot";
}

}  // namespace

std::string RunDot(const std::string& source) {
  std::array streams{ScratchFile(source), ScratchFile(), ScratchFile()};
  std::string program = DotProgram();
  std::string format = "-Tjson0";
  const std::array<char*, 3> words{program.data(), format.data(), nullptr};

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < std::ssize(streams); ++i) posix_spawn_file_actions_adddup2(&actions, streams[i].descriptor(), i);
  pid_t child = 0;
  const int error = posix_spawnp(&child, program.c_str(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    Fail(
        "--html needs Graphviz, and cannot run '", program, "': ", std::generic_category().message(error),
        "\nInstall it with `apt install graphviz` or `conda install graphviz`, or set GRAPHVIZ_DOT to its dot program");
  }

  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) {
    Fail("cannot learn how Graphviz's '", program, "' ended: ", std::generic_category().message(errno));
  }
  if (status == 0) return streams[STDOUT_FILENO].Read();
  std::string said = streams[STDERR_FILENO].Read();
  said.erase(said.find_last_not_of('\n') + 1);
  Fail("Graphviz's '", program, "' ended with ",
       WIFEXITED(status) ? StrCat("status ", WEXITSTATUS(status))
                         : StrCat("signal ", WTERMSIG(status), " (", strsignal(WTERMSIG(status)), ")"),
       said.empty() ? "" : ": ", said);
}

}  // namespace mortise::cli
