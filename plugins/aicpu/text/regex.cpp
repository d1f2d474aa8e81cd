// RegexFullMatch. ONNX defines its patterns as RE2's.
#include <re2/re2.h>

#include <memory>

#include "common/elements.hpp"
#include "mortise/kernel.hpp"
#include "text/utf8.hpp"

namespace mortise::aicpu {
namespace {

// Never null. The result's ok() says whether the pattern is valid.
std::shared_ptr<const RE2> CompilePattern(Node node) {
  RE2::Options options;
  options.set_log_errors(false);  // RE2 would print them, and the process is not ours to print in.
  return std::make_shared<const RE2>(node.StringAttr("pattern", ""), options);
}

Status StatusOf(const RE2& regex) {
  if (regex.ok()) return Ok();
  if (regex.error_code() == RE2::ErrorBadUTF8) return Refuse("the pattern is not UTF-8");
  return Refuse("RE2 cannot compile the pattern '", regex.pattern(), "': ", regex.error());
}

}  // namespace

Status CheckRegexFullMatch(Node node) { return StatusOf(*CompilePattern(node)); }

Kernel PrepareRegexFullMatch(const KernelSetup& setup) {
  const std::shared_ptr<const RE2> regex = CompilePattern(setup.node);
  ThrowIfFailed(StatusOf(*regex));  // A task from a compiled file is loaded without the check above.
  return [regex](const KernelContext& context) {
    const std::vector<std::string_view> strings = context.Input(0).strings();
    const OutputElements<Bool> y(context.Output(0, context.Input(0).dims()));
    for (int64_t i = 0; i < y.size(); ++i) {
      ExpectUtf8(strings[i], "string", i);  // RE2 would answer "no match", and hide the mistake.
      y[i] = RE2::FullMatch(strings[i], *regex);
    }
  };
}

}  // namespace mortise::aicpu
