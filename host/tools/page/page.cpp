#include "tools/page/page.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "tools/page/drawing.hpp"

namespace mortise::cli {

std::string MakePage(const std::string& title, const Json& report) {
  const Json data{{"title", title}, {"report", report}, {"drawing", Draw(MakeDiagram(report))}};

  std::string scripts;
  for (const char* name : {"text.js", "viewport.js", "graph.js", "overview.js", "details.js", "search.js", "main.js"}) {
    scripts += PageAsset(name);
  }
  std::string page(PageAsset("page.html"));
  boost::replace_first(page, "@STYLE@", PageAsset("page.css"));
  boost::replace_first(page, "@SCRIPTS@", scripts);
  // Last, since a name may look like a key. Without a '<', no name can end the script element or open a comment.
  const std::string text = data.dump(-1, ' ', false, Json::error_handler_t::replace);
  boost::replace_first(page, "@DATA@", boost::replace_all_copy(text, "<", "\\u003c"));
  return page;
}

}  // namespace mortise::cli
